"""The eleven recommendation tasks on public data, each as a trial that has seen no test event."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tuijian.app.operations.evaluate import experiment
from tuijian.evaluate import Experiment

DATA = Path("../shared/data")


@dataclass(frozen=True)
class Task:
    folder: str
    train: str = "train.csv"
    test: str = "test.csv"
    cold: bool = False
    """The test items or customers have no purchases, so purchases alone cannot do the task."""
    only_test_items: bool = False
    """Rank among the held-out items alone."""

    def experiment(self, data: Path, sample: int | None = None) -> Experiment:
        folder = data / self.folder
        files = {name: folder / f"{name}.csv" for name in ("items", "customers", "sessions")}
        held_out = pl.read_csv(folder / self.test, infer_schema=False)["item_id"].unique()
        return experiment(
            folder / self.train,
            test=folder / self.test,
            allow=held_out.to_list() if self.only_test_items else None,
            sample=sample,
            **{name: path for name, path in files.items() if path.exists()},
        )


TASKS = {
    "douban-books": Task("douban-books"),
    "new-titles": Task("douban-books", "new-titles-train.csv", "new-titles-test.csv", True, True),
    "douban-small": Task("douban-small"),
    "hahow": Task("hahow"),
    "new-customers": Task("hahow", test="new-customers-test.csv", cold=True),
    "caixin-news": Task("caixin-news"),
    "online-retail": Task("online-retail"),
    "book-crossing": Task("book-crossing"),
    "yoochoose": Task("yoochoose"),
    "movielens-100k": Task("movielens-100k"),
    "gowalla": Task("gowalla"),
}
