"""The `phrases` command, which finds key phrases and maintains a phrase index."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ....core.errors import InputError
from ....core.runtime.progress import step
from ...config import Config
from .. import options as shared
from ..output import Format, note, print_rows

if TYPE_CHECKING:
    from ....ingest import IngestSettings
    from ....ingest.documents import DocumentTexts
    from ....phrase import Lexicon, PhraseIndex, PhraseSettings

TABLE_ROWS = 50
NEIGHBOURS_SHOWN = 5


def phrases(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help=shared.DOCUMENTS_HELP)
    ] = None,
    column: shared.TextColumns = None,
    grain: Annotated[
        Literal["phrases", "words"] | None, Option(help="Keep compounds whole, or split them.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", min=1, help="How many.  [default: 50 in a table, else all]")
    ] = None,
    sort: Annotated[
        Literal["key", "count"] | None,
        Option(help="Subjects first, or the commonest.  [default: key; count for words or paper]"),
    ] = None,
    against: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Rank by contrast with this background.")
    ] = None,
    scores: Annotated[bool, Option("--scores", help="List each phrase's keyness too.")] = False,
    dictionary: shared.DictionaryFile = None,
    stop: shared.StopFile = None,
    method: Annotated[
        Literal["default", "paper"] | None, Option(help="`paper` has one MI threshold only.")
    ] = None,
    min_count: Annotated[int | None, Option(metavar="N", help="[default: 2]")] = None,
    min_mi: Annotated[float | None, Option(metavar="0..1", help="The MI threshold.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save the lexicon.")] = None,
    jieba: Annotated[
        Path | None, Option(metavar="FILE", help="Write a jieba user dictionary.")
    ] = None,
    index: Annotated[
        Path | None, Option(metavar="DIR", help="Add to an updatable index, new or old.")
    ] = None,
    remove: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Remove these documents from the index.")
    ] = None,
    remove_id: Annotated[
        list[str] | None, Option(metavar="ID", help="Remove this document from the index.")
    ] = None,
    remove_phrase: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Cut this phrase out of the text.")
    ] = None,
    lookup: Annotated[
        list[str] | None, Option(metavar="TEXT", help="List this string's counts and contexts.")
    ] = None,
    repeats: Annotated[bool, Option("--repeats", help="List the long repeats.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="List nothing.")] = False,
    encoding: shared.Encoding = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """Find the key phrases of any documents, without a dictionary."""
    from ....core.storage.artifact import Artifact
    from ....phrase.index import KIND as INDEX
    from ....phrase.lexicon import KIND as LEXICON
    from ..lexicons import read_words

    if not files and not index:
        raise InputError("Name a file or folder of documents, - for standard input, or --index.")
    if (remove or remove_id) and not index:
        raise InputError("--remove and --remove-id change an index. Name it with --index.")
    _refuse_to_overwrite(jieba, [*(files or ()), *(against or ()), dictionary, stop])
    listing = not (quiet or lookup)
    _check_ranking_options(
        sort,
        scores=scores,
        against=bool(against),
        lists_phrases=listing and not repeats,
        saves_phrases=bool(out or jieba),
    )
    for folder, kind in (out, LEXICON), (index, INDEX):
        if folder:
            Artifact(folder, kind).check_target()
    reading = config.ingest.overridden(encoding=encoding)
    settings = config.phrase.overridden(
        grain=grain,
        method=method,
        min_count=min_count,
        min_mi=min_mi,
        dictionary=read_words(dictionary, reading),
        stop=read_words(stop, reading),
    )

    read = partial(_read, columns=column or [], settings=reading)
    background = read(against)
    # Keep no variable for the documents, so that their memory is freed before extraction.
    current = _current(
        index, read(files), read(remove), remove_id or [], settings, remove_phrase or []
    )
    if lookup:
        _print_usage(current, lookup, format)
    if not (listing or out or jieba):
        return
    lexicon = current.lexicon(sort=sort, against=background.texts if background else None)
    _save(lexicon, out, jieba)
    shown = top or (TABLE_ROWS if format is Format.TABLE else None)
    if listing and repeats:
        _print_repeats(lexicon, shown, format)
    elif listing:
        _print_phrases(lexicon, shown, scores, format)


def _read(
    paths: list[Path] | None, columns: list[str], settings: "IngestSettings"
) -> "DocumentTexts | None":
    from ....ingest.documents import read_texts

    return read_texts(paths, columns, settings) if paths else None


def _refuse_to_overwrite(jieba: Path | None, inputs: list[Path | None]) -> None:
    if jieba and jieba.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"--jieba would overwrite the input {jieba}. Name another file.")


def _check_ranking_options(
    sort: str | None, *, scores: bool, against: bool, lists_phrases: bool, saves_phrases: bool
) -> None:
    """Raise `InputError` if `--sort`, `--against` or `--scores` conflicts or has no effect."""
    unused_scores = scores and not lists_phrases
    unused_order = (sort or against) and not (lists_phrases or saves_phrases)
    if unused_scores or unused_order:
        raise InputError(
            "--sort, --against and --scores are for a list of phrases. "
            "Leave out --quiet, --lookup and --repeats."
        )
    if against and sort == "count":
        raise InputError("--against ranks by contrast, not by count. Leave out --sort count.")


def _save(lexicon: "Lexicon", out: Path | None, jieba: Path | None) -> None:
    if out:
        lexicon.save(out)
        note(f"Saved {len(lexicon):,} phrases to {out}.")
    if jieba:
        _write_jieba(lexicon, jieba)


def _current(
    folder: Path | None,
    added: "DocumentTexts | None",
    gone: "DocumentTexts | None",
    gone_ids: list[str],
    settings: "PhraseSettings",
    removed: list[str],
) -> "PhraseIndex":
    """Return the phrase index in `folder` with the given changes. With no folder, start a new one.

    `added` are documents to add. `gone` and `gone_ids` are documents to remove, and `removed` are
    phrases to remove.
    """
    from ....phrase import PhraseIndex

    def change(old: PhraseIndex) -> PhraseIndex:
        return _with_settings(_with_documents(old, added, gone, gone_ids), settings, removed)

    if not folder:
        with step("Sorting the text"):
            index = PhraseIndex.of(added.texts, added.own_ids) if added else PhraseIndex.of()
        return _with_settings(index, settings, removed)
    if added or gone or gone_ids or removed or settings.model_fields_set:
        return _updated(folder, change, may_create=bool(added))
    return PhraseIndex.open(folder)


def _with_documents(
    index: "PhraseIndex",
    added: "DocumentTexts | None",
    gone: "DocumentTexts | None",
    ids: list[str],
) -> "PhraseIndex":
    """Return the phrase index without the documents `gone` and `ids`, and with those `added`.

    A document that has no id of its own is identified by its text. Its line number cannot serve as
    an id, because different files have the same line numbers.
    """
    if ids:
        index = index.without_documents(ids=ids)
    if gone:
        pairs = zip(gone.texts, gone.own_ids, strict=True)
        index = index.without_documents([text for text, id_ in pairs if not id_], gone.own_ids)
    if added:
        with step("Sorting the text"):
            index = index.with_documents(added.texts, added.own_ids)
    return index


def _with_settings(
    index: "PhraseIndex", given: "PhraseSettings", removed: list[str]
) -> "PhraseIndex":
    """Apply the explicitly given settings to a phrase index, and remove the `removed` phrases."""
    settings = index.settings.overridden(**given.model_dump(exclude_unset=True))
    if settings.model_dump() != index.settings.model_dump():
        index = index.with_settings(settings)
    return index.without_phrases(removed) if removed else index


def _updated(
    folder: Path, change: Callable[["PhraseIndex"], "PhraseIndex"], may_create: bool
) -> "PhraseIndex":
    from ....core.storage.artifact import Artifact
    from ....phrase import PhraseIndex
    from ....phrase.index import KIND

    artifact = Artifact(folder, KIND)
    if not may_create and not artifact.versions():
        raise InputError(f"{folder} holds no index yet. Name the documents to start it with.")
    with artifact.locked():
        old = PhraseIndex.open(folder) if artifact.versions() else PhraseIndex.of()
        new = change(old)
        if new is not old:
            artifact.save(new)
            note(f"{folder} now holds {len(new):,} documents; it held {len(old):,}.")
    return new


def _write_jieba(lexicon: "Lexicon", path: Path) -> None:
    try:
        path.write_text(lexicon.jieba_dictionary(), encoding="utf-8")
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}. Give --jieba another file.") from None
    note(f"Wrote {len(lexicon):,} phrases to {path}.")


def _print_phrases(lexicon: "Lexicon", top: int | None, scores: bool, format: Format) -> None:
    entries = islice(zip(lexicon, lexicon.keyness.tolist(), strict=True), top)
    rows = ({**entry._asdict(), "keyness": keyness} for entry, keyness in entries)
    print_rows(rows, ("phrase", "count", "mi", *(["keyness"] if scores else [])), format)
    if not len(lexicon):
        note("No phrase recurs in these documents. Give more text.")
    elif top and top < len(lexicon):
        note(f"The best {top:,} of {len(lexicon):,} phrases. --top lists more.")
    if lexicon.repeats:
        first = lexicon.repeats[0]
        note(
            f"Long repeats were counted once, such as “{first.text[:20]}…” "
            f"({len(first.text):,} characters, {first.count:,} copies). --repeats lists them."
        )


def _print_repeats(lexicon: "Lexicon", top: int | None, format: Format) -> None:
    print_rows(map(vars, lexicon.repeats[:top]), ("count", "text"), format)


def _print_usage(index: "PhraseIndex", strings: list[str], format: Format) -> None:
    rows = [{"string": string, **vars(index.usage(string))} for string in strings]
    if format is not Format.JSON:
        for row in rows:
            for side in "before", "after":
                commonest = islice(row[side].items(), NEIGHBOURS_SHOWN)
                row[side] = [f"{character.strip() or '∅'} {n}" for character, n in commonest]
    print_rows(rows, ("string", "count", "remaining", "mi", "before", "after"), format)
