"""The settings that a model is fitted with. They are saved with the model."""

from datetime import datetime

from pydantic import Field

from .methods import Method
from .request.options import Language
from .scoring.link_weights import LinkWeights
from .scoring.method_settings import MethodSettings


class RecommendSettings(MethodSettings):
    """The `[recommend]` section of the settings file."""

    prepare: tuple[Method, ...] = ()
    """Methods to prepare at build time, besides `blend`. Others wait for their first use."""
    language: Language | None = None
    """The language of the reasons. By default, the language of the catalogue's titles."""
    now: datetime | None = None
    """The moment that ages are counted from. By default, the midnight after the last event."""
    customer_weights: dict[str, LinkWeights] = Field(default_factory=dict)
    """Link weights for particular customers, by id. Weights given in a request override them."""
