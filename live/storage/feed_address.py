"""Keep the address of `[live] feed` for the folds, which run without a settings file.

The address may hold a password. So it has a file of its own, which a backup leaves out.
"""

from pathlib import Path

from ...core.errors import ArtifactError
from ...core.storage.artifact import Artifact
from ...core.storage.atomic import replacing

FEED_ADDRESS = "feed.address"


def feed_address(artifact: Artifact) -> str:
    """Return the address or path of the model's product feed, or a blank if it has none."""
    path = artifact.folder / FEED_ADDRESS
    try:
        return path.read_text("utf-8")
    except FileNotFoundError:
        return ""
    except OSError as fault:
        raise ArtifactError(f"{path} could not be read: {fault.strerror}.") from fault


def remember_feed(artifact: Artifact, address: str) -> None:
    """Store the feed's address, or forget it if it is blank. A path is made absolute."""
    if address and "://" not in address:
        address = str(Path(address).absolute())
    path = artifact.folder / FEED_ADDRESS
    if not address:
        path.unlink(missing_ok=True)
    elif address != feed_address(artifact):
        with artifact.briefly_locked, replacing(path) as draft:
            draft.touch(0o660)
            draft.write_text(address, "utf-8")
