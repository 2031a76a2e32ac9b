// The page's words, each in English, Traditional Chinese and Simplified Chinese.

import { LANGUAGES, state } from "./state.js";
import { REFUSAL_WORDS } from "./words-refusals.js";
import { RESULT_WORDS } from "./words-results.js";
import { RULE_WORDS } from "./words-rules.js";

const WORDS = {
  ...REFUSAL_WORDS,
  ...RESULT_WORDS,
  ...RULE_WORDS,

  explore: ["Explore", "探索", "探索"],
  compare: ["Compare methods", "比較方法", "比较方法"],
  compareTab: ["Compare", "比較", "比较"],
  overview: ["{items} titles · {customers} customers · version {model}", "{items} 種書 · {customers} 位顧客 · 第 {model} 版", "{items} 种书 · {customers} 位顾客 · 第 {model} 版"],
  token: ["Token", "存取權杖", "访问令牌"],
  tokenHint: ["Enter the TUIJIAN_TOKEN that the service was started with.", "請輸入啟動服務時設定的 TUIJIAN_TOKEN。", "请输入启动服务时设置的 TUIJIAN_TOKEN。"],
  tokenWrong: ["That is not the token, or it has changed. Try again.", "權杖不正確或已更換，請再試一次。", "令牌不正确或已更换，请再试一次。"],
  unlock: ["Open", "開啟", "打开"],

  catalogue: ["Catalogue", "書目", "书目"],
  searchHint: ["Title, author or subject", "書名、作者或主題，注音、拼音皆可", "书名、作者或主题，拼音也可以"],
  bestSellers: ["Best sellers", "暢銷書", "畅销书"],
  matches: ["Best matches first", "依相符程度排列", "依相符程度排列"],
  nearMatch: ["Near match", "相近結果", "相近结果"],
  nothingFound: ["No title matches. Try fewer words.", "找不到相符的書，請試試較短的字詞。", "找不到相符的书，请试试较短的字词。"],
  unavailable: ["unavailable", "未供應", "未供应"],

  shopper: ["Shopper", "顧客", "顾客"],
  customerHint: ["Customer id", "顧客編號", "顾客编号"],
  pick: ["Pick", "選取", "选取"],
  restart: ["Start again", "重新開始", "重新开始"],
  visit: ["This visit", "這次瀏覽", "这次浏览"],
  visitHint: ["Every title you click joins the visit. Or pick a customer.", "點過的書都會加入這次瀏覽，也可以選取一位顧客。", "点过的书都会加入这次浏览，也可以选取一位顾客。"],
  history: ["History of {customer} ({count})", "{customer} 的紀錄（{count}）", "{customer} 的记录（{count}）"],
  disliked: ["Rated low or dismissed ({count})", "給低分或不感興趣（{count}）", "给低分或不感兴趣（{count}）"],
  noCustomer: ["There is no customer {customer}.", "沒有編號為 {customer} 的顧客。", "没有编号为 {customer} 的顾客。"],
  remove: ["Remove {title}", "移除 {title}", "移除 {title}"],

  titleHint: ["Click a title to see its key phrases and its neighbours.", "點選一本書，看看它的關鍵詞和相近的書。", "点击一本书，看看它的关键词和相近的书。"],
  // The service accepts each of these names in a condition.
  "column.item_id": ["Item id", "編號", "编号"],
  "column.title": ["Title", "書名", "书名"],
  "column.author": ["Author", "作者", "作者"],
  "column.publisher": ["Publisher", "出版社", "出版社"],
  "column.series": ["Series", "系列", "系列"],
  "column.category": ["Category", "分類", "分类"],
  "column.format": ["Format", "裝訂", "装订"],
  "column.price": ["Price", "價格", "价格"],
  "column.keywords": ["Keywords", "關鍵詞", "关键词"],
  "column.language": ["Language", "語言", "语言"],
  "column.published": ["Published", "出版日期", "出版日期"],
  "column.stock": ["Stock", "庫存", "库存"],
  phrases: ["Key phrases", "關鍵詞", "关键词"],
  neighbours: ["Neighbours", "相近的書", "相近的书"],
  both: ["Both", "綜合", "综合"],
  content: ["Content", "內容相近", "内容相近"],
  together: ["Bought together", "一起購買", "一起购买"],

  recommended: ["Recommended", "推薦清單", "推荐清单"],
  noList: ["Nothing to offer here.", "沒有可以推薦的書。", "没有可以推荐的书。"],
  fallback: ["fallback", "暢銷遞補", "畅销补位"],
  why: ["Why?", "為什麼？", "为什么？"],
  wholeShop: ["Across the shop", "全店的紀錄", "全店的记录"],
  pathsHint: ["The strongest causes. A thicker line carries more of the score.", "最主要的幾個原因。線條越粗，對分數的貢獻越大。", "最主要的几个原因。线条越粗，对分数的贡献越大。"],

  storefront: ["Storefront", "店面", "店面"],
  placement: ["Placement", "版位", "版位"],
  "placement.home": ["Home page", "首頁", "首页"],
  "placement.product": ["Product page", "商品頁", "商品页"],
  "placement.cart": ["Cart", "購物車", "购物车"],
  "placement.search": ["Search", "搜尋", "搜索"],
  "placement.email": ["E-mail", "電子報", "邮件"],
  productHint: ["Click a title to see its page.", "點選一本書，看看它的商品頁。", "点击一本书，看看它的商品页。"],
  conditionHint: ["A condition, such as price<=500", "條件，例如 價格<=500", "条件，例如 价格<=500"],
  shopCondition: ["The shop's own: {condition}", "本店固定條件：{condition}", "本店固定条件：{condition}"],
  filter: ["Filter", "篩選", "筛选"],
  variety: ["Variety", "多樣", "多样"],
  novelty: ["Novelty", "冷門", "冷门"],
  previewHint: ["Filters and dials change this preview only. Blocks and pins reach shoppers at once.", "篩選和調整只影響這個預覽。封鎖和置頂會立即對顧客生效。", "筛选和调整只影响这个预览。屏蔽和置顶会立即对顾客生效。"],
  compareHint: ["Tick the results that this shopper would like, then add the round to the tally.", "勾選這位顧客會喜歡的書，再把這一輪計入統計。", "勾选这位顾客会喜欢的书，再把这一轮计入统计。"],
  nobody: ["Click about five favourite titles, or pick a customer, and choose some methods.", "請點選大約五本喜歡的書，或選取一位顧客，再選擇要比較的方法。", "请点击大约五本喜欢的书，或选取一位顾客，再选择要比较的方法。"],
  blind: ["Hide the names", "隱藏方法名稱", "隐藏方法名称"],
  list: ["List {letter}", "清單 {letter}", "清单 {letter}"],
  count: ["Add to the tally", "計入統計", "计入统计"],
  counted: ["Added. Change the shopper for another round", "已計入，換一位顧客再比一輪", "已计入，换一位顾客再比一轮"],
  tally: ["Tally", "統計", "统计"],
  noTally: ["No rounds yet. The tally is kept in this browser.", "還沒有紀錄。統計只保存在這個瀏覽器裡。", "还没有记录。统计只保存在这个浏览器里。"],
  reset: ["Clear", "清除", "清除"],
  resetSure: ["Clear the tally of every round?", "要清除每一輪的統計嗎？", "要清除每一轮的统计吗？"],
  rounds: ["Rounds", "輪數", "轮数"],
  shown: ["Shown", "列出", "列出"],
  good: ["Ticked", "勾選", "勾选"],
  share: ["Share", "比例", "比例"],

  method: ["Method", "方法", "方法"],
  "method.blend": ["Blend", "綜合推薦", "综合推荐"],
  "method.direct": ["Direct retrieval", "直接檢索", "直接检索"],
  "method.rules": ["Association rules", "關聯規則", "关联规则"],
  "method.hopfield": ["Hopfield net", "Hopfield 網路", "Hopfield 网络"],
  "method.paths": ["Summed paths", "路徑加總", "路径加总"],
  "method.branch-and-bound": ["Branch and bound", "分支界限", "分支界限"],
  "method.tree": ["Category tree", "分類樹", "分类树"],
  "method.associate": ["Chosen together", "共同選購", "共同选购"],
  "method.rp3beta": ["RP3beta", "RP3beta", "RP3beta"],
  "method.sparse-ease": ["Sparse EASE", "稀疏 EASE", "稀疏 EASE"],
  "method.propagation": ["Graph propagation", "關聯圖傳播", "关联图传播"],
  "method.joint": ["Tree and graph", "分類樹加關聯圖", "分类树加关联图"],
  "method.popular": ["Best sellers", "暢銷排行", "畅销排行"],
  "method.recent": ["Recent best sellers", "近期暢銷", "近期畅销"],
  approach: ["What to go by", "推薦依據", "推荐依据"],
  "approach.hybrid": ["Content and sales", "內容與銷售", "内容与销售"],
  "approach.content": ["Content only", "只看內容", "只看内容"],
  "approach.collaborative": ["Sales only", "只看銷售", "只看销售"],
};

/** Return the text for `word` in the current language, with each {name} replaced from `values`. */
export function say(word, values = {}) {
  const sentence = WORDS[word][Math.max(LANGUAGES.indexOf(state.language), 0)];
  return sentence.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}

export const hasWord = (word) => word in WORDS;

/** Return the translated name of a method, placement, shelf or column. A name that the shop chose stays as it is. */
export function nameOf(key, value) {
  return hasWord(`${key}.${value}`) ? say(`${key}.${value}`) : value;
}
