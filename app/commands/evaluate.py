"""`tuijian evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .. import options as shared
from ..reading_options import with_reading_options
from ..terminal import Format, note, print_json, print_rows, say

if TYPE_CHECKING:
    from ...evaluate import Evaluation


@with_reading_options
def evaluate(
    events: shared.EventFiles = None,
    items: shared.ItemsFile = None,
    customers: shared.CustomersFile = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Held-out events, in place of a protocol.")
    ] = None,
    sessions: Annotated[
        Path | None, Option(metavar="FILE", help="The visits that --test continues, oldest first.")
    ] = None,
    product_layer: shared.LayerFolder = None,
    protocol: Annotated[
        str | None, Option(help="time, halves or visitors.  [default: time, given dates]")
    ] = None,
    cutoff: Annotated[
        str | None, Option(metavar="DATE", help="Hold out the events from this moment on.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="METHOD[:APPROACH]", help="May be repeated.  [default: blend]"),
    ] = None,
    allow: shared.AllowFile = None,
    k: Annotated[
        int | None, Option("-k", help="The length of a list.  [default: 20; 50 for halves]")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Score only this many shoppers.")
    ] = None,
    format: shared.OutputFormat = Format.TABLE,
    config: shared.Config = None,
) -> None:
    """Measure how well methods predict held-out events, beside best sellers."""
    from ..evaluating import trial

    evaluation = trial(
        events or (),
        items=items,
        customers=customers,
        test=test,
        sessions=sessions,
        product_layer=product_layer,
        allow=allow,
        config=config,
        methods=method,
        protocol=protocol,
        cutoff=cutoff,
        k=k,
        sample=sample,
    ).run()
    _print(evaluation, format)


def _print(evaluation: "Evaluation", format: Format) -> None:
    for line in evaluation.notes:
        note(line)
    for name, cause in evaluation.failures.items():
        note(f"{name} could not run: {cause}")
    if format is Format.JSON:
        print_json(evaluation.to_dict())
        return
    metrics = list(evaluation.outcomes[0].figures)
    rows = [
        {"method": one.method, "approach": one.approach}
        | {metric: one.figures[metric].mean for metric in metrics}
        for one in evaluation.ranked
    ]
    if format is Format.TABLE:
        say(evaluation.verdict + "\n")
    print_rows(rows, ["method", "approach", *metrics], format)
