"""What a user can say about their files when the files do not say it themselves."""

from typing import Literal, Self

from pydantic import Field

from ..core.settings import Settings
from .schema.mapping import Choice

DateOrder = Literal["dmy", "mdy", "ymd"]


class IngestSettings(Settings):
    map: tuple[str, ...] = ()
    """`COLUMN=HEADER`, after `FILE:` or `TABLE:` if not for all. `COLUMN=` leaves one unread."""
    encoding: str | None = None
    guest_ids: tuple[str, ...] = ()
    """Placeholder accounts that many people share."""
    exclude: tuple[str, ...] = ()
    """Ids or titles that are no products."""
    keep: tuple[str, ...] = ()
    """Ids or titles that are products, though they read like charges or gifts."""
    attributes: tuple[str, ...] = ()
    """Further columns to compare items by."""
    date_order: DateOrder | None = None
    """How to read 05/03/2024, in a column where no date settles it."""
    utc_offset: float | None = Field(default=None, ge=-12, le=14)
    """The shop's clock, in hours ahead of UTC. By default the offset that most times state."""
    rating_scale: float | None = Field(default=None, gt=0)
    """The best rating that can be given. By default the first of 5, 10 and 100 that fits."""

    def with_privacy_of(self, other: "IngestSettings") -> Self:
        """With the other's choice to leave customers' ids unread, unless these name a column."""
        own, others = (
            [text for text in one.map if Choice.parse(text).column == "customer_id"]
            for one in (self, other)
        )
        unread = [text for text in others if not Choice.parse(text).header]
        return self if own or not unread else self.overridden(map=(*self.map, *unread))


DEFAULTS = IngestSettings()
