"""The lexicons and word lists that the text commands take."""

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
"""The parts of speech that jieba itself uses."""


def read_words(path: Path | None, reading: IngestSettings) -> list[str] | None:
    """One term on each line. The counts and tags of a jieba dictionary are dropped.

    jieba would read `Windows 10` as a term and its count. Here that needs another line that is
    surely jieba's, or a count on every line. `machine learning` is always one term.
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
            # One letter may be the term's own, as in `vitamin c`.
            tagged = _JIEBA_TAG.fullmatch(tag) and (is_jieba or len(tag) > 1)
            terms.append(entry["term"] if tagged else entry[0])
    if doubtful:
        line, term = doubtful[0][0], doubtful[0]["term"]
        note(f"{path}: “{line}” was read as “{term}” and a count. If it is one term, add “ 1”.")
    return terms


def _is_surely_jieba(entry: re.Match[str]) -> bool:
    """Whether a line has a count and a tag, or else one of them after a Chinese term."""
    term, count, tag = entry.groups()
    return bool(count or tag) and (bool(count and tag) or not term.isascii())


def open_lexicon(path: Path, reading: IngestSettings, settings: PhraseSettings) -> Lexicon:
    """A saved lexicon, the lexicon of an index, or a word list, with these terms and stop list."""
    if not path.is_dir():
        lexicon = Lexicon.of(read_words(path, reading) or ())
    elif kind_of(path) == INDEX:
        lexicon = PhraseIndex.open(path).lexicon()
    else:
        lexicon = Lexicon.open(path)
    return lexicon.amended(settings)
