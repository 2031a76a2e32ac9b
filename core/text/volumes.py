"""Parse volume numbers in titles, such as 2, 貳, 第三集, 上 and II, and recognise boxed sets."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from ..data.normaliser import Normaliser
from .script import without_punctuation

EVERY = 1000
"""The `last` volume number of a set whose title gives no range, so that it covers every volume."""

_DIGITS = dict(zip("一二三四五六七八九壹贰叁肆伍陆柒捌玖", [*range(1, 10)] * 2, strict=True))
_DIGITS |= {"参": 3, "两": 2}
_ROMAN = {"i": 1, "v": 5, "x": 10}
_HAN = f"[{''.join(_DIGITS)}十拾]{{1,3}}"
_NUMBER = rf"(?:\d{{1,3}}|{_HAN}|(?=[ivx])x{{0,2}}(?:ix|iv|v?i{{0,3}})(?<=[ivx]))"
_OPEN, _CLOSE, _APART = r"[(\[【〔]\s*", r"\s*[)\]】〕]", r"[\s·・•.:\-—_]"
_ENDS = r"(?=$|[\s·・•:(\[【〔)\]】〕—]|-\D)"
_UNIT = "[卷巻册集部辑季]"

_PART = re.compile(rf"(?:{_OPEN}|{_APART})([上中下]){_UNIT}?(?:{_CLOSE}|$)|([上中下])[卷册]$")
_RANGE = re.compile(rf"(?<![\d.])(\d{{1,2}})\s*[-~至]\s*(\d{{1,3}})(?:{_UNIT}|{_ENDS})")
_SET = re.compile(
    rf"(?:系列|[二三四五]部曲)?\W*(?:套[装书]|盒装|[全合]集$|全套|[全共]{_NUMBER}[册卷本]|上\W?(?:中\W?)?下[册卷]?\W*$)"
)
_VOLUME = re.compile(
    # 第三集
    rf"第\s*({_NUMBER})\s*{_UNIT}"
    # 卷三, 之三, Vol. 3
    rf"|(?:[卷之]|(?<![a-z])(?:vol|volume|book|part)\.?)\s*({_NUMBER}){_ENDS}"
    # (3)
    rf"|{_OPEN}({_NUMBER}){_CLOSE}"
    # A Chinese or Roman numeral that is not part of a word: 雾港·三, 雾港III
    rf"|(?:(?<={_APART})(?={_HAN})|(?<![a-z\d])(?=[ivx]{{2}}|[壹贰叁肆柒捌玖]$)"
    rf"|(?<=[^\x00-\x7f])\s?(?=[iv]))({_NUMBER}){_ENDS}"
    # Bare digits: 雾港3
    rf"|(?<![\da-z])(?<!\d[.,/])(?P<bare>\d{{1,3}})(?:\.0(?!\d)|{_ENDS})"
)
_ADAPTATION = re.compile("(?:漫画|绘本|小说|青少|少儿)版")
_MAYBE = re.compile(rf"[\d{''.join(_DIGITS)}十拾上中下套全合盒]|(?<![a-z])[ivx]+(?![a-z])")
"""A quick first test: a title that does not match has no volume number."""


class Volume(NamedTuple):
    """A book's place in a series, as parsed from its title."""

    stem: str
    """The title before the number, normalised and without punctuation."""
    first: int
    """The volume number, or the first number of a set. It is 0 if the title gives no number."""
    last: int
    """The last volume number of a set. For a single book it equals `first`."""
    part: int = 0
    """1, 2 or 3 for a title marked 上, 中 or 下, and otherwise 0."""
    subtitle: str = ""
    certain: bool = True
    """False if the number is bare digits, which may be a model or a version, as in Windows 11."""


def volume_of(title: str, normaliser: Normaliser) -> Volume | None:
    """Parse a title's volume number, or a set's range of volumes. Return None if it has neither.

    If the title has several volume numbers, the last one is used.

    >>> from tuijian.phrase import normaliser
    >>> volume_of("霧港（貳）：燈塔", normaliser())
    Volume(stem='雾港', first=2, last=2, part=0, subtitle='灯塔', certain=True)
    >>> volume_of("霧港套書（全三冊）", normaliser())[:3]
    ('雾港', 0, 1000)
    """
    text = normaliser.normalise(unicodedata.normalize("NFKC", title)).strip()
    if not _MAYBE.search(text):
        return None
    if (span := _RANGE.search(text)) and 0 < int(span[1]) < int(span[2]):
        stem = _SET.split(text[: span.start()])[0]
        return _if_named(Volume(without_punctuation(stem), int(span[1]), int(span[2])))
    part = 0
    if set_mark := _SET.search(text):
        text = text[: set_mark.start()]
    elif part_mark := _PART.search(text):
        part = "上中下".index(part_mark[1] or part_mark[2]) + 1
        text = text[: part_mark.start()]
    for found in reversed(list(_VOLUME.finditer(text))):
        number = _value(found[found.lastindex or 0])
        stem = without_punctuation(text[: found.start()])
        if number and stem:
            subtitle = without_punctuation(text[found.end() :])
            return Volume(stem, number, number, part, subtitle, certain=not found["bare"])
    if set_mark:
        return _if_named(Volume(without_punctuation(text), 0, EVERY))
    if part:
        return _if_named(Volume(without_punctuation(text), 0, 0, part))
    return None


def series_name(title: str, stem: str, normaliser: Normaliser) -> str:
    """Return a key for the series of a numbered title, whose text before the number is `stem`.

    An adaptation is a series of its own: 霧港2（漫畫版） continues the comic, and not the novel.
    """
    mark = _ADAPTATION.search(normaliser.normalise(title)) if "版" in title else None
    return stem + mark[0] if mark and mark[0] not in stem else stem


def is_set_mark(text: str) -> bool:
    """Return whether normalised text only says that a book is a set, as 上中下 and 全三册 do."""
    return bool(_SET.fullmatch(text))


def _if_named(volume: Volume) -> Volume | None:
    """Return a parsed book volume, or None if its title has no series name before the number.

    For example, 霧港（貳） has the series name 霧港, and （貳） alone has none.
    """
    return volume if volume.stem else None


def _value(numeral: str) -> int:
    """Return the value of an Arabic, Roman or Chinese numeral. An invalid one (三三) gives 0."""
    if numeral.isdecimal():
        return int(numeral)
    if numeral[0] in _ROMAN:
        values = [_ROMAN[letter] for letter in numeral]
        total = 0
        for value, following in pairwise([*values, 0]):
            total += -value if value < following else value
        return total
    tens, ten, units = numeral.replace("拾", "十").rpartition("十")
    total = _DIGITS.get(units, 0)
    if tens:
        total += 10 * _DIGITS.get(tens, 0)
    elif ten:
        total += 10
    return total
