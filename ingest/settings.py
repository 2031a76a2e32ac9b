"""What a user can say about their files when the files do not say it themselves."""

from typing import Literal

from pydantic import Field

from ..core.settings import Settings


class IngestSettings(Settings):
    map: tuple[str, ...] = ()
    """`COLUMN=HEADER`, or `FILE:COLUMN=HEADER` for one file or table. No header leaves it unread."""
    encoding: str | None = None
    guest_ids: tuple[str, ...] = ()
    """Placeholder accounts that many people share."""
    exclude: tuple[str, ...] = ()
    """Ids or titles that are no products."""
    keep: tuple[str, ...] = ()
    """Ids or titles that are products, though they read like charges."""
    attributes: tuple[str, ...] = ()
    """Further columns to compare items by."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    rating_scale: float | None = Field(default=None, gt=0)
    """The best rating that can be given. By default the first of 1, 5, 10 and 100 that fits."""
