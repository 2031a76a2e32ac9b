"""`tuijian info`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..options import OutputFormat
from ..output import Format, print_json, print_rows, say


def info(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or a product layer.")],
    format: OutputFormat = Format.TABLE,
) -> None:
    """Show what a model holds, what it learned, and how it did on held-out history."""
    from ....recommend import Recommender
    from ....recommend.summary import summarise

    summary = summarise(Recommender.open(model))
    if format is Format.JSON:
        print_json(summary)
        return
    signals, checks = summary.pop("signals"), summary.pop("hold_out")
    facts = [{"fact": name.replace("_", " "), "value": value} for name, value in summary.items()]
    print_rows(facts, ("fact", "value"), format)
    if format is Format.CSV:
        return
    if summary["learned_from_requests"]:
        say("\nWhat each signal is worth: how much more it gave to what people went on to choose.")
    else:
        say("\nFixed weights apply: none were learned from the history.")
    print_rows(signals, ("signal", "draws_on", "worth"))
    if checks:
        say("\nNDCG@20 on held-out requests that the weights were not fitted on:")
        print_rows(checks, ("situation", "requests", "blend", "best_sellers"))
