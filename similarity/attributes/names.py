"""Split a cell into values, such as authors or categories, and give each value a matching key."""

import re
import unicodedata

from ...core.data.normaliser import Normaliser
from ...core.text.script import HAN, lazy_pattern, without_punctuation

Value = tuple[str, str]
"""One value of a cell, as a pair: its normalised key, and the shop's own spelling."""

_BETWEEN_KEYWORDS = lazy_pattern(rf"[,，、;；\n]|--|(?<=[{HAN}])\s+(?=[{HAN}])")
_BETWEEN_AUTHORS = re.compile(
    rf"[|/／;；、]|(?<=[{HAN}])\s*[,，]| & | and |(?<=..著)\s(?=..)|(?=[译譯]者[:：])"
)
# A note is also removed if the cell was cut off before the closing bracket.
_BRACKETED = re.compile(r"[\[(（【〔［](?:[^\[(（【〔［\])）】〕］]*[\])）】〕］]|\w{1,3}$)")
_LABEL = re.compile(r"^(?:作者|原著|[译譯绘繪编編]者|[文图圖])\s*[:：]|^[编編]?著\s")
# 文 and 图 also end real names (朱天文), so they count as roles only after a space.
# 绘 ends Japanese given names such as 千绘.
_ROLE = re.compile(
    r"(?:(?<=..)(?:等?(?:[编編原合]?著|[主选選改]?[编編]|[编編翻]?[译譯]"
    r"|[编編][绘繪]|[编編]?[绘繪][图圖]|(?<![千奈理沙纱紗梨])[绘繪]"
    r"|撰文?|口述|插[图圖画畫]|[摄攝]影|[校译譯][注註])|等)|\s(?:[文图圖画畫摄攝注註评評]|文[图圖]|[图圖]文|原作|整理))$"
)
_TRANSLATOR = re.compile(r"[译譯]者?\s*[\])）】]?\s*$|^\s*[译譯]者")
_PLACEHOLDERS = {"不详", "未知", "无", "暂无", "unknown", "na", "none", "null", "nan", "undefined"}
"""Words that people or programs write where a name is missing."""
_NOBODY = {
    *_PLACEHOLDERS,
    *["佚名", "无名氏", "多人", "本社", "本书编写组", "编辑部", "anonymous", "various"],
    *["合著", "编著", "主编", *"著编绘文图画摄译等"],
}
"""Words in an author column that do not name a person."""


def bare(text: str, normaliser: Normaliser) -> str:
    """Normalise text and remove its spaces and punctuation. C++ and C# remain different."""
    return without_punctuation(normaliser.normalise(unicodedata.normalize("NFKC", text)))


def plain_values(cell: str, normaliser: Normaliser) -> list[Value]:
    """Split a table cell at each `|`, and return each value as (normalised text, spelling)."""
    names = [_tidy(part) for part in cell.split("|")]
    return [(normaliser.normalise(name), name) for name in names if name]


def keyword_list(cell: str, normaliser: Normaliser) -> list[Value]:
    """Split a table cell into keywords, and return each as (normalised text, spelling).

    Keywords may be separated by `|`, commas, semicolons, line breaks, spaces between Chinese
    characters, or the `--` of a library subject heading.
    """
    return plain_values(_BETWEEN_KEYWORDS.sub("|", cell), normaliser)


def proper_names(cell: str, normaliser: Normaliser) -> list[Value]:
    """Split a table cell at each `|` into names of publishers or series.

    Each name is returned as (normalised text, spelling). The normalised text has no spaces or
    punctuation, so that names match however they are punctuated. Placeholders such as 不詳 are
    dropped.
    """
    names = ((bare(name, normaliser), name) for _, name in plain_values(cell, normaliser))
    return [(key, name) for key, name in names if key and key not in _PLACEHOLDERS]


def category_levels(cell: str, normaliser: Normaliser) -> list[Value]:
    """Return every level of each category path in a cell: 文學 > 小說 also gives 文學."""
    names = []
    for path in cell.split("|"):
        levels = [level for part in path.split(">") if (level := _tidy(part))]
        names += [" > ".join(levels[: depth + 1]) for depth in range(len(levels))]
    return [(normaliser.normalise(name), name) for name in names]


def authors(cell: str, normaliser: Normaliser) -> list[Value]:
    """Split an author cell into people's names, without marks such as [法] and 著.

    Translators are returned only if nobody else is named. Placeholders such as 佚名 are dropped.
    """
    credits = _BETWEEN_AUTHORS.split(_BRACKETED.sub(_keep_translator_mark, cell))
    writers = [credit for credit in credits if not _TRANSLATOR.search(credit)]
    people = ((bare(name, normaliser), name) for name in map(_without_role, writers or credits))
    return [(key, name) for key, name in people if key and key not in _NOBODY]


def _keep_translator_mark(brackets: re.Match[str]) -> str:
    """Return the replacement for a bracketed note: 译 if it marks a translator, or else a space."""
    return " 译" if _TRANSLATOR.search(brackets[0]) else " "


def _without_role(credit: str) -> str:
    """Remove role words, such as 作者: and 著, from around a person's name."""
    name = _tidy(_LABEL.sub("", credit.strip()))
    while role := _ROLE.search(name):
        name = name[: role.start()].rstrip(" ,，")
    return name


def _tidy(text: str) -> str:
    return " ".join(text.split())
