"""Build the product layer and the customer layer."""

from dataclasses import dataclass

import numpy as np

from .. import phrase
from ..core.data.dataset import Catalogue, Table
from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.runtime.progress import step
from ..core.storage.serialisation import stored
from .attributes.columns import attributes_of
from .attributes.editions import work_index
from .content.cluster_weight import FORMS, Statistics
from .content.descriptors import descriptor_lengths, document_frequencies
from .content.item_text import descriptor_counts, item_lexicon
from .content.neighbours import content_links
from .settings import SimilaritySettings


@stored("settings", "lexicon", "statistics")
@dataclass(frozen=True, eq=False)
class FittedState:
    """What was fitted on a catalogue, so that a later item is weighed as the first ones were."""

    settings: SimilaritySettings
    lexicon: phrase.Lexicon
    statistics: Statistics


@stored("recipe")
@dataclass(frozen=True, eq=False)
class FittedLayer(ProductLayer):
    """A product layer that can be updated. Answering requests needs only its base class."""

    fitted: FittedState


def product_layer(
    items: Catalogue,
    settings: SimilaritySettings | None = None,
    lexicon: phrase.Lexicon | None = None,
    phrase_settings: phrase.PhraseSettings | None = None,
) -> FittedLayer:
    """Describe and link the items. Without a lexicon, their text and `phrase_settings` give one."""
    settings = settings or SimilaritySettings()
    if lexicon is None:
        lexicon = item_lexicon(
            items, settings.field_weights, phrase_settings or phrase.PhraseSettings()
        )
    folding = phrase.folding()
    with step("Describing items"):
        attributes = attributes_of(items, folding)
        works = work_index(items, attributes, folding)
        counts = descriptor_counts(items, works, lexicon, folding, settings.field_weights)
    statistics = Statistics(
        n_items=int(np.count_nonzero(counts.values.degrees)),
        frequencies=document_frequencies(counts.values).astype(np.int32),
        lengths=descriptor_lengths(counts.keys),
    )
    form = FORMS[settings.cluster_weight]
    weight = form(form.weigh(counts.values, statistics), statistics)
    return FittedLayer(
        items=items,
        folding=folding,
        descriptor_keys=counts.keys,
        descriptor_names=counts.names,
        descriptors=weight.descriptors,
        links=content_links(weight, np.arange(len(items), dtype=np.int32), settings),
        attributes=attributes,
        work_index=works,
        fitted=FittedState(settings, lexicon, statistics),
    )


def lexicon_of(layer: FittedLayer) -> phrase.Lexicon:
    """The lexicon that a layer's descriptors were matched with."""
    return layer.fitted.lexicon


def customer_layer(customers: Table) -> CustomerLayer:
    """Describe the customers by their attributes."""
    folding = phrase.folding()
    return CustomerLayer(customers, folding, attributes_of(customers, folding))
