"""`tuijian backup` and `tuijian restore`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..options import ModelFolder
from ..output import note


def backup(
    model: ModelFolder, out: Annotated[Path, Argument(metavar="FOLDER", help="A new folder.")]
) -> None:
    """Copy a model with its live events, safely while it is served."""
    from ...operations.backup import backup

    backup(model, out)
    note(f"Copied {model} to {out}, and checked every file of the copy.")


def restore(
    backup: Annotated[Path, Argument(metavar="BACKUP", help="A folder that `backup` wrote.")],
    model: ModelFolder,
) -> None:
    """Restore a backup. The model's newer erasures and readable events are kept."""
    from ...operations.backup import restore

    done = restore(backup, model)
    note(f"Restored {backup}. {model} is now at version {done.version}.")
    for warning in done.warnings:
        note(warning)
