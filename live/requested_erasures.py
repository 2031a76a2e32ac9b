"""Store the erasures that have been requested, until `forget` has finished them.

They are kept in `standing.json`, so every worker stops serving those histories at once, and a
restart loses no request.
"""

from collections.abc import Callable, Iterable
from typing import Self

from ..core.errors import ArtifactError
from ..core.settings import Settings
from ..core.storage.artifact import POLICIES, Artifact
from ..core.storage.atomic import write_json
from ..core.storage.serialisation import pack

_KEY = "requested_erasures"


class RequestedErasures(Settings):
    """The ids of the customers and the guests' sessions whose erasure is not finished yet."""

    customers: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.customers or self.sessions)

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        try:
            return cls.model_validate((artifact.policies() or {}).get(_KEY, {}))
        except ValueError as fault:
            raise artifact.lost_policies("is damaged") from fault

    def add_to(self, artifact: Artifact) -> None:
        self._change(artifact, set.union)

    def remove_from(self, artifact: Artifact) -> None:
        self._change(artifact, set.difference)

    def _change(
        self, artifact: Artifact, combine: Callable[[set[str], Iterable[str]], set[str]]
    ) -> None:
        try:
            with artifact.briefly_locked:
                if (policies := artifact.policies()) is None:
                    raise artifact.lost_policies("is missing")
                stored = self.read(artifact)
                changed = {
                    name: sorted(combine({*ids}, getattr(self, name))) for name, ids in stored
                }
                write_json(artifact.folder / POLICIES, policies | pack({_KEY: changed}))
        except OSError as fault:
            raise ArtifactError(
                f"{artifact.folder} could not be written: {fault.strerror or fault}. Try again."
            ) from fault
