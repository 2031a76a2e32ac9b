"""A model as `build` saves it: with all that `update` and `forget` need to make it again."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from ...core.data.dataset import Catalogue
from ...core.data.live_state import LiveState
from ...core.storage.serialisation import stored
from ...ingest import IngestResult, IngestSettings, Records, SavedRecords
from ...ingest.migration import records_of_format_1, with_estimated_variants
from ...recommend import Model, refit
from ...similarity import FittedLayer, customer_layer, product_layer, update_product_layer
from ...similarity.update import Changes


@stored(ingest="recipe", saved_records="records")
@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel(Model):
    ingest: IngestSettings
    """The options that the shop's files were read with. Later files are read in the same way."""
    saved_records: SavedRecords | None
    """What the shop's files said. It is None in a model of format 1, which kept no records."""

    @classmethod
    def of(cls, model: Model, read: IngestResult, live: LiveState) -> Self:
        own = vars(replace(model, live=live))
        return cls(**own, ingest=read.settings, saved_records=read.records.saved())

    def records(self) -> Records:
        """Load the rows that were read from the shop's files and saved with this model.

        If the model was saved in an older format, the parts that it lacks are estimated.
        """
        saved = self.saved_records
        records = saved.opened() if saved else records_of_format_1(self.dataset)
        if saved and "variants" in saved.tables:
            return records
        return with_estimated_variants(records, self.live.variants, self.graph.items.ids)

    def shares_training_with(self, other: Self) -> bool:
        """Tell whether two model versions got their ranking weights from the same training run.

        For example, an ordinary update keeps the weights of the version that it updates.
        """
        ours, theirs = self.training, other.training
        return bool(ours and theirs and ours.report == theirs.report)

    def refitted(
        self,
        read: IngestResult,
        live: LiveState,
        *,
        erased: bool,
        new_customers: bool = False,
        teacher: Self | None = None,
    ) -> Self:
        """Return this model fitted again to the changed data in `read`.

        Set `erased` if some customers' data was deleted. The ranking weights are then learned
        again, or are copied from `teacher`, another model version, if `teacher` is given.
        """
        dataset, layer = read.dataset, cast(FittedLayer, self.graph.products)
        if erased and _loses_a_title(layer, dataset.items):
            settings = layer.fitted.settings
            layer = product_layer(dataset.items, settings, None, layer.fitted.lexicon.settings)
        else:
            layer = update_product_layer(layer, dataset.items)
        people = customer_layer(dataset.customers) if erased or new_customers else None
        model = replace(self, prepared={}, inherited=teacher.training) if teacher else self
        retrain = erased and not teacher
        model = refit(model, dataset, layer, people or self.graph.customers, retrain=retrain)
        model = model.indexed()
        return replace(model, live=live, ingest=read.settings, saved_records=read.records.saved())


def _loses_a_title(layer: FittedLayer, items: Catalogue) -> bool:
    """Tell whether any item title in `layer` is missing or changed in the catalogue `items`.

    `layer` holds the key phrases that were extracted from an earlier catalogue. A title can come
    from a customer's order and contain personal data, such as a name. When that customer is erased,
    the key phrases from that title must be deleted too.
    """
    changes = Changes(layer.items, items)
    retitled = changes.old_rows[changes.rows(["title"])]
    lost = np.append(np.flatnonzero(changes.removed), retitled[retitled >= 0])
    return bool(layer.items.column("title").filled[lost].any())
