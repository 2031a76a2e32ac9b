"""Check who a browser speaks for: a customer by a signed token, and a list by a signed id."""

import hmac
import re
import time

from fastapi import HTTPException

from ....core.arrays import DAY
from ....live.storage.ids import list_number

SIGNING_KEY_VARIABLE = "TUIJIAN_SIGNING_KEY"
CLOCK_TOLERANCE_SECONDS = 300
"""A token may expire a day ahead by the shop's clock, which may be this far ahead of ours."""
_TOKEN = re.compile(r"(.+)\.([0-9]{1,12})\.([0-9a-fA-F]{64})")


def shopper_token(key: str, customer_id: str, seconds: int = 3600) -> str:
    """Return a signed token with which a browser proves which customer is signed in.

    Put the token in the `shopper` attribute of the HTML elements that show recommendations.

    >>> shopper_token("an-invented-signing-key", "M0042").split(".")[0]
    'M0042'

    Args:
        key: The service's `TUIJIAN_SIGNING_KEY`.
        customer_id: The customer who is signed in.
        seconds: How long the token lasts. The service refuses more than a day.
    """
    claim = f"{customer_id}.{int(time.time()) + seconds}"
    return f"{claim}.{_signature(key, claim)}"


def customer_of(token: str | None, key: str | None) -> str | None:
    """Return the customer that a token names, or None without a token. A bad token gets a 401."""
    if not token:
        return None
    if key and (parts := _TOKEN.fullmatch(token)):
        customer_id, expires, signature = parts.groups()
        is_signed = hmac.compare_digest(
            signature.lower(), _signature(key, f"{customer_id}.{expires}")
        )
        if is_signed and 0 < int(expires) - time.time() <= DAY + CLOCK_TOLERANCE_SECONDS:
            return customer_id
    raise HTTPException(
        401,
        "The shopper's token has expired, lasts over a day, or was not signed with the service's "
        f"{SIGNING_KEY_VARIABLE}.",
    )


class ListIds:
    """Signs a list's id for one shopper, so that no other browser can report on that list."""

    def __init__(self, secret: str) -> None:
        self._key = f"list ids\n{secret}"

    def signed(self, list_id: str | None, shopper: str) -> str | None:
        return list_id and f"{list_id}.{_signature(self._key, f'{list_id} {shopper}')[:16]}"

    def number(self, signed: str | None, shopper: str) -> int | None:
        """Check the signature of a list's id, and return the list's number.

        `signed` is the id that was sent to a browser with a list of recommendations. Return None if
        the id is missing, or was not signed for `shopper`.
        """
        expected = self.signed((signed or "").partition(".")[0], shopper)
        if signed and expected and hmac.compare_digest(_bytes(signed), _bytes(expected)):
            return list_number(signed)
        return None


def _signature(key: str, text: str) -> str:
    return hmac.digest(_bytes(key), _bytes(text), "sha256").hex()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
