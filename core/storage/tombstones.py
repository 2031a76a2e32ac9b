"""Tombstones: the ids of forgotten customers and their sessions and orders, as salted hashes."""

import secrets
from bisect import bisect_left
from hashlib import blake2b

from pydantic import Field, field_validator

from ..settings import Settings


class Tombstones(Settings):
    """The hashes by which a forgotten customer's rows are recognised when they come again."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")
    customers: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    orders: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    erased_at: dict[str, int] = Field(default_factory=dict)
    """By hash, when it was erased, on the shop's clock. Release 0.2.0 kept no such times."""

    def hashed(self, id_: str) -> str:
        """Hash an id. Stored hashes cannot be made again, so this must never change."""
        text = id_.lower() if "@" in id_ else id_
        return blake2b(text.encode(), digest_size=16, salt=bytes.fromhex(self.salt)).hexdigest()

    def has_customer(self, id_: str | None) -> bool:
        if not (id_ and self.customers):
            return False
        wanted = self.hashed(id_)
        place = bisect_left(self.customers, wanted)
        return self.customers[place : place + 1] == (wanted,)

    @field_validator("customers")
    @classmethod
    def _sorted(cls, hashes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(hashes))
