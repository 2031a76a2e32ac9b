"""Read the lexicons and word lists that are given to the text commands."""

import re
from pathlib import Path

from ...core.storage.artifact import kind_of
from ...ingest import IngestSettings, read_list
from ...phrase import Lexicon, PhraseIndex, PhraseSettings
from ...phrase.index import KIND as INDEX
from .output import note

_JIEBA_ENTRY = re.compile(r"(?P<term>.+?)(?P<count>\s+[0-9]+)?(?P<tag>\s+[a-z]+)?")
_JIEBA_TAG = re.compile(
    "[a-z]|[admnrtvz]g|a[dn]|df|eng|mq|n[rstwxz]|nrfg|nrt|r[rz]|u[dgjlvz]|v[dinq]|xc"
)
"""The part-of-speech tags that jieba uses."""


def read_words(path: Path | None, reading: IngestSettings) -> list[str] | None:
    """Read a word list with one term on each line, dropping a jieba dictionary's counts and tags.

    `Windows 10` could be a term, or a term and a count. It is read as a term and a count only if
    another line is clearly in jieba's format, or if every line has a count. `machine learning` is
    always one term.
    """
    if path is None:
        return None
    entries = [e for line in read_list(path, reading) if (e := _JIEBA_ENTRY.fullmatch(line))]
    is_jieba = any(map(_is_surely_jieba, entries)) or all(entry["count"] for entry in entries)
    terms, doubtful = [], []
    for entry in entries:
        if _is_surely_jieba(entry):
            terms.append(entry["term"])
        elif entry["count"] and (is_jieba or " " in entry["term"]):
            terms.append(entry["term"])
            doubtful.append(entry)
        else:
            tag = (entry["tag"] or "").strip()
            # A single letter may be part of the term, as in `vitamin c`.
            tagged = _JIEBA_TAG.fullmatch(tag) and (is_jieba or len(tag) > 1)
            terms.append(entry["term"] if tagged else entry[0])
    if doubtful:
        line, term = doubtful[0][0], doubtful[0]["term"]
        note(f"{path}: “{line}” was read as “{term}” and a count. If it is one term, add “ 1”.")
    return terms


def _is_surely_jieba(entry: re.Match[str]) -> bool:
    """Return whether a line is clearly from a jieba dictionary.

    Such a line has both a count and a tag, or has either of them after a Chinese term.
    """
    term, count, tag = entry.groups()
    if count and tag:
        return True
    return bool(count or tag) and not term.isascii()


def open_lexicon(path: Path, reading: IngestSettings, settings: PhraseSettings) -> Lexicon:
    """Load a lexicon (a set of known phrases) from a saved lexicon, a phrase index or a word list.

    The dictionary terms and stop words in `settings` are applied to the lexicon.
    """
    if not path.is_dir():
        lexicon = Lexicon.of(read_words(path, reading) or ())
    elif kind_of(path) == INDEX:
        lexicon = PhraseIndex.open(path).lexicon()
    else:
        lexicon = Lexicon.open(path)
    return lexicon.amended(settings)
