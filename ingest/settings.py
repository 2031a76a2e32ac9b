"""What a user can say about their files when the files do not say it themselves."""

from typing import Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from ..core.data.event_words import EVENT_WORDS, event_kind
from ..core.data.shop_clock import TimeZone
from ..core.errors import InputError
from ..core.settings import Settings
from .schema.mapping import Choice

DateOrder = Literal["dmy", "mdy", "ymd"]


def event_code(text: str) -> tuple[str, str]:
    """One `--event`, as its code and its kind."""
    code, _, word = text.rpartition("=")
    if not code.strip() or not (kind := event_kind(word)):
        raise InputError(
            f"--event {text} is not CODE=KIND, as in 4=purchase. "
            f"The kinds are {', '.join(EVENT_WORDS)}"
        )
    return code.strip(), kind


class IngestSettings(Settings):
    map: tuple[str, ...] = ()
    """`COLUMN=HEADER`, after `FILE:` or `TABLE:` if not for all. `COLUMN=` leaves one unread."""
    event_codes: tuple[str, ...] = ()
    """`CODE=KIND`: what a code or word in the column of events means. The last for a code wins."""
    columns: tuple[str, ...] = ()
    """`A,B,C`, after `FILE:` or `TABLE:` if not for all: the columns of files with no header."""
    encoding: str | None = None
    guest_ids: tuple[str, ...] = ()
    """Placeholder accounts that many people share."""
    exclude: tuple[str, ...] = ()
    """Ids or titles that are no products."""
    keep: tuple[str, ...] = ()
    """Ids or titles that are products, though they read like charges or gifts."""
    attributes: tuple[str, ...] = ()
    """Further columns to compare items by."""
    kept_columns: tuple[str, ...] = ()
    """Further columns for conditions and fields alone. They have no part in any score."""
    date_order: DateOrder | None = None
    """How to read 05/03/2024, in a column where no date settles it."""
    utc_offset: TimeZone | None = None
    """The shop's time zone: hours ahead of UTC, or a name such as `Asia/Taipei`. By default it is
    the offset that most times state."""
    rating_scale: float | None = Field(default=None, gt=0)
    """The best rating that can be given. By default the first of 5, 10 and 100 that fits."""
    inferred: dict[str, str] = Field(default_factory=dict)
    """What the values under an unknown header showed it to be: a column, or blank for none."""
    learned: tuple[str, ...] = ()
    """The settings that the files settled, and not the user. Each build settles them anew."""

    @field_validator("columns", mode="before")
    @classmethod
    def _for_each_file(cls, given: Any) -> Any:
        """One file's names may also come as a string, or as a list of names."""
        if isinstance(given, str):
            return (given,)
        single = isinstance(given, list | tuple) and not {",", ":"} & {*"".join(map(str, given))}
        return (",".join(map(str, given)),) if single and given else given

    @field_validator("utc_offset")
    @classmethod
    def _known_zone(cls, given: TimeZone | None) -> TimeZone | None:
        if given is None:
            return None
        try:
            hours = float(given)
        except ValueError:
            names = {name.lower(): name for name in available_timezones()}
            if name := names.get(str(given).strip().lower()):
                return name
            raise ValueError("give hours, such as 8, or a time zone, such as Asia/Taipei") from None
        if not -12 <= hours <= 14:
            raise ValueError("give the hours ahead of UTC, from -12 to 14")
        return hours

    @field_validator("event_codes")
    @classmethod
    def _well_formed(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple("=".join(event_code(text)) for text in codes)

    @property
    def further_columns(self) -> tuple[str, ...]:
        return (*self.attributes, *self.kept_columns)

    @property
    def stores_customers(self) -> bool:
        """False if `--map customer_id=` leaves the customer ids of all events files unread."""
        choices = [
            choice for choice in map(Choice.parse, self.map) if choice.column == "customer_id"
        ]
        unread = any(choice.scope in ("", "events") and not choice.header for choice in choices)
        return not unread or any(choice.header for choice in choices)

    def with_privacy_of(self, other: "IngestSettings") -> Self:
        """With the other's choice to leave customers' ids unread, unless these name a column."""
        own, others = (
            [text for text in one.map if Choice.parse(text).column == "customer_id"]
            for one in (self, other)
        )
        unread = [text for text in others if not Choice.parse(text).header]
        return self if own or not unread else self.overridden(map=(*self.map, *unread))


DEFAULTS = IngestSettings()
