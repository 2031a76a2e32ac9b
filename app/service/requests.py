"""The models of HTTP requests: the library's options, with limits on their size.

The docstrings of the models and their fields appear in the OpenAPI description.
"""

# These models restate some of their parents' fields with other types, which pydantic allows.
# pyright: reportIncompatibleVariableOverride=false

from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, StrictInt, Tag, WithJsonSchema

from ...core.settings import Settings
from ...live import ItemChange, LiveEvent
from ...live.editing import Edit
from ...live.events import LONGEST_ID, MOST_ROWS
from ...live.serving.answering import LONGEST_NAME, LiveRequest
from ...recommend import Action, Options, Shopper
from ...recommend.engine import Likeness
from ...recommend.request.options import ListOptions
from ...recommend.search.readings import LONGEST_QUERY
from ..request_syntax import parse_names, parse_weights
from .auth import reads_only

MAX_BODY_BYTES = 1_000_000
MAX_LISTED = 200
"""The most items in one list."""
MAX_OFFSET = 1_000
MAX_VISITED = 1_000
"""The most items or actions that a request may give as the shopper's visit."""
MAX_FILTERED = 50_000
"""The most ids in `allow`, and the most in `deny`."""
_OPTION_NAMES = frozenset(Options.model_fields)


def _check_id(id_: str | int) -> str | int:
    """Return the id, or raise `ValueError` if the id has too many characters.

    Pydantic's `max_length` is not enough, because an id may be a number as well as a text.
    """
    if len(str(id_)) > LONGEST_ID:
        raise ValueError(f"an id has at most {LONGEST_ID} characters")
    return id_


def _check_action(action: Action) -> Action:
    _check_id(action.item)
    return action


_Text = Annotated[str, WithJsonSchema({"type": "string", "maxLength": LONGEST_ID})]
TextId = Annotated[_Text, AfterValidator(_check_id)]
Id = Annotated[_Text | StrictInt, AfterValidator(_check_id)]
# With `fail_fast`, a long list is refused at its first bad entry, and the rest is not checked.
Visit = Annotated[list[Id], Field(max_length=MAX_VISITED, fail_fast=True)]
Favours = Annotated[dict[TextId, float], Field(max_length=MAX_VISITED)]
Actions = Annotated[list[Annotated[Action, AfterValidator(_check_action)]], Field(fail_fast=True)]
FilterIds = Annotated[tuple[Id, ...], Field(fail_fast=True)]
NonBlankId = Annotated[str, Field(min_length=1, max_length=LONGEST_ID)]
EditedIds = Annotated[
    list[Annotated[NonBlankId | StrictInt, AfterValidator(_check_id)]],
    Field(max_length=MOST_ROWS, fail_fast=True),
]
PlacementName = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
SearchText = Annotated[str, Field(max_length=LONGEST_QUERY)]


def _bounded_field(option: str, **bounds: Any) -> Any:
    """Return a pydantic field like the field `option` of `Options`, with limits such as `le=100`.

    The default and the description are copied.
    """
    field = Options.model_fields[option]
    return Field(default=field.default, description=field.description, **bounds)


class BoundedOptions(ListOptions):
    """The options of a list, with upper limits on its length and on its filters."""

    k: int = _bounded_field("k", ge=1, le=MAX_LISTED)
    offset: int = _bounded_field("offset", ge=0, le=MAX_OFFSET)
    allow: FilterIds | None = _bounded_field("allow", max_length=MAX_FILTERED)
    deny: FilterIds = _bounded_field("deny", max_length=MAX_FILTERED)

    def with_defaults(self, defaults: Options) -> Options:
        """Return the options that the client gave, completed by the service's defaults."""
        given = self._given_options()
        return defaults.model_copy(update=given) if given else defaults

    def _given_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set & _OPTION_NAMES}


class QueryOptions(BoundedOptions):
    """The options of a recommendation request in a URL. Each weight is written as `NAME=VALUE`."""

    weights: list[str] = Field(
        default=[], description="Each as NAME=VALUE, such as `content=0` or `price=3`."
    )

    def _given_options(self) -> dict[str, Any]:
        given = super()._given_options()
        if "weights" in given:
            given["weights"] = parse_weights(self.weights)
        if "fields" in given:
            given["fields"] = tuple(parse_names(self.fields))
        return given


class ViewerFields(Settings):
    """The fields that say who will see a list, and where."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    customer: Id | None = None
    """A customer's id. An unknown customer gets best sellers, marked as the fallback."""
    session: Id | None = None
    """A browser session's id. The items in that session's live events join the request."""
    placement: PlacementName | None = None
    """The name of the place where the list is shown. If it is given, the list is recorded and the
    answer has a `list_id`."""
    preview: bool = False
    """If true, the list is not recorded and the request takes no part in an experiment."""

    def shopper(self) -> Shopper:
        return Shopper(self.customer)

    def live_request(self, options: Options) -> LiveRequest:
        """Convert this HTTP request to a `LiveRequest`: the shopper, options, session and page."""
        return LiveRequest(
            self.shopper(),
            options,
            session=self.session,
            placement=self.placement,
            preview=self.preview,
            signs_in=not reads_only.get(),
        )


class RecommendFields(ViewerFields):
    search: SearchText | None = None
    """The words that the shopper searched for."""


class SimilarFields(ViewerFields):
    item: Id
    """The id of the item to find similar items for."""
    kind: Likeness = "both"
    """Whether to find items with similar content, items that are bought together, or both."""


class RecommendQuery(QueryOptions, Options, RecommendFields):
    item: Visit = Field(default_factory=list)
    """The ids of the items in a visit or a cart, oldest first."""

    def shopper(self) -> Shopper:
        return Shopper(self.customer, self.item, search=self.search or "")


class RecommendBody(BoundedOptions, Options, RecommendFields):
    """A request for recommendations. Every field is optional, and all that are given are used."""

    items: Annotated[Visit, Tag("list")] | Annotated[Favours, Tag("object")] = Field(
        default_factory=list
    )
    """The items in a visit or a cart, oldest first: a list of ids, or an object that gives each id
    a weight from 0 to 1."""
    actions: Actions = Field(default_factory=list, max_length=MAX_VISITED)
    """What the shopper did in this visit, oldest first."""
    attributes: dict[str, str | float] | None = None
    """Facts about the shopper, keyed by the column names of the customers table."""

    def shopper(self) -> Shopper:
        return Shopper(self.customer, self.items, self.attributes, self.actions, self.search or "")


class ShelvesQuery(RecommendQuery):
    placement: PlacementName  # pyright: ignore[reportGeneralTypeIssues]
    """The page to fill: home, product, cart, search, email, or one that the shop has defined."""


class ShelvesBody(RecommendBody):
    """A request for a page of several lists. `items` holds the viewed product, or the cart."""

    placement: PlacementName  # pyright: ignore[reportGeneralTypeIssues]
    """The page to fill: home, product, cart, search, email, or one that the shop has defined."""


class SimilarQuery(QueryOptions, SimilarFields):
    pass


class SimilarBody(BoundedOptions, SimilarFields):
    """A request for the items that are most similar to one item."""


class EventBatch(Settings):
    events: list[LiveEvent] = Field(
        max_length=MOST_ROWS, fail_fast=True, description="What shoppers did."
    )


class ItemBatch(Settings):
    items: list[ItemChange] = Field(
        max_length=MOST_ROWS, fail_fast=True, description="New items, or changes to items."
    )


def _edit_field(name: str, **given: Any) -> Any:
    return Field(description=Edit.model_fields[name].description, **given)


class EditBody(Edit):
    """A change to the editors' rules. Whatever it does not name stays as it is."""

    block: EditedIds = _edit_field("block", default=[])
    unblock: EditedIds = _edit_field("unblock", default=[])
    pins: dict[NonBlankId, EditedIds] = _edit_field("pins", default={}, max_length=MAX_VISITED)


class ForgetBody(Settings):
    """The shoppers whose data is to be erased."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    customers: EditedIds = Field(default=[])
    """The ids of the customers."""
    sessions: EditedIds = Field(default=[])
    """The ids of sessions. All that guests have done there so far is erased."""
