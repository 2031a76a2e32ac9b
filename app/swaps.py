"""Make a model current, or go back to the one before."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.artifact import Artifact, Folder
from ..core.errors import ArtifactError
from ..core.progress import step
from ..recommend import Model, Recommender
from .standing import Standing


def existing(folder: Folder) -> Artifact:
    """A folder that holds a model. Unlike locking it, this creates nothing."""
    artifact = Artifact(folder, "model")
    artifact.current()
    return artifact


def publish(
    artifact: Artifact, model: Model, standing: Standing, earlier: Sequence[int] | None = None
) -> Recommender:
    """Make a model current, under the standing blocks and pins. The caller holds the lock."""
    model = replace(model, editors=standing.editors)
    with step("Saving the model"):
        standing.write(artifact)
        return Recommender(model, artifact.save(model, model.graph.items.ids, earlier))


def rollback(model: Folder) -> Recommender:
    """Return to the version before the current one, passing over any that is damaged.

    If blocks, pins or erasures have changed since, it returns with them, under a new number.
    """
    artifact = existing(model)
    with artifact.locked():
        current, *earlier = artifact.lineage()
        for before, version in artifact.sound(Model, earlier):
            standing, rest = Standing.read(artifact), earlier[earlier.index(version) + 1 :]
            upheld = standing.upheld(before)
            if upheld is not before:
                return publish(artifact, upheld, standing, rest)
            artifact.switch([version, *rest])
            return Recommender(before, version)
    raise ArtifactError(
        f"{model} keeps no {'undamaged ' * bool(earlier)}version from before version {current}, "
        "which stays current. Build again from the files that you want."
    )
