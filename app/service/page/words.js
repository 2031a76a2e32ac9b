// Every word on the page, in English and in Traditional Chinese.

import { state } from "./state.js";

const WORDS = {
  explore: ["Explore", "探索"],
  compare: ["Compare methods", "比較方法"],
  overview: ["{items} titles · {customers} customers · version {model}", "{items} 種書 · {customers} 位顧客 · 第 {model} 版"],
  unreachable: ["The service does not answer. Is it still running?", "服務沒有回應，請確認它仍在執行。"],
  token: ["Token", "存取權杖"],
  tokenHint: ["Enter the TUIJIAN_TOKEN that the service was started with.", "請輸入啟動服務時設定的 TUIJIAN_TOKEN。"],
  tokenWrong: ["That is not the token. Try again.", "權杖不正確，請再試一次。"],
  unlock: ["Open", "開啟"],

  catalogue: ["Catalogue", "書目"],
  searchHint: ["Title, author or subject", "書名、作者或主題，繁簡皆可"],
  bestSellers: ["Best sellers", "暢銷書"],
  matches: ["Best matches first", "依相符程度排列"],
  nothingFound: ["No title matches. Try fewer words.", "找不到相符的書，請試試較短的字詞。"],
  unavailable: ["unavailable", "未供應"],

  shopper: ["Shopper", "顧客"],
  customerHint: ["Customer id", "顧客編號"],
  pick: ["Pick", "選取"],
  restart: ["Start again", "重新開始"],
  visit: ["This visit", "這次瀏覽"],
  visitHint: ["Every title you click joins the visit. Or pick a customer.", "點過的書都會加入這次瀏覽，也可以選取一位顧客。"],
  history: ["History of {customer} ({count})", "{customer} 的紀錄（{count}）"],
  noCustomer: ["There is no customer {customer}.", "沒有編號為 {customer} 的顧客。"],
  remove: ["Remove {title}", "移除 {title}"],

  titleHint: ["Click a title to see its key phrases and its neighbours.", "點選一本書，看看它的關鍵詞和相近的書。"],
  id: ["Id", "編號"],
  author: ["Author", "作者"],
  publisher: ["Publisher", "出版社"],
  series: ["Series", "系列"],
  category: ["Category", "分類"],
  phrases: ["Key phrases", "關鍵詞"],
  neighbours: ["Neighbours", "相近的書"],
  both: ["Both", "綜合"],
  content: ["Content", "內容相近"],
  together: ["Bought together", "一起購買"],

  recommended: ["Recommended", "推薦清單"],
  noList: ["Nothing to offer here.", "沒有可以推薦的書。"],
  fallback: ["fallback", "暢銷遞補"],
  why: ["Why?", "為什麼？"],
  wholeShop: ["Across the shop", "全店的紀錄"],
  pathsHint: ["The strongest causes. A thicker line carries more of the score.", "最主要的幾個原因。線條越粗，對分數的貢獻越大。"],

  compareHint: [
    "Tick the results that this shopper would like, then add the round to the tally.",
    "勾選這位顧客會喜歡的書，再把這一輪計入統計。",
  ],
  nobody: ["Click about five favourite titles, or pick a customer, and choose some methods.", "請點選大約五本喜歡的書，或選取一位顧客，再選擇要比較的方法。"],
  blind: ["Hide the names", "隱藏方法名稱"],
  list: ["List {letter}", "清單 {letter}"],
  count: ["Add to the tally", "計入統計"],
  counted: ["Added. Change the shopper for another round", "已計入，換一位顧客再比一輪"],
  tally: ["Tally", "統計"],
  noTally: ["No rounds yet. The tally is kept in this browser.", "還沒有紀錄。統計只保存在這個瀏覽器裡。"],
  reset: ["Clear", "清除"],
  resetSure: ["Clear the tally of every round?", "要清除每一輪的統計嗎？"],
  rounds: ["Rounds", "輪數"],
  shown: ["Shown", "列出"],
  good: ["Ticked", "勾選"],
  share: ["Share", "比例"],

  method: ["Method", "方法"],
  "method.blend": ["Blend", "綜合推薦"],
  "method.direct": ["Direct retrieval", "直接檢索"],
  "method.rules": ["Association rules", "關聯規則"],
  "method.hopfield": ["Hopfield net", "Hopfield 網路"],
  "method.paths": ["Summed paths", "路徑加總"],
  "method.branch-and-bound": ["Branch and bound", "分支界限"],
  "method.tree": ["Category tree", "分類樹"],
  "method.associate": ["Chosen together", "共同選購"],
  "method.rp3beta": ["RP3beta", "RP3beta"],
  "method.sparse-ease": ["Sparse EASE", "稀疏 EASE"],
  "method.propagation": ["Graph propagation", "關聯圖傳播"],
  "method.joint": ["Tree and graph", "分類樹加關聯圖"],
  "method.popular": ["Best sellers", "暢銷排行"],
  "method.recent": ["Recent best sellers", "近期暢銷"],
  approach: ["What to go by", "推薦依據"],
  "approach.hybrid": ["Content and sales", "內容與銷售"],
  "approach.content": ["Content only", "只看內容"],
  "approach.collaborative": ["Sales only", "只看銷售"],
};

export function say(word, values = {}) {
  const sentence = WORDS[word][state.language === "en" ? 0 : 1];
  return sentence.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}
