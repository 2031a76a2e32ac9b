"""What can be set about the product layer."""

from typing import Literal

from pydantic import Field

from ..core.settings import Settings


class FieldWeights(Settings):
    """pw: what one occurrence of a descriptor is worth in each field. Zero leaves a field out."""

    title: float = Field(default=3.0, ge=0)
    description: float = Field(default=1.0, ge=0)
    foreword: float = Field(default=0.5, ge=0)
    author: float = Field(default=8.0, ge=0)
    keywords: float = Field(default=3.0, ge=0)


class SimilaritySettings(Settings):
    """How items are linked by content: the `[similarity]` section of the settings file."""

    cluster_weight: Literal["coverage", "paper"] = "coverage"
    """`paper` is equation 2 as published."""
    neighbours: int = Field(default=100, ge=1, le=10_000)
    """How many content links each item keeps."""
    field_weights: FieldWeights = FieldWeights()
    search_budget: int = Field(default=15_000, ge=100)
    """How many (descriptor, item) pairs are read to shortlist one item's neighbours."""
