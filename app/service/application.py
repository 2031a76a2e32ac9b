"""The FastAPI application: routes, authentication and metrics put together."""

import mimetypes
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ...core.errors import ArtifactError, ConflictError, ReadOnlyError, RequestError, TuijianError
from ...core.settings import describe_faults
from ...core.storage.artifact import Folder
from ...live import LiveSettings, LiveShop
from ...live.health import problems
from ...recommend import Options, Recommender
from ..settings import ServiceSettings
from .auth import Auth, check_tokens
from .demo_store import demo_store_routes
from .erasing import erasing
from .explorer_routes import explorer_routes
from .hooks.routes import check_secret, hook_routes
from .lanes import Lanes
from .live_routes import reporting_routes, writing_routes
from .metrics import Metrics, Timing
from .preview_routes import preview_routes
from .public.gate import PublicGate
from .public.routes import Storefront, public_routes, rate_limits
from .public.signatures import ListIds
from .recommend_routes import recommend_routes
from .requests import MAX_BODY_BYTES
from .responses import REFUSALS, Health, Json, encodable, refusal
from .search_routes import search_routes

PAGE = Path(__file__).parent / "page"


def create_app(
    folder: Folder,
    settings: ServiceSettings | None = None,
    *,
    token: str | None = None,
    read_token: str | None = None,
    signing_key: str | None = None,
    webhook_secret: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    live: LiveSettings | None = None,
    placements: Mapping[str, Any] | None = None,
    demo_store: bool = False,
) -> FastAPI:
    """Create the HTTP service as an ASGI application, for a server of your own.

    The server must run the application's lifespan, which watches the folder for new versions.
    It must also run `tuijian update` now and then, to add the received events to the model.

    >>> create_app("model", defaults={"per_author": 2}).title
    'Tuijian'

    Args:
        folder: The folder that `build` wrote.
        settings: The `[serve]` settings.
        token: The bearer token that requests must send. Without one, only loopback is served.
        read_token: A second token, which may ask for lists and may not write.
        signing_key: The key with which the shop signs its customers' tokens, for browsers.
        webhook_secret: The key that signs the shop's webhooks. Without it, all are refused.
        defaults: Options for the requests that do not give their own.
        live, placements: The `[live]` settings, and page layouts (which lists each page shows) to
            add to those saved in the folder.
        demo_store: Also serve the demo's storefront at `/store/`, which lets anyone order.

    Raises:
        InputError: If the token is too short, or is missing for a host beyond loopback.
        ArtifactError: If the model cannot be opened.
    """
    settings = settings or ServiceSettings()
    check_tokens(settings, token, read_token, signing_key)
    check_secret(webhook_secret)
    options = Options.checked(defaults or {})
    shop = open_for_serving(folder, options, live, placements)
    metrics = Metrics(shop)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with shop.following(settings.poll_seconds), erasing(shop, settings.poll_seconds):
            yield

    app = FastAPI(
        title="Tuijian",
        summary="Recommendations with reasons.",
        version=version("tuijian"),
        lifespan=lifespan,
        responses=REFUSALS,
        default_response_class=Json,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RequestValidationError: _invalid, TuijianError: _mistaken},
        # FastAPI's own pages load scripts from the network, and its traces hold customers' ids.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.lanes = lanes = Lanes()
    if settings.origins:
        app.add_middleware(PublicGate, settings=settings)
    app.add_middleware(Auth, token=token, read_token=read_token)
    app.add_middleware(Timing, metrics=metrics)
    # FastAPI's own `max_body_size` would apply this middleware three times to each request.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    # `Auth` does the checking. This only declares the token in OpenAPI.
    private = [Security(HTTPBearer(auto_error=False))] if token else []
    app.include_router(recommend_routes(shop, options, metrics, lanes), dependencies=private)
    if settings.origins or demo_store:
        signing_key = signing_key or (secrets.token_hex() if demo_store else None)
        list_ids = ListIds(token or secrets.token_hex())
        app.state.rate_limits = rate_limits(settings)
        storefront = Storefront(shop, options, metrics, lanes, list_ids, signing_key)
        app.include_router(public_routes(storefront))
    if demo_store and signing_key:
        app.include_router(demo_store_routes(shop, signing_key))
    app.include_router(search_routes(shop, options, lanes), dependencies=private)
    app.include_router(writing_routes(shop, lanes), dependencies=private)
    app.include_router(reporting_routes(shop, lanes), dependencies=private)
    app.include_router(hook_routes(shop, lanes, webhook_secret))

    @app.get("/healthz", response_model=Health, response_model_exclude_defaults=True)
    def health() -> Health:
        """Report the model version, and any problem with updates, the disk or stored events."""
        found = problems(shop)
        return Health(status="stale" if found else "ok", model=shop.version or 0, problems=found)

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=private)
    def prometheus() -> Response:
        """Return the service's metrics in the Prometheus format.

        They cover latency, the model version, any problem, and the share of recommended items that
        are best sellers added only to fill a list.
        """
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.add_route("/docs", lambda request: FileResponse(PAGE / "docs.html"))
    # Windows may call scripts plain text, and then browsers will not run them.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/page", StaticFiles(directory=PAGE))
    if settings.page:
        app.include_router(explorer_routes(shop, options), dependencies=private)
        app.include_router(preview_routes(shop, options, lanes), dependencies=private)
        app.add_route("/", lambda request: FileResponse(PAGE / "index.html"))
    return app


def open_for_serving(
    folder: Folder,
    defaults: Options,
    live: LiveSettings | None,
    placements: Mapping[str, Any] | None,
) -> LiveShop:
    return LiveShop(folder, live, placements, partial(_warm_up, defaults))


def _warm_up(defaults: Options, shop: Recommender) -> None:
    """Send a few requests to a newly loaded model, so that its caches are ready for shoppers."""
    item, customers = shop.data.items.ids[shop.data.best_sellers(1)[0]], shop.data.customer_ids
    customer = customers[0] if len(customers) else None
    shop.recommend(customer, **defaults.given())
    for method in {*shop.model.prepared, *shop.model.settings.prepare}:
        shop.recommend(customer, [item], method=method)
    # Looking up an unknown id makes the catalogue build its index of other spellings.
    shop.similar(item, deny=[""])
    shop.search("书")  # Loads OpenCC, and builds the index if the model is of an older format.
    shop.suggest("a")
    shop.model.graph.events_of(0, [])  # Builds the index by which live events meet stored ones.
    shop.shelves("product", customer, [item], method=defaults.method, fields="price")


async def _invalid(request: Request, invalid: RequestValidationError) -> Response:
    faults = [fault | {"loc": fault["loc"][1:]} for fault in invalid.errors()]
    return refusal(422, describe_faults(faults, "no such parameter, see /docs"))


async def _mistaken(request: Request, mistake: TuijianError) -> Response:
    if isinstance(mistake, RequestError) and mistake.code:
        texts = {"detail": str(mistake), "code": mistake.code, "value": mistake.value}
        return Json({name: encodable(text) for name, text in texts.items()}, 400)
    if isinstance(mistake, ConflictError):
        return Json({"detail": str(mistake), "code": "conflict"}, 409)
    if isinstance(mistake, ReadOnlyError):
        return refusal(409, str(mistake))
    return refusal(503 if isinstance(mistake, ArtifactError) else 400, str(mistake))
