"""Users' files and data frames in; one checked dataset out, with every row accounted for.

`read_dataset` reads a shop's three tables, and `read_changes` merges new files into a stored
dataset. `read_documents` and `read_list` read the input of the text commands.

The way of a file: `sources` gives columns of text, `schema` names them, `cells` parses their values
and `table` reports on every row. `catalogue`, `events` and `customers` say what the rows mean.
"""

from .dataset import IngestResult, read_changes, read_dataset
from .documents import Documents, read_documents, read_list
from .rankings import read_rankings
from .settings import IngestSettings
from .sources.files import Source
from .table.report import FileReport, IngestReport

__all__ = [
    "Documents",
    "FileReport",
    "IngestReport",
    "IngestResult",
    "IngestSettings",
    "Source",
    "read_changes",
    "read_dataset",
    "read_documents",
    "read_list",
    "read_rankings",
]
