"""Every row in these tests is invented."""

from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from inspect import cleandoc

import pytest
import xlsxwriter

from tuijian.core.arrays import NO_TIME
from tuijian.core.data.events import Kind
from tuijian.ingest import IngestSettings, read_dataset


@pytest.fixture
def write(tmp_path):
    """Save indented text, or bytes, and give its path."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes((cleandoc(content) + "\n").encode(encoding) if is_text else content)
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy/m/d hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return workbook


@pytest.fixture
def read(write):
    """Read tables that are given as text. Keywords are settings."""

    def read(*events, items=None, customers=None, **settings):
        return read_dataset(
            items and write("items.csv", items),
            [write(f"events{n or ''}.csv", text) for n, text in enumerate(events)],
            customers and write("customers.csv", customers),
            IngestSettings(**settings),
        )

    return read


@pytest.fixture
def lines():
    """Give the named fields of each event, in the shop's own terms."""

    def lines(reading, *names):
        dataset, events = reading.dataset, reading.dataset.events
        dataset.check()

        def named(ids, positions):
            return [ids[position] if position >= 0 else None for position in positions]

        def clock(seconds):
            return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"

        columns = {
            "item": named(dataset.items.ids, events.item_index),
            "customer": named(dataset.customers.ids, events.customer_index),
            "order": named(events.order_ids, events.order_index),
            "session": named(events.session_ids, events.session_index),
            "time": [None if time == NO_TIME else clock(time) for time in events.time.tolist()],
            "kind": [Kind(kind).name.lower() for kind in events.kind],
            "quantity": events.quantity.tolist(),
            "rating": [None if r != r else round(r, 3) for r in events.rating.tolist()],
            "weight": events.weight.tolist(),
        }
        picked = [columns[name] for name in names]
        return picked[0] if len(picked) == 1 else list(zip(*picked, strict=True))

    return lines


@pytest.fixture
def column():
    """Give a column of the catalogue, by item id."""

    def column(reading, name):
        items = reading.dataset.items
        cells = items.column(name) if name not in vars(items) else vars(items)[name].tolist()
        return dict(zip(items.ids, cells, strict=True))

    return column


@pytest.fixture
def content():
    """Everything that a dataset or catalogue holds, in a form that `==` compares."""

    def plain(value):
        if is_dataclass(value):
            return [plain(getattr(value, field.name)) for field in fields(value)]
        if isinstance(value, dict):
            return {name: plain(part) for name, part in value.items()}
        return value.tobytes() if hasattr(value, "tobytes") else value

    return plain
