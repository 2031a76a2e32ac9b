"""Clean titles, descriptions and lists of values. A blank cell becomes null."""

import html
import re

import polars as pl
from selectolax.lexbor import LexborHTMLParser

from ..schema.word_lists import pattern
from .categorical import each_distinct, unless, where

_BLOCKS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|td|th|table|h[1-6]|section|article|blockquote|pre|center"
)
_INLINE = "a|b|i|u|s|em|strong|span|font|img|sub|sup|small|big|code|mark|figure|video|o:p|tbody"
_UNSEEN = "script|style|iframe|noscript|head|html|body|meta|link"
# Match only real HTML tag names, because <三體> and vector<int> are ordinary text.
_TAG = rf"(?i)</?(?:{_BLOCKS}|{_INLINE}|{_UNSEEN})(?:\s[^<>]*)?/?>|<!--"
_MARKED_UP = rf"(?i)</(?:{_BLOCKS}|{_INLINE})>|\S\s*<br ?/?>\s*\S"
_ESCAPED_LINE = r"(?m)(^|[\r。！？；：」])(?:\\r)?(?:\\n)+"
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,8});"
_NOISE = r"\x1b\[[0-9;]*m|[\u200b\ufeff\u00ad]"
_NOT_PLAIN = r"[^\n -~一-鿿、-】！-～]"
"""A character outside ASCII and common Chinese.

Text without such a character needs neither noise removal nor Unicode normalisation.
"""
_NO_TEXT = ["", "NULL", "\\N", "NaN", "nan", "#N/A", "N/A", "n/a", "-"]
_MAX_TAGS = 5_000


def read_line(cells: pl.Series) -> pl.Series:
    """Clean each cell into a single line of text, and remove HTML markup.

    A single unclosed tag is kept, because a title may be `<script>` or `The <b> tag`.
    """
    cells = _decode_entities(cells)
    cells = where(cells, cells.str.contains(_MARKED_UP), _without_tags)
    return _trim(cells.str.replace_all(r"[\s\p{Cc}]{2,}|[\p{Cc}\xa0]", " "))


def read_title(cells: pl.Series) -> pl.Series:
    """Clean item titles, and remove bracketed promotions such as "free shipping".

    >>> read_title(pl.Series(["【限時免運】紅樓夢", "【套書】紅樓夢"])).to_list()
    ['紅樓夢', '【套書】紅樓夢']
    """
    offer = rf"{pattern('titles.promotions')}|[0-9]折"
    inside = r"[^【】〖〗\[\]［］★]{0,20}"
    label = rf"[【〖\[［★]{inside}(?:{offer}){inside}[】〗\]］★]"
    titles = read_line(cells)
    return _trim(titles.str.replace_all(label, "")).fill_null(titles)


def read_passage(cells: pl.Series, escaped_lines: bool = False) -> pl.Series:
    r"""Convert long text, which may hold HTML, to plain text with one paragraph per line.

    The two characters `\n` become a line break at the start of a line or after Chinese
    punctuation. With `escaped_lines`, they become a line break anywhere.
    """
    cells = _decode_entities(cells)
    if cells.str.contains("\\n", literal=True).any():
        if escaped_lines:
            cells = cells.str.replace_all(r"(^|[^\\])(?:\\n)+", "$1\n")
            cells = cells.str.replace_all("\\\\n", "\\n", literal=True)
        else:
            cells = cells.str.replace_all(_ESCAPED_LINE, "$1\n")
    has_tags = cells.str.contains(_TAG)
    cells = where(cells, has_tags, lambda pages: each_distinct(pages, _html_to_text, pl.String))
    cells = cells.str.replace_all(r"\s*[\n\r]\s*", "\n").str.replace_all(r"[\p{Cc}\xa0--\n]", " ")
    return _trim(cells)


def read_values(cells: pl.Series, separators: str = "") -> pl.Series:
    """Clean cells that list several values, and join each cell's values with `|`.

    A cell without a `|` is split at any character of `separators` that has no backslash before it.
    """
    cells = read_line(cells)
    if separators:
        between = rf"([^\\])[{separators}]+"
        cells = where(
            cells,
            ~cells.str.contains("|", literal=True),
            lambda lists: lists.str.replace_all(between, "$1|").str.replace_all(r"\\,", ","),
        )
    return _trim(cells.str.replace_all(r"\s*[|｜][\s|｜]*", "|").str.strip_chars("|"))


def read_address(cells: pl.Series) -> pl.Series:
    """Return the first URL or path in each cell.

    A URL whose scheme is not http or https becomes null, because it could run a script.
    """
    first = _trim(read_line(cells).str.replace(r"(?:\s*[|｜]|,\s|,(?:https?:)?//).*", ""))
    scheme = first.str.extract("^([^/?#]*):").str.to_lowercase()
    return unless(first, ~scheme.is_in(["http", "https"]))


def read_categories(cells: pl.Series, separators: str = "") -> pl.Series:
    """Clean category paths into the form `Books > Fiction`, with `|` between several paths."""
    paths = read_values(cells, separators).str.replace_all(r"\s*[>＞›»][\s>＞›»]*", " > ")
    return paths.str.strip_chars(" >").replace("", None)


def _decode_entities(cells: pl.Series) -> pl.Series:
    """Decode HTML entities, remove invisible characters, and normalise the text to NFC."""

    def unescaped(text: str) -> str:
        return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)

    cells = where(
        cells, cells.str.contains(_ENTITY), lambda c: each_distinct(c, unescaped, pl.String)
    )
    unusual = cells.str.contains(_NOT_PLAIN)
    return where(cells, unusual, lambda c: c.str.replace_all(_NOISE, "").str.normalize("NFC"))


def _without_tags(cells: pl.Series) -> pl.Series:
    for tags, gap in ((_BLOCKS, " "), (_INLINE, "")):
        cells = cells.str.replace_all(rf"(?i)</?(?:{tags})(?:\s[^<>]*)?/?>", gap)
    return cells


def _html_to_text(text: str) -> str:
    # WooCommerce writes a line break as the two characters \n.
    text = re.sub(rf"(?i)\\n|(?=</?(?:{_BLOCKS})\b)", "\n", text)
    # The HTML parser takes quadratic time on deeply nested tags.
    if text.count("<") > _MAX_TAGS:
        return re.sub("<[^<>]*>", "", text)
    page = LexborHTMLParser(text)
    page.strip_tags(["script", "style", "iframe", "noscript"])
    return page.text()


def _trim(cells: pl.Series) -> pl.Series:
    """Strip spaces from both ends, and turn placeholders such as `N/A` into null."""
    cells = cells.str.strip_chars()
    return unless(cells, cells.is_in(_NO_TEXT))
