"""`tuijian keywords`"""

from typing import Annotated

from typer import Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_rows

LITTLE_TEXT = 2000
"""In fewer characters than this, most subjects are named only once."""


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
    """List each document's best phrases."""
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
