"""Turn evidence into a sentence that a shopper can read. The sentences are in `reasons.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.data.layers import ProductLayer
from ...core.text.script import HAN, lazy_pattern
from ..graph.graph import Graph
from ..scoring.scorer import Evidence

Language = Literal["en", "zh-Hant", "zh-Hans"]
REASONS_FILE = Path(__file__).with_name("reasons.toml")
_HAN = lazy_pattern(f"[{HAN}]")


class _Template(NamedTuple):
    """One kind of sentence in one language. `{0}` stands for item titles and `{1}` for words."""

    sentence: str
    n_named: int | None
    """How many items the sentence names: 0, 1, or None for all of the evidence's items."""
    untitled: str
    """The sentence to use instead if the named item has no title. It may be empty."""


class _Punctuation(NamedTuple):
    title: str
    """A format that puts quotation marks around a title."""
    untitled: str
    """The words that stand for an item that has no title."""
    comma: str


class Wording:
    """Writes the sentences for recommendations' reasons, or lists' headings, in one language.

    An item that has no title is never named.
    """

    def __init__(self, graph: Graph, language: Language, sentences: Path = REASONS_FILE) -> None:
        self._label, self._titled = graph.items.label, graph.titled
        self._sentences, self._marks = _templates(sentences, language), _marks(language)
        self._namings: dict[int, tuple[str, str]] = {}

    def reason(self, evidence: Evidence) -> tuple[str, str, tuple[str, ...], tuple[str, ...]]:
        """Write the sentence that tells a shopper why an item is recommended.

        Returns the sentence, the kind of reason, and the item ids and the words that it names.
        """
        kind, _, via, words, _ = evidence
        (sentence, n_named, untitled), comma = self._sentences[kind], self._marks.comma
        ids, titles = (), ""
        if n_named == 1:
            id_, titles = self._naming(via[0])
            ids = (id_,)
            if untitled and not self._titled.item(via[0]):
                sentence = untitled
        elif n_named is None:
            ids, several = zip(*map(self._naming, via), strict=True)
            titles = comma.join(dict.fromkeys(several))
        return sentence.format(titles, comma.join(words)), kind, ids, words

    def _naming(self, item: int) -> tuple[str, str]:
        """Return an item's id, and the text that stands for the item in a sentence."""
        if (naming := self._namings.get(item)) is None:
            id_, title = self._label(item)
            marks = self._marks
            text = marks.title.format(title) if self._titled.item(item) else marks.untitled
            naming = self._namings[item] = id_, text
        return naming


def language_of(products: ProductLayer) -> Language:
    """Detect a catalogue's language and script from a sample of its titles or descriptions."""
    items = products.items
    column = items.column("title" if "title" in items.columns else "description")
    text = "".join(column[row][:40] for row in range(0, len(items), len(items) // 500 + 1))
    han = "".join(_HAN.findall(text))
    if len(han) <= len(text) / 10:
        return "en"
    # About a third of Traditional text has a different Simplified form.
    traditional = sum(a != b for a, b in zip(han, products.normaliser.normalise(han), strict=True))
    return "zh-Hant" if traditional > len(han) / 8 else "zh-Hans"


@cache
def _templates(path: Path, language: Language) -> dict[str, _Template]:
    """Read a TOML file of sentences, and return the template of each kind in one language."""
    kinds = tomllib.loads(path.read_text(encoding="utf-8"))
    places = {"source": "{0}", "via": "{0}", "words": "{1}"}  # Numbers format faster than names.
    return {
        kind: _Template(
            text.format(**places),
            None if "{via}" in text else text.count("{source}"),
            wordings.get("untitled", {}).get(language, ""),
        )
        for kind, wordings in kinds.items()
        if (text := wordings.get(language))
    }


@cache
def _marks(language: Language) -> _Punctuation:
    marks = tomllib.loads(REASONS_FILE.read_text(encoding="utf-8"))["punctuation"]
    return _Punctuation(*(marks[name][language] for name in _Punctuation._fields))
