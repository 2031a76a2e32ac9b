"""What a request may ask of a list. The library, the command line and HTTP all use these."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from inspect import signature
from typing import Annotated, Any, TypedDict

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema

from ...core.data.ids import as_id
from ...core.errors import RequestError
from ...core.settings import Settings
from ..methods import Method
from ..reasons.wording import Language
from ..scoring.link_weights import Approach, LinkWeights, Share

Id = str | int
Texts = str | Iterable[str] | None

MOST_TEXTS, LONGEST_TEXT = 50, 2_000
"""Of conditions, categories or fields."""


def _as_ids(ids: Any) -> list[str]:
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [as_id(id_) for id_ in ids] if several else [as_id(ids)]


def _as_texts(given: Any) -> Any:
    """One text is a list of one, and a blank is none."""
    if given is None or isinstance(given, str):
        return (given,) if given else ()
    return given


IdList = Annotated[tuple[str, ...], BeforeValidator(_as_ids)]
TextList = Annotated[
    tuple[Annotated[str, Field(max_length=LONGEST_TEXT)], ...],
    Field(max_length=MOST_TEXTS),
    BeforeValidator(_as_texts),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]


class ListOptions(Settings):
    """The options that `recommend` and `similar` share."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    k: int = Field(default=10, ge=1)
    """The length of the list."""
    offset: int = Field(default=0, ge=0)
    """How many places to pass over, for a later page of the same list."""
    weights: LinkWeights | None = None

    allow: IdList | None = None
    """Offer only these items."""
    deny: IdList = ()
    """Never offer these items."""
    category: TextList = ()
    """Offer only these categories and those below them, such as "文學 > 小說" or "小說"."""
    where: TextList = ()
    """Offer only the items that meet all these conditions, such as "price<=500"."""

    repeats: bool = False
    """Offer what the customer already has."""
    editions: bool = False
    """Offer other editions of a work that is owned or already listed."""
    per_author: int | None = Field(default=None, ge=1)
    per_series: int | None = Field(default=None, ge=1)
    variety: Share = 0.0
    """From 0 to 1: how much to avoid items like those already listed."""
    novelty: Share = 0.0
    """From 0 to 1: how much to avoid best sellers."""
    fill: bool = True
    """Complete a short list with best sellers, marked as the fallback."""

    fields: TextList = ()
    """Columns of the catalogue to give with each item, such as "price" or "url"."""
    reasons: bool = True
    breakdown: bool = False
    """Also tell what each score is made of."""
    language: Language | None = None
    """Of the reasons. By default, that of the catalogue's titles."""


class Options(ListOptions):
    """Everything about a request but whom it is for: the `[request]` section of the settings."""

    method: Method = "blend"
    approach: Approach = "hybrid"
    damping: bool = True
    """Under `blend`, hold back best sellers and repeated authors a little."""

    def given(self, lists: str = "recommend") -> dict[str, Any]:
        """The options that were set, as keywords. `similar` has no use for a method."""
        taken = ListOptions if lists == "similar" else Options
        return self.model_dump(exclude_unset=True, include=set(taken.model_fields))


class ListKeywords(TypedDict, total=False):
    """`ListOptions` as keywords, for type checkers."""

    offset: int
    weights: LinkWeights | Mapping[str, Any] | None
    allow: Iterable[Id] | None
    deny: Iterable[Id]
    category: Texts
    where: Texts
    repeats: bool
    editions: bool
    per_author: int | None
    per_series: int | None
    variety: float
    novelty: float
    fill: bool | None
    fields: Texts
    reasons: bool
    breakdown: bool
    language: Language | None


class Keywords(ListKeywords, total=False):
    method: Method
    approach: Approach
    damping: bool


_NO_OPTIONS = Options()


def checked_options(given: Mapping[str, Any]) -> Options:
    """A call's keywords as options. None leaves one at its default."""
    given = {name: value for name, value in given.items() if value is not None}
    return Options.checked(given, error=RequestError) if given else _NO_OPTIONS


def similar_options(k: int, given: Mapping[str, Any]) -> Options:
    if ignored := [name for name in ("method", "approach", "damping") if name in given]:
        raise RequestError(f"Similar items take no {ignored[0]}. Choose their kind instead.")
    return checked_options({"k": k, **given})


def changed_options(arguments: Mapping[str, Any], call: Callable[..., Any]) -> dict[str, Any]:
    """Those of a call's options that are not their defaults, and so need checking."""
    return {name: arguments[name] for name, own in _defaults(call) if arguments[name] is not own}


@cache
def _defaults(call: Callable[..., Any]) -> list[tuple[str, Any]]:
    parameters = signature(call).parameters.items()
    return [(name, one.default) for name, one in parameters if name in Options.model_fields]
