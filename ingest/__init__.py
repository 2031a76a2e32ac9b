"""Users' files and data frames in; one checked dataset out, with every row accounted for.

`read_dataset` reads a shop's three tables. `read_documents` and `read_list` read the input of the
text commands.
"""

from .dataset import Documents, Reading, Source, read_dataset, read_documents, read_list
from .settings import IngestSettings

__all__ = [
    "Documents",
    "IngestSettings",
    "Reading",
    "Source",
    "read_dataset",
    "read_documents",
    "read_list",
]
