"""Measure search beside Tantivy on character n-grams, and beside BM25 on jieba's words.

python -m benchmarks.search accuracy
python -m benchmarks.search speed [--scale 0.1] [--model FOLDER]
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from pypinyin import Style, lazy_pinyin
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.generated_shop import write_shop
from benchmarks.tasks import DATA
from benchmarks.timing import timed
from tuijian.app import build
from tuijian.recommend import Recommender
from tuijian.recommend.search.searcher import SearchTables

Engine = Callable[[str], list[str]]
"""A function from a query to the ids of its ten best items."""

N_TUNED, N_TITLES = 250, 200
FILLERS = ("我想买{}", "{}正版", "有没有{}这本书", "帮忙查下{}", "{} 特价 九成新")
FIRST_REQUEST = """
import sys, time
from tuijian.recommend import Recommender
start = time.perf_counter()
shop = Recommender.open(sys.argv[1])
opened = time.perf_counter()
shop.search(sys.argv[2])
answered = time.perf_counter()
print(f"Opening {opened - start:.2f} s, first search {1000 * (answered - opened):.0f} ms")
"""


def texts_of(shop: Recommender, *columns: str) -> list[str]:
    """Return each item's normalised text, so that the peers also match across scripts."""
    cells = zip(*map(shop.data.items.column, columns), strict=True)
    return [shop.data.products.normaliser.normalise(" ".join(row)) for row in cells]


def tantivy_on_ngrams(shop: Recommender, texts: list[str], longest: int) -> Engine:
    import tantivy

    analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(1, longest)).build()
    fields = tantivy.SchemaBuilder().add_unsigned_field("row", stored=True)
    schema = fields.add_text_field("text", tokenizer_name="grams", index_option="freq").build()
    index = tantivy.Index(schema)
    index.register_tokenizer("grams", analyser)
    writer = index.writer(500_000_000, num_threads=1)
    for row, text in enumerate(texts):
        document = tantivy.Document(text=text)
        document.add_unsigned("row", row)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(query: str) -> list[str]:
        grams = analyser.analyze(shop.data.products.normaliser.normalise(query))
        terms = [
            (tantivy.Occur.Should, tantivy.Query.term_query(schema, "text", gram, "freq"))
            for gram in dict.fromkeys(grams)
            if " " not in gram
        ]
        hits = searcher.search(tantivy.Query.boolean_query(terms), 10, count=False).hits
        return [shop.data.items.ids[searcher.doc(address)["row"][0]] for _, address in hits]

    return search


def bm25_on_words(shop: Recommender, texts: list[str], k1: float = 1.2, b: float = 0.75) -> Engine:
    import jieba

    words = CountVectorizer(analyzer=lambda text: [*filter(str.strip, jieba.cut_for_search(text))])
    counts = words.fit_transform(texts).astype(float).tocoo()
    lengths, holders = np.asarray(counts.sum(axis=1)).ravel(), np.bincount(counts.col)
    idf = np.log1p((len(texts) - holders + 0.5) / (holders + 0.5))
    damping = k1 * (1 - b + b * lengths / lengths.mean())
    counts.data = idf[counts.col] * counts.data / (counts.data + damping[counts.row])
    by_word = counts.T.tocsr()

    def search(query: str) -> list[str]:
        wanted = words.transform([shop.data.products.normaliser.normalise(query)]).sign()
        scores = (wanted @ by_word).toarray().ravel()
        best = np.argsort(-scores, kind="stable")[:10]
        return list(shop.data.items.ids.take(best[scores[best] > 0]))

    return search


def engines(shop: Recommender, *columns: str) -> dict[str, Engine]:
    texts = texts_of(shop, *columns)
    return {
        "Tuijian": lambda query: shop.search(query).item_ids,
        "Tantivy, characters": tantivy_on_ngrams(shop, texts, 1),
        "Tantivy, characters and pairs": tantivy_on_ngrams(shop, texts, 2),
        "BM25, jieba's words": bm25_on_words(shop, texts),
    }


def typed_forms(shop: Recommender, seed: int) -> Iterator[tuple[str, str, str]]:
    """Yield the name of a form, a query in that form and the title that is meant.

    The titles are drawn from those that have an author, and three or more characters, all Chinese.
    """
    chance, authors = random.Random(seed), shop.data.products.attributes["author"]
    books = [
        (title, authors.name(authors.values.row(item)[0][0]))
        for item, title in enumerate(shop.data.items.column("title"))
        if re.fullmatch("[一-鿿]{3,}", title) and len(authors.values.row(item)[0])
    ]
    homophones = defaultdict(list)
    for character in sorted({character for title, _ in books for character in title}):
        homophones[lazy_pinyin(character)[0]].append(character)
    for title, author in chance.sample(books, N_TITLES):
        pinyin, at = lazy_pinyin(title), chance.randrange(len(title))
        others = [character for character in homophones[pinyin[at]] if character != title[at]]
        queries = {
            "title": title,
            "author and title": author + title,
            "author, 的, three characters": f"{author}的{title[-3:]}",
            "filler": chance.choice(FILLERS).format(title),
            "homophone": title[:at] + chance.choice(others or [title[at]]) + title[at + 1 :],
            "missing character": title[:at] + title[at + 1 :],
            "pinyin": chance.choice(["", " "]).join(pinyin),
            "zhuyin": " ".join(lazy_pinyin(title, Style.BOPOMOFO)),
        }
        yield from ((form, query, title) for form, query in queries.items())


def accuracy(data: Path, seed: int) -> None:
    queries = pl.read_csv(data / "product-search" / "queries.csv").rows()
    products = build(data / "product-search" / "items.csv")
    print(f"NDCG@10 on product-search: all {len(queries)} queries, and those not used for tuning")
    for name, search in engines(products, "title").items():
        lists = [(search(query), meant) for query, meant in queries]
        gains = [1 / np.log2(ids.index(meant) + 2) if meant in ids else 0 for ids, meant in lists]
        print(f"  {name:32}{np.mean(gains):.4f}  {np.mean(gains[N_TUNED:]):.4f}")

    books = build(data / "douban-books" / "items.csv", data / "douban-books" / "train.csv")
    matched = np.mean([books.search(query).total > 0 for query, _ in queries])
    print(f"Product queries that have a match in douban-books: {matched:.1%}")
    peers, items = engines(books, "title", "author"), books.data.items
    print(f"The right title is in the first three, for douban-books: {'; '.join(peers)}")
    found = defaultdict(list)
    for form, query, title in typed_forms(books, seed):
        firsts = [items.indices(search(query)[:3]) for search in peers.values()]
        found[form].append([title in map(items.title, three) for three in firsts])
    for form, rows in found.items():
        print(" ", *(f"{share:.3f} " for share in np.mean(rows, axis=0)), form)


def report_times(name: str, request: Callable[[str], object], queries: list[str]) -> None:
    times = [1000 * timed(lambda query=query: request(query)).wall for query in queries]
    print(f"{name:40}median {np.median(times):.2f} ms, p99 {np.percentile(times, 99):.2f} ms")


def speed(model: Path, scale: float) -> None:
    if not model.exists():
        with tempfile.TemporaryDirectory() as files:
            tables = write_shop(Path(files), scale)
            print(f"Build {timed(lambda: build(*tables, out=model)).wall:.1f} s")
    shop, chance = Recommender.open(model), random.Random(0)
    print(f"Search tables alone {timed(lambda: SearchTables.of(shop.model.graph)).wall:.1f} s")
    titles = [shop.data.items.title(chance.randrange(len(shop.data.items))) for _ in range(500)]
    subprocess.run([sys.executable, "-c", FIRST_REQUEST, model, titles[0]], check=True)

    spoken = [lazy_pinyin(title) for title in titles]
    starts = [title[:4] for title in titles]
    report_times("search: a title", shop.search, titles)
    report_times("search: its first four characters", shop.search, starts)
    report_times("search: its first two", shop.search, [title[:2] for title in titles])
    report_times("search: its pinyin", shop.search, ["".join(sounds) for sounds in spoken])
    questions = [f"请问{start}第二部有货吗" for start in starts]
    report_times("search: a question about a volume", shop.search, questions)
    customers = shop.data.customer_ids

    def for_a_customer(query: str) -> object:
        return shop.search(query, customers[chance.randrange(len(customers))])

    report_times("search: four characters, for a customer", for_a_customer, starts)
    report_times("suggest: two characters", shop.suggest, [title[:2] for title in titles])
    report_times("suggest: pinyin", shop.suggest, ["".join(sounds)[:6] for sounds in spoken])
    initials = ["".join(sound[0] for sound in sounds[:3]) for sounds in spoken]
    report_times("suggest: initials", shop.suggest, initials)
    tantivy = tantivy_on_ngrams(shop, texts_of(shop, "title", "author", "description"), 2)
    report_times("Tantivy, characters and pairs: a title", tantivy, titles)
    report_times("Tantivy: its first four characters", tantivy, starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seed", type=int, default=0, help="Chooses the titles that are typed.")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--model", type=Path, help="Keep the generated shop's model here.")
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        accuracy(arguments.data, arguments.seed)
        return
    with tempfile.TemporaryDirectory() as folder:
        speed(arguments.model or Path(folder, "model"), arguments.scale)


if __name__ == "__main__":
    main()
