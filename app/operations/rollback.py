"""Go back to a model's version before the current one."""

from ...core.errors import ArtifactError
from ...core.storage.artifact import Folder
from ...recommend import Recommender
from ..store.model_store import ModelStore
from ..store.policies import Policies


def rollback(model: Folder) -> Recommender:
    """Return to the version before the current one, passing over any that is damaged.

    Blocks, pins and erasures stay as they are now.

    >>> from tuijian.app import update
    >>> update("model", events="orders.csv").version, rollback("model").version
    (2, 1)

    Args:
        model: The folder that `build` wrote.

    Returns:
        The version that is now current, ready to answer.

    Raises:
        ArtifactError: If no earlier version is kept.
    """
    store = ModelStore.existing(model)
    with store.locked():
        current, *earlier = store.lineage()
        for before, version in store.undamaged(earlier):
            policies, rest = Policies.read(store), earlier[earlier.index(version) + 1 :]
            brought_in_line = policies.applied_to(before)
            if brought_in_line is not before:
                return store.publish(brought_in_line, policies, rest)
            store.switch([version, *rest])
            return Recommender(before, version, policies.editors)
    kind = "undamaged " if earlier else ""
    raise ArtifactError(
        f"{model} keeps no {kind}version from before version {current}, "
        "which stays current. Build again from the files that you want."
    )
