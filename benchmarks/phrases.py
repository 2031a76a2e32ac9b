"""Compare the quality of Tuijian's phrases and keywords with jieba, JioNLP and SmoothNLP.

    python -m benchmarks.phrases [--no-peers]
    python -m benchmarks.phrases --draw hahow

Every tool sees only the text that it is scored on. `--draw` prints 200 random keywords of a data
set's catalogue, to be labelled as terms or as pieces of clauses.
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from itertools import accumulate, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tuijian import phrase, similarity
from tuijian.core.text.script import HAN
from tuijian.ingest import read_documents

TOP = 3000
HAN_WORD = re.compile(f"[{HAN}]{{2,}}")
FIRST = 300
DRAWN = 200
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
    "Tuijian, phrases by count": lambda texts: phrase.extract(texts, sort="count").phrases,
    "Tuijian, paper": lambda texts: phrase.extract(texts, method="paper").phrases,
    "jieba": jieba_words,
    "JioNLP": lambda texts: jionlp_words(texts, min_freq=2, min_entropy=0.5),
    "SmoothNLP, min_freq=2": lambda texts: smoothnlp_words(texts, min_freq=2),
    "SmoothNLP, min_freq=3": lambda texts: smoothnlp_words(texts, min_freq=3),
}
OUR_SETTINGS = {
    "Tuijian, words": phrase.PhraseSettings(grain="words"),
    "Tuijian, phrases": phrase.PhraseSettings(),
    "Tuijian, phrases by count": phrase.PhraseSettings(),
    "Tuijian, paper": phrase.PhraseSettings(method="paper"),
}


def keywords_of(tool: str, texts: list[str]) -> list[list[str]]:
    """Extract each text's keywords with the named tool.

    Only jieba ranks keywords itself, so the other peers' word lists are ranked by Tuijian.
    """
    if tool in OUR_SETTINGS:
        return similarity.keywords(texts, settings=OUR_SETTINGS[tool])
    if tool == "jieba":
        return jieba_keywords(texts)
    return similarity.keywords(texts, lexicon=phrase.Lexicon.of(WORD_FINDERS[tool](texts)))


def precision(words: Iterable[str], gold: set[str]) -> float:
    """Return the share of correct words among the first 3,000 Chinese words that were found."""
    return sum(word in gold for word in list(filter(HAN_WORD.fullmatch, words))[:TOP]) / TOP


def stumps(words: Iterable[str], gold: list[list[str]]) -> float:
    """Return the share of the found Chinese phrases that are fragments of words.

    A phrase is a fragment if it never both starts and ends on a word boundary of the `gold` text.
    """
    found = set(filter(HAN_WORD.fullmatch, words))
    longest = max(map(len, found))
    whole = {
        run
        for line in gold
        for start in range(len(line))
        for run in accumulate(line[start : start + longest])
    }
    return len(found - whole) / len(found)


def recall(words: Iterable[str], gold: list[list[str]]) -> float:
    """Return the share of the `gold` Chinese words that were found, of those occurring 3+ times."""
    counts = Counter(word for line in gold for word in line if HAN_WORD.fullmatch(word))
    wanted = {word for word, count in counts.items() if count >= 3}
    return len(wanted.intersection(words)) / len(wanted)


def subjects(words: Iterable[str], gold: list[set[str]]) -> float:
    """Return the share of the first 300 phrases that an author of some paper gave as a keyword."""
    keywords = set().union(*gold)
    return sum(word.lower() in keywords for word in islice(words, FIRST)) / FIRST


def f1(found: list[list[str]], gold: list[set[str]]) -> float:
    """Return the mean F1 score of five found keywords per text against the authors' keywords."""
    hits = (len({w.lower() for w in best} & right) for best, right in zip(found, gold, strict=True))
    return sum(2 * n / (5 + len(right)) for n, right in zip(hits, gold, strict=True)) / len(gold)


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").splitlines()


def report_notice(texts: list[str], notice: str) -> None:
    """Append boilerplate to every tenth text, and print whether its pieces become top phrases."""
    before = set(list(phrase.extract(texts).phrases)[:1000])
    lexicon = phrase.extract(
        text + notice if row % 10 == 0 else text for row, text in enumerate(texts)
    )
    pieces = [p for p in list(lexicon.phrases)[:1000] if p in notice and p not in before]
    copies = [(len(r.text), r.count) for r in lexicon.repeats if notice[190:210] in r.text]
    print(f"\nA {len(notice)}-character notice in a tenth of the CSL abstracts:")
    print(f"pieces new to the top 1,000: {pieces}; repeats as (characters, copies): {copies}")


def draw_keywords(catalogue: Path, seed: int) -> None:
    found = similarity.keywords(read_documents(catalogue).texts)
    keywords = [keyword for own in found for keyword in own]
    print(f"{len(keywords) / len(found):.2f} keywords a document")
    print(*random.Random(seed).sample(keywords, DRAWN), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--draw", metavar="DATA_SET")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    data = arguments.data
    if arguments.draw:
        draw_keywords(data / arguments.draw / "items.csv", arguments.seed)
        return
    corpora = {
        name: (
            lines(data / f"sighan/{name}.txt"),
            [line.split() for line in lines(data / f"sighan/{name}-words.txt")],
        )
        for name in ("pku", "cityu")
    }
    abstracts = lines(data / "csl/abstracts.txt")
    gold = [set(line.lower().split("|")) for line in lines(data / "csl/keywords.txt")]
    print("| tool | PKU | CityU | CSL | CSL, second half |\n|---|---|---|---|---|")
    for tool in OUR_SETTINGS if arguments.no_peers else WORD_FINDERS:
        figures = [
            precision(WORD_FINDERS[tool](texts), set().union(*words))
            for texts, words in corpora.values()
        ]
        found = keywords_of(tool, abstracts)
        figures += [f1(found, gold), f1(found[500:], gold[500:])]
        print(f"| {tool} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |")
    print("\n| text | stumps | recall |\n|---|---|---|")
    for name, (texts, words) in corpora.items():
        phrases = phrase.extract(texts).phrases
        print(f"| {name} | {stumps(phrases, words):.2%} | {recall(phrases, words):.3f} |")
    print("\n| CSL | subjects, by keyness | by count |\n|---|---|---|")
    for name, part in ("all", slice(None)), ("second half alone", slice(500, None)):
        lexicons = (phrase.extract(abstracts[part], sort=sort) for sort in ("key", "count"))
        shares = (f"{subjects(lexicon.phrases, gold[part]):.2f}" for lexicon in lexicons)
        print(f"| {name} | " + " | ".join(shares) + " |")
    report_notice(abstracts, "".join(corpora["cityu"][0])[:400])


if __name__ == "__main__":
    main()
