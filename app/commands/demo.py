"""`tuijian demo`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..terminal import note


def demo(
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="Also save the model, to try other commands on.")
    ] = None,
) -> None:
    """Build a model of an invented bookshop, and show what it recommends."""
    from ..demo import build_demo
    from ..demo.tour import MEMBER, show_tour

    show_tour(build_demo(out))
    if out:
        note(f"\nSaved {out}. Try: tuijian recommend {out} --customer {MEMBER}")
