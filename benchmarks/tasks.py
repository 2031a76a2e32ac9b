"""The accuracy benchmark's tasks: public data sets, each split into training and test files."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tuijian.app.operations.evaluate import experiment
from tuijian.evaluate import Experiment

DATA = Path("../shared/data")


@dataclass(frozen=True)
class Task:
    """A data set's training and test files, and the rules by which its lists are scored."""

    folder: str
    train: str = "train.csv"
    test: str = "test.csv"
    sessions: str = "sessions.csv"
    """The file of items that test shoppers send with their request. It need not exist."""
    k: int = 20
    repeats: bool = False
    """Whether an item that the shopper bought before can be a correct recommendation."""
    new_items: bool = False
    """Whether to rank only the held-out items, which have no purchases in the training file."""
    new_customers: bool = False
    """Whether the test customers have no purchases in the training file."""

    @property
    def cold(self) -> bool:
        """Whether this is a cold-start task, which cannot be solved from purchases alone."""
        return self.new_items or self.new_customers

    def experiment(self, data: Path, sample: int | None = None) -> Experiment:
        """Fit a model on the task's training file. `sample` limits the number of test shoppers."""
        folder = data / self.folder
        files = {"items": "items.csv", "customers": "customers.csv", "sessions": self.sessions}
        held_out = pl.read_csv(folder / self.test, infer_schema=False)["item_id"].unique()
        return experiment(
            folder / self.train,
            test=folder / self.test,
            allow=held_out.to_list() if self.new_items else None,
            k=self.k,
            sample=sample,
            config={"request": {"repeats": self.repeats}},
            **{name: folder / file for name, file in files.items() if (folder / file).exists()},
        )


TASKS = {
    "douban-books": Task("douban-books"),
    "new-titles": Task(
        "douban-books", "new-titles-train.csv", "new-titles-test.csv", new_items=True
    ),
    "douban-small": Task("douban-small"),
    "douban-dated": Task("douban-dated"),
    "hahow": Task("hahow"),
    "new-customers": Task("hahow", test="new-customers-test.csv", new_customers=True),
    "caixin-news": Task("caixin-news"),
    "online-retail": Task("online-retail"),
    "supermarket": Task("supermarket", k=10, repeats=True),
    "ta-feng": Task("ta-feng", k=10, repeats=True),
    "amazon-beauty": Task("amazon-beauty", sessions="latest.csv", k=10),
    "book-crossing": Task("book-crossing"),
    "yoochoose": Task("yoochoose"),
    "movielens-100k": Task("movielens-100k"),
    "gowalla": Task("gowalla"),
    "tmall": Task("tmall"),
    "retailrocket": Task("retailrocket"),
}
