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


def sentence(evidence: Evidence, items: Catalogue, language: Language) -> str:
    sentences = _sentences()
    quote = sentences["punctuation"]["title"][language]
    comma = sentences["punctuation"]["comma"][language]
    titles = [quote.format(items.title(item)) for item in evidence.via]
    return sentences[evidence.kind][language].format(
        source=titles[0] if titles else "", via=comma.join(titles), words=comma.join(evidence.words)
    )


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
def _sentences() -> dict:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
