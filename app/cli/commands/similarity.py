"""`tuijian similarity`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ...config import Config
from .. import options as shared
from ..options import with_reading_options
from ..output import Format, note, print_rows

LISTED = 5
COLUMNS: tuple[str, ...] = ("id", "neighbour", "title", "weight", "phrases")


@with_reading_options
def similarity(
    files: shared.DocumentFiles,
    column: shared.TextColumns = None,
    lexicon: shared.LexiconPath = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, help=f"Neighbours for each.  [default: {LISTED}, or 100 with --out]"),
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
    """List each document's neighbours and the phrases they share, or save a product layer."""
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
        dict(zip(COLUMNS, (id_, ids[other], titles[other], weight, words), strict=True))
        for id_, item in zip(documents.ids, ids.positions(documents.ids).tolist(), strict=True)
        for other, weight, words in nearest(layer, item, k or LISTED)
    )
    untitled = format is Format.TABLE and not titles.filled.any()
    print_rows(rows, [name for name in COLUMNS if name != "title" or not untitled], format)
