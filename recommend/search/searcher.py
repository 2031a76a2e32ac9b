"""`Searcher` answers searches and suggestions from the tables that a model stores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, StringConstraints

from ...core.arrays import Mask, require
from ...core.errors import RequestError
from ...core.settings import Settings
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..reasons.wording import language_of
from .index import SearchIndex, indexed_texts
from .key_phrases import key_phrases
from .ranking import Ranked, rank
from .readings import LONGEST_QUERY, Reader
from .suggestions import Completions, Suggestion

_Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50)]


class SearchSettings(Settings):
    """The `[search]` section of the settings file."""

    synonyms: tuple[Annotated[tuple[_Word, ...], Field(min_length=2)], ...] = ()
    """Groups of words that mean the same. A query with one word also finds the others."""


@stored("index", "completions", "is_traditional")
@dataclass(frozen=True, eq=False)
class SearchTables:
    """All that search derives from a catalogue. None of it depends on events or stock."""

    index: SearchIndex
    completions: Completions
    is_traditional: bool
    """Whether the titles are in Traditional script, and so probably in Taiwan's words."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        is_traditional = language_of(graph.products) == "zh-Hant"
        phrases = key_phrases(graph)
        index = SearchIndex.of(graph.products, phrases)
        return cls(index, Completions.of(graph, phrases), is_traditional)

    def check(self) -> None:
        require(self.index.n_items == self.completions.holders.n_columns, "search tables differ")


def has_same_tables(old: Graph, new: Graph) -> bool:
    """Return whether the search index that was built for `old` can be reused for `new`.

    Both catalogues must have the same ids and searchable texts, and the same normaliser.
    """
    return old.products.normaliser == new.products.normaliser and indexed_texts(
        old.products
    ) == indexed_texts(new.products)


class Searcher:
    """Finds the items for a query, and completes a prefix. It knows nothing of shoppers or stock.

    A model that stores no tables, such as one of an older format, gets them at its first search.
    """

    def __init__(self, graph: Graph, settings: SearchSettings, tables: SearchTables | None) -> None:
        self._graph, self._settings, self._stored = graph, settings, tables

    def warm_up(self) -> None:
        """Load the compiled code now, which takes hundreds of times as long as a search."""
        if self._stored:
            self.find("a")
            self.suggest("a", self._graph.items.available, 1)

    def find(self, query: str) -> Ranked:
        """Return the items that match a search query, best first.

        Near matches are included: items that contain only part of the query, or only sound like it.
        """
        query = checked_query(query)
        volume = self._reader.volume(query)
        readings = self._reader.readings(query, volume)
        return rank(self.tables.index, query, readings, volume, self._graph.sales)

    def suggest(self, prefix: str, allowed: Mask, k: int) -> list[Suggestion]:
        """Return up to `k` completions of a prefix, each of which leads to an `allowed` item."""
        prefix, tables = checked_query(prefix), self.tables
        return tables.completions.suggest(self._graph, tables.index.sounds, prefix, allowed, k)

    @cached_property
    def tables(self) -> SearchTables:
        return self._stored or SearchTables.of(self._graph)

    @cached_property
    def _reader(self) -> Reader:
        tables, normaliser = self.tables, self._graph.products.normaliser
        return Reader(tables.index, normaliser, self._settings.synonyms, tables.is_traditional)


def checked_query(query: object) -> str:
    """Return a query without any broken characters, or raise `RequestError` if it is too long."""
    if not isinstance(query, str) or len(query) > LONGEST_QUERY:
        raise RequestError(f"A search is text of at most {LONGEST_QUERY} characters.")
    return query.encode(errors="replace").decode()
