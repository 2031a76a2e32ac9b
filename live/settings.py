"""The `[live]` settings: how long live data is kept, how often it is folded, and the experiment."""

from collections.abc import Mapping
from math import inf
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ..core.settings import Settings

INBOX_DAYS = 7
"""How long events and lists stay in the journal, before a fold moves them to the archive."""
_BEST_SELLERS = {"method": "recent"}


class ExperimentSettings(Settings):
    """Settings of an A/B test, which measures what the usual recommendations gain.

    A share of the shoppers, the control arm, gets other lists for comparison.
    """

    name: str = Field(min_length=1, max_length=100)
    """The experiment's name. The experiment starts when it is first served under this name."""
    days: float = Field(gt=0, le=366)
    """How many days the experiment lasts. This cannot be changed once it has started."""
    share: float = Field(default=0.5, gt=0, lt=1)
    """The share of shoppers who are put in the control arm, from 0 to 1."""
    control: Literal["best_sellers", "none", "options"] = "best_sellers"
    """What the control arm gets: best sellers, no lists at all, or the lists of `options`."""
    options: dict[str, Any] = Field(default=_BEST_SELLERS, min_length=1)
    """The request options of the control arm. Giving them implies `control = "options"`."""
    placements: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The placements that take part. By default, every request for a shopper does."""

    @model_validator(mode="before")
    @classmethod
    def _with_one_control(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if given.get("options", _BEST_SELLERS) == _BEST_SELLERS:
            if given.get("control") == "options" and "options" not in given:
                raise ValueError("give the control arm's `options`")
            return given
        if given.get("control", "options") != "options":
            raise ValueError("give either `control` or `options`")
        return {**given, "control": "options"}

    @field_validator("options")
    @classmethod
    def _of_a_request(cls, options: dict[str, Any]) -> dict[str, Any]:
        if options == _BEST_SELLERS:
            return options
        from ..recommend import Options  # Slow to import, and a report seldom needs it.

        return Options.checked(options).model_dump(mode="json", exclude_unset=True)


class LiveSettings(Settings):
    """The `[live]` section of the settings file."""

    keep_days: float = Field(default=90, gt=0, le=36_500)
    """How long the lists that were shown are kept. Their daily totals stay for good."""
    delete_views_after_days: float = Field(default=0, ge=0, le=36_500)
    """Delete views from the archive after this many days, and 7 at the least. 0 keeps them."""
    credit_hours: float = Field(default=24, ge=0, le=8_760)
    """An event with no `list_id` is credited to a list that showed its item within this time."""
    fold_minutes: float = Field(default=60, ge=0, le=525_600)
    """The minutes between two folds of `tuijian serve`. With 0, the service never folds."""
    feed: str = Field(default="", repr=False)
    """The address or path of a catalogue, such as a product feed, to read at each fold."""
    experiment: ExperimentSettings | None = None

    @property
    def views_days(self) -> float:
        """Return how many days a view is kept, which may be infinite."""
        return max(self.delete_views_after_days or inf, INBOX_DAYS)
