"""Reasons: evidence as a sentence that a shopper can read. The wording is in reasons.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from ...core.data.layers import ProductLayer
from ...core.text.script import HAN
from ..graph.graph import Graph
from ..scoring.scorer import Evidence

Language = Literal["en", "zh-Hant", "zh-Hans"]
REASONS = Path(__file__).with_name("reasons.toml")
_HAN = re.compile(f"[{HAN}]")


class Wording:
    """The sentences of one language, about one catalogue. An item without a title is not named."""

    def __init__(self, graph: Graph, language: Language, sentences: Path = REASONS) -> None:
        self._label, self._titled = graph.items.label, graph.titled
        self._sentences, self._marks = _templates(sentences, language), _marks(language)

    def reason(self, evidence: Evidence) -> tuple[str, str, tuple[str, ...], tuple[str, ...]]:
        """The sentence, its kind, the ids of the items that it names, and its words."""
        kind, _, via, words, _ = evidence
        (sentence, n_named, untitled), comma = self._sentences[kind], self._marks[2]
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
        (id_, title), (quote, untitled, _) = self._label(item), self._marks
        return id_, quote.format(title) if self._titled.item(item) else untitled


def language_of(products: ProductLayer) -> Language:
    """The language and script of a sample of the titles, or of the descriptions."""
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
def _templates(path: Path, language: Language) -> dict[str, tuple[str, int | None, str]]:
    """By kind: the sentence, the most items that it names, and any wording for an untitled one."""
    kinds = tomllib.loads(path.read_text(encoding="utf-8"))
    places = {"source": "{0}", "via": "{0}", "words": "{1}"}  # Numbered ones are filled faster.
    return {
        kind: (
            text.format(**places),
            None if "{via}" in text else text.count("{source}"),
            wordings.get("untitled", {}).get(language, ""),
        )
        for kind, wordings in kinds.items()
        if (text := wordings.get(language))
    }


@cache
def _marks(language: Language) -> list[str]:
    marks = tomllib.loads(REASONS.read_text(encoding="utf-8"))["punctuation"]
    return [marks[name][language] for name in ("title", "untitled", "comma")]
