"""Read the options of the `recommend`, `similar` and `shelves` commands, and print their lists."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import RequestError
from ...core.messages import some
from ...live import LiveShop
from ...recommend import Page, Result
from ...recommend.request.results import COLUMNS, field_headers
from ..config import Config
from ..operations.export import Lists, export, open_shop
from ..request_syntax import parse_action, parse_names, parse_pairs, parse_weights
from ..writers import Row
from .output import Format, note, print_json, print_rows, say

Words = Sequence[str] | None


def request_options(lists: Lists, config: Config, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the request options, such as `k`, that the user set explicitly.

    `typed` holds the values from the command line, which override the settings file. `lists` is the
    kind of list that the command asks for.
    """
    given = {name: None if value == [] else value for name, value in typed.items()}
    for name in "allow", "deny":
        if path := given[name]:
            from ...ingest import read_list

            given[name] = read_list(path)
    if given["weights"]:
        given["weights"] = parse_weights(given["weights"])
    if given["fields"]:
        given["fields"] = parse_names(given["fields"])
    return config.request.overridden(**given).given(lists)


def shopper_keywords(
    everyone: bool,
    customer: str | None,
    session: str | None,
    items: Words,
    actions: Words,
    search: str | None,
    traits: Words,
) -> dict[str, Any]:
    """Convert the flags that describe a shopper to keyword arguments for a recommendation call.

    `everyone` is the `--all` flag. Raise `RequestError` if it is given with any of the other flags.
    """
    if everyone and (customer or session or items or actions or search or traits):
        raise RequestError(
            "--all takes no --customer, --session, --item, --action, --search or --trait."
        )
    return {
        "customer": customer,
        "session": session,
        "items": items,
        "actions": [parse_action(text) for text in actions or ()],
        "search": search,
        "attributes": parse_pairs("--trait", traits or ()),
    }


def asked(model: Path, call: str, session: str | None, **keywords: Any) -> Result:
    """Open a model, call its method named `call`, such as "recommend", and return the result.

    No shopper sees these recommendations, so they are not logged for the click statistics.
    """
    shop = open_shop(model)
    live = {"session": session, "preview": True} if isinstance(shop, LiveShop) else {}
    return getattr(shop, call)(**keywords, **live)


def one_list_format(format: str | None, out: Path | None, skip: object = None) -> Format:
    """Return the output format for printing a single list. The default is a table.

    Raise `RequestError` for `--out`, `--skip` or a format that works only with `--all`.
    """
    if out:
        raise RequestError("--out goes with --all.")
    if skip:
        raise RequestError("--skip goes with --all.")
    if format not in (None, *Format):
        raise RequestError(f"--format {format} goes with --all.")
    return Format(format or Format.TABLE)


def export_all(
    model: Path, lists: Lists, out: Path | None, format: str | None, **options: Any
) -> None:
    """Write recommendations for every customer or item to `out`, or else to standard output.

    `lists` is "recommend" for one list per customer, "shelves" for a page of several lists per
    customer, or "similar" for one list per item.
    """
    if format == Format.TABLE:
        raise RequestError("All lists are too many for a table. Choose another --format.")
    count = export(model, out or sys.stdout, lists, format=format, **options)
    noun = "pages" if lists == "shelves" else "lists"
    note(f"Wrote {count:,} {noun}{f' to {out}' if out else ''}.")


def print_result(result: Result, format: Format) -> None:
    _note_gaps(result)
    if format is Format.JSON:
        print_json([hit.to_dict() for hit in result])
    else:
        print_rows(_rows(result), _columns(result, format), format)


def print_page(page: Page, format: Format) -> None:
    _note_gaps(page)
    if format is Format.JSON:
        print_json([shelf.to_dict() for shelf in page])
    elif format is Format.CSV:
        rows = (
            {**row, "shelf": one.name, "shelf_title": one.title}
            for one in page
            for row in _rows(one)
        )
        columns = _columns(Result(hit for shelf in page for hit in shelf), format)
        print_rows(rows, ("shelf", "shelf_title", *columns), format)
    else:
        for shelf in page:
            say(f"\n{shelf.title} ({shelf.name})\n")
            print_rows(_rows(shelf), _columns(shelf, format))


def _note_gaps(answer: Result | Page) -> None:
    """Print a warning if the request had ids that the model does not know, or found no items."""
    if answer.unknown:
        note(f"Not known to this model: {some(answer.unknown)}")
    if not answer:
        note("Nothing can be offered for this request.")


def _columns(result: Result, format: Format) -> list[str]:
    columns = list(COLUMNS)
    if format is Format.TABLE and not any(hit.fallback for hit in result):
        columns.remove("fallback")
    fields = field_headers(name for hit in result for name in hit.fields).values()
    return list(dict.fromkeys([*columns, *fields]))


def _rows(result: Result) -> Iterator[Row]:
    """Yield a table row for each recommended item, followed by a row for each part of its score."""
    blank = dict.fromkeys(_columns(result, Format.CSV))
    for hit in result:
        fields = {header: hit.fields[name] for name, header in field_headers(hit.fields).items()}
        yield blank | fields | hit.to_dict()
        for part in hit.breakdown:
            yield blank | {"title": f"└ {part.signal}", "score": part.score, "reason": part.reason}
