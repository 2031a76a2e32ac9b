// Why something was refused: by the service's `code`, or else by the HTTP status.

export const REFUSAL_WORDS = {
  unreachable: [
    "The service does not answer. The page will update when the service is back. Then repeat any change that is missing.",
    "服務沒有回應。恢復後頁面會自動更新，沒存到的修改請再做一次。",
    "服务没有响应。恢复后页面会自动更新，没保存的修改请再做一次。",
  ],

  "refused.bad_condition": [
    "“{value}” is not a condition. Give a column, a sign such as = or <=, and a value, as in price<=500. Give each condition on its own.",
    "看不懂條件「{value}」。請依序寫欄位、符號（如 = 或 <=）和值，例如 價格<=500，而且一次只寫一個條件。",
    "看不懂条件“{value}”。请依次写字段、符号（如 = 或 <=）和值，例如 价格<=500，而且一次只写一个条件。",
  ],
  "refused.text_column": ["In “{value}”, the column holds text. Compare it by = or !=.", "「{value}」的欄位是文字，只能用 = 或 != 比較。", "“{value}”的字段是文字，只能用 = 或 != 比较。"],
  "refused.not_a_number": ["In “{value}”, the value must be a number.", "「{value}」的值必須是數字。", "“{value}”的值必须是数字。"],
  "refused.not_a_date": ["In “{value}”, the value must be a date, such as 2025-01-31 or 2025.", "「{value}」的值必須是日期，例如 2025-01-31 或 2025。", "“{value}”的值必须是日期，例如 2025-01-31 或 2025。"],
  "refused.no_column": ["The catalogue has no column “{value}”.", "書目沒有「{value}」這個欄位。", "书目没有“{value}”这个字段。"],
  "refused.no_category": ["The catalogue has no category “{value}”.", "書目沒有「{value}」這個分類。", "书目没有“{value}”这个分类。"],
  "refused.several_categories": ["Several categories are called “{value}”. Give its whole path, as in A > B.", "有好幾個分類叫「{value}」，請寫出完整路徑，例如 甲 > 乙。", "有好几个分类叫“{value}”，请写出完整路径，例如 甲 > 乙。"],
  "refused.no_item": ["The catalogue has no title with the id {value}.", "書目中沒有編號為 {value} 的書。", "书目中没有编号为 {value} 的书。"],
  "refused.pin_self": ["A title cannot be pinned to itself.", "不能把一本書置頂在它自己的商品頁。", "不能把一本书置顶在它自己的商品页。"],
  "refused.pin_blocked": ["That title is blocked. Unblock it first.", "這本書已被封鎖，請先解除封鎖。", "这本书已被屏蔽，请先解除屏蔽。"],
  "refused.dates_reversed": ["The last day is before the first day.", "最後一天不能早於開始日。", "最后一天不能早于开始日。"],
  "refused.conflict": ["Other people keep changing the rules. Nothing was saved. Try again.", "其他人正在連續修改，這次沒有儲存，請再試一次。", "其他人正在连续修改，这次没有保存，请再试一次。"],

  // The page itself finds these mistakes.
  "refused.blank": ["Fill in “{value}”.", "請填寫「{value}」。", "请填写“{value}”。"],
  "refused.bad_date": ["“{value}” is not a whole, real date.", "「{value}」不是完整、有效的日期。", "“{value}”不是完整、有效的日期。"],
  "refused.date_past": ["The last day, {value}, has already passed.", "最後一天（{value}）已經過了。", "最后一天（{value}）已经过了。"],
  "refused.name_taken": ["There is already a boost called “{value}”. Choose another name.", "已經有名為「{value}」的加權，請換個名稱。", "已经有名为“{value}”的加权，请换个名称。"],
  "refused.gone": ["Somebody has just removed “{value}”.", "「{value}」剛剛被其他人移除了。", "“{value}”刚刚被其他人移除了。"],

  "status.400": ["The service cannot do that with this catalogue or these values. Nothing was changed.", "以目前的書目或輸入的內容，服務無法完成這項操作，沒有做任何變更。", "以目前的书目或输入的内容，服务无法完成这项操作，没有做任何更改。"],
  "status.403": ["That is not allowed with this token, or from this address.", "這個權杖或網址沒有權限執行這項操作。", "这个令牌或网址没有权限执行这项操作。"],
  "status.404": ["The catalogue has no such title. Check the id.", "書目中沒有這本書，請檢查編號。", "书目中没有这本书，请检查编号。"],
  "status.409": ["The model's folder is read-only, so nothing was saved.", "模型資料夾是唯讀的，沒有儲存。", "模型文件夹是只读的，没有保存。"],
  "status.413": ["That is too much to send at once. Nothing was changed.", "一次送出的內容太多，沒有做任何變更。", "一次发送的内容太多，没有做任何更改。"],
  "status.422": ["A value is missing, too long or out of range. Nothing was changed.", "有內容未填、太長或超出範圍，沒有做任何變更。", "有内容未填、太长或超出范围，没有做任何更改。"],
  "status.429": ["The service is busy. Try again in a moment.", "服務忙碌中，請稍後再試。", "服务繁忙，请稍后再试。"],
  "status.503": ["The service cannot read or save its data just now. Try again later.", "服務暫時無法讀取或儲存資料，請稍後再試。", "服务暂时无法读取或保存数据，请稍后再试。"],
  "status.other": ["The service failed, with status {status}. Try again later.", "服務發生錯誤（狀態碼 {status}），請稍後再試。", "服务发生错误（状态码 {status}），请稍后再试。"],
};
