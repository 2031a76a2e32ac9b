"""The API reference is up to date, and the docstrings behind it leave nothing out."""

import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[1] / "docs" / "api_reference.py"


@pytest.fixture(scope="module")
def reference():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.fixture(scope="module")
def documented(reference):
    every = (entry for package in reference.CONTENTS for entry in reference.entries(package))
    return dict(every)


def test_the_page_is_up_to_date(reference):
    # Compared outside the assert, which would print a long difference.
    fresh = reference.PAGE.read_text("utf-8") == reference.page()
    assert fresh, "docs/reference/api.md is out of date. Run `make api`."


def test_every_parameter_is_described(reference, documented):
    assert not [
        f"{name}({parameter})"
        for name, value in documented.items()
        for parameter, *_, meaning in reference.parameters(value)
        if not meaning
    ]


def test_every_function_has_an_example(documented):
    assert not [
        name
        for name, value in documented.items()
        if "." not in name and inspect.isfunction(value) and ">>> " not in (value.__doc__ or "")
    ]


def half_described(first: int, *, second: str = "a", third: bool = False, **rest: int) -> None:
    """Stand in for a call, to try the generator on.

    Args:
        first, third: Said
            once.
    """


def test_a_parameter_that_a_docstring_leaves_out_has_no_meaning(reference):
    assert list(reference.parameters(half_described)) == [
        ("first", "int", "", "Said once."),
        ("second", "str", '"a"', ""),
        ("third", "bool", "False", "Said once."),
        ("**rest", "int", "", ""),
    ]
