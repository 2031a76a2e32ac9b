"""Decide who may use the service: clients with a bearer token, or else only local programs.

The service must be private, because a customer's recommendations reveal what the customer bought.
"""

from contextvars import ContextVar
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...core.errors import InputError
from ..settings import ServiceSettings
from .responses import refusal

Headers = dict[bytes, bytes]

TOKEN_VARIABLE = "TUIJIAN_TOKEN"
READ_TOKEN_VARIABLE = "TUIJIAN_READ_TOKEN"
SHORTEST_TOKEN = 16
TOKEN_CURE = (
    f"Set {TOKEN_VARIABLE} to a secret of at least {SHORTEST_TOKEN} characters, such as the output "
    'of: python -c "import secrets; print(secrets.token_urlsafe())"'
)

reads_only: ContextVar[bool] = ContextVar("reads_only", default=False)
"""True while answering a request that sent the read-only token."""

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: http: https:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]
_PROXY_HEADERS = {b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"}
_PUBLIC_PATHS = ("/", "/docs", "/openapi.json", "/healthz")
_PUBLIC_FOLDERS = ("/page/", "/public/", "/hooks/", "/store/")
"""The paths that need no token. They reveal nothing that the shop keeps private."""


def is_loopback(host: str) -> bool:
    """Return True if a host name or address can be reached only from this machine.

    >>> [is_loopback(host) for host in ("localhost", "127.0.0.1", "::1", "0.0.0.0", "shop.example")]
    [True, True, True, False, False]
    """
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def check_tokens(
    settings: ServiceSettings, token: str | None, read_token: str | None, signing_key: str | None
) -> None:
    """Raise `InputError` if a secret is weak, or there is no token although others can connect."""
    host = settings.host
    if token is None and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host}, and lists reveal what customers bought, so it "
            f"needs a token. {TOKEN_CURE}"
        )
    if read_token is not None and token in (None, read_token):
        raise InputError(f"A token that only reads needs another one that writes. {TOKEN_CURE}")
    if token is None and settings.origins:
        raise InputError(
            "The setting `origins` lets shoppers' browsers reach the service, so the service "
            f"needs a token. {TOKEN_CURE}"
        )
    if signing_key is not None and signing_key in (token, read_token):
        raise InputError(
            "The signing key goes into the shop's theme, so it must differ from the tokens."
        )
    for secret in (token, read_token, signing_key):
        if secret is None:
            continue
        is_visible_ascii = all("!" <= character <= "~" for character in secret)
        if len(secret) < SHORTEST_TOKEN or not is_visible_ascii:
            raise InputError(
                f"A token or key is too short, or is not ASCII without spaces. {TOKEN_CURE}"
            )


class Auth:
    """ASGI middleware that refuses unauthorised requests, and adds security headers to answers.

    If the service has a token, a request must send it or the read-only token. If the service has
    no token, a request must come directly from a program on this machine.
    """

    def __init__(self, app: ASGIApp, token: str | None, read_token: str | None) -> None:
        self.app, self.token, self.read_token = app, token, read_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                added = [header for header in _SECURITY_HEADERS if header[0] not in own]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        refused = self._refusal(scope) if scope["type"] == "http" else None
        if refused:
            await refused(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        """Return the 401 or 403 response for a request, or None if the request is allowed.

        If the service has a token, also set the context variable `reads_only`, which is true unless
        the request sent the token that may write.
        """
        # Reversed, so that the first value of a repeated header is the one that counts.
        headers: Headers = dict(reversed(scope["headers"]))
        public = scope["path"] in _PUBLIC_PATHS or scope["path"].startswith(_PUBLIC_FOLDERS)
        if self.token is None:
            cause = _why_not_local(headers)
            if cause is None and (not public or scope["method"] == "POST"):
                cause = _why_cross_site(headers)
            return refusal(403, cause) if cause else None
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        writes = compare_digest(given.strip(), self.token.encode())
        reads = self.read_token and compare_digest(given.strip(), self.read_token.encode())
        if public or (scheme.lower() == b"bearer" and (writes or reads)):
            reads_only.set(not writes)
            return None
        cause = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
        return refusal(401, cause, {"www-authenticate": "Bearer"})


def _why_not_local(headers: Headers) -> str | None:
    """Return a message if the request names another host or came through a proxy, or else None.

    Listening on loopback is not enough: anyone can point a domain name at 127.0.0.1 (DNS
    rebinding), and a local proxy forwards requests from the network.
    """
    cure = f"Use 127.0.0.1 or localhost directly, or start the service with {TOKEN_VARIABLE} set."
    if not _names_loopback(headers.get(b"host", b"")):
        return f"Without a token, the service answers to no other host name. {cure}"
    if not _PROXY_HEADERS.isdisjoint(headers):
        return f"Without a token, the service does not answer through a proxy. {cure}"
    return None


@lru_cache(8)
def _names_loopback(host_and_port: bytes) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_and_port.decode('latin-1')}").hostname or "")
    except ValueError:
        return False


def _why_cross_site(headers: Headers) -> str | None:
    """Return a refusal message if a page of another website sent the request, or else None.

    Browsers stop such a page from reading the response. But the page could still send false events,
    or measure how long the response takes.
    """
    own = b"http://" + headers[b"host"]
    site = headers.get(b"sec-fetch-site", b"none")
    if site in (b"same-origin", b"none") and headers.get(b"origin", own) == own:
        return None
    return "Pages of other sites may not call this service. Call it from the shop's own server."
