"""Reasons: evidence as a sentence that a shopper can read. The wording is in reasons.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path

from ...core.data.dataset import Catalogue
from ...core.data.layers import ProductLayer
from ...core.data.script import HAN
from ..base.scorer import Evidence
from .options import Language

_HAN = re.compile(f"[{HAN}]")


class Wording:
    """The sentences of one language, about one catalogue."""

    def __init__(self, items: Catalogue, language: Language) -> None:
        self._label = items.label
        self._sentences, self._quote, self._comma = _templates(language)

    def sentence(self, evidence: Evidence) -> str:
        kind, _, via, words, _ = evidence
        source = titles = self._title(via[0]) if via else ""
        if len(via) > 1:
            titles = self._comma.join(map(self._title, via))
        return self._sentences[kind].format(source, titles, self._comma.join(words))

    def _title(self, item: int) -> str:
        return self._quote.format(self._label(item)[1])


def language_of(products: ProductLayer) -> Language:
    """The language and script of a sample of the titles, or of the descriptions."""
    items = products.items
    column = items.column("title" if "title" in items.columns else "description")
    text = "".join(column[row][:40] for row in range(0, len(items), len(items) // 500 + 1))
    han = "".join(_HAN.findall(text))
    if len(han) <= len(text) / 10:
        return "en"
    # About a third of Traditional text has a different Simplified form.
    traditional = sum(a != b for a, b in zip(han, products.folding.fold(han), strict=True))
    return "zh-Hant" if traditional > len(han) / 8 else "zh-Hans"


@cache
def _templates(language: Language) -> tuple[dict[str, str], str, str]:
    """The sentences by kind, the marks around a title, and the comma."""
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    marks = kinds.pop("punctuation")
    places = {"source": "{0}", "via": "{1}", "words": "{2}"}  # Numbered ones are filled faster.
    sentences = {kind: wordings[language].format(**places) for kind, wordings in kinds.items()}
    return sentences, marks["title"][language], marks["comma"][language]
