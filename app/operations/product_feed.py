"""Read `[live] feed` for a fold. A feed that fails shows in the health, and holds up no event."""

import logging

from ...core.errors import InputError
from ...core.storage.artifact import Artifact
from ...ingest import IngestSettings
from ...ingest.dataset import FilesRead, read_feed
from ...ingest.sources.downloads import without_credentials
from ...live.health import note_feed
from ...live.storage.feed_address import feed_address
from ..store.saved_model import SavedModel

log = logging.getLogger("tuijian")


def feed_news(store: Artifact, model: SavedModel, settings: IngestSettings) -> FilesRead | None:
    """Fetch the shop's product feed, and merge the changed items into the model's stored rows.

    The feed is the catalogue file that the setting `[live] feed` names. Return the merged rows.
    Return None if no feed is set, nothing has changed, or the feed cannot be read. A failure to
    read the feed is also logged.
    """
    address, news, cause = feed_address(store), None, None
    try:
        if address:
            news = read_feed(
                model.records(), model.graph.items, address, settings, model.ingest.encoding
            )
    except InputError as fault:
        # A message may quote the server's answer, and an error page may quote the request.
        cause = f"[live] feed was left out. {without_credentials(str(fault), address)}"
        log.warning("%s", cause)
    note_feed(store, cause)
    return news
