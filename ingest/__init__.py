"""Users' files and data frames in; one checked dataset out, with every row accounted for.

`read_dataset` reads a shop's three tables in two steps: `read_records` notes what the files say,
and `derive` works out what that means. An update calls `read_changes` and then the same `derive`.
`read_documents` and `read_list` read the input of the text commands.

The way of a file: `sources` gives columns of text, `schema` names them, `cells` parses their values
and `table` reports on every row. `catalogue`, `events` and `customers` say what the rows mean.
"""

from .dataset import read_changes, read_dataset, read_records
from .derivation import IngestResult, derive
from .documents import Documents, read_documents, read_list
from .rankings import read_rankings
from .records import Records, SavedRecords
from .settings import IngestSettings
from .sources.files import Source
from .table.report import FileReport, IngestReport

__all__ = [
    "Documents",
    "FileReport",
    "IngestReport",
    "IngestResult",
    "IngestSettings",
    "Records",
    "SavedRecords",
    "Source",
    "derive",
    "read_changes",
    "read_dataset",
    "read_documents",
    "read_list",
    "read_rankings",
    "read_records",
]
