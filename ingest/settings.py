"""The `[ingest]` settings, which tell Tuijian how to read a shop's files."""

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
    """Parse a `CODE=KIND` value of the `--event` option, and return the code and the kind."""
    code, _, word = text.rpartition("=")
    if not code.strip() or not (kind := event_kind(word)):
        raise InputError(
            f"--event {text} is not CODE=KIND, as in 4=purchase. "
            f"The kinds are {', '.join(EVENT_WORDS)}"
        )
    return code.strip(), kind


class IngestSettings(Settings):
    """How to read a shop's files: column mappings, event codes, date formats and exclusions."""

    map: tuple[str, ...] = ()
    """Column mappings, each `COLUMN=HEADER`. A prefix `FILE:` or `TABLE:` limits a mapping to that
    file or table. `COLUMN=` leaves the column unread."""
    event_codes: tuple[str, ...] = ()
    """The meanings of codes in the event column, each `CODE=KIND`. If a code is given twice, the
    last meaning is used."""
    columns: tuple[str, ...] = ()
    """The column names of files that have no header, as `A,B,C`. A prefix `FILE:` or `TABLE:`
    limits the names to that file or table."""
    encoding: str | None = None
    guest_ids: tuple[str, ...] = ()
    """The customer ids of placeholder accounts that many people share."""
    exclude: tuple[str, ...] = ()
    """The ids or titles of items to leave out, because they are not products."""
    keep: tuple[str, ...] = ()
    """The ids or titles of real products that would otherwise be taken for charges or gifts."""
    attributes: tuple[str, ...] = ()
    """Extra catalogue columns to compare items by."""
    kept_columns: tuple[str, ...] = ()
    """Extra catalogue columns to store for filters and output fields. They affect no score."""
    date_order: DateOrder | None = None
    """The order of day, month and year, for columns in which all dates are ambiguous, like
    05/03/2024."""
    utc_offset: TimeZone | None = None
    """The shop's time zone: hours ahead of UTC, or a name such as `Asia/Taipei`. By default it is
    the offset that most times state."""
    rating_scale: float | None = Field(default=None, gt=0)
    """The best rating that can be given. By default the first of 5, 10 and 100 that fits."""
    inferred: dict[str, str] = Field(default_factory=dict)
    """For each unknown header, the column that its values were found to be, or blank for none."""
    learned: tuple[str, ...] = ()
    """The names of the settings that were detected and not given. Each build detects them again."""

    @field_validator("columns", mode="before")
    @classmethod
    def _for_each_file(cls, given: Any) -> Any:
        """Convert the `columns` setting to a sequence with one comma-separated string per file.

        For a single file, the user may give just one string, or a plain list of column names.
        """
        if isinstance(given, str):
            return (given,)
        if not (isinstance(given, list | tuple) and given):
            return given
        names = [str(name) for name in given]
        are_bare_names = not any("," in name or ":" in name for name in names)
        return (",".join(names),) if are_bare_names else given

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
        """Whether customer ids are read from events files. `--map customer_id=` turns this off."""
        choices = [
            choice for choice in map(Choice.parse, self.map) if choice.column == "customer_id"
        ]
        unread = any(choice.scope in ("", "events") and not choice.header for choice in choices)
        return not unread or any(choice.header for choice in choices)

    def with_privacy_of(self, other: "IngestSettings") -> Self:
        """Return these settings, plus any option in `other` that says not to read customer ids.

        If these settings have their own `--map` option for `customer_id`, return them unchanged.
        """
        own, others = (
            [text for text in one.map if Choice.parse(text).column == "customer_id"]
            for one in (self, other)
        )
        unread = [text for text in others if not Choice.parse(text).header]
        return self if own or not unread else self.overridden(map=(*self.map, *unread))


DEFAULTS = IngestSettings()
