"""The `demo` command, which shows Tuijian on an invented bookshop."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from ...config import Config
from ..options import Port
from ..output import note
from .serve import serve_folder


def demo(
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="Also save the model, to try other commands on.")
    ] = None,
    serve: Annotated[
        bool, Option("--serve", help="Explore the shop and its storefront in a browser.")
    ] = False,
    port: Port = None,
    *,
    config: Config,
) -> None:
    """Build a model of an invented bookshop, and show what it recommends."""
    from ...demo import build_demo
    from ..tour import MEMBER, show_tour

    if serve:
        with TemporaryDirectory(prefix="tuijian-demo-", ignore_cleanup_errors=True) as scratch:
            build_demo(model := out or Path(scratch))
            note("An invented bookshop: every book, author and order is made up.")
            serve_folder(model, config, demo_store=True, port=port, workers=1)
        return
    show_tour(build_demo(out))
    if out:
        note(f"\nSaved {out}. Try: tuijian recommend {out} --customer {MEMBER}")
