"""Damaged JSON, XML and MARC is either read or refused with an `InputError`."""

import json
import random
from contextlib import suppress

import pytest
from pymarc import Field, Record, Subfield, record_to_xml

from tuijian.core.errors import InputError
from tuijian.ingest import read_dataset
from tuijian.ingest.sources import limits

N_TRIES = 40
BOOK = Record(force_utf8=True)
BOOK.add_field(
    Field("001", data="R1"),
    Field("245", subfields=[Subfield("6", "880-01"), Subfield("a", "Shan")]),
    Field("880", subfields=[Subfield("6", "245-01"), Subfield("a", "山城")]),
    Field("952", subfields=[Subfield("p", "C1")]),
)
LINE = {"id": 1, "product_id": 2, "sku": "S", "quantity": 1, "price": "9"}
OBJECTS = {
    "items": [
        {"id": 1, "handle": "a", "body_html": "山", "tags": ["x"], "variants": [LINE]},
        {"id": 1, "catalog_visibility": "visible", "parent_id": 2, "tags": [{"name": "山"}]},
        {"id": 1, "title": {"zh": "山"}, "stock": {"quantity": 1}, "variants": [LINE]},
    ],
    "events": [
        {
            **{
                "name": "#1",
                "financial_status": "paid",
                "customer": {"id": 3},
                "line_items": [LINE],
            },
            "refunds": [{"refund_line_items": [{"line_item_id": 1, "quantity": 1}]}],
        },
        {"id": 1, "date_created": "2024-03-05T13:00:00", "date_created_gmt": "2024-03-05T05:00:00"}
        | {"line_items": [LINE], "_links": {"up": [{"href": "/1"}]}, "refunded_by": 1},
    ],
}
FILES = {
    "marc": BOOK.as_marc() * 2,
    "marcxml": record_to_xml(BOOK),
    "rss": '<?xml version="1.0" encoding="UTF-8"?><rss xmlns:g="http://base.google.com/ns/1.0">'
    "<item><g:id>1</g:id><title>山</title><g:item_group_id>A</g:item_group_id>"
    "<g:sale_price>1 TWD</g:sale_price></item></rss>".encode(),
    "json": json.dumps({"products": OBJECTS["items"]}).encode(),
    "lines": b'{"id": 1, "title": "\\u5c71"}\n{"id": 2, "title": null}\n',
}
ODD_VALUES = [None, True, -1, 1e308, "", "\ud800", "0001-01-01T00:00:00+23:59", [], [[1]], {}, [{}]]


def count_read(write, table, files):
    n_read = 0
    for data in files:
        with suppress(InputError):
            read_dataset(**{table: write("file", data)}).dataset.check()
            n_read += 1
    return n_read


def with_damaged_bytes(data, chance):
    start = chance.randrange(len(data))
    source = chance.randrange(len(data))
    patch = chance.choice([b"", chance.randbytes(1), data[source : source + chance.randint(1, 9)]])
    return data[:start] + patch + data[start + chance.choice([1, len(patch), len(patch)]) :]


def with_odd_values(value, chance):
    if chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: with_odd_values(member, chance) for key, member in value.items()}
    return [with_odd_values(one, chance) for one in value] if isinstance(value, list) else value


@pytest.mark.parametrize("form", FILES)
def test_damaged_bytes_never_crash_a_reader(form, write):
    chance = random.Random(form)
    files = [with_damaged_bytes(FILES[form], chance) for _ in range(N_TRIES)]
    assert 0 < count_read(write, "items", files) < N_TRIES


@pytest.mark.parametrize("table", OBJECTS)
def test_a_member_of_any_type_never_crashes_a_mapping(table, write):
    chance = random.Random(table)
    objects = [with_odd_values(chance.choice(OBJECTS[table]), chance) for _ in range(N_TRIES)]
    assert 0 < count_read(write, table, [json.dumps([one]).encode() for one in objects]) < N_TRIES


@pytest.mark.parametrize("depth", [150, 100_000])
@pytest.mark.parametrize(
    ("start", "down", "up", "end"),
    [
        ("", "[", "]", ""),
        ('{"id": 1, "a": ', '{"a": [', "]}", "}"),
        ("<rss><item><id>1</id>", "<a>", "</a>", "</item></rss>"),
    ],
)
def test_deep_nesting_is_refused(start, down, up, end, depth, write):
    with pytest.raises(InputError, match="nested deeper"):
        read_dataset(write("deep", f"{start}{down * depth}{up * depth}{end}"))


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ("SPANNED_CELLS", json.dumps([{"id": 1}] * 1000)),
        ("SPANNED_CELLS", f"<rss>{'<item></item>' * 2000}</rss>"),
        ("RECORD_BYTES", f"<rss><item>{'<a/>' * 50_000}</item></rss>"),
    ],
    ids=["json", "xml", "one record"],
)
def test_too_many_values_are_refused(limit, text, write, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="the limit of"):
        read_dataset(write("large", text))
