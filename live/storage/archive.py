"""The archive: daily Parquet files of the events and lists that have left the journal.

A file is `archive/PART/DATE.parquet`, by the UTC day on which its rows were received. The journal's
table `archived` lists the files, so that a lost or damaged file is noticed.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import polars as pl
import xxhash

from ...core.errors import ArtifactError
from ...core.storage.artifact import ARCHIVE
from ...core.storage.atomic import DRAFT, replacing, sync_folder
from .journal import Journal
from .visits import SALES

EventPart = Literal["sales", "interests", "views"]
Part = Literal[EventPart, "lists", "clicks", "totals", "searches", "ledger"]
EVENT_PARTS: tuple[EventPart, ...] = ("sales", "interests", "views")
"""Events are stored in three parts, so that a fold can read all sales without reading all views."""
LASTING = (*SALES, "dismiss")
"""The events of the part `sales`, all of which every model reads."""
INTERESTS = ("cart", "remove_from_cart", "wishlist", "remove_from_wishlist", "remark")

EVENT = pl.Schema(
    {
        "seq": pl.Int64,
        **dict.fromkeys(("received", "time"), pl.Float64),
        **dict.fromkeys(("event", "item", "variant", "customer", "session", "order_id"), pl.String),
        **dict.fromkeys(("quantity", "price", "catalogue_price", "rating", "seconds"), pl.Float64),
        "list_id": pl.Int64,
        "event_id": pl.String,
        "gift": pl.Int8,
        "owner": pl.String,
        "signed_in": pl.Float64,
    }
)
"""The columns of the journal's tables `events` and `handovers`."""
LIST = pl.Schema(
    {"id": pl.Int64}
    | dict.fromkeys(("placement", "shelf", "customer", "session", "items", "query"), pl.String)
    | dict.fromkeys(("found", "seen"), pl.Boolean)
)
_UNREADABLE = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError
_EPOCH = date(1970, 1, 1)


def part_of_event() -> pl.Expr:
    """Return an expression that classifies each event as `sales`, `interests` or `views`.

    Each of these groups is archived in its own files.
    """
    parts = dict.fromkeys(LASTING, "sales") | dict.fromkeys(INTERESTS, "interests")
    return pl.col("event").replace_strict(parts, default="views")


class Archive:
    """Reads and writes the daily Parquet files that store old live events and shown lists.

    A `part` is a kind of data, such as `sales`. A `day` is counted from 1970, in UTC. A writer must
    hold the model folder's lock.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal, self.folder = journal, journal.path.with_name(ARCHIVE)

    def path(self, part: Part, day: int) -> Path:
        return self.folder / part / f"{_EPOCH + timedelta(day)}.parquet"

    def days(self, part: Part) -> list[int]:
        """List the days that have an archive file of this kind of data, oldest first."""
        paths = (self.folder / part).glob("????-??-??.parquet")
        return sorted((date.fromisoformat(path.stem) - _EPOCH).days for path in paths)

    @staticmethod
    def part_and_day(name: str) -> tuple[str, int]:
        """Split a name such as `sales/2025-01-31.parquet` into its folder and days since 1970."""
        path = Path(name)
        return path.parent.name, (date.fromisoformat(path.stem) - _EPOCH).days

    def files(self) -> dict[str, Path]:
        """Map the name of each file, such as `sales/2025-01-31.parquet`, to its path."""
        paths = sorted(self.folder.glob("*/????-??-??.parquet"))
        return {self._name(path): path for path in paths}

    def read(
        self,
        part: Part,
        days: Iterable[int],
        columns: Sequence[str | pl.Expr] | None = None,
        where: pl.Expr | None = None,
    ) -> list[pl.DataFrame]:
        """Read the archived rows of one kind of data, such as `sales`, for these days.

        Returns a list with one frame, or an empty list if none of the days has a file.
        """
        rows_wanted = pl.lit(value=True) if where is None else where
        return self.query(
            part, days, lambda rows: rows.filter(rows_wanted).select(columns or pl.all())
        )

    def query(
        self, part: Part, days: Iterable[int], steps: Callable[[pl.LazyFrame], pl.LazyFrame]
    ) -> list[pl.DataFrame]:
        """Run a Polars query on the archived rows of one kind, such as `sales`, for these days.

        `steps` builds the query from a lazy frame of the rows. The rows are streamed to save
        memory. Returns a list with one frame, or an empty list if none of the days has a file.
        """
        paths = {day: path for day in days if (path := self.path(part, day)).exists()}
        if not paths:
            return []
        try:
            rows = pl.scan_parquet([*paths.values()], glob=False, hive_partitioning=False)
            return [steps(rows).collect(engine="streaming")]
        except _UNREADABLE as fault:
            if not all(map(Path.exists, paths.values())):  # A fold has just let a file expire.
                return self.query(part, paths, steps)
            bad = next((path for path in paths.values() if not is_whole(path, None)), None)
            if bad is None:
                raise ArtifactError(f"{self.folder / part} could not be read: {fault}.") from fault
            raise self.journal.damaged(f"{bad} could not be read: {fault}") from fault

    def snapshot(self, part: Part) -> pl.LazyFrame | None:
        """Return a lazy frame of the newest archive file of one kind, or None if there is no file.

        Use this for data that is rewritten as a whole, such as `ledger`. The compressed file is
        copied into memory, so that a model update can replace the file while the frame is in use.
        """
        while days := self.days(part):
            with suppress(FileNotFoundError):
                return pl.scan_parquet(self.path(part, days[-1]).read_bytes())
        return None

    def count(self, part: Part, day: int) -> int:
        """Count the rows of a day's file, without reading them."""
        frames = self.read(part, [day], [pl.len()])
        return frames[0].item() if frames else 0

    def write(self, part: Part, day: int, rows: pl.DataFrame) -> None:
        """Replace a day's archive file atomically, or delete the file if there are no rows."""
        path = self.path(part, day)
        self.verify(part, [day])  # The new file's checksum must not hide damage to the old rows.
        self._list(path, None)
        if not len(rows):
            self.delete(part, day)
            return
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
            sync_folder(self.folder)
            sync_folder(self.folder.parent)
        try:
            with replacing(path) as draft:
                rows.write_parquet(draft, compression="zstd", compression_level=3)
        except pl.exceptions.PolarsError as fault:
            raise OSError(str(fault)) from fault
        self._list(path, _checksum(path))

    def delete(self, part: Part, day: int) -> None:
        path = self.path(part, day)
        with self.journal.writing() as connection:
            connection.execute("DELETE FROM archived WHERE name = ?", [self._name(path)])
        path.unlink(missing_ok=True)

    def delete_drafts(self) -> None:
        """Delete the temporary files that were left behind when a writing process was killed."""
        for draft in self.folder.glob(f"*/.*{DRAFT}"):
            draft.unlink()

    def missing(self) -> list[str]:
        """List the archive files that are registered in the database but missing from the disk."""
        listed = self.journal.rows("SELECT name FROM archived WHERE checksum IS NOT NULL")
        return [name for (name,) in listed if not (self.folder / name).exists()]

    def is_listed(self) -> bool:
        """Tell whether the archive files on disk are exactly those registered in the database."""
        return {name for (name,) in self.journal.rows("SELECT name FROM archived")} == {
            *self.files()
        }

    def verify(self, part: Part, days: Iterable[int]) -> None:
        """Raise an `ArtifactError` if one of these days' files differs from its checksum."""
        checksums = dict(self.journal.rows("SELECT name, checksum FROM archived"))
        for path in (self.path(part, day) for day in days):
            if path.exists() and not is_whole(path, checksums.get(self._name(path))):
                raise self.journal.damaged(f"{path} is damaged")

    def damaged(self) -> list[str]:
        """Read every archive file, and list the names of the files that are missing or corrupt."""
        checksums = dict(self.journal.rows("SELECT name, checksum FROM archived"))
        files = self.files().items()
        return self.missing() + [
            name for name, path in files if not is_whole(path, checksums.get(name))
        ]

    def list_anew(self) -> None:
        """Register the archive files now on disk in the database, replacing the old list."""
        rows = [(name, _checksum(path)) for name, path in self.files().items()]
        with self.journal.writing() as connection:
            connection.execute("DELETE FROM archived")
            connection.executemany("INSERT INTO archived VALUES (?, ?)", rows)

    def _list(self, path: Path, checksum: str | None) -> None:
        with self.journal.writing() as connection:
            connection.execute("REPLACE INTO archived VALUES (?, ?)", (self._name(path), checksum))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def is_whole(path: Path, checksum: str | None) -> bool:
    """Return whether an archive file is undamaged.

    If `checksum` is given, the file must match it. Otherwise the file only has to be readable.
    """
    try:
        return _checksum(path) == checksum if checksum else pl.read_parquet(path).width > 0
    except _UNREADABLE:
        return False


def _checksum(path: Path) -> str:
    return xxhash.xxh3_64_hexdigest(path.read_bytes())
