"""Merging whole tables gives the same lines as applying the plain rules to each item."""

import random

import polars as pl
import pytest

from tuijian.core.data.sale_lines import SaleLine, merged_sales
from tuijian.ingest.events.lines import LINE, NAMED, Lines
from tuijian.ingest.events.live_matching import merged_lines

DAY, N_ITEMS = 86_400, 2_000


def random_line(chance, row, is_live):
    quantity = chance.choice([1, 1, 1, 2, -1])
    has_quantity = is_live or quantity != 1 or chance.random() < 0.7
    return SaleLine(
        row=row,
        order=chance.choice([0, 1, 2, None] if is_live else [0, 1, None, None]),
        customer=chance.choice([0, 0, 1, None]),
        session=chance.choice([0, None]),
        variant=None,
        time=chance.randrange(3 * DAY) + chance.choice([0] * 9 + [40 * DAY]),
        quantity=quantity,
        cancelled=not is_live and quantity > 0 and chance.random() < 0.2,
        received=None if is_live else chance.choice([None, chance.randrange(3 * DAY)]),
        has_quantity=has_quantity,
    )


@pytest.mark.parametrize("zone_known", [True, False])
def test_the_bulk_cases_follow_the_rules(zone_known):
    chance, rows, expected = random.Random(0), [], []
    for item in range(N_ITEMS):
        exported, live = [], []
        for lines in exported, live:
            for _ in range(chance.choice([0, 1, 1, 1, 2, 3])):
                line = random_line(chance, len(rows), lines is live)
                lines.append(line)
                origin = {"statement": -1, "place": line.row} if lines is live else {"statement": 1}
                rows.append(line._asdict() | origin | {"item": item, "variant": item, "kind": 0})
        for line in merged_sales(exported, live, zone_known=zone_known):
            place = line.row if line in live else line.live_row
            expected.append((line.row, line.order, line.quantity, place))

    frame = pl.DataFrame(rows, {**LINE, "place": pl.UInt32})
    names = dict.fromkeys(NAMED, pl.Series([f"id{n}" for n in range(N_ITEMS)]))
    merged = merged_lines(Lines(frame, names), zone_known=zone_known)
    found = merged.select("row", "order", "quantity", "place").rows()
    assert sorted(found, key=str) == sorted(
        ((r, o, float(q), p) for r, o, q, p in expected), key=str
    )
