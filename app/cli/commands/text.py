"""The commands that describe and compare documents: `keywords` and `similarity`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_rows

LITTLE_TEXT = 2000
"""In a text with fewer characters than this, most key phrases occur only once and are missed."""
NEIGHBOURS_LISTED = 5
_NEIGHBOUR_COLUMNS: tuple[str, ...] = ("id", "neighbour", "title", "weight", "phrases")


def keywords(
    files: shared.DocumentFiles,
    column: shared.TextColumns = None,
    lexicon: shared.LexiconPath = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many for each document.")] = 5,
    scores: Annotated[
        bool, Option("--scores", help="List each keyword on its own row, with its score.")
    ] = False,
    dictionary: shared.DictionaryFile = None,
    stop: shared.StopFile = None,
    encoding: shared.Encoding = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """List the keywords of each document."""
    from .... import similarity
    from ....ingest import read_documents
    from ..lexicons import open_lexicon, read_words

    reading = config.ingest.overridden(encoding=encoding)
    settings = config.phrase.overridden(
        dictionary=read_words(dictionary, reading),
        stop=read_words(stop, reading),
    )
    given = open_lexicon(lexicon, reading, settings) if lexicon else None
    documents = read_documents(files, column or (), reading)
    found = similarity.keywords(
        documents.texts, top, given, settings if given is None else None, scores=True
    )
    pairs = list(zip(documents.ids, found, strict=True))
    if scores:
        rows = ({"id": id_, "keyword": k.phrase, "score": k.score} for id_, ks in pairs for k in ks)
        print_rows(rows, ("id", "keyword", "score"), format)
    else:
        rows = ({"id": id_, "keywords": [k.phrase for k in best]} for id_, best in pairs)
        print_rows(rows, ("id", "keywords"), format)
    if given is None and (sum(map(len, documents.texts)) < LITTLE_TEXT or not any(found)):
        note(
            "A phrase must occur twice to be found, and this text repeats few. Give --lexicon a "
            "word list, or what `tuijian phrases FILE --out DIR` saves from more text of its kind."
        )
    elif not any(found):
        note(f"No phrase of {lexicon} stands in these documents.")


@shared.with_reading_options
def similarity(
    files: shared.DocumentFiles,
    column: shared.TextColumns = None,
    lexicon: shared.LexiconPath = None,
    k: Annotated[
        int | None,
        Option(
            "-k",
            min=1,
            help=f"Neighbours for each.  [default: {NEIGHBOURS_LISTED}, or 100 with --out]",
        ),
    ] = None,
    cluster_weight: Annotated[
        Literal["coverage", "paper"] | None, Option(help="The measure.  [default: coverage]")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save the product layer, and print no list.")
    ] = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """List each document's most similar documents and shared phrases, or save them for `build`."""
    from ....core.storage.artifact import Artifact
    from ....ingest import read_documents
    from ....similarity.text.neighbours import layer_of_columns, nearest
    from ..lexicons import open_lexicon

    if out:
        Artifact(out, "product layer").check_target()
    reading = config.ingest
    phrases = config.phrase
    settings = config.similarity.overridden(neighbours=k, cluster_weight=cluster_weight)
    given = open_lexicon(lexicon, reading, phrases) if lexicon else None
    documents = read_documents(files, column or (), reading)
    layer = layer_of_columns(documents.catalogue, documents.columns, settings, given, phrases)
    ids, titles = layer.items.ids, layer.items.column("title")
    if not layer.links.n_links:
        note("No two documents share a phrase. Check the text, or choose it with --column.")
    if out:
        if not any(documents.own_ids):
            note("The ids are line numbers. If a column holds ids, add --map item_id=HEADER.")
        Artifact(out, "product layer").save(layer)
        note(
            f"Saved {len(ids):,} items, {len(layer.descriptor_keys):,} descriptors and "
            f"{layer.links.n_links:,} links in {out}.\n"
            f"Use it with `tuijian similar {out} ITEM` or `tuijian build --product-layer {out}`."
        )
        return
    rows = (
        dict(zip(_NEIGHBOUR_COLUMNS, (id_, ids[other], titles[other], weight, words), strict=True))
        for id_, item in zip(documents.ids, ids.positions(documents.ids).tolist(), strict=True)
        for other, weight, words in nearest(layer, item, k or NEIGHBOURS_LISTED)
    )
    columns = list(_NEIGHBOUR_COLUMNS)
    if format is Format.TABLE and not titles.filled.any():
        columns.remove("title")
    print_rows(rows, columns, format)
