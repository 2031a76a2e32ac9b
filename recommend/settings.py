"""The settings that a model is fitted with, and keeps."""

from datetime import datetime

from pydantic import Field

from .methods import Method
from .request.options import Language
from .scoring.link_weights import LinkWeights
from .scoring.method_settings import MethodSettings


class RecommendSettings(MethodSettings):
    """The `[recommend]` section of the settings file."""

    prepare: tuple[Method, ...] = ()
    """Methods to derive and store at once, beside `blend`. The others wait for their first use."""
    language: Language | None = None
    """Of the reasons. By default, that of the catalogue's titles."""
    now: datetime | None = None
    """The moment that ages are counted from. By default, the midnight after the last event."""
    customer_weights: dict[str, LinkWeights] = Field(default_factory=dict)
    """By customer id, the link weights of their requests. Those in a request win."""
