"""Build the product layer and the customer layer."""

from dataclasses import dataclass

import numpy as np

from .. import phrase
from ..core.data.dataset import Catalogue, Table
from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.errors import InputError
from ..core.runtime.progress import step
from ..core.storage.serialisation import stored
from ..core.text.keyness import term_lengths
from .attributes.columns import attributes_of
from .attributes.editions import work_index
from .attributes.near_editions import near_editions
from .content.cluster_weight import FORMS, Statistics, document_frequencies
from .content.item_text import descriptor_counts, descriptor_keyness, item_lexicon
from .content.neighbours import content_links
from .settings import SimilaritySettings


@stored("settings", "lexicon", "statistics")
@dataclass(frozen=True, eq=False)
class FittedState:
    """The settings, key phrases and term statistics used to compute similarities between items.

    They are saved so that items added later are weighted in the same way as the original items.
    """

    settings: SimilaritySettings
    lexicon: phrase.Lexicon
    statistics: Statistics


@stored(fitted="recipe")
@dataclass(frozen=True, eq=False)
class FittedLayer(ProductLayer):
    """The items' key phrases and similarities, with the state needed to add new items later.

    Answering requests needs only the base class, `ProductLayer`.
    """

    fitted: FittedState


def product_layer(
    items: Catalogue,
    settings: SimilaritySettings | None = None,
    lexicon: phrase.Lexicon | None = None,
    phrase_settings: phrase.PhraseSettings | None = None,
) -> FittedLayer:
    """Describe each item by its key phrases and attributes, and link items with similar text.

    >>> from tuijian.ingest import read_dataset
    >>> layer = product_layer(read_dataset("books.csv").dataset.items)
    >>> layer.links.shape
    (123, 123)

    Args:
        items: A catalogue from `tuijian.ingest.read_dataset`.
        settings: The `[similarity]` settings.
        lexicon: The phrases to look for. By default they are found in the items' own text.
        phrase_settings: The `[phrase]` settings, used to find phrases if no lexicon is given.

    Raises:
        InputError: If both `lexicon` and `phrase_settings` are given.
    """
    if lexicon is not None and phrase_settings is not None:
        raise InputError("phrase_settings are for finding a lexicon. Give them or one, not both.")
    settings = settings or SimilaritySettings()
    if lexicon is None:
        lexicon = item_lexicon(
            items, settings.field_weights, phrase_settings or phrase.PhraseSettings()
        )
    normaliser = phrase.normaliser()
    with step("Describing items"):
        attributes = attributes_of(items, normaliser)
        works = work_index(items, attributes, normaliser)
        counts = descriptor_counts(items, works, lexicon, normaliser, settings.field_weights)
    statistics = Statistics(
        n_items=int(np.count_nonzero(counts.values.degrees)),
        frequencies=document_frequencies(counts.values).astype(np.int32),
        lengths=term_lengths(counts.keys),
    )
    form = FORMS[settings.cluster_weight]
    weight = form(form.weigh(counts.values, statistics), statistics)
    return FittedLayer(
        items=items,
        normaliser=normaliser,
        descriptor_keys=counts.keys,
        descriptor_names=counts.names,
        descriptor_keyness=descriptor_keyness(counts, lexicon),
        descriptors=weight.descriptors,
        links=content_links(weight, np.arange(len(items), dtype=np.int32), settings),
        attributes=attributes,
        work_index=works,
        near_editions=near_editions(items, attributes, normaliser),
        fitted=FittedState(settings, lexicon, statistics),
    )


def lexicon_of(layer: FittedLayer) -> phrase.Lexicon:
    """Return the lexicon (list of key phrases) that was used to compare the items' texts.

    >>> from tuijian.ingest import read_dataset
    >>> "密室殺人" in lexicon_of(product_layer(read_dataset("books.csv").dataset.items)).phrases
    True

    Args:
        layer: The result of `product_layer` or `update_product_layer`.
    """
    return layer.fitted.lexicon


def customer_layer(customers: Table) -> CustomerLayer:
    """Encode the customers' attributes, such as age and city, so that customers can be compared.

    >>> from tuijian.ingest import read_dataset
    >>> members = read_dataset("books.csv", customers="members.csv").dataset.customers
    >>> list(customer_layer(members).attributes)
    ['age', 'city', 'occupation']

    Args:
        customers: A customers table from `tuijian.ingest.read_dataset`.
    """
    normaliser = phrase.normaliser()
    return CustomerLayer(customers, normaliser, attributes_of(customers, normaliser))
