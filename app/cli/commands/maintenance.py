"""The commands that maintain a model: `backup`, `restore`, `rollback`, `customer`, `forget`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ....core.messages import counted
from ...config import Config
from ..options import ModelFolder
from ..output import note, print_json


def backup(
    model: ModelFolder, out: Annotated[Path, Argument(metavar="FOLDER", help="A new folder.")]
) -> None:
    """Copy a model and its live events to a new folder. This is safe while the model is served."""
    from ...operations.backup import backup

    backup(model, out)
    note(f"Copied {model} to {out}, and checked every file of the copy.")


def restore(
    backup: Annotated[Path, Argument(metavar="BACKUP", help="A folder that `backup` wrote.")],
    model: ModelFolder,
) -> None:
    """Restore a model from a backup.

    Customers who were erased since the backup stay erased, and readable live events are kept.
    """
    from ...operations.backup import restore

    done = restore(backup, model)
    note(f"Restored {backup}. {model} is now at version {done.version}.")
    for warning in done.warnings:
        note(warning)


def rollback(
    model: ModelFolder,
    events_since: Annotated[
        str | None,
        Option(metavar="TIME", help="Only discard the live events received from this time on."),
    ] = None,
) -> None:
    """Go back to a model's previous version.

    Erased customers stay erased. Blocked items, pinned items and live events are kept.
    """
    from ....core.errors import ArtifactError
    from ....live import LiveShop
    from ...operations.rollback import discard_events, rollback

    if events_since is not None:
        shop, count = discard_events(model, events_since)
        note(f"Discarded {counted(count, 'live event')}. {model} is at version {shop.version}.")
        return
    try:
        current = LiveShop(model).current
        before = replace(current.data.items, available=current.available)
    except ArtifactError:
        before = None
    shop = rollback(model)
    items = shop.data.items
    note(
        f"Rolled back. {model} is now at version {shop.version}, "
        f"with {len(items):,} items and {shop.data.n_events:,} events."
    )
    if before is None:
        note("Availability has gone back too. Apply the latest stock file again.")
    elif revived := int((items.available & ~before.aligned(items.ids).available).sum()):
        note(
            f"That puts {counted(revived, 'item')} back on sale. Apply the latest stock file again."
        )


def customer(
    model: ModelFolder, customer: Annotated[str, Argument(metavar="ID", help="The customer's id.")]
) -> None:
    """Write all that is stored about one customer, as JSON."""
    from ...operations.customer import customer as stored_about

    print_json(stored_about(model, customer))


def forget(
    model: ModelFolder,
    customer: Annotated[
        list[str] | None, Option(metavar="ID", help="Whom to erase. May be repeated.")
    ] = None,
    session: Annotated[
        list[str] | None, Option(metavar="ID", help="A guest's session to erase. May be repeated.")
    ] = None,
    *,
    config: Config,
) -> None:
    """Erase a customer from every version of a model, and keep them out of future versions."""
    from ...operations.forget import forget

    done = forget(model, customer or (), session=session or (), config=config)
    if session:
        note(f"Erased what guests did in {counted(len(session), 'session')}.")
    for id_ in done.unknown:
        note(
            f"Found nobody to erase under {id_!r}: nothing is stored with that id. Check the "
            "spelling, unless this is a repeat. The id counts as erased all the same, so later "
            "exports and live events with that id will be left out."
        )
    if erased := [id_ for id_ in customer or () if id_.strip() not in done.unknown]:
        note(
            f"Checked: no version of {model} holds {', '.join(erased)} ({done.n_versions} kept, "
            f"now at {done.version}), and later ones will not. Your own exports and backups may."
        )
