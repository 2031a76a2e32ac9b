"""The `tuijian` command. Each subcommand imports its stage only when it runs."""

import atexit
import gc
import glob
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from ...core.errors import TuijianError
from .commands import (
    building,
    demo,
    evaluate,
    lists,
    maintenance,
    phrases,
    reports,
    search,
    serve,
    text,
)
from .options import with_run_options
from .output import note, progress_bars

cli = typer.Typer(
    help="Recommendations with reasons, from a shop's own exports. Try `tuijian demo` first.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    demo.demo,
    building.check,
    building.build,
    building.update,
    lists.recommend,
    lists.similar,
    lists.shelves,
    lists.audience,
    search.search,
    reports.rules,
    evaluate.evaluate,
    serve.serve,
    reports.results,
    reports.info,
    maintenance.backup,
    maintenance.restore,
    maintenance.rollback,
    maintenance.customer,
    maintenance.forget,
    phrases.phrases,
    text.keywords,
    text.similarity,
):
    cli.command()(with_run_options(command))


_FILE_OPTIONS = ("--items", "--events", "--customers", "--skip")
_DOCUMENT_COMMANDS = ("phrases", "keywords", "similarity")


def _with_wildcards_expanded(words: list[str]) -> Iterator[str]:
    """Expand wildcards such as `orders-*.csv` in file arguments, which Windows shells do not do."""
    option = None
    for before, word in zip([None, *words], words, strict=False):
        if word.startswith("-"):
            option, equals, word = word.partition("=")
            if not equals or option not in _FILE_OPTIONS:
                yield option + equals + word
                continue
            yield option
        is_document = words[0] in _DOCUMENT_COMMANDS and before not in ("--exclude", "--keep")
        is_pattern = (option in _FILE_OPTIONS or is_document) and ("*" in word or "?" in word)
        # Escape brackets: they are common in file names, and are not wildcards on Windows.
        found = glob.glob(word.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        yield from sorted(found) or [word]


def _with_each_file_named(words: list[str]) -> Iterator[str]:
    """Repeat `--events` or `--skip` before each extra file, so that a wildcard can follow them.

    >>> " ".join(_with_each_file_named("--events a.csv b.csv --out c".split()))
    '--events a.csv --events b.csv --out c'
    """
    option = None
    for before, word in zip([None, *words], words, strict=False):
        if word.startswith("-"):
            option = word
        elif option and before != option and _is_another_file(option, word):
            yield option
        yield word


def _is_another_file(option: str, word: str) -> bool:
    """Return whether the command-line argument `word` is one more file for the preceding `option`.

    After `--skip` the file must exist, because the argument could also be the name of a page to
    fill, such as `email`.
    """
    if option == "--events":
        return not Path(word).is_dir()
    return option == "--skip" and Path(word).is_file()


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends with its message and status 1, not a traceback."""
    if arguments is None:
        # The libraries load a million objects that are never garbage. Searching them for garbage,
        # during the imports and again at the exit, would take a third of a quick command's time.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    words = list(_with_wildcards_expanded(sys.argv[1:] if arguments is None else arguments))
    words = list(_with_each_file_named(words))
    try:
        with progress_bars():
            cli(words, prog_name="tuijian")
    except TuijianError as error:
        note(f"Error: {error}")
        sys.exit(1)
