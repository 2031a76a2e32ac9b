"""Open a model's folder, and make a new version current."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.runtime.progress import step
from ...core.storage.artifact import Artifact, Folder
from ...recommend import Model, Recommender
from .policies import Standing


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
