"""Volume numbers in titles: 2, 貳, 第三集, 上, II, and the sets that hold several volumes."""

import re
import unicodedata
from typing import NamedTuple

from ..data.normaliser import Normaliser
from .script import without_punctuation

EVERY = 1000
"""The last volume of a set that does not say where it ends."""

_DIGITS = dict(zip("一二三四五六七八九壹贰叁肆伍陆柒捌玖", [*range(1, 10)] * 2, strict=True))
_DIGITS |= {"参": 3, "两": 2}
_ROMAN = {"i": 1, "v": 5, "x": 10}
_HAN = f"[{''.join(_DIGITS)}十拾]{{1,3}}"
_NUMBER = rf"(?:\d{{1,3}}|{_HAN}|(?=[ivx])x{{0,2}}(?:ix|iv|v?i{{0,3}})(?<=[ivx]))"
_OPEN, _CLOSE, _APART = r"[(\[【〔]\s*", r"\s*[)\]】〕]", r"[\s·・•.:\-—_]"
_ENDS = r"(?=$|[\s·・•:(\[【〔)\]】〕—]|-\D)"
_UNIT = "[卷册集部辑季]"

_PART = re.compile(rf"(?:{_OPEN}|{_APART})([上中下]){_UNIT}?(?:{_CLOSE}|$)|([上中下])[卷册]$")
_RANGE = re.compile(rf"(?<![\d.])(\d{{1,2}})\s*[-~至]\s*(\d{{1,3}})(?:{_UNIT}|{_ENDS})")
_SET = re.compile(
    rf"(?:系列|[二三四五]部曲)?\W*(?:套[装书]|盒装|[全合]集$|全套|[全共]{_NUMBER}[册卷本]|上\W?(?:中\W?)?下[册卷]?\W*$)"
)
_VOLUME = re.compile(
    rf"第\s*({_NUMBER})\s*{_UNIT}"
    rf"|(?:[卷之]|(?<![a-z])(?:vol|volume|book|part)\.?)\s*({_NUMBER}){_ENDS}"
    rf"|{_OPEN}({_NUMBER}){_CLOSE}"
    rf"|(?:(?<={_APART})(?={_HAN})|(?<![a-z\d])(?=[ivx]{{2}}|[壹贰叁肆柒捌玖]$)"
    rf"|(?<=[^\x00-\x7f])\s?(?=[iv]))({_NUMBER}){_ENDS}"
    rf"|(?<![\da-z])(?<!\d[.,/])(\d{{1,3}})(?:\.0(?!\d)|{_ENDS})"
)
_MAYBE = re.compile(rf"[\d{''.join(_DIGITS)}十拾上中下套全合盒]|(?<![a-z])[ivx]+(?![a-z])")


class Volume(NamedTuple):
    """What a title says of its place in a series."""

    stem: str
    """The title before the number, normalised and without punctuation."""
    first: int
    last: int
    """Higher than `first` for a set. Both are 0 for a title that has only a part."""
    part: int = 0
    """1, 2 or 3 for 上, 中 or 下."""
    subtitle: str = ""
    certain: bool = True
    """False for bare digits, which also number models and versions: Windows 11."""


def volume_of(title: str, normaliser: Normaliser) -> Volume | None:
    """The last volume number in a title, or the range of a set.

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
        return _named(Volume(without_punctuation(stem), int(span[1]), int(span[2])))
    part, box = _PART.search(text), _SET.search(text)
    place = "上中下".index(part[1] or part[2]) + 1 if part and not box else 0
    if mark := box or part:
        text = text[: mark.start()]
    for found in reversed([*_VOLUME.finditer(text)]):
        if number := _value(found[found.lastindex or 0]):
            stem, subtitle = map(without_punctuation, (text[: found.start()], text[found.end() :]))
            if stem:
                return Volume(stem, number, number, place, subtitle, not found[5])
    return (
        _named(Volume(without_punctuation(text), 0, EVERY if box else 0, place)) if mark else None
    )


def _named(volume: Volume) -> Volume | None:
    return volume if volume.stem else None


def _value(numeral: str) -> int:
    """0 for characters that are no number, such as 三三."""
    if numeral.isdecimal():
        return int(numeral)
    if numeral[0] in _ROMAN:
        values = [_ROMAN[letter] for letter in numeral]
        return sum(
            -v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True)
        )
    tens, ten, units = numeral.replace("拾", "十").rpartition("十")
    return (10 * _DIGITS.get(tens, not tens) if ten else 0) + _DIGITS.get(units, 0)
