"""The settings for building the product layer."""

from typing import Literal

from pydantic import Field

from ..core.settings import Settings


class FieldWeights(Settings):
    """The weight of one occurrence of a key phrase in each text field. Zero ignores the field.

    The formulas call this weight pw.
    """

    title: float = Field(default=3.0, ge=0)
    description: float = Field(default=1.0, ge=0)
    foreword: float = Field(default=0.5, ge=0)
    author: float = Field(default=8.0, ge=0)
    keywords: float = Field(default=3.0, ge=0)


class SimilaritySettings(Settings):
    """How items are linked by content: the `[similarity]` section of the settings file."""

    cluster_weight: Literal["coverage", "paper"] = "coverage"
    """The formula for text similarity. `paper` is equation 2 of Huang, Chung and Chen (2004)."""
    neighbours: int = Field(default=100, ge=1, le=10_000)
    """How many links to similar items each item keeps."""
    field_weights: FieldWeights = FieldWeights()
    search_budget: int = Field(default=15_000, ge=100)
    """The most (key phrase, item) pairs that are read when searching for one item's neighbours."""
