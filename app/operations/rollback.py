"""Go back to a model's version before the current one, or discard a bad feed of live events."""

from contextlib import closing
from datetime import datetime

from ...core.data.moments import parse_time
from ...core.errors import ArtifactError
from ...core.storage.artifact import Folder
from ...live import upkeep
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ...recommend import Recommender
from ..store.model_store import ModelStore
from ..store.policies import Policies


def rollback(model: Folder, *, events_since: datetime | str | None = None) -> Recommender:
    """Make a model's previous version the current version, skipping any damaged version.

    Erased customers stay erased. The rules on items never to recommend (blocks) or to list first
    (pins) stay as they are. So do the events and stock changes that were sent to the service.

    >>> from tuijian.app import update
    >>> update("model", events="orders.csv").version, rollback("model").version
    (2, 1)

    Args:
        model: The folder that `build` wrote.
        events_since: If given, no earlier version is restored. The live events that were received
            from this time on are deleted for good instead, and all imported files stay. A time
            without an offset is on the shop's clock.

    Returns:
        The version that is now current, ready to answer.

    Raises:
        ArtifactError: If no earlier version is kept.
    """
    if events_since is not None:
        return discard_events(model, events_since)[0]
    store = ModelStore.existing(model)
    with store.locked():
        current, *earlier = store.lineage()
        mark = store.journal_mark()
        for before, version in store.undamaged(earlier):
            policies, rest = Policies.read(store), earlier[earlier.index(version) + 1 :]
            if before.live.mark != mark or policies.broken_by(before, mark):
                again = policies.applied_to(before, store.feed(before))
                return store.publish(again, policies, earlier=rest)
            store.switch([version, *rest])
            return Recommender(before, version, policies.editors)
    kind = "undamaged " if earlier else ""
    raise ArtifactError(
        f"{model} keeps no {kind}version from before version {current}, "
        "which stays current. Build again from the files that you want."
    )


def discard_events(model: Folder, since: datetime | str) -> tuple[Recommender, int]:
    """Delete the live events that were received since a time, and refit the model without them.

    Returns the model that is now current, and the number of deleted events.
    """
    store = ModelStore.existing(model)
    with store.locked(), closing(Journal(store)) as journal:
        policies, latest = Policies.read(store), store.model()
        store.journal_mark(latest)
        start = parse_time("--events-since", since, latest.live.clock)
        count = upkeep.discard_events(History(journal), start)
        if latest.live.mark == journal.mark():
            return Recommender(latest, store.current(), policies.editors), count
        folded = policies.applied_to(latest, store.feed(latest))
        return store.publish(folded, policies, earlier=store.lineage()[1:]), count
