"""Write the numbers in a title or a query in other ways: 15 as 十五, and 第四集 as 4."""

import re
from collections.abc import Iterator
from functools import cache

from ...core.data.normaliser import Normaliser
from ...core.text.script import without_punctuation
from ...core.text.volumes import Volume, volume_of

DIGITS = re.compile(r"(?<![0-9.])[0-9]{1,8}(?![0-9.])")
NUMERAL = re.compile("[〇零一二两三四五六七八九十百]+")
_NUMERALS = "零一二三四五六七八九"
_DIGIT_OF = str.maketrans("〇" + _NUMERALS, "00123456789")
_POWERS = (10_000, "万"), (1000, "千"), (100, "百"), (10, "十")
_COUNTED_BOOK = re.compile(r"(第\s*(?:\d+|[一二三四五六七八九十]+)\s*)本")


def in_numerals(digits: str) -> list[str]:
    """Return the ways to write a number in Chinese numerals.

    >>> in_numerals("15"), in_numerals("20000"), in_numerals("1001")
    (['十五'], ['二万', '两万'], ['一千零一', '一零零一'])
    """
    counted = re.sub("^一十", "十", _counted(int(digits)))
    spellings = [counted, re.sub("^二(?!十)", "两", counted)]
    if len(digits) == 4 and digits[0] in "12":  # A year is read digit by digit.
        spellings.append("".join(_NUMERALS[int(digit)] for digit in digits))
    return list(dict.fromkeys(spellings))


def in_digits(numeral: str) -> str:
    """Write a Chinese numeral in digits. Text that is not a number is returned unchanged.

    >>> in_digits("三十三"), in_digits("一九八四"), in_digits("百")
    ('33', '1984', '百')
    """
    by_digit = numeral.translate(_DIGIT_OF)
    return by_digit if by_digit.isdecimal() else _numbers_below_1000().get(numeral, numeral)


def volume_words(volume: Volume) -> str:
    """Return the one spelling of a volume that both the index and a query use.

    For example, 第四集, 卷四, （肆） and IV all give "4". Every boxed set gives "全套".
    """
    if volume.first != volume.last:
        return "全套"
    number = str(volume.first) if volume.first else ""
    part = "上中下"[volume.part - 1] if volume.part else ""
    return f"{number} {part}".strip()


def volumes_in_title(title: str, normaliser: Normaliser) -> Iterator[Volume]:
    """Yield each volume number of a title, from the last. 霧港Ⅱ之三 has the numbers 3 and 2."""
    while volume := volume_of(title, normaliser):
        yield volume
        title = volume.stem


def volume_in_query(text: str, normaliser: Normaliser) -> Volume | None:
    """Parse the volume that a normalised query asks for, or return None.

    The result's stem and subtitle keep their spaces, because spaces separate a query's words.
    """
    volume = volume_of(_COUNTED_BOOK.sub(r"\1册", text), normaliser)
    if not volume:
        return None
    if volume.first != volume.last and volume_of(text[:-2], normaliser) == volume:
        return None  # More words follow the mark of a set, as in 茶具套装陶瓷, and would be lost.
    return volume._replace(stem=_spaced(volume.stem, text), subtitle=_spaced(volume.subtitle, text))


def _spaced(part: str, text: str) -> str:
    """Return a part of `text` with the spaces and punctuation that the part has in `text`."""
    places = [place for place, character in enumerate(text) if without_punctuation(character)]
    start = "".join(text[place] for place in places).find(part)
    if not part or start < 0:
        return part
    return text[places[start] : places[start + len(part) - 1] + 1]


def _counted(number: int) -> str:
    """Write a number with 十, 百, 千 and 万, as in 一百零五."""
    for power, name in _POWERS:
        if number >= power:
            count, rest = divmod(number, power)
            gap = "零" if 0 < rest < power // 10 else ""
            return _counted(count) + name + gap + (_counted(rest) if rest else "")
    return _NUMERALS[number]


@cache
def _numbers_below_1000() -> dict[str, str]:
    return {numeral: str(number) for number in range(1000) for numeral in in_numerals(str(number))}
