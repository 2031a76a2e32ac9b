"""The lexicons and word lists that the text commands take."""

import re
from pathlib import Path

from ...core.storage.artifact import kind_of
from ...ingest import IngestSettings, read_list
from ...phrase import Lexicon, PhraseIndex, PhraseSettings
from ...phrase.index import KIND as INDEX

_JIEBA_ENTRY = re.compile(r"(\S*[^\x00-\x7f]\S*) \d+(?: [a-z]+)?")


def read_words(path: Path | None, reading: IngestSettings) -> list[str] | None:
    """One term on each line. The frequency and tag of a jieba dictionary are dropped."""
    if path is None:
        return None
    lines = read_list(path, reading)
    return [entry[1] if (entry := _JIEBA_ENTRY.fullmatch(line)) else line for line in lines]


def open_lexicon(path: Path, reading: IngestSettings, settings: PhraseSettings) -> Lexicon:
    """A saved lexicon, the lexicon of an index, or a word list, with these terms and stop list."""
    if not path.is_dir():
        lexicon = Lexicon.of(read_words(path, reading) or ())
    elif kind_of(path) == INDEX:
        lexicon = PhraseIndex.open(path).lexicon()
    else:
        lexicon = Lexicon.open(path)
    return lexicon.amended(settings)
