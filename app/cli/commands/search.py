"""The command that searches a model's catalogue."""

from typing import Annotated, Any

from typer import Argument, Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_json, print_rows

_WITHOUT_EFFECT = "method approach weights damping repeats editions per_author per_series"
_WITHOUT_EFFECT += " variety novelty breakdown"


@shared.with_list_options(*_WITHOUT_EFFECT.split())
def search(
    model: shared.ModelFolder,
    words: Annotated[
        list[str],
        Argument(metavar="WORDS...", help="Characters, pinyin, zhuyin, an id or an ISBN."),
    ],
    customer: shared.Customer = None,
    session: shared.Session = None,
    facets: Annotated[
        list[str] | None,
        Option(metavar="A,B,C", help="Columns whose values to count among the matches."),
    ] = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    given: dict[str, Any],
    config: Config,
) -> None:
    """Search the catalogue."""
    from ....recommend.request.results import field_headers
    from ...request_syntax import parse_names
    from ..list_output import asked, request_options

    options = request_options("recommend", config, given)
    options |= {"query": " ".join(words), "customer": customer, "facets": parse_names(facets or ())}
    found: Any = asked(model, "search", session, **options)
    rows = [hit.to_dict() for hit in found]
    if format is Format.JSON:
        print_json({"total": found.total, "items": rows, "facets": found.facets})
        return
    headers = field_headers(found[0].fields if found else ())
    for row, hit in zip(rows, found, strict=True):
        row |= {header: hit.fields[name] for name, header in headers.items()}
    print_rows(rows, ("item_id", "title", "reason", "sold_out", *headers.values()), format)
    note(f"Matches: {found.total:,}")
    for name, values in found.facets.items():
        note(f"{name}: {', '.join(f'{value} ({count:,})' for value, count in values)}")
