"""Protect the public routes from heavy visitors: limit the rate of requests, and spot crawlers."""

import re
from functools import lru_cache
from ipaddress import ip_address, ip_network
from math import ceil

from crawleruseragents import CRAWLER_USER_AGENTS_DATA
from fastapi import HTTPException
from throttled import Throttled, rate_limiter, store

MOST_TRACKED = 100_000
"""How many addresses, and how many guests, one worker keeps a count for."""
_SHOPS_OWN_TOOLS = {"http-library", "browser-automation"}
"""A shop's engineer tries the service with curl or a test browser, and expects to see results."""
_CRAWLERS = re.compile(
    "|".join(
        crawler["pattern"]
        for crawler in CRAWLER_USER_AGENTS_DATA
        if _SHOPS_OWN_TOOLS.isdisjoint(crawler.get("tags", ()))
    )
)


class RateLimit:
    """Allows each key, such as an address, some requests a minute. With 0, it allows any number."""

    def __init__(self, per_minute: int) -> None:
        self._throttle = None
        if per_minute:
            counts = store.MemoryStore(options={"MAX_SIZE": MOST_TRACKED})
            quota = rate_limiter.per_min(per_minute)
            self._throttle = Throttled(using="gcra", quota=quota, store=counts)

    def count(self, key: str) -> None:
        """Count a request against the rate limit of `key`, such as a client's IP address.

        Raise an HTTP 429 error if `key` has exceeded its requests per minute.
        """
        if self._throttle and (result := self._throttle.limit(key)).limited:
            wait = {"retry-after": str(ceil(result.state.retry_after))}
            raise HTTPException(429, "Too many requests. Send it again later.", wait)


@lru_cache(4096)
def is_crawler(user_agent: str) -> bool:
    """Tell whether a `User-Agent` header is that of a known crawler.

    >>> is_crawler("Mozilla/5.0 (compatible; Baiduspider/2.0)"), is_crawler("curl/8.5.0")
    (True, False)
    """
    return bool(_CRAWLERS.search(user_agent))


@lru_cache(4096)
def subscriber_of(address: str) -> str:
    """Return the part of an IP address that identifies one internet connection.

    This is the whole of an IPv4 address. For IPv6 it is the /64 network, because one client can use
    any address in that network.

    >>> subscriber_of("2001:db8::1"), subscriber_of("::ffff:192.0.2.1")
    ('2001:db8::/64', '192.0.2.1')
    """
    try:
        parsed = ip_address(address)
    except ValueError:
        return "unknown"
    if parsed.version == 4:
        return address
    return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
