"""The base of every stage's settings."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen and typed. A misspelt name is an error, not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
