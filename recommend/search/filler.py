"""Find the filler in a query: the words that ask for something and do not say what is wanted.

The patterns match normalised text, which is in Simplified script and has 幺 in place of 么.
"""

import re
from functools import cache

from ...core.text.keyness import function_words

_GREETING = r"[你您]好|麻烦你?|请问下?|想?问一?下|在[吗嘛]|(?:老板|店家|客服|亲)(?=\W*[有请我你])"
_WANTING = (
    "(?:我?想要?|我要|[帮给]我|帮忙|请|求|哪里?(?:有|能|可以))(?:[买购找看读查搜来]|学习?|推荐|了解)"
    "(?:一[下个本套]|[个本看])?|我想要?|我要|一下|[买找来求]?[一几这那][本套]"
)
_HAVING = (
    "(?:店里|这[里儿]|最近)?(?:有[没木]有卖?|有什[么幺]|有哪些|有卖|哪里有|有(?=[^关].+[吗嘛]))"
)
_DESCRIBING = (
    "适合|(?:好看|好用|便宜)的|(?:讲|介绍|送?给)(?=.+的)|[跟和与](?=.+[相有]关)|学(?=[a-z])"
)
_OPENING = "|".join([_GREETING, _WANTING, _HAVING, _DESCRIBING])

_KIND_OF_ITEM = (
    "[这那][本套]书?|的?(?:书籍|图书)|(?:(?:所有|全部|最新|最?好看)的?|的)(?:书|小说|作品|课程?)"
    r"|(?<=\w\w)书|[看读]什[么幺]书|的作者|是谁写的|(?:[相有]关)?的"
)
_ASKING_STOCK = (
    "还?(?:有没有|有)(?:现?货|库存|卖的?)[不没]?|还?有没有|还?[有在卖]?[吗嘛呢]|还?有[么幺]"
)
_ASKING_MORE = (
    "多少钱(?:一.)?|怎[么幺][卖样办]|在?哪里?(?:有卖|能?买)|在哪里?|有哪些|哪[本个]好|谢谢|[啊呀]"
)
_CLOSING = "|".join([_KIND_OF_ITEM, _ASKING_STOCK, _ASKING_MORE])

_AT_EITHER_END = "求?推荐|正版|正品|全新|包邮|现货"
_ENGLISH = "the|an?|of|to|for|and|about|how(?: to (?:use|make|learn))?|books?"


def filler_places(text: str) -> set[int]:
    """Return the positions of the characters in a normalised query that are filler."""
    return {
        place
        for pattern in _patterns()
        for found in pattern.finditer(text)
        for place in range(*found.span(1))
    }


@cache
def _patterns() -> list[re.Pattern[str]]:
    """Return the patterns of filler. In each pattern, the first group is the filler."""
    grammatical = "|".join(sorted(function_words(), key=lambda word: (-len(word), word)))
    patterns = [
        # At the start of the query: 有没有关于…
        rf"^\W*((?:(?>{_OPENING}|{_AT_EITHER_END}|{grammatical})\W*)+)",
        # After a space or a comma: …，我想买…
        rf"\W((?>{_OPENING}|{_AT_EITHER_END})+)",
        # Before a space, a comma or the end: …这本书有货吗
        rf"((?>{_CLOSING}|{_AT_EITHER_END})+)(?!\w)",
        # The verb in 适合孩子看的绘本
        "(?:适合|给).+?([看读用]的)",
        # The conjunction in 渡边和直子
        r"(?<=\w\w)([和与])(?=\w\w)",
        rf"(写?的|\b(?:{_ENGLISH})\b)",
    ]
    return [re.compile(pattern) for pattern in patterns]
