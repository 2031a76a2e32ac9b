"""Read library records in MARC 21 or CNMARC as catalogue rows, through pymarc.

marc.toml says which fields fill each column.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from pymarc import Field, Leader, Record, Subfield, marc8_to_unicode
from pymarc.exceptions import BadSubfieldCodeWarning, PymarcException

from ...core.errors import InputError
from ..schema.word_lists import load
from .encodings import detected, sample
from .grid import Grid, Row

_RECORD = re.compile(rb"[^\x1d\x1a\s\0][^\x1d]*\x1d?")
"""One record of ISO 2709. Some systems put a line break between records."""
_CHINESE = re.compile("[\u3400-\u9fff]")
_PUNCTUATION = " /:;,.=，："
_LISTS = ("author", "keywords")
_NOT_BIBLIOGRAPHIC = "quvwxyz"
"""The types of record, at leader position 6, that describe holdings or authorities."""

Decode = Callable[[Any], str]


class _Place(NamedTuple):
    """Where a column's value is in a record: a field's tag, and the codes of its subfields."""

    column: str
    tag: str
    codes: str


def read_marc(
    data: bytes, name: str, encoding: str | None, earlier: str | None
) -> tuple[Grid, str]:
    """Read a file of ISO 2709 records, and return the table and the name of its encoding."""
    encoding = encoding or ("marc-8" if _is_marc_8(data) else detected(data, name, earlier))
    return Grid.of_rows(_file_rows(data, name, encoding), name, "MARC"), encoding


def xml_record(element: Any) -> Record:
    """Convert a `record` element of MARCXML to a record, with only the fields that are read."""
    record = Record()
    for child in element.iterchildren("{*}leader", "{*}controlfield", "{*}datafield"):
        tag = child.get("tag")
        if tag is None:
            record.leader = Leader((child.text or "").ljust(24)[:24])
        elif tag in ("001", "008"):
            record.fields.append(Field(tag, data=child.text or ""))
        elif tag in _tags():
            subfields = [
                Subfield(one.get("code"), one.text or "") for one in child.iterchildren("*")
            ]
            record.fields.append(Field(tag, subfields=subfields))
    return record


def marc_rows(record: Record, decode: Decode = str) -> list[Row]:
    """Return a record's catalogue row, or one row for each of Koha's copies that it lists."""
    fields: dict[str, list[Field]] = {}
    for field in record.fields:
        fields.setdefault(field.tag, []).append(field)
    leader = str(record.leader)
    if not fields or leader[6] in _NOT_BIBLIOGRAPHIC:
        return []
    if "880" in fields:
        _use_chinese_forms(fields, decode)
    row = _cells(fields, "CNMARC" if "200" in fields else "MARC21", decode)
    if "001" in fields:
        row["item_id"] = decode(fields["001"][0].data)
    if "008" in fields:
        fixed = decode(fields["008"][0].data)
        row.setdefault("language", fixed[35:38].strip(" |"))
        row["published"] = row.get("published") or _part("published", fixed[7:11])
    if leader[5] == "d":  # The record was deleted.
        row["discontinued"] = "true"
    copies = [_cells({"952": [field]}, "copies", decode) for field in fields.get("952", ())]
    return [row | copy for copy in copies] or [row]


def _cells(fields: dict[str, list[Field]], section: str, decode: Decode) -> Row:
    """Fill the columns that a section of marc.toml lists, from a record's fields by tag."""
    row: Row = {}
    for column, tag, codes in _places(section):
        for field in fields.get(tag, ()):
            is_wanted = column not in row or column in _LISTS
            if is_wanted and (value := _part(column, _text(field, codes, decode))):
                row[column] = f"{row[column]}|{value}" if column in row else value
    return row


def _part(column: str, value: str) -> str | None:
    """Return the part of a value that counts, such as the year in `c2012`."""
    if (pattern := _patterns().get(column)) is None:
        return value
    return found[0] if (found := pattern.search(value)) else None


def _is_marc_8(data: bytes) -> bool:
    """Return whether a file is in MARC-8, the encoding that MARC 21 declares with a blank.

    Chinese systems write that blank for Big5, GBK and UTF-8 too. Their text has long runs of bytes
    beyond ASCII, and MARC-8 has none.
    """
    directory = data[24 : data.find(b"\x1e")]
    is_marc_21 = any(directory[n : n + 3] == b"245" for n in range(0, len(directory), 12))
    other_text = re.search(rb"[\x80-\xff]{4}|[\xc3-\xc5][\x80-\xbf]", sample(data))
    return is_marc_21 and data[9:10] != b"a" and not other_text


def _file_rows(data: bytes, name: str, encoding: str) -> Iterator[Row]:
    decode: Decode = partial(str, encoding=encoding)
    if encoding.lower() == "marc-8":
        decode = partial(marc8_to_unicode, hide_utf8_warnings=True)
    for number, found in enumerate(_RECORD.finditer(data), start=1):
        try:
            # A wrong length means that the file was converted as text, and every offset is wrong.
            if int(found[0][:5]) != len(found[0]):
                raise PymarcException
            with warnings.catch_warnings(action="ignore", category=BadSubfieldCodeWarning):
                record = Record(found[0], to_unicode=False)
        except (PymarcException, ValueError, IndexError):
            raise InputError(
                f"{name}: MARC record {number} is damaged. Export it again, or as MARCXML."
            ) from None
        try:
            yield from marc_rows(record, decode)
        except (UnicodeError, LookupError):
            raise InputError(
                f"{name}: MARC record {number} is not in {encoding}. "
                "Mend it, or name the encoding with --encoding."
            ) from None


def _use_chinese_forms(fields: dict[str, list[Field]], decode: Decode) -> None:
    """Replace each romanised field with its form in Chinese characters, from field 880.

    Subfield 6 links the two: `880-01` in field 245 belongs with `245-01` in field 880.
    """
    for chinese in fields["880"]:
        if not any(_CHINESE.search(decode(value)) for _, value in chinese.subfields):
            continue
        tag, _, number = _text(chinese, "6", decode)[:6].partition("-")
        own = fields.setdefault(tag, []) if tag in _tags() and tag != "880" else []
        links = [_text(field, "6", decode)[:6] for field in own]
        if f"880-{number}" in links:
            own[links.index(f"880-{number}")] = chinese
        else:
            own.insert(0, chinese)


def _text(field: Field, codes: str, decode: Decode) -> str:
    """Join a field's subfields with these codes, without the cataloguer's closing punctuation."""
    parts = [decode(value) for code, value in field.subfields if code and code in codes]
    return " ".join(parts).strip(_PUNCTUATION)


@cache
def _places(section: str) -> list[_Place]:
    entries = load("marc")[section].items()
    return [_Place(column, one[:3], one[3:]) for column, places in entries for one in places]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {column: re.compile(pattern) for column, pattern in load("marc")["patterns"].items()}


@cache
def _tags() -> set[str]:
    """Return the tags of all the data fields that are read."""
    return {"880", *(place.tag for one in ("MARC21", "CNMARC", "copies") for place in _places(one))}
