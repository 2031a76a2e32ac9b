"""`tuijian keywords`"""

from typing import Annotated

from typer import Option

from ...config import Config
from .. import options as shared
from ..output import Format, print_rows


def keywords(
    files: shared.DocumentFiles,
    column: shared.TextColumns = None,
    lexicon: shared.LexiconPath = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many for each document.")] = 5,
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
    found = similarity.keywords(documents.texts, top, given, settings)
    rows = ({"id": id_, "keywords": best} for id_, best in zip(documents.ids, found, strict=True))
    print_rows(rows, ("id", "keywords"), format)
