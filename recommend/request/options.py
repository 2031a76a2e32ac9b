"""The options of a request, shared by the library, the command line, HTTP and the settings file.

An option is a field of `ListOptions` or `Options`, which gives its default, limits and
description. `ListKeywords` or `Keywords` repeats its name, because type checkers cannot derive
keywords from fields.
"""

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, signature
from typing import Annotated, Any, TypedDict, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema

from ...core.data.ids import as_id
from ...core.errors import RequestError
from ...core.settings import Settings
from ..methods import Method
from ..reasons.wording import Language
from ..scoring.link_weights import Approach, LinkWeights, Share

Id = str | int
Texts = str | Iterable[str] | None

DEFAULT_LENGTH = 10
FILTER_OPTIONS = ("allow", "deny", "category", "where")
"""The options that narrow what may be offered. A shelf's filters add to the request's."""
MOST_TEXTS, LONGEST_TEXT = 50, 2_000
"""A request may have this many conditions, categories or fields, each of this many characters."""


def _as_ids(ids: Any) -> list[str]:
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [as_id(id_) for id_ in ids] if several else [as_id(ids)]


def _as_texts(given: Any) -> Any:
    """Convert a single string to a tuple of one, and None or an empty string to an empty tuple."""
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

    k: int = Field(default=DEFAULT_LENGTH, ge=1)
    """The length of the list."""
    offset: int = Field(default=0, ge=0)
    """How many items to skip, to get a later page of the same list."""
    weights: LinkWeights | None = None
    """Multipliers for the types of link, given as the fields of `LinkWeights`."""

    allow: IdList | None = None
    """Offer only the items with these ids."""
    deny: IdList = ()
    """Never offer the items with these ids."""
    category: TextList = ()
    """Offer only these categories and their subcategories, such as `文學 > 小說` or `小說`."""
    where: TextList = ()
    """Offer only the items that meet all these conditions, such as `price<=500`."""

    personal: bool = True
    """With false, nothing about the shopper is used or recorded. The given items still count."""
    repeats: bool = False
    """Also offer the items that the shopper already has."""
    editions: bool = False
    """Also offer other editions of a work that is owned or already listed."""
    per_author: int | None = Field(default=None, ge=1)
    """The maximum number of items by one author."""
    per_series: int | None = Field(default=None, ge=1)
    """The maximum number of items from one series."""
    variety: Share = 0.0
    """From 0 to 1: how strongly to avoid items that resemble items higher in the list."""
    novelty: Share = 0.0
    """From 0 to 1: how strongly to avoid best sellers."""
    fill: bool = True
    """Complete a short list with best sellers, which are marked as the fallback."""

    fields: TextList = ()
    """Columns of the catalogue to include in each hit's `fields`, such as `price` or `url`."""
    reasons: bool = True
    """Give each hit a reason. Turning this off saves time."""
    breakdown: bool = False
    """Give each hit the parts that its score is made of."""
    language: Language | None = None
    """The language of the reasons: `en`, `zh-Hant` or `zh-Hans`. By default the catalogue's."""


class Options(ListOptions):
    """All the options of a request. They are also the `[request]` section of the settings file."""

    method: Method = "blend"
    """How to score items: `blend`, a published method, `popular` or `recent`."""
    approach: Approach = "hybrid"
    """`content` uses only the catalogue, `collaborative` only the shoppers, and `hybrid` both."""
    damping: bool = True
    """With `blend`, slightly lower the scores of best sellers and of repeated authors."""

    def given(self, lists: str = "recommend") -> dict[str, Any]:
        """Return the options that were set explicitly, as keyword arguments.

        `lists` names the call that will take them: "recommend", or "similar", which takes fewer.
        """
        taken = ListOptions if lists == "similar" else Options
        return self.model_dump(exclude_unset=True, include=set(taken.model_fields))


class ListKeywords(TypedDict, total=False):
    """The keywords that a caller may pass for `ListOptions`, for type checkers."""

    offset: int
    weights: LinkWeights | Mapping[str, Any] | None
    allow: Iterable[Id] | None
    deny: Iterable[Id]
    category: Texts
    where: Texts
    personal: bool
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
    """The keywords that a caller may pass for `Options`, for type checkers."""

    method: Method
    approach: Approach
    damping: bool


_NO_OPTIONS = Options()
_Call = TypeVar("_Call", bound=Callable[..., Any])


def checked_options(given: Mapping[str, Any], k: int | None = None) -> Options:
    """Validate a call's keywords and its `k` as `Options`. A value of None means the default."""
    values = {name: value for name, value in given.items() if value is not None}
    # Most calls change nothing, and skip validation.
    if k is not None and not (type(k) is int and k == DEFAULT_LENGTH):
        values["k"] = k
    return Options.checked(values, error=RequestError) if values else _NO_OPTIONS


def similar_options(given: Mapping[str, Any], k: int) -> Options:
    """Validate the keywords of a request for similar items, which cannot choose a method."""
    for name in given:
        if name in Keywords.__annotations__ and name not in ListKeywords.__annotations__:
            raise RequestError(f"Similar items take no {name}. Choose their kind instead.")
    return checked_options(given, k)


def reject_unknown(call: str, given: Iterable[str], keywords: type) -> None:
    """Raise Python's usual `TypeError` if a name in `given` is not a key of `keywords`."""
    for name in given:
        if name not in keywords.__annotations__:
            raise TypeError(f"{call}() got an unexpected keyword argument {name!r}")


def showing_options(keywords: type, **defaults: Any) -> Callable[[_Call], _Call]:
    """Make `help` and the API reference list each of a method's `**options` by name.

    `keywords` is the options' `TypedDict`. Defaults come from `Options`, unless they are given.
    """

    def decorate(call: Any) -> Any:
        written = signature(call)
        parameters = [one for one in written.parameters.values() if one.kind != one.VAR_KEYWORD]
        for name, kind in keywords.__annotations__.items():
            default = defaults.get(name, Options.model_fields[name].default)
            parameters.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            )
        call.__signature__ = written.replace(parameters=parameters)
        return call

    return decorate
