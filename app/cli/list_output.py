"""How `recommend` and `similar` take their options and print their lists."""

import sys
from pathlib import Path
from typing import Any

from ...core.errors import RequestError
from ...core.messages import some
from ...recommend import Result
from ...recommend.request.results import COLUMNS
from ..config import Config
from ..operations.export import Lists, export
from .output import Format, note, print_json, print_rows


def request_options(
    lists: Lists, config: Config, allow: Path | None, deny: Path | None, **given: Any
) -> dict[str, Any]:
    """The options that the user set: on the command line, or else in the settings file."""
    if allow or deny:
        from ...ingest import read_list

        given |= {"allow": allow and read_list(allow), "deny": deny and read_list(deny)}
    return config.request.overridden(**given).given(lists)


def one_list_format(format: str | None, out: Path | None) -> Format:
    if out or format not in (None, *Format):
        raise RequestError(f"{'--out' if out else f'--format {format}'} goes with --all.")
    return Format(format or Format.TABLE)


def export_all(
    model: Path, lists: Lists, out: Path | None, format: str | None, **options: Any
) -> None:
    if format == Format.TABLE:
        raise RequestError("All lists are too many for a table. Choose another --format.")
    count = export(model, out or sys.stdout, lists, format=format, **options)
    note(f"Wrote {count:,} lists{f' to {out}' if out else ''}.")


def print_result(result: Result, format: Format) -> None:
    if result.unknown:
        note(f"Not known to this model: {some(result.unknown)}")
    if not result:
        note("Nothing can be offered for this request.")
    if format is Format.JSON:
        print_json([hit.to_dict() for hit in result])
        return
    rows = []
    for hit in result:
        rows.append(hit.to_dict())
        rows += [
            dict.fromkeys(COLUMNS)
            | {"title": f"└ {part.signal}", "score": part.score, "reason": part.reason}
            for part in hit.breakdown
        ]
    unused = format is Format.TABLE and not any(hit.fallback for hit in result)
    print_rows(rows, COLUMNS[:-1] if unused else COLUMNS, format)
