"""The base class of every stage's settings."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import InputError, TuijianError


class Settings(BaseModel):
    """Immutable, validated settings. An unknown name is an error, so a typo is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(
        cls, values: Mapping[str, Any], place: str = "", error: type[TuijianError] = InputError
    ) -> Self:
        """Validate a user's values and return them as settings.

        If any values are invalid, raise `error` with a message that starts with `place` and names
        them.
        """
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            raise error(place + describe_faults(invalid.errors(), "no such setting")) from None

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        """Load settings that an earlier release of Tuijian saved.

        A setting is dropped if its name, or the choice that it holds, no longer exists.
        """
        values = deepcopy(dict(saved))
        while True:
            try:
                return cls.model_validate(values)
            except ValidationError as invalid:
                fault = invalid.errors()[0]
                if fault["type"] not in ("extra_forbidden", "literal_error"):
                    raise
                *path, last = fault["loc"]
                owner: Any = values
                for step in path:
                    owner = owner[step]
                del owner[last]

    def overridden(self, **given: Any) -> Self:
        """Return a copy with the given values applied, ignoring any value that is None."""
        changes = {name: value for name, value in given.items() if value is not None}
        return self.checked({name: getattr(self, name) for name in self.model_fields_set} | changes)


def describe_faults(faults: Sequence[Mapping[str, Any]], unknown: str) -> str:
    """Format pydantic's first five validation errors as one sentence.

    `unknown` is the message to give for a field name that does not exist.
    """

    def describe(fault: Mapping[str, Any]) -> str:
        cause = unknown if fault["type"] == "extra_forbidden" else fault["msg"]
        place, cause = ".".join(map(str, fault["loc"])), cause.removeprefix("Value error, ")
        return f"{place}: {cause}" if place else cause

    return f"{'; '.join(map(describe, faults[:5]))}."
