"""Let only the shop's own sites call the public routes, and find a shopper behind a proxy."""

from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from ...settings import ServiceSettings
from ..responses import refusal


class PublicGate:
    """ASGI middleware for the paths under `/public`. Other paths get no CORS header at all."""

    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app, self._origins = app, {origin.encode() for origin in settings.origins}
        with_cors: Any = CORSMiddleware(
            app, settings.origins, ["POST"], ["content-type"], max_age=7200
        )
        self._public: Any = ProxyHeadersMiddleware(with_cors, [*settings.proxies])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/public/"):
            await self._app(scope, receive, send)
            return
        origins = {value for name, value in scope["headers"] if name == b"origin"}
        if origins <= self._origins:
            await self._public(scope, receive, send)
            return
        # CORS alone would only hide the answer. The other site's events would still be stored.
        cause = "This site may not call the service. Add its address to `origins` under [serve]."
        await refusal(403, cause)(scope, receive, send)
