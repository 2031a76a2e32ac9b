"""Read a shop's files or data frames into one validated dataset, and report on every row.

`read_dataset` works in two steps: `read_records` stores what the files say, and `derive` computes
the dataset from those records. An update calls `read_changes` and then the same `derive`.
`read_documents` and `read_list` read the input of the text commands.

A file passes through the subpackages in this order: `sources` gives columns of text, `schema` names
the columns, `cells` parses their values, and `table` reports on every row. Then `catalogue`,
`events` and `customers` interpret the rows.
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
