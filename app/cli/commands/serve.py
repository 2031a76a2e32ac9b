"""The `serve` command, which runs the HTTP service."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ...config import Config
from ..options import ModelFolder, Port
from ..output import note


def serve(
    model: ModelFolder,
    host: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Beyond loopback, TUIJIAN_TOKEN must hold a token.  [default: 127.0.0.1]",
        ),
    ] = None,
    port: Port = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Processes that share the model.  [default: the cores available]"),
    ] = None,
    page: Annotated[
        bool | None,
        Option("--page/--no-page", help="The page, with its look-ups of customers.  [default: on]"),
    ] = None,
    *,
    config: Config,
) -> None:
    """Serve recommendations and accept live events over HTTP. Reload the model when it changes."""
    from ....core.runtime.parallel import thread_count
    from ...settings import MAX_WORKERS

    if workers is None and "workers" not in config.serve.model_fields_set:
        workers = min(thread_count(), MAX_WORKERS)
    serve_folder(model, config, host=host, port=port, workers=workers, page=page)


def serve_folder(model: Path, config: Config, *, demo_store: bool = False, **given: Any) -> None:
    """Run the HTTP service on the model in a folder, until the service is stopped.

    The keywords in `given`, such as `port`, override the `[serve]` section of the settings file.
    """
    from ... import service
    from ...service.auth import READ_TOKEN_VARIABLE, TOKEN_VARIABLE
    from ...service.hooks.routes import SECRET_VARIABLE
    from ...service.public.signatures import SIGNING_KEY_VARIABLE

    settings = config.serve.overridden(**given)

    def announce(address: str) -> None:
        note(f"Serving at {address} (reference: {address}docs)")
        if demo_store:
            note(f"Shop in the storefront at {address}store/")

    service.serve(
        model,
        settings,
        # Tokens come from the environment, because other users can read a command line.
        token=os.environ.get(TOKEN_VARIABLE),
        read_token=os.environ.get(READ_TOKEN_VARIABLE),
        signing_key=os.environ.get(SIGNING_KEY_VARIABLE),
        webhook_secret=os.environ.get(SECRET_VARIABLE) or None,
        demo_store=demo_store,
        defaults=config.request.given(),
        live=config.live,
        placements=config.editors.placements,
        announce=announce,
    )
