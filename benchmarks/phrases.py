"""How good the phrases and keywords are, beside jieba, JioNLP and SmoothNLP.

    python -m benchmarks.phrases

Every tool sees only the text that it is scored on.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from tuijian import phrase, similarity

TOP = 3000
HAN_WORD = re.compile("[\u3400-\u9fff]{2,}")
DATA = Path(__file__).parents[2] / "shared" / "data"


def jieba_words(texts: list[str]) -> list[str]:
    import jieba

    return [word for word, _ in Counter(w for text in texts for w in jieba.cut(text)).most_common()]


def jieba_keywords(texts: list[str]) -> list[list[str]]:
    from jieba.analyse import extract_tags

    return [extract_tags(text, topK=5) for text in texts]


def jionlp_words(texts: list[str], **settings: float) -> list[str]:
    with redirect_stdout(sys.stderr), TemporaryDirectory() as folder:
        import jionlp

        path = Path(folder) / "text.txt"
        path.write_text("\n".join(texts), encoding="utf-8")
        found = jionlp.new_word.new_word_discovery(str(path), **settings)
    return list(found)


def smoothnlp_words(texts: list[str], min_freq: int) -> list[str]:
    from smoothnlp.algorithm.phrase import extract_phrase

    with redirect_stdout(sys.stderr):
        return extract_phrase(texts, top_k=10 * TOP, min_freq=min_freq)


WORD_FINDERS: dict[str, Callable[[list[str]], Iterable[str]]] = {
    "Tuijian, words": lambda texts: phrase.extract(texts, grain="words").phrases,
    "Tuijian, phrases": lambda texts: phrase.extract(texts).phrases,
    "Tuijian, paper": lambda texts: phrase.extract(texts, method="paper").phrases,
    "jieba": jieba_words,
    "JioNLP": lambda texts: jionlp_words(texts, min_freq=2, min_entropy=0.5),
    "SmoothNLP, min_freq=2": lambda texts: smoothnlp_words(texts, min_freq=2),
    "SmoothNLP, min_freq=3": lambda texts: smoothnlp_words(texts, min_freq=3),
}


def keywords_of(tool: str, texts: list[str]) -> list[list[str]]:
    """jieba ranks keywords itself. The other tools' lexicons go through our ranking."""
    if tool == "jieba":
        return jieba_keywords(texts)
    return similarity.keywords(texts, lexicon=phrase.Lexicon.of(WORD_FINDERS[tool](texts)))


def precision(words: Iterable[str], gold: set[str]) -> float:
    """The share of gold words among the first 3,000 of two or more Han characters."""
    return sum(word in gold for word in list(filter(HAN_WORD.fullmatch, words))[:TOP]) / TOP


def f1(found: list[list[str]], gold: list[set[str]]) -> float:
    """The mean of 2·hits / (5 + gold keywords)."""
    hits = (len({w.lower() for w in best} & right) for best, right in zip(found, gold, strict=True))
    return sum(2 * n / (5 + len(right)) for n, right in zip(hits, gold, strict=True)) / len(gold)


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").splitlines()


def report_notice(texts: list[str], notice: str) -> None:
    """Add a notice to every tenth document. Its own common words may rank, but not through it."""
    before = set(list(phrase.extract(texts).phrases)[:1000])
    lexicon = phrase.extract(text + notice * (row % 10 == 0) for row, text in enumerate(texts))
    pieces = [p for p in list(lexicon.phrases)[:1000] if p in notice and p not in before]
    copies = [(len(r.text), r.count) for r in lexicon.repeats if notice[190:210] in r.text]
    print(f"\nA {len(notice)}-character notice in a tenth of the CSL abstracts:")
    print(f"pieces new to the top 1,000: {pieces}; repeats as (characters, copies): {copies}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    corpora = [
        (
            lines(data / f"sighan/{n}.txt"),
            set(" ".join(lines(data / f"sighan/{n}-words.txt")).split()),
        )
        for n in ("pku", "cityu")
    ]
    abstracts = lines(data / "csl/abstracts.txt")
    gold = [set(line.lower().split("|")) for line in lines(data / "csl/keywords.txt")]
    print("| tool | PKU | CityU | CSL | CSL, second half |\n|---|---|---|---|---|")
    for tool, find_words in WORD_FINDERS.items():
        figures = [precision(find_words(texts), words) for texts, words in corpora]
        found = keywords_of(tool, abstracts)
        figures += [f1(found, gold), f1(found[500:], gold[500:])]
        print(f"| {tool} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")
    report_notice(abstracts, "".join(corpora[1][0])[:400])


if __name__ == "__main__":
    main()
