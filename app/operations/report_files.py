"""Save an evaluation to a folder: an HTML report, and the metrics as JSON and CSV."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ...core.errors import InputError
from ...core.storage.artifact import Folder
from ...evaluate import Evaluation, Outcome
from ..writers import Row, write_csv

REPORT = "report.html"
_FILES = (REPORT, "results.json", "results.csv", "comparisons.csv", "shopper-scores.csv")
_GENERATOR_TAG = b'<meta name="generator" content="tuijian evaluate">'


def result_rows(evaluation: Evaluation) -> list[Row]:
    """Return a summary table with one row per list length and method, best method first."""
    return [
        {"method": one.method, "approach": one.approach, "k": k}
        | {metric: estimate.mean for metric, estimate in one.at[k].items()}
        | {
            name: getattr(one, name) if k == evaluation.k else None
            for name in ("filled", "fit_seconds", "answer_seconds")
        }
        for k in evaluation.outcomes[0].at
        for one in evaluation.ranked
    ]


def check_report_folder(folder: Folder) -> None:
    """Raise `InputError` if saving a report would overwrite files that are not an earlier report.

    Call this before the evaluation too, so that the user does not wait for the error.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder, which will hold {REPORT}.")
    taken = [name for name in _FILES if (folder / name).exists()]
    if taken and not (
        (folder / REPORT).is_file() and _GENERATOR_TAG in (folder / REPORT).read_bytes()
    ):
        raise InputError(
            f"{folder / taken[0]} is not from an evaluation, so nothing was written. "
            "Name a new or empty folder."
        )


def save_report(evaluation: Evaluation, folder: Folder) -> Path:
    """Write the HTML report and the JSON and CSV results, and return the report's path."""
    from ...evaluate.report.page import report

    check_report_folder(folder)
    texts = (
        report(evaluation),
        json.dumps(evaluation.to_dict(), ensure_ascii=False, indent=2) + "\n",
        _csv(_metric_rows(evaluation)),
        _csv([asdict(test) for test in evaluation.comparisons]),
        _csv([row for one in evaluation.ranked for row in _shopper_rows(evaluation, one)]),
    )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in zip(_FILES, texts, strict=True):
            Path(folder, name).write_text(text, encoding="utf-8")
    except OSError as fault:
        raise InputError(
            f"{folder} could not be written: {fault.strerror}. Name another."
        ) from None
    return Path(folder, REPORT)


def _metric_rows(evaluation: Evaluation) -> list[Row]:
    """Return one row for each method, list length, subset of the test and metric."""
    rows: list[Row] = []
    for outcome in evaluation.ranked:
        groups = [(k, "everyone", figures) for k, figures in outcome.at.items()]
        for name, figures in {**outcome.slices, **outcome.histories}.items():
            groups.append((evaluation.k, name, figures))
        for k, name, figures in groups:
            labels = {"name": outcome.name, "slice": name, "shoppers": evaluation.sizes[name]}
            for metric, estimate in figures.items():
                rows.append({**labels, "metric": metric, **asdict(estimate), "k": k})
    return rows


def _shopper_rows(evaluation: Evaluation, outcome: Outcome) -> Iterator[Row]:
    """Yield one method's accuracy scores, with one row per list length and test shopper."""
    for k, scores in outcome.scores.items():
        columns = (column.round(6).tolist() for column in scores.values())
        for id_, *values in zip(evaluation.shopper_ids, *columns, strict=True):
            figures = dict(zip(scores, values, strict=True))
            yield {"name": outcome.name, "shopper_id": id_, "k": k} | figures


def _csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    write_csv(rows, list(rows[0]), text)
    return text.getvalue()
