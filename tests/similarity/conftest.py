import polars as pl
import pytest

from tuijian.ingest import read_dataset
from tuijian.phrase import Lexicon


@pytest.fixture(scope="session")
def catalogue():
    """Make a catalogue from columns. Unless ids are given, rows keep their order."""

    def make(**columns):
        n_rows = len(next(iter(columns.values())))
        columns.setdefault("item_id", [f"i{row:03}" for row in range(n_rows)])
        return read_dataset(pl.DataFrame(columns)).dataset.items

    return make


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon.of(
        ["推理", "小說", "科幻", "食譜", "太空船", "機器學習", "學習", "密室", "運費"]
    )
