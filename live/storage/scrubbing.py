"""Zero the unused parts of SQLite's pages, where a copy of a deleted row can survive."""

from typing import BinaryIO

SCRUB_BYTES = 1 << 25
"""How much of the file is gone through before other writers get a turn."""
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By its first byte, the length of the header of each type of SQLite's b-tree pages."""


def zero_unused(file: BinaryIO, start: int, page_size: int) -> None:
    """Zero the gap between the row pointers and the rows of each b-tree page in a part of a file.

    The layout is that of sqlite.org/fileformat2.html, section 1.6. The first page is passed over,
    since it starts with the file's header and holds only the schema.
    """
    file.seek(start)
    data = file.read(SCRUB_BYTES)
    for page in range(0, len(data), page_size):
        if header := _HEADER_BYTES.get(data[page]):
            first = page + header + 2 * int.from_bytes(data[page + 3 : page + 5])
            end = page + int.from_bytes(data[page + 5 : page + 7])
            if first < end <= page + page_size and data.count(0, first, end) < end - first:
                file.seek(start + first)
                file.write(bytes(end - first))
