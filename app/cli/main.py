"""The `tuijian` command. Each subcommand imports its stage only when it runs."""

import glob
import io
import sys
from collections.abc import Iterator
from pathlib import Path

import typer

from ...core.errors import TuijianError
from .commands import (
    audience,
    backup,
    build,
    check,
    demo,
    evaluate,
    forget,
    info,
    keywords,
    phrases,
    recommend,
    results,
    rollback,
    rules,
    serve,
    shelves,
    similar,
    similarity,
    update,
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
    check.check,
    build.build,
    update.update,
    recommend.recommend,
    similar.similar,
    shelves.shelves,
    audience.audience,
    rules.rules,
    evaluate.evaluate,
    serve.serve,
    results.results,
    info.info,
    backup.backup,
    backup.restore,
    rollback.rollback,
    forget.forget,
    phrases.phrases,
    keywords.keywords,
    similarity.similarity,
):
    cli.command()(with_run_options(command))


_OF_FILES = ("--items", "--events", "--customers", "--skip")
_OF_DOCUMENTS = ("phrases", "keywords", "similarity")


def _with_wildcards_expanded(words: list[str]) -> Iterator[str]:
    """Windows' shells leave `orders-*.csv` to the program. Ids and titles are left as they are."""
    option = None
    for before, word in zip([None, *words], words, strict=False):
        if word.startswith("-"):
            option, equals, word = word.partition("=")
            if not equals or option not in _OF_FILES:
                yield option + equals + word
                continue
            yield option
        is_document = words[0] in _OF_DOCUMENTS and before not in ("--exclude", "--keep")
        is_pattern = (option in _OF_FILES or is_document) and {"*", "?"} & {*word}
        # Brackets are common in names of files, and mean nothing to those shells.
        found = glob.glob(word.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        yield from sorted(found) or [word]


def _with_each_file_named(words: list[str]) -> Iterator[str]:
    """Let `--events` and `--skip` take several files, as a wildcard gives them. A folder is none.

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
    """After `--skip` may come a placement, so there the file must exist."""
    return (
        not Path(word).is_dir()
        if option == "--events"
        else option == "--skip" and Path(word).is_file()
    )


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends with its message and status 1, not a traceback."""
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
