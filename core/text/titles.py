"""Compare two titles by one author, to tell another edition from another book or another volume."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from ..data.normaliser import Normaliser
from .script import UNSPACED, lazy_pattern, without_punctuation
from .volumes import Volume, volume_of

# Match only the marks known to name an edition. (上), (2) and (Java版) name different books.
_NUMBER = r"[\d一二两三四五六七八九十]+"
_EDITION = (
    rf"(?:原书)?第? ?{_NUMBER} ?版|[全共]{_NUMBER}[册卷部]|全本|上、?中?、?下[册卷]?"
    r"|[软硬]?[精平简]装[版本]?|电子书"
    rf"|(?:{_NUMBER}周年|全新|最新|经典|[修增]订|[典珍]藏|纪念|普及|插图|[精平]装|新译|新|改|再)+[版本]"
    r"|(?:\d+\w\w|revised|new) edition|paperback|hardcover"
)
_EDITION_MARK = re.compile(rf"[(\[【〔]\s*(?:{_EDITION})\s*[)\]】〕]|[ :](?:{_EDITION})$")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[^\w+#]+(?=\d)")
_DIGITS = str.maketrans("〇零一二三四五六七八九和", "00123456789与")
_PARTICLE = re.compile("(?<=..)的(?=..)")

_TOKEN = lazy_pattern(rf"[{UNSPACED}]|[^\W\d{UNSPACED}]+[+#]*|\d+")
_LINKING = {*"的之与和", "the", "a", "an", "of", "and"}
_NOTE = re.compile(r"(?<=.)[(\[【〔].*")
_BETWEEN_PARTS = lazy_pattern(rf"[·:/,.、—-]+|(?<=[{UNSPACED}]) ")
_SERIES_JOINT = lazy_pattern(rf"[·:(,的之与和—-]|(?<=[{UNSPACED}]) | and ")
_SEQUEL = re.compile(
    r"(?:[卷篇二三四五六七八九]|续[编集]?|[前后外]传|番外|大结局|特辑|画[集册])\W*$"
)
_OPPOSITES = ("男女", "父母", "上中下", "前后", "左右", "东南西北", "春夏秋冬", "日夜", "黑白红蓝")
_OPPOSITES += ("大小", "新旧", "初中高", "内外")

Tokens = tuple[str, ...]


def title_key(title: str, normaliser: Normaliser) -> str:
    """Return a key that is equal for the titles of different editions of one book.

    The key ignores edition marks, punctuation, a 的 between words, and how a number is written
    (1984 or 一九八四). Volumes "1-5" and volume "15" get different keys.
    """
    plain = _plain(title, normaliser)
    if (volume := volume_of(plain, normaliser)) and volume.first == volume.last:
        key = f"{volume.stem} {volume.first}.{volume.part} {volume.subtitle}"
    else:
        key = without_punctuation(_BETWEEN_DIGITS.sub("#", plain))
    return _PARTICLE.sub("", key).translate(_DIGITS)


class Title(NamedTuple):
    """A title, parsed for comparison with other titles."""

    text: str
    """The title, normalised and without edition marks."""
    volume: Volume | None
    tokens: Tokens
    """The Chinese characters and Latin words, except linking words and a note in brackets."""

    @staticmethod
    def of(title: str, normaliser: Normaliser) -> "Title":
        text = _plain(title, normaliser)
        return Title(text, volume_of(text, normaliser), _tokens(text))


def likeness(one: Title, other: Title) -> float:
    """Score two titles from 0 to 1 by how likely they name one book, given the same author.

    The score is the share of their tokens (Chinese characters, Latin words and numbers) that the
    titles have in common. It is 0 for two volumes of a series, and for titles that differ by a
    number or by opposites, such as 男 and 女.
    """
    if _place(one) != _place(other):
        # 银河帝国2：基地与帝国 is still 基地与帝国.
        return float(_is_subtitle(one, other) or _is_subtitle(other, one))
    if one.tokens != other.tokens and (_is_sequel(one, other) or _is_sequel(other, one)):
        return 0.0
    tokens, other_tokens = _after_series_name(one, other)
    here, there = Counter(tokens), Counter(other_tokens)
    only_here, only_there = here - there, there - here
    if _contrast(only_here, only_there):
        return 0.0
    return 1 - (only_here.total() + only_there.total()) / max(len(tokens) + len(other_tokens), 1)


def is_part_of(short: Title, long: Title) -> bool:
    """Test whether a title ends a longer title, or is one of its parts: 雪国 in 雪国·古都.

    The longer title may be a collection that holds the book, or the book with a subtitle.
    """
    if len(short.tokens) < 2 or _place(short) != _place(long) or _is_sequel(long, short):
        return False
    parts = map(_tokens, _BETWEEN_PARTS.split(long.text))
    return long.tokens[-len(short.tokens) :] == short.tokens or short.tokens in parts


def _plain(title: str, normaliser: Normaliser) -> str:
    return _EDITION_MARK.sub("", normaliser.normalise(unicodedata.normalize("NFKC", title)))


def _tokens(text: str) -> Tokens:
    return tuple(token for token in _TOKEN.findall(_NOTE.sub("", text)) if token not in _LINKING)


def _place(title: Title) -> tuple[int, int]:
    """Return which volume a title names, and which part of that volume, such as 上 or 下.

    A boxed set, or a title without a volume number, gets (1, 0).
    """
    volume = title.volume
    return (max(volume.first, 1), volume.part) if volume else (1, 0)


def _is_sequel(title: Title, other: Title) -> bool:
    """Return whether `title` is worded as a sequel.

    A sequel either has a word such as 续编 (退步集续编), or starts with the `other` title followed
    by 之 (沙丘之子, where the other title is 沙丘).
    """
    return bool(_SEQUEL.search(title.text)) or title.text.startswith(f"{other.text}之")


def _is_subtitle(title: Title, numbered: Title) -> bool:
    if title.volume or not numbered.volume or not title.tokens:
        return False
    return title.tokens == _tokens(numbered.volume.subtitle)


def _after_series_name(one: Title, other: Title) -> tuple[Tokens, Tokens]:
    """Return the characters and words of two titles, without a series name that starts both.

    For example, 鬼吹灯 is left out of 鬼吹灯之精绝古城 and 鬼吹灯之龙岭迷窟.
    """
    for joint in reversed([*_SERIES_JOINT.finditer(one.text)]):
        name = one.text[: joint.start()]
        if name and other.text.startswith(name) and _SERIES_JOINT.match(other.text, len(name)):
            rests = _tokens(one.text[len(name) :]), _tokens(other.text[len(name) :])
            if all(rests):
                return rests
    return one.tokens, other.tokens


def _contrast(only_here: Counter[str], only_there: Counter[str]) -> bool:
    """Return whether the words in which two titles differ show that they are different books.

    They do if each title has its own number or letter, or if two words are opposites, like 男 and
    女.
    """
    sides = only_here, only_there
    if all(any(t.isdecimal() or (t.isascii() and len(t) == 1) for t in side) for side in sides):
        return True
    return any(all(set(group) & side.keys() for side in sides) for group in _OPPOSITES)
