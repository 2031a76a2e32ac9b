"""The options that say how to read a shop's files, for every command that reads them."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from .options import with_options

_OPTIONS = {
    # setting: (type, flag, metavar, help)
    "map": (list[str], "--map", "[FILE:]COLUMN=HEADER", "Say which header holds a column."),
    "encoding": (str, "--encoding", "NAME", "Of the text files, such as cp950 or gb18030."),
    "date_order": (str, "--date-order", "dmy|mdy|ymd", "How to read 05/03/2024."),
    "utc_offset": (float, "--utc-offset", "HOURS", "The shop's clock, for times given in UTC."),
    "rating_scale": (float, "--rating-scale", "N", "The best rating that can be given."),
    "guest_ids": (list[str], "--guest-id", "ID", "An account that many people share."),
    "exclude": (list[str], "--exclude", "ID|TITLE", "An item that is no product."),
    "keep": (list[str], "--keep", "ID|TITLE", "A product that reads like a charge or a gift."),
    "attributes": (list[str], "--attribute", "HEADER", "A further column to compare items by."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command. They reach it as the `ingest` section of its `config`."""

    def run(**arguments: Any) -> None:
        from .settings import amended

        given = {name: arguments.pop(name, None) for name in _OPTIONS}
        command(**arguments | {"config": amended(arguments.get("config"), "ingest", **given)})

    added = {
        name: Annotated[kind | None, Option(flag, metavar=metavar, help=text)]
        for name, (kind, flag, metavar, text) in _OPTIONS.items()
    }
    return with_options(command, added, run)
