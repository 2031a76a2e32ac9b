import random

import pytest


@pytest.fixture(scope="session")
def invented_text():
    """Return a function that makes random text of rare characters, in which no phrase repeats."""

    def text(length, seed):
        generator = random.Random(seed)
        return "".join(chr(generator.randrange(0x3500, 0x3C00)) for _ in range(length))

    return text


@pytest.fixture(scope="session")
def occurrences():
    """Return a function that lists every (document, position) at which a string starts."""

    def find(string, texts):
        return [
            (row, start)
            for row, text in enumerate(texts)
            for start in range(len(text))
            if text.startswith(string, start)
        ]

    return find
