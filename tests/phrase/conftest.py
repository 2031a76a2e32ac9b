import random

import pytest


@pytest.fixture(scope="session")
def invented_text():
    """A function from a seed to some text that recurs nowhere: rare characters, at random."""

    def text(length, seed):
        generator = random.Random(seed)
        return "".join(chr(generator.randrange(0x3500, 0x3C00)) for _ in range(length))

    return text


@pytest.fixture(scope="session")
def occurrences():
    """A function to every (document, position) at which a string starts."""

    def find(string, texts):
        return [
            (row, start)
            for row, text in enumerate(texts)
            for start in range(len(text))
            if text.startswith(string, start)
        ]

    return find
