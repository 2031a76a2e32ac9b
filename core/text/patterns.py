"""Regular expressions that find quantities and contact details in free text.

>>> QUANTITY.findall("第三十一章，第 139 届直木奖，统一部署")
['第三十一章', '第 139 届']
"""

import re

from ..data.ids import EMAIL

_NUMERALS = "〇零一二两三四五六七八九十廿百千万亿"
_DETERMINERS = "几每各这那哪某"
_UNITS = """
世纪 年代 年度 年级 周年 月份 个月 小时 分钟 公里 公斤 公分 公尺 公顷 平方米 平方公里 立方米
厘米 毫米 毫升 千克 千瓦 美元 欧元 港元 日元 人次 部分
年 月 日 号 时 点 分 秒 天 周 岁 届 章 节 条 款 项 期 卷 册 集 辑 部 篇 页 版 级 次 回 场 轮
个 位 名 人 户 家 座 种 类 件 只 本 张 台 辆 架 艘 份 批 套 层 楼 元 块 吨 斤 克 米 亩 倍 度
折 道 步 句 首 封 颗 段 杯 堂 课 招 幅 枚 间 班 把 群 支 棵 瓶 盒
"""
_UNIT = "|".join(_UNITS.split())
# In 统一 and 星期一 the numeral is the end of a word, so it does not start a quantity.
_IN_NUMERALS = rf"(?<![统唯惟单专之])(?<!星期)几?[{_NUMERALS}]+(?:[多余几][百千万亿]*)?"
# Digits that end a Latin term (MP3) or a section number (1-2) do not start a quantity either.
_IN_DIGITS = r"(?<![a-z0-9.-])[0-9]+(?:\.[0-9]+)?(?: ?[多余]?[百千万亿]+)?[多余]?"

QUANTITY_STARTS = f"第0123456789{_NUMERALS}{_DETERMINERS}"
"""The characters that can start a quantity."""
QUANTITY = re.compile(
    rf"(?=[{QUANTITY_STARTS}])(?:"
    rf"(?:第 ?|百分之)?(?:{_IN_DIGITS}|{_IN_NUMERALS})(?: ?(?:{_UNIT}))?"
    rf"|[{_DETERMINERS}][个种次届位])"
)
"""Matches a number with its unit in normalised text, such as 第三十一章, 2000年 or 三万吨."""


_PHONES = (
    r"09[0-9]{2}[- ]?[0-9]{3}[- ]?[0-9]{3}",
    r"1[3-9][0-9][- ]?[0-9]{4}[- ]?[0-9]{4}",
    r"0[0-9]{1,3}[-) ] ?[0-9]{3,4}[- ]?[0-9]{4}",
    r"[0-9]{3}[-).] ?[0-9]{3}[-.][0-9]{4}",
    r"\+[0-9][-0-9 ]{7,}[0-9]",
)
_STREET = "[路街巷弄].{0,6}[0-9]+ ?[號号]"

CONTACT = f"{EMAIL}|(?:^|[^0-9])(?:{'|'.join(_PHONES)})(?:[^0-9]|$)|{_STREET}"
"""Matches an e-mail address, a phone number or a Chinese street address in NFKC text.

Such details can appear in the title of an order line, for example as an engraving.
"""
