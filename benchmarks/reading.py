"""Compare the time to read events with a plain Polars read, and time other formats and refusals.

python -m benchmarks.reading [--lines 3000000] [--records 200000] [--data FOLDER]
python -m benchmarks.reading --encodings

The order lines are invented. Each measurement runs in a separate process, so that peak memory is
measured separately. Times are the best of three runs, and exclude imports.

With `--encodings`, count instead how many files of real text are decoded correctly.
"""

import argparse
import gzip
import html
import resource
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import polars as pl
import xlsxwriter
from opencc import OpenCC
from pymarc import Field, Record, Subfield, record_to_xml

from benchmarks.timing import Measurement, timed
from tuijian.core.errors import InputError
from tuijian.ingest import derive, read_changes, read_dataset
from tuijian.ingest.schema.mapping import aliases
from tuijian.ingest.sources.encodings import decoded, to_utf8

MEMORY_CAP = 1 << 30
CHINESE_CATALOGUES = ("hahow", "douban-books", "douban-dated", "caixin-news", "product-search")
WESTERN_FILES = (
    "online-retail/export.csv.gz",
    "book-crossing/items.csv",
    "movielens-100k/items.csv",
)
LONG_ASCII = '<p>Free shipping over 500.</p><img src="https://shop.example/cover.jpg">' * 9
STATUSES = ("已完成", "已取消", "交易成功", "交易關閉", "已付款", "待發貨", "瀏覽", "購買", "借書")


def order_lines(n: int) -> pl.DataFrame:
    """Generate `n` order lines: about three per order, six per customer and fifteen per item."""
    random = np.random.default_rng(0)
    order = np.sort(random.integers(0, n // 3, n))
    numbers = pl.DataFrame(
        {
            "order": order,
            "customer": random.integers(0, n // 6, n // 3)[order],
            "item": (n // 15 * random.random(n) ** 3).astype(int),
            "quantity": random.integers(1, 4, n),
        }
    )
    return numbers.select(
        "quantity",
        order_id=20240000000 + pl.col("order"),
        customer_id=pl.format("M{}", "customer"),
        item_id=9789570000000 + pl.col("item"),
        time=pl.from_epoch(1_700_000_000 + pl.col("order") * 61),
    )


def write_plain(path: Path, n: int) -> None:
    order_lines(n).write_csv(path, datetime_format="%F %T")


def write_export(path: Path, n: int) -> None:
    """Write order lines like a real export, with titles, prices, guests and Excel-style times."""
    order, item, when = pl.col("order_id"), pl.col("item_id"), pl.col("time")
    half = pl.when(when.dt.hour() < 12).then(pl.lit("上午")).otherwise(pl.lit("下午"))
    order_lines(n).select(
        訂單編號=order,
        訂單狀態=pl.when(order % 30 == 0).then(pl.lit("已取消")).otherwise(pl.lit("已完成")),
        會員編號=pl.when(order % 4 > 0).then("customer_id"),
        訂單日期=pl.format(
            "{} {} {}", when.dt.strftime("%Y/%-m/%-d"), half, when.dt.strftime("%I:%M:%S")
        ),
        ISBN=item,
        商品名稱=pl.format("海邊的燈塔與其他故事 第{}冊", item % 1_000_000),
        數量="quantity",
        單價=item % 400 + 150,
    ).write_csv(path)


def write_catalogues(folder: Path, n: int) -> list[Path]:
    """Write `n` invented products as a feed and as library records, and return the files' paths.

    Each has a description of 150 Chinese characters. Every three products of the feed are a group.
    """
    blurb = "這是一個關於海邊燈塔與守塔人的故事，寫給喜歡旅行和閱讀的朋友。" * 5
    title = "海邊的燈塔與其他故事 第@@@@@@@冊"
    product = {
        "id": "P@@@@@@@",
        "item_group_id": "G#######",
        "title": title,
        "description": f"@@@@@@@{blurb}",
        "link": "https://shop.example/products/@@@@@@@",
        "image_link": "https://shop.example/images/@@@@@@@.jpg",
        "price": "350 TWD",
        "sale_price": "280 TWD",
        "availability": "in_stock",
        "condition": "new",
        "brand": "遠山出版",
        "gtin": "471000@@@@@@@",
        "product_type": "書籍 &gt; 小說",
        "shipping": "<g:country>TW</g:country><g:price>60 TWD</g:price>",
    }
    item = "".join(f"<g:{name}>{value}</g:{name}>" for name, value in product.items())
    fields = [
        *(("020", "a978957@@@@@@@"), ("040", "aNCL|bchi"), ("084", "a857.7|b4410")),
        *(("100", "6880-01|aLin, Xiaoyu"), ("245", "6880-02|aHai bian de deng ta /|cLin Xiaoyu")),
        *(("250", "a初版"), ("264", "a臺北市 :|b遠山出版,|c2020"), ("300", "a320面 ;|c21公分")),
        *(("520", f"a@@@@@@@{blurb}"), ("650", "a小說"), ("650", "a燈塔")),
        *(("880", "6100-01|a林小雨"), ("880", f"6245-02|a{title} /|c林小雨著")),
    ]
    book = Record(force_utf8=True)
    book.add_field(Field("001", data="R@@@@@@@"), Field("008", data=f"{'200101s2020':35}chi d"))
    for tag, text in fields:
        book.add_field(Field(tag, subfields=[Subfield(one[0], one[1:]) for one in text.split("|")]))
    rss = b'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>'
    files = {
        "feed.xml": (rss, f"<item>{item}</item>\n".encode(), b"</channel></rss>"),
        "books.mrc": (b"", book.as_marc(), b""),
        "books.xml": (b"<collection>", _as_utf8(record_to_xml(book)), b"</collection>"),
    }
    for name, (start, record, end) in files.items():
        with (folder / name).open("wb") as file:
            file.write(start)
            for number in range(n):
                own = record.replace(b"@" * 7, b"%07d" % number)
                file.write(own.replace(b"#" * 7, b"%07d" % (number // 3)))
            file.write(end)
    return [folder / name for name in files]


def _as_utf8(xml: bytes) -> bytes:
    return html.unescape(xml.decode()).encode()


def catalogue(path: Path) -> Measurement:
    return timed(lambda: read_dataset(path))._replace(result=None)


def bare(path: Path) -> Measurement:
    return timed(lambda: pl.read_csv(path, infer_schema=False), runs=3)._replace(result=None)


def ours(path: Path) -> Measurement:
    return timed(lambda: read_dataset(events=path), runs=3)._replace(result=None)


def update(path: Path) -> Measurement:
    """Time merging one day's order lines into a dataset that already holds half of that day."""
    lines = pl.read_csv(path, infer_schema=False)
    day = len(lines) // 700
    stored = read_dataset(events=lines.head(-day // 2))
    records, items = stored.records.saved().opened(), stored.dataset.items
    cost = timed(lambda: derive(*read_changes(records, items, events=lines.tail(day))))
    return cost._replace(result=None)


def refusal(path: Path) -> tuple[float, float, str]:
    """Read an oversized file under a memory cap, and return the seconds, peak MB and error."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    def refuse() -> str:
        try:
            read_dataset(path)
        except InputError as error:
            return str(error).removeprefix(str(path))
        raise AssertionError(f"{path} was not refused")

    message, wall, _, megabytes = timed(refuse)
    return wall, megabytes, message


def write_oversized(folder: Path) -> list[Path]:
    """Write files that each exceed one of the input limits, and return their paths."""
    rows, cell = gzip.compress(b"A,a\n" * 10**7), gzip.compress(b"a" * 10**7)
    files = {
        "3-GB.csv.gz": gzip.compress(b"item_id,title\n") + rows * 75,
        "1-GB-cell.csv.gz": gzip.compress(b"item_id,title\nA,") + cell * 100,
        "5-MB-cell.csv": b"item_id,title\nA," + b"a" * 5 * 10**6,
        "million-columns.csv": b"item_id" + b",x" * 10**6 + b"\nA",
        "30000-keys.jsonl": b"".join(b'{"item_id":%d,"key%d":1}\n' % (n, n) for n in range(30_000)),
        "deep.json": b'{"a":' * 10**7,
        "deep.xml": b"<rss>" + b"<a>" * 10**7,
        "one-record.xml": b"<rss><item>" + b"<a/>" * 10**7,
        "many-values.json.gz": gzip.compress(b"[") + gzip.compress(b'{"":0},' * 10**6) * 51,
        "1-GB-cell.xml.gz": gzip.compress(b"<rss><item><id>") + cell * 100,
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    with (
        zipfile.ZipFile(folder / "2.1-GB.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet,
    ):
        for _ in range(210):
            sheet.write(b"<c/>" * 2_500_000)
    with xlsxwriter.Workbook(folder / "far-cell.xlsx") as far:
        sheet = far.add_worksheet()
        sheet.write(0, 0, "item_id")
        sheet.write(999_999, 700, "x")
    tables = {
        "18-GB-of-repeats.parquet": pl.select(title=pl.repeat("a" * 900_000, 20_000)),
        "18-GB-of-rows.parquet": pl.select(title=pl.repeat("a" * 900, 20_000_000)),
    }
    for name, table in tables.items():
        table.cast(pl.Categorical).write_parquet(folder / name, row_group_size=len(table))
    return [folder / name for name in (*files, "2.1-GB.xlsx", "far-cell.xlsx", *tables)]


def chinese_files(data: Path, random: Random) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of files with real catalogues' rows, and of invented orders."""
    for catalogue_name in CHINESE_CATALOGUES:
        header, *rows = (data / catalogue_name / "items.csv").read_text("utf-8").splitlines()
        rows = [row for row in rows if not row.isascii()]
        for _ in range(20):
            yield "100 catalogue rows", "\n".join([header, *random.sample(rows, 100)])
        for _ in range(20):
            padded = [row[:30] + LONG_ASCII for row in random.sample(rows, 40)]
            yield "40 rows that are mostly HTML", "\n".join([header, *padded])
        for _ in range(100):
            yield "1 to 3 rows", "\n".join([header, *random.sample(rows, random.randint(1, 3))])
    for _ in range(300):
        columns = ["item_id", "customer_id", "time", "status"][: random.randint(2, 4)]
        names = ([name for name in aliases("events")[c] if not name.isascii()] for c in columns)
        statuses = random.sample(STATUSES, 2)
        cells = ([str(n % 97), str(n), "2024-03-05", random.choice(statuses)] for n in range(300))
        lines = [map(random.choice, names), *(row[: len(columns)] for row in cells)]
        yield "Orders with Chinese only in the header or status", "\n".join(map(",".join, lines))


def encoded_files(data: Path) -> Iterator[tuple[str, str, bytes]]:
    """Yield the kind, the encoding and the bytes of each file on which detection is measured."""
    random = Random(14)
    for encoding, script in ("cp950", "s2tw"), ("gb18030", "t2s"), ("utf-8", "s2tw"):
        convert = OpenCC(script).convert
        for kind, text in chinese_files(data, random):
            content = convert(text).encode(encoding, "ignore")
            yield kind, encoding, content
            if kind == "100 catalogue rows":
                yield "Those rows and half a character", encoding, content + b"\xe5\n"
    for name in WESTERN_FILES:
        with (gzip.open if name.endswith(".gz") else open)(data / name, "rb") as file:
            content = file.read().decode().encode("cp1252", "ignore")
        yield "Whole Western files", "cp1252", content
        header, *rows = content.splitlines()
        rows = [row for row in rows if not row.isascii()]
        for _ in range(50):
            some_rows = random.choices(rows, k=random.randint(1, 3))
            yield "1 to 3 rows", "cp1252", b"\n".join([header, *some_rows])


def count_detections(data: Path) -> None:
    """Print how many files of each kind are decoded correctly, refused, or decoded wrongly."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for kind, encoding, content in encoded_files(data):
        try:
            text = decoded(to_utf8(content, kind, None).data, kind, "utf-8")
            outcome = "right" if text == content.decode(encoding, "replace") else "wrong"
        except InputError:
            outcome = "refused"
        counts[kind, encoding][outcome] += 1
    print("| files | encoding | right | refused | wrong |\n|---|---|---|---|---|")
    for (kind, encoding), count in sorted(counts.items()):
        print(f"| {kind} | {encoding} | {count['right']} | {count['refused']} | {count['wrong']} |")


def alone(task: Callable[..., Any], *arguments: object) -> Any:
    """Call `task` in a new process, and return its result."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(task, *arguments).result()


def compare(name: str, path: Path) -> None:
    base, cost = alone(bare, path), alone(ours, path)
    print(
        f"| {name} | {base.wall:.2f} | {cost.wall:.2f} | {cost.wall / base.wall:.1f} "
        f"| {cost.cpu / base.cpu:.1f} | {cost.megabytes:,.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=3_000_000)
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--encodings", action="store_true")
    arguments = parser.parse_args()
    if arguments.encodings:
        count_detections(arguments.data)
        return
    with tempfile.TemporaryDirectory() as scratch:
        path, n = Path(scratch) / "orders.csv", arguments.lines
        print("| file | Polars, s | Tuijian, s | ratio | ratio of CPU time | peak MB |")
        print("|---|---|---|---|---|---|")
        if (retail := arguments.data / "online-retail" / "export.csv.gz").exists():
            compare("Online Retail, gzip", retail)
        alone(write_export, path, n)
        compare(f"{n:,} lines, as a shop exports them", path)
        for size in (n // 4, n // 2, n):
            alone(write_plain, path, size)
            compare(f"{size:,} plain lines", path)
        cost = alone(update, path)
        print(f"\nMerging a day into {n:,} lines: {cost.wall:.1f} s ({cost.cpu:.1f} s of CPU)")
        print(
            f"\n| {arguments.records:,} records | MB | s | CPU s | peak MB |\n|---|---|---|---|---|"
        )
        for file in alone(write_catalogues, Path(scratch), arguments.records):
            cost, size = alone(catalogue, file), file.stat().st_size / 1e6
            print(
                f"| {file.name} | {size:.0f} | {cost.wall:.1f} | {cost.cpu:.1f} "
                f"| {cost.megabytes:,.0f} |"
            )
        print(
            f"\n| under a cap of {MEMORY_CAP >> 30} GB | s | peak MB | message |\n|---|---|---|---|"
        )
        for oversized in alone(write_oversized, Path(scratch)):
            seconds, megabytes, message = alone(refusal, oversized)
            print(
                f"| {oversized.name} | {seconds:.1f} | {megabytes:.0f} | {message[:60].strip()} |"
            )


if __name__ == "__main__":
    main()
