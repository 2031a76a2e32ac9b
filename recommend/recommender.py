"""`Recommender`: the public calls that ask a model for lists."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import Any, Self, Unpack

from ..core.arrays import Mask, Weights
from ..core.data.layers import ProductLayer
from ..core.storage.artifact import Artifact, Folder, kind_of
from .audience import Prospect
from .engine import Engine, Likeness
from .graph.trend import Trend
from .lookups import Lookups
from .methods import Method
from .methods.rules.mining import RuleKind, RuleSet, rules_of
from .model import Model, model_of_layer
from .request.actions import Actions
from .request.editors import Editors
from .request.options import (
    Id,
    Keywords,
    Language,
    ListKeywords,
    Options,
    Texts,
    checked_options,
    reject_unknown,
    showing_options,
    similar_options,
)
from .request.results import Result
from .request.search import DEFAULT_SUGGESTIONS, SearchResult, search, suggest
from .request.shopper import Shopper, Visit, several, shopper_of, shoppers_of
from .scoring.method_settings import RuleSettings
from .scoring.scorer import Scorer
from .search.suggestions import Suggestion
from .shelves.page import Page
from .shelves.placements import Placement, placement_named


class Recommender:
    """A model that is ready to answer requests. Threads may share one `Recommender`.

    Get one from `Recommender.open` or from `tuijian.app.build`.

    Attributes:
        version: The number of the saved version, or None if the model is not from a folder.
        editors: The blocks, pins, boosts and shelves, as they were when the model was opened.
        engine: Answers requests whose `Options` have been checked already.
    """

    def __init__(
        self, model: Model, version: int | None = None, editors: Editors | None = None
    ) -> None:
        self.model = model
        self.version = version
        self.editors = editors or Editors()
        self.available = model.graph.items.available
        self.data = Lookups(model.graph)
        self.engine = Engine(model, self.editors)

    @classmethod
    def open(cls, folder: Folder) -> Self:
        """Open the current version of a saved model.

        >>> Recommender.open("model").version
        1

        Args:
            folder: A folder that `build` wrote, or a saved product layer, which has no sales.

        Raises:
            ArtifactError: If the folder holds no model, or a damaged one, or a newer format.
        """
        if kind_of(folder) == "product layer":
            return cls(model_of_layer(Artifact(folder, "product layer").load(ProductLayer)))
        artifact = Artifact(folder, "model")
        shop = cls(*artifact.load_current(Model), Editors.read(artifact))
        shop.engine.searcher.warm_up()
        return shop

    @showing_options(Keywords)
    def recommend(
        self,
        customer: Id | None = None,
        items: Visit | None = None,
        k: int = 10,
        *,
        attributes: Mapping[str, Any] | None = None,
        actions: Actions | None = None,
        search: str | None = None,
        **options: Unpack[Keywords],
    ) -> Result:
        """List items for a customer, for a visit or a cart, or for both at once.

        >>> shop = Recommender.open("model")
        >>> hits = shop.recommend("M0042", k=3, category="文學", per_author=1)
        >>> len(hits), hits[0].fallback
        (3, False)

        Args:
            customer: A customer's id. An unknown id gets best sellers, marked as the fallback.
            items: A visit or a cart, oldest first: ids, or a mapping of ids to their favour.
            k: The length of the list.
            attributes: The shopper's attributes, keyed by the columns of the customers table.
            actions: The steps of a visit, oldest first, as in `{"item": "B001", "seconds": 40}`.
            search: What the shopper searched for. Under `blend`, the matches come first.

        Returns:
            The hits, best first, and in `unknown` the ids that the model does not know.

        Raises:
            RequestError: If a value is out of range, if a condition is malformed, or if it names a
                category, column or attribute that the model lacks.
        """
        reject_unknown("Recommender.recommend", options, Keywords)
        shopper = shopper_of(customer, items, attributes, actions, search)
        return next(self.engine.recommend([shopper], checked_options(options, k)))

    def recommend_many(
        self, shoppers: Iterable[Shopper | Id], k: int = 10, **options: Unpack[Keywords]
    ) -> Iterator[Result]:
        """Make a `recommend` list for each of many shoppers, using all threads.

        >>> shop = Recommender.open("model")
        >>> [len(hits) for hits in shop.recommend_many(["M0001", Shopper(items=["B001"])], k=3)]
        [3, 3]

        Args:
            shoppers: Customers' ids, or a `Shopper` for each.
            k: The length of each list.
            **options: The options of `recommend`, such as `method` and `where`.

        Returns:
            One result for each shopper, in order, computed as the iterator is read.

        Raises:
            RequestError: As `recommend`, and if `shoppers` is one id and not a list.
        """
        asked = checked_options(options, k)
        return self.engine.recommend(shoppers_of(shoppers), asked)

    @showing_options(ListKeywords, fill=None)
    def similar(
        self,
        item: Id,
        k: int = 10,
        kind: Likeness = "both",
        *,
        customer: Id | None = None,
        **options: Unpack[ListKeywords],
    ) -> Result:
        """List the items most like one item.

        >>> Recommender.open("model").similar("B001", k=2, kind="content").item_ids
        ['B002', 'B003']

        Args:
            item: The id of an item.
            k: The length of the list.
            kind: Alike in `content`, bought `together`, or `both`.
            customer: Leave out the items that this customer has.
            fill: Complete a short list with best sellers. By default, only for `both`.

        Returns:
            The hits, best first, after any that are pinned to the item.

        Raises:
            RequestError: As `recommend`, and if the catalogue lacks the item.
        """
        reject_unknown("Recommender.similar", options, ListKeywords)
        viewer = None if customer is None else Shopper(customer)
        return next(self.engine.similar([item], kind, checked_options(options, k), viewer))

    def similar_many(
        self,
        items: Iterable[Id],
        k: int = 10,
        kind: Likeness = "both",
        **options: Unpack[ListKeywords],
    ) -> Iterator[Result]:
        """Make the list that `similar` would give for each of many items, using all threads.

        >>> [len(hits) for hits in Recommender.open("model").similar_many(["B001", "B007"], k=3)]
        [3, 3]

        Args:
            items: The items' ids.
            k: The length of each list.
            kind: Alike in `content`, bought `together`, or `both`.
            **options: The options of `similar`, such as `where` and `per_author`.

        Returns:
            One result for each item, in order, computed as the iterator is read.

        Raises:
            RequestError: As `similar`, and if `items` is one id and not a list.
        """
        asked = similar_options(options, k)
        return self.engine.similar(several(items, "similar"), kind, asked)

    def shelves(
        self,
        placement: str,
        customer: Id | None = None,
        items: Visit | None = None,
        k: int = 10,
        *,
        attributes: Mapping[str, Any] | None = None,
        actions: Actions | None = None,
        search: str | None = None,
        **options: Unpack[Keywords],
    ) -> Page:
        """Make a page of shelves: recommendation lists that each have a heading.

        No book appears twice, even in another edition. Shelves with too few items are dropped.

        >>> page = Recommender.open("model").shelves("home", "M0042", language="en")
        >>> page[0].name, page[0].title, len(page[0])
        ('for_you', 'For you', 10)

        Args:
            placement: `home`, `product`, `cart`, `search`, `email`, or one of the shop's own.
            customer, attributes, actions, search: Who the page is for, as in `recommend`.
            items: What the page is about: the product, or the cart.
            k: The maximum number of items on a shelf.
            **options: The options of `recommend`, except `offset`.

        Returns:
            The shelves that the shop's data supports for this shopper, from the top.

        Raises:
            RequestError: As `recommend`, and if there is no such placement or it needs an item.
        """
        shopper = shopper_of(customer, items, attributes, actions, search)
        return self.engine.page(placement, shopper, checked_options(options, k))

    def search(
        self,
        query: str,
        customer: Id | None = None,
        k: int = 10,
        *,
        facets: Texts = None,
        **options: Unpack[Keywords],
    ) -> SearchResult:
        """Search the catalogue by characters in either script, pinyin, zhuyin, an id or an ISBN.

        >>> found = Recommender.open("model").search("wugang luguan", facets=["author"])
        >>> found[0].item_id, found.total, found.facets["author"]
        ('B001', 1, [('霧島燈', 1)])

        Args:
            query: What the shopper typed, at most 200 characters.
            customer: A customer's id. Their taste orders the matches that are about equal.
            k: The length of the page.
            facets: Columns whose values are counted among all the matches.
            **options: The options of `recommend`. Only the filters, `offset`, `fields` and
                `language` have an effect.

        Returns:
            The matches and then the near matches, each with its sold-out items last.

        Raises:
            RequestError: As `recommend`, and if the query is too long.
        """
        shopper = Shopper(customer, search=query)
        return search(self.engine, shopper, checked_options(options, k), facets)

    def suggest(
        self, prefix: str, k: int = DEFAULT_SUGGESTIONS, **options: Unpack[ListKeywords]
    ) -> list[Suggestion]:
        """Complete the start of a query to titles, authors and key phrases of the catalogue.

        >>> Recommender.open("model").suggest("wglg")
        [Suggestion(text='霧港旅館的第七把鑰匙', kind='title', item_id='B001')]

        Args:
            prefix: Characters, pinyin, initials or zhuyin, at most 200 characters.
            k: The most suggestions.
            **options: The options of `similar`. Only the filters have an effect.

        Raises:
            RequestError: As `search`.
        """
        return suggest(self.engine, prefix, checked_options(options, k))

    def audience(
        self, item: Id, k: int = 100, *, language: Language | None = None
    ) -> list[Prospect]:
        """List the customers most likely to want an item, except owners of any edition.

        >>> len(Recommender.open("model").audience("B064", k=50))
        50

        Args:
            item: The id of an item. It need not be on sale yet.
            k: How many customers. Only those with a history can be listed.
            language: The language of the reasons, as in `recommend`.

        Raises:
            RequestError: If a value is out of range, or the catalogue lacks the item.
        """
        asked = checked_options({"language": language}, k)
        return self.engine.audience(item, asked.k, asked.language)

    def under(
        self,
        editors: Editors,
        available: Mask | None = None,
        on_sale: Mask | None = None,
        counts: Weights | None = None,
    ) -> Self:
        """Return a copy of the recommender with new editors' rules and new stock.

        `editors` holds the staff's rules, such as blocked and pinned items. `available` marks the
        items in stock. `on_sale` marks the items that the shop sells, whether in stock or sold out.
        `counts` holds the units in stock. An argument that is None keeps its present value. The
        copy shares the scorers.
        """
        other = copy(self)
        other.editors = editors
        other.available = self.available if available is None else available
        other.engine = self.engine.under(editors, other.available, on_sale, counts)
        return other

    def with_trend(self, trend: Trend) -> Self:
        """Return a copy that uses newer counts of recent sales, and shares everything else.

        Args:
            trend: How many shoppers have chosen each item of late.
        """
        other = copy(self)
        other.engine = self.engine.with_trend(trend)
        return other

    def placement(self, name: str) -> Placement:
        """Return the shelves that a kind of page shows. `name` is the kind, such as `home`."""
        return placement_named(name, self.engine.placements)

    def offered(self, options: Options) -> Mask:
        """Mark the items that pass a request's filters, are available, and are not blocked."""
        return self.engine.filters.allowed(options)[0].mask

    def mine_rules(self, kind: RuleKind, settings: RuleSettings) -> RuleSet:
        """Find the association rules of one kind, using the given settings."""
        return rules_of(self.model.graph, kind, settings)

    def scorer(self, method: Method) -> Scorer:
        """Return the object that scores items by `method`, building and caching it if necessary."""
        return self.engine.scorer(method)

    @property
    def language(self) -> Language:
        return self.engine.language
