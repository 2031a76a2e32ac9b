"""The arguments and options that several commands share."""

from collections.abc import Callable, Mapping
from functools import update_wrapper
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Argument, Option

from ..config import Config
from .output import Format

ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="The folder that `build` wrote.")]
OutputFormat = Annotated[Format, Option("--format", help="How to print the result.")]
Port = Annotated[int | None, Option(metavar="N", help="The port to serve on.  [default: 8000]")]

# These are strings, because a `Path` would turn the `//` of an address into `/`.
ItemsFile = Annotated[
    str | None, Option("--items", metavar="FILE", help="The catalogue: a path or an address.")
]
EventFiles = Annotated[
    list[str] | None,
    Option("--events", metavar="FILE", help="Orders, loans, clicks or ratings. May be repeated."),
]
CustomersFile = Annotated[
    str | None, Option("--customers", metavar="FILE", help="Customers and their attributes.")
]
LayerFolder = Annotated[
    Path | None,
    Option("--product-layer", metavar="DIR", help="A layer from `similarity --out`, to reuse."),
]

DOCUMENTS_HELP = (
    "Text files with a document on each line, tables, folders, or - for standard input."
)
DocumentFiles = Annotated[list[Path], Argument(metavar="FILE...", help=DOCUMENTS_HELP)]
TextColumns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME", help="A table's column of text. May be repeated."),
]
LexiconPath = Annotated[
    Path | None,
    Option("--lexicon", metavar="DIR|FILE", help="A saved lexicon, an index, or a word list."),
]
DictionaryFile = Annotated[
    Path | None, Option("--dictionary", metavar="FILE", help="Terms to include, one on each line.")
]
StopFile = Annotated[
    Path | None, Option("--stop", metavar="FILE", help="Terms to leave out, one on each line.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of the text files, such as cp950 or gb18030.")
]

ListFormat = Annotated[
    Literal["table", "json", "csv", "jsonl", "parquet"] | None,
    Option("--format", help="jsonl and parquet go with --all.  [default: table; csv for --all]"),
]
ListsFile = Annotated[
    Path | None, Option("--out", metavar="FILE", help="For --all: a .csv, .jsonl or .parquet file.")
]

AllowFile = Annotated[Path | None, Option(metavar="FILE", help="Offer only the ids in this file.")]
Customer = Annotated[str | None, Option(metavar="ID", help="A known customer.")]
Visit = Annotated[
    list[str] | None,
    Option("--item", metavar="ID", help="An item of a visit or a cart, oldest first. Repeatable."),
]
Steps = Annotated[
    list[str] | None,
    Option(
        "--action",
        metavar="EVENT[=N]:ID",
        help="A step of a visit, oldest first: view=SECONDS:ID, rating=STARS:ID, or cart, "
        "download, remark or purchase with :ID. May be repeated.",
    ),
]
Session = Annotated[
    str | None, Option(metavar="ID", help="A visit whose events were sent live. Its items count.")
]
SearchText = Annotated[str | None, Option(metavar="TEXT", help="What was searched for.")]
Traits = Annotated[
    list[str] | None,
    Option("--trait", metavar="NAME=VALUE", help="A customer's attribute, as age=38. Repeatable."),
]
Everyone = Annotated[bool, Option("--all", help="For every customer.")]
SkipFiles = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Earlier exports of --all: leave out what each customer was sent."),
]
Language = Annotated[
    str | None, Option(help="Of the reasons: en, zh-Hant or zh-Hans.  [default: the catalogue's]")
]


class _Flag(NamedTuple):
    """How one setting or request option is written on the command line."""

    value_type: Any
    flag: str
    metavar: str | None
    help: str

    def annotation(self) -> Any:
        """Return the parameter annotation from which Typer makes this flag."""
        return Annotated[
            self.value_type | None, Option(self.flag, metavar=self.metavar, help=self.help)
        ]


def _with_options(
    command: Callable[..., None], added: Mapping[str, Any], run: Callable[..., None]
) -> Callable[..., None]:
    """Give `run` the signature of `command` plus the `added` options, for Typer to read."""
    own = [
        one for one in signature(command).parameters.values() if one.name not in (*added, "given")
    ]
    parameters = own + [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in added.items()
    ]
    update_wrapper(run, command)
    run.__signature__ = signature(command).replace(parameters=parameters)  # pyright: ignore[reportFunctionMemberAccess]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


_READING = {
    # Each setting has the fields of a `_Flag`.
    "map": (list[str], "--map", "[FILE:]COLUMN=HEADER", "Say which header holds a column."),
    "event_codes": (list[str], "--event", "CODE=KIND", "Say what a code means, as in 1=view."),
    "columns": (list[str], "--columns", "[FILE:]A,B,C", "Name the columns of a headerless file."),
    "encoding": (str, "--encoding", "NAME", "Of the text files, such as cp950 or gb18030."),
    "date_order": (str, "--date-order", "dmy|mdy|ymd", "How to read 05/03/2024."),
    "utc_offset": (str, "--utc-offset", "ZONE", "The shop's time zone, such as 8 or Asia/Taipei."),
    "rating_scale": (float, "--rating-scale", "N", "The best rating that can be given."),
    "guest_ids": (list[str], "--guest-id", "ID", "An account that many people share."),
    "exclude": (list[str], "--exclude", "ID|TITLE", "An item that is no product."),
    "keep": (list[str], "--keep", "ID|TITLE", "A product that reads like a charge or a gift."),
    "attributes": (list[str], "--attribute", "HEADER", "A further column to compare items by."),
    "kept_columns": (list[str], "--keep-column", "HEADER", "One for --where and --fields alone."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags for reading files to a command. Their values go into `config.ingest`."""

    def run(config: Config, **arguments: Any) -> None:
        given = {name: arguments.pop(f"ingest_{name}", None) for name in _READING}
        command(**arguments, config=config.amended("ingest", **given))

    added = {f"ingest_{name}": _Flag(*row).annotation() for name, row in _READING.items()}
    return _with_options(command, added, run)


_LIST = {
    # Each field of `Options` has the fields of a `_Flag`.
    "k": (int, "-k", "N", "How many to list.  [default: 10]"),
    "offset": (int, "--offset", "N", "How many places to pass over, for a later page."),
    "method": (str, "--method", "NAME", "How to score.  [default: blend]"),
    "approach": (str, "--approach", "NAME", "content, collaborative or hybrid.  [default: hybrid]"),
    "weights": (list[str], "--weight", "NAME=VALUE", "Multiply a type of link, as in price=3."),
    "allow": (Path, "--allow", "FILE", "Offer only the ids in this file."),
    "deny": (Path, "--deny", "FILE", "Never offer the ids in this file."),
    "category": (list[str], "--category", "PATH", "Offer only this category. May be repeated."),
    "where": (list[str], "--where", "CONDITION", 'Such as "price<=500". May be repeated.'),
    "personal": (bool, "--personal/--no-personal", None, "Use what is known of the shopper."),
    "repeats": (bool, "--repeats", None, "Offer what the customer already has, too."),
    "editions": (bool, "--editions", None, "Offer other editions of a work, too."),
    "per_author": (int, "--per-author", "N", "At most this many by one author."),
    "per_series": (int, "--per-series", "N", "At most this many from one series."),
    "variety": (float, "--variety", "0..1", "Avoid items like those listed."),
    "novelty": (float, "--novelty", "0..1", "Avoid best sellers."),
    "damping": (bool, "--damping/--no-damping", None, "Hold back best sellers.  [default: yes]"),
    "fields": (list[str], "--fields", "A,B,C", "Columns of the catalogue to show, such as price."),
    "breakdown": (bool, "--breakdown", None, "Show what each score is made of."),
    "language": (str, "--language", "NAME", "en, zh-Hant or zh-Hans.  [default: the catalogue's]"),
}


def with_list_options(*without: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that gives a command the flags of a request for a list, such as `-k`.

    The flags named in `without` are left out. The command receives the values as a dict in its
    parameter `given`.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name, None) for name in _LIST}
            command(**arguments, given=given)

        added = {
            name: _Flag(*row).annotation() for name, row in _LIST.items() if name not in without
        }
        return _with_options(command, added, run)

    return decorate


_THREADS = Option(
    "--threads", metavar="N", min=1, help="For every pool.  [default: the cores available]"
)


_SCHEDULER = Option(
    "--scheduler", metavar="ADDRESS", help="Run the long steps on this dask.distributed cluster."
)


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--config`, `--threads` and `--scheduler` to a command, and apply them while it runs.

    A command that has a `config` parameter gets the parsed settings.
    """

    def run(config: Path | None, threads: int | None, scheduler: str | None, **given: Any) -> None:
        from ...core.runtime.parallel import size_pools
        from ..runtime import running

        parsed = Config.of(config)
        if "config" in signature(command).parameters:
            given["config"] = parsed
        size_pools(parsed.run.overridden(threads=threads).threads)
        with running(parsed, threads=threads, scheduler=scheduler):
            command(**given)

    added = {
        "config": Annotated[Path | None, Option(metavar="FILE", help="Settings, as a TOML file.")],
        "threads": Annotated[int | None, _THREADS],
        "scheduler": Annotated[str | None, _SCHEDULER],
    }
    return _with_options(command, added, run)
