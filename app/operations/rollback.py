"""Make a model current, or go back to the one before."""

from ...core.errors import ArtifactError
from ...core.storage.artifact import Folder
from ...recommend import Recommender
from ..store.model_store import ModelStore
from ..store.policies import Standing


def rollback(model: Folder) -> Recommender:
    """Return to the version before the current one, passing over any that is damaged.

    If blocks, pins or erasures have changed since, it returns with them, under a new number.
    """
    store = ModelStore.existing(model)
    with store.locked():
        current, *earlier = store.lineage()
        for before, version in store.undamaged(earlier):
            standing, rest = Standing.read(store), earlier[earlier.index(version) + 1 :]
            upheld = standing.upheld(before)
            if upheld is not before:
                return store.publish(upheld, standing, rest)
            store.switch([version, *rest])
            return Recommender(before, version)
    raise ArtifactError(
        f"{model} keeps no {'undamaged ' * bool(earlier)}version from before version {current}, "
        "which stays current. Build again from the files that you want."
    )
