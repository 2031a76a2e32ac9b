"""Time phrase extraction and index updates, and compare with jieba and JioNLP.

python -m benchmarks.phrases_speed [--no-peers]

Times are seconds on the clock, on all cores. Tuijian's times are the best of three runs.
"""

import argparse
import gzip
import random
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import timed
from tuijian.phrase import PhraseIndex, extract

from .phrases import DATA, jieba_words, jionlp_words


def peak_bytes(whose: int = resource.RUSAGE_SELF) -> int:
    peak = resource.getrusage(whose).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def run_command(path: Path) -> None:
    command = [sys.executable, "-c", "from tuijian.app.cli import main; main()", "phrases", path]
    subprocess.run(command, check=True, capture_output=True)


def report_updates(texts: list[str], fresh: float) -> None:
    """Time adding 1% of the texts to an index. `fresh` is a full extraction's time in seconds."""
    new = texts[::101]
    index = PhraseIndex.of(text for row, text in enumerate(texts) if row % 101)
    with TemporaryDirectory() as folder:
        index.save(folder)
        tasks = {
            "add 1% to an index": lambda: index.with_documents(new),
            "open, add 1% and save": lambda: (
                PhraseIndex.open(folder).with_documents(new).save(Path(folder) / "grown")
            ),
            "add 1% and extract the lexicon": lambda: index.with_documents(new).lexicon(),
        }
        for name, task in tasks.items():
            taken = timed(task, runs=3).wall
            print(f"| {name} | {taken:.2f} | {taken / fresh:.2f} |")


def report_odd_text() -> None:
    """Time extraction on unusual text, to check that the time grows in step with the length."""
    generator = random.Random(0)

    def drawn(alphabet: str) -> Callable[[int], str]:
        return lambda length: "".join(generator.choices(alphabet, k=length))

    han = "".join(map(chr, range(0x4E00, 0x4E00 + 300)))
    makers = {
        "one character, repeated": drawn("哈"),
        "no punctuation": drawn(han),
        "emoji and NUL": drawn("園藝😀🌱\0"),
        "outside the BMP": drawn("".join(map(chr, range(0x20000, 0x20000 + 300)))),
    }
    print("\n| one document | 1 million characters | 4 million |\n|---|---|---|")
    for name, make in makers.items():
        times = (timed(partial(extract, [make(n * 1_000_000)])).wall for n in (1, 4))
        print(f"| {name} | " + " | ".join(f"{taken:.2f}" for taken in times) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    path = arguments.data / "prose/transcripts.txt.gz"
    # Run the command first, because a child process starts with its parent's peak memory.
    command = timed(partial(run_command, path), runs=3).wall
    command_peak = peak_bytes(resource.RUSAGE_CHILDREN)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        texts = [line.rstrip("\n") for line in file]
    size = sum(map(len, texts))
    PhraseIndex.of(texts[:100]).with_documents(texts[100:200]).lexicon()
    idle = peak_bytes()
    fresh = timed(lambda: extract(texts), runs=3).wall
    print(
        f"{size:,} characters. Peak memory: {peak_bytes() / size:.1f} bytes a character,", end=" "
    )
    print(f"of which {idle / size:.0f} are Python, its libraries and the input.")
    print(f"The whole command peaks at {command_peak / size:.1f}.\n")
    print("| task | seconds | against a fresh extraction |\n|---|---|---|")
    print(f"| extract | {fresh:.2f} | 1 |")
    print(f"| `tuijian phrases`, the whole command | {command:.2f} | {command / fresh:.2f} |")
    tenth = timed(lambda: extract(texts[::10]), runs=3).wall
    print(f"| extract from every tenth line | {tenth:.2f} | 1 / {fresh / tenth:.1f} |")
    report_updates(texts, fresh)
    peers = {} if arguments.no_peers else {"jieba": jieba_words, "JioNLP": jionlp_words}
    ratios = []
    for name, peer in peers.items():
        peer(texts[:100])
        taken = timed(partial(peer, texts)).wall
        print(f"| {name} | {taken:.2f} | {taken / fresh:.1f} |")
        ratios.append(f"The whole command is {taken / command:.1f} times as fast as {name}.")
    print("", *ratios, sep="\n")
    report_odd_text()


if __name__ == "__main__":
    main()
