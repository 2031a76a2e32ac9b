"""Read library records in MARC 21 or CNMARC as catalogue rows.

pymarc parses ISO 2709, and lxml parses MARCXML. marc.toml says which fields fill each column.
"""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pymarc import Record, marc8_to_unicode
from pymarc.exceptions import BadSubfieldCodeWarning, PymarcException

from ...core.errors import InputError
from ..schema.word_lists import load
from .encodings import detected, sample
from .grid import Grid, Row

Subfields = Sequence[tuple[str, Any]]
"""One field, as the code and the undecoded value of each subfield. A control field has one
subfield, whose code is blank."""
Fields = dict[str, list[Subfields]]
"""A record's fields, by tag."""
Decode = Callable[[Any], str]

_PLACES = {
    section: [(column, one[:3], one[3:]) for column, places in columns.items() for one in places]
    for section, columns in load("marc")["fields"].items()
}
"""For each section of marc.toml: every column, with a tag and the subfield codes that fill it."""
_TAGS = {"008", "880", *(tag for places in _PLACES.values() for _, tag, _ in places)}
_TAG_BYTES = {tag.encode() for tag in _TAGS}
_PATTERNS = {column: re.compile(pattern) for column, pattern in load("marc")["patterns"].items()}
_RECORD = re.compile(rb"[^\x1d\x1a\s\0][^\x1d]*\x1d?")
"""One record of ISO 2709. Some systems put a line break between records."""
_CHINESE = re.compile("[\u3400-\u9fff]")
_CHINESE_GAP = re.compile(f"(?<={_CHINESE.pattern}) (?={_CHINESE.pattern})")
_PUNCTUATION = " /:;,.=，："
_LISTS = ("author", "keywords")
_NOT_BIBLIOGRAPHIC = {*"quvwxyz"}
"""The types of record, at leader position 6, that describe holdings or authorities."""


def read_marc(
    data: bytes, name: str, encoding: str | None, earlier: str | None
) -> tuple[Grid, str]:
    """Read a binary file of MARC library records (ISO 2709) as a catalogue table.

    Return the table and the name of its encoding. `earlier` is the `--encoding` of the model's
    build.
    """
    # MARC's separators are control characters, which would make the text look like binary data.
    text = re.sub(rb"[\x1d-\x1f]", b" ", sample(data))
    encoding = encoding or ("marc-8" if _is_marc_8(data) else detected(text, name, earlier))
    with warnings.catch_warnings(action="ignore", category=BadSubfieldCodeWarning):
        return Grid.of_rows(_file_rows(data, name, encoding), name, "MARC"), encoding


def marcxml_rows(element: Any) -> list[Row]:
    """Return the catalogue rows of a `record` element of MARCXML.

    pymarc's objects are not used here, because making them takes as long as the parsing.
    """
    fields: Fields = {}
    for child in element:
        if (tag := child.get("tag")) in _TAGS:
            subfields = [(one.get("code", ""), one.text or "") for one in child]
            fields.setdefault(tag, []).append(subfields or [("", child.text or "")])
    return _rows(element.findtext("{*}leader", ""), fields, str)


def _is_marc_8(data: bytes) -> bool:
    """Return whether a file of MARC library records uses the old character encoding MARC-8.

    A MARC 21 record declares MARC-8 with a blank in its tenth byte, but Chinese library systems
    write that blank for Big5, GBK and UTF-8 too. So the text is also checked: those encodings have
    long runs of non-ASCII bytes, and MARC-8 does not.
    """
    is_marc_21 = any(entry.startswith(b"245") for entry in _directory(data))
    other_text = re.search(rb"[\x80-\xff]{4}|[\xc3-\xc5][\x80-\xbf]", sample(data))
    return is_marc_21 and data[9:10] != b"a" and not other_text


def _directory(record: bytes) -> list[bytes]:
    """Return a MARC library record's index: the tag, length and offset of each field."""
    return [record[n : n + 12] for n in range(24, int(record[12:17]) - 1, 12)]


def _file_rows(data: bytes, name: str, encoding: str) -> Iterator[Row]:
    def decode(value: bytes) -> str:
        return value.decode(encoding)

    decode_marc_8 = partial(marc8_to_unicode, hide_utf8_warnings=True)
    for number, found in enumerate(_RECORD.finditer(data), start=1):
        try:
            leader, fields = _parsed(found[0])
        except (PymarcException, ValueError, IndexError):
            raise InputError(
                f"{name}: MARC record {number} is damaged. Export it again, or as MARCXML."
            ) from None
        try:
            yield from _rows(leader, fields, decode_marc_8 if encoding == "marc-8" else decode)
        except (UnicodeError, LookupError):
            raise InputError(
                f"{name}: MARC record {number} is not in {encoding}. "
                "Mend it, or name the encoding with --encoding."
            ) from None


def _parsed(record: bytes) -> tuple[str, Fields]:
    """Parse a binary MARC library record, and return its header and the needed fields by tag."""
    # A wrong length means that the file was converted as text, so that every offset is wrong.
    if int(record[:5]) != len(record):
        raise PymarcException
    # pymarc takes most of the time, so leave out the directory's entries for the other fields.
    entries = b"".join([entry for entry in _directory(record) if entry[:3] in _TAG_BYTES])
    head = b"00000%b%05d%b" % (record[5:12], 25 + len(entries), record[17:24])
    fields: Fields = {}
    if entries:
        short = head + entries + record[int(record[12:17]) - 1 :]
        for field in Record(short, to_unicode=False).fields:
            fields.setdefault(field.tag, []).append(field.subfields or [("", field.data or b"")])
    return head.decode("ascii"), fields


def _rows(leader: str, fields: Fields, decode: Decode) -> list[Row]:
    """Convert a MARC library record to catalogue rows.

    A record from the library system Koha may list physical copies, and then gives one row for each
    copy. Any other bibliographic record gives one row. `leader` is the record's fixed-length
    header.
    """
    if not fields or leader[6:7] in _NOT_BIBLIOGRAPHIC:
        return []
    if "880" in fields:
        _use_chinese_forms(fields, decode)
    row = _cells(fields, "CNMARC" if "200" in fields else "MARC21", decode)
    if "008" in fields:
        fixed = decode(fields["008"][0][0][1])
        row.setdefault("language", fixed[35:38].strip(" |"))
        if year := _PATTERNS["published"].match(fixed[7:11]):
            row.setdefault("published", year[0])
    if leader[5:6] == "d":  # The record was deleted.
        row["discontinued"] = "true"
    copies = [_cells({"952": [field]}, "copies", decode) for field in fields.get("952", ())]
    return [row | copy for copy in copies] or [row]


def _cells(fields: Fields, section: str, decode: Decode) -> Row:
    """Extract a MARC record's values for the catalogue columns, such as title and author.

    `section` names the part of marc.toml that says which fields hold each column.
    """
    row: Row = {}
    for column, tag, codes in _PLACES[section]:
        if tag not in fields:
            continue
        for field in fields[tag]:
            value = _text(field, codes, decode)
            if column in _PATTERNS:
                value = found[0] if (found := _PATTERNS[column].search(value)) else ""
            elif column == "author":  # CMARC has a surname and a given name in two subfields.
                value = _CHINESE_GAP.sub("", value)
            if value and column not in row:
                row[column] = value
            elif value and column in _LISTS:
                row[column] = f"{row[column]}|{value}"
    return row


def _use_chinese_forms(fields: Fields, decode: Decode) -> None:
    """Replace each romanised field of a MARC library record with its Chinese original.

    MARC keeps the originals in fields with the tag 880, and subfield 6 links each pair. For
    example, a title (field 245) with `880-01` belongs with the field 880 that has `245-01`.
    """
    for chinese in fields.pop("880"):
        tag, _, number = _text(chinese, "6", decode)[:6].partition("-")
        if tag not in _TAGS or not _CHINESE.search(_text(chinese, "abnp", decode)):
            continue
        own = fields.setdefault(tag, [])
        links = [_text(field, "6", decode)[:6] for field in own]
        if f"880-{number}" in links:
            own[links.index(f"880-{number}")] = chinese
        else:
            own.insert(0, chinese)


def _text(field: Subfields, codes: str, decode: Decode) -> str:
    """Join the parts (subfields) of a MARC record's field whose letters are in `codes`.

    Punctuation that cataloguers put at the ends, as in `Title /`, is removed.
    """
    text = ""
    for code, value in field:
        if code in codes:
            text += " " + decode(value)
    return text.strip(_PUNCTUATION)
