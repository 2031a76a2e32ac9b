"""Tombstones: salted hashes of the ids of erased customers, and of their sessions and orders."""

import secrets
from bisect import bisect_left
from hashlib import blake2b

from pydantic import Field, field_validator

from ..settings import Settings


class Tombstones(Settings):
    """Hashed ids of erased customers, used to drop their rows when later files contain them."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")
    customers: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    guest_sessions: tuple[str, ...] = ()
    """The sessions that were themselves named in an erasure. They are among `sessions` too."""
    orders: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    erased_at: dict[str, int] = Field(default_factory=dict)
    """For each hash, the time of its erasure in the shop's local time. Release 0.2.0 did not store
    these times."""

    @property
    def is_empty(self) -> bool:
        return not (self.customers or self.sessions)

    def hashed(self, id_: str) -> str:
        """Return the salted hash of an id, to recognise an erased customer without storing the id.

        Never change this function: the original ids are gone, so stored hashes cannot be
        recomputed.
        """
        text = id_.lower() if "@" in id_ else id_
        return blake2b(text.encode(), digest_size=16, salt=bytes.fromhex(self.salt)).hexdigest()

    def has_customer(self, id_: str | None) -> bool:
        """Return whether the customer with this id has been erased."""
        if not (id_ and self.customers):
            return False
        wanted = self.hashed(id_)
        place = bisect_left(self.customers, wanted)
        return self.customers[place : place + 1] == (wanted,)

    @field_validator("customers")
    @classmethod
    def _sorted(cls, hashes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(hashes))
