"""The `evaluate` command, which measures the accuracy of methods on held-out events."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from ....core.errors import InputError
from ...config import Config
from .. import options as shared
from ..options import with_reading_options
from ..output import Format, note, print_json, print_rows, say
from .building import print_summary

if TYPE_CHECKING:
    from ....evaluate import Evaluation
    from ....evaluate.settings import Protocol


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
    lists: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Another library's lists, to score too. May be repeated."),
    ] = None,
    allow: shared.AllowFile = None,
    k: Annotated[
        list[int] | None,
        Option("-k", help="The length of a list. May be repeated.  [default: 20; 50 for halves]"),
    ] = None,
    fill: Annotated[
        bool | None,
        Option(help="Complete short lists with best sellers.  [default: yes, but not for halves]"),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Score only this many shoppers.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write an HTML report and every figure here.")
    ] = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """Measure how well methods predict held-out events, compared with a list of best sellers."""
    from ...operations.evaluate import evaluate
    from ...operations.report_files import check_report_folder, save_report

    if len({path.stem for path in lists or ()}) < len(lists or ()):
        raise InputError("Lists go by the name of their file, and two have one name. Rename one.")
    if out:
        check_report_folder(out)
    evaluation = evaluate(
        events or (),
        items=items,
        customers=customers,
        test=test,
        sessions=sessions,
        product_layer=product_layer,
        lists={path.stem: path for path in lists or ()},
        allow=allow,
        config=config,
        on_read=print_summary,
        methods=method,
        protocol=cast("Protocol | None", protocol),
        cutoff=cutoff,
        k=k,
        fill=fill,
        sample=sample,
    )
    _print(evaluation, format)
    if out:
        note(f"Wrote {save_report(evaluation, out)}, with the figures beside it.")


def _print(evaluation: "Evaluation", format: Format) -> None:
    from ....evaluate.metrics import N_BEST_SELLERS
    from ...operations.report_files import result_rows

    for line in evaluation.notes:
        note(line)
    for name, cause in evaluation.failures.items():
        note(f"{name} could not run: {cause}")
    if format is Format.JSON:
        print_json(evaluation.to_dict())
        return
    rows = result_rows(evaluation)
    if format is not Format.TABLE:
        print_rows(rows, list(rows[0]), format)
        return
    rows = [{name: _rounded(name, cell) for name, cell in row.items()} for row in rows]
    columns = list(rows[0])
    names, accuracy = columns[:3], columns[3 : columns.index("coverage")]
    say(evaluation.verdict + "\n")
    main_metric_first = sorted(accuracy, key=lambda name: name != evaluation.metric)
    print_rows(rows, [*names, *main_metric_first], format)
    say("")
    print_rows(rows, [*names, *columns[columns.index("coverage") :]], format)
    say(
        f"\nConcentration is the share of places that the {N_BEST_SELLERS} best sellers take. "
        f"They have {evaluation.sales_concentration:.0%} of sales."
    )


def _rounded(name: str, cell: object) -> object:
    """Format a number with a fixed width for its column, so that the digits line up."""
    if not isinstance(cell, float):
        return cell
    shapes = {"filled": "4.0%", "concentration": "4.0%", "novelty": "5.2f"}
    return format(cell, "6.2f" if name.endswith("seconds") else shapes.get(name, ".4f"))
