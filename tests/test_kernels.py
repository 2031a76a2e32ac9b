"""A kernel must depend on no other file of this project, or Numba's cache would run stale code."""

import ast
import builtins
import re
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("app", "core", "evaluate", "ingest", "live", "phrase", "recommend", "similarity")
SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(text)
    for folder in FOLDERS
    for path in sorted((ROOT / folder).rglob("*.py"))
    if re.search("kernel|NamedTuple|numba", text := path.read_text("utf-8"))
}
"""The files that can matter here. Parsing all the others would delay every test run."""


def nodes_of(kind, *trees):
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def kernels_of(module):
    return [
        function
        for function in nodes_of(ast.FunctionDef, module)
        if any(ast.unparse(mark).split(".")[-1] == "kernel" for mark in function.decorator_list)
    ]


def free_names(*trees):
    """Return the names that some code reads and does not assign."""
    names = nodes_of(ast.Name, *trees)
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - assigned


def imported_names(statement):
    return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}


def self_contained_names(module):
    """Return the globals that come only from the module's own text, Python and other libraries."""
    safe = set(dir(builtins)) | {function.name for function in kernels_of(module)}
    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            # The project imports its own files relatively, which test_layout.py enforces.
            if getattr(statement, "level", 0):
                safe -= imported_names(statement)
                safe |= imported_names(statement) & {"prefetch"}
            else:
                safe |= imported_names(statement)
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) and statement.value:
            names = nodes_of(ast.Name, statement)
            assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            if free_names(statement.value) <= safe:
                if not isinstance(statement, ast.AugAssign):
                    safe |= assigned
            else:
                safe -= assigned
    return safe


def named_tuples_of(module):
    classes = nodes_of(ast.ClassDef, module)
    return {cls.name for cls in classes if "NamedTuple" in map(ast.unparse, cls.bases)}


NAMED_TUPLES = set().union(*map(named_tuples_of, SOURCES.values()))


def foreign_dependencies(module, named_tuples=frozenset()):
    """Return "kernel: name" for each name that ties one of a module's kernels to another file.

    A named tuple counts even as an argument, because the order of its fields is compiled in.
    """
    safe = self_contained_names(module)
    foreign_tuples = named_tuples - named_tuples_of(module)
    found = []
    for function in kernels_of(module):
        parameters = {parameter.arg for parameter in nodes_of(ast.arg, function.args)}
        names = free_names(*function.body) - parameters - safe
        names |= free_names(function.args) & foreign_tuples
        found += [f"{function.name}: {name}" for name in sorted(names)]
    return found


@pytest.mark.parametrize("path", [path for path in SOURCES if kernels_of(SOURCES[path])])
def test_no_kernel_depends_on_another_file(path):
    found = foreign_dependencies(SOURCES[path], NAMED_TUPLES)
    assert not found, "Pass each value as a plain argument, or define it in the kernel's file."


def test_only_the_kernel_decorator_uses_numba():
    users = {
        path
        for path, module in SOURCES.items()
        for statement in nodes_of(ast.Import | ast.ImportFrom, module)
        if "numba" in ast.unparse(statement)
    }
    assert users == {"core/runtime/jit.py"}


@pytest.mark.parametrize(
    ("header", "expression", "name"),
    [
        ("from .other import DEPTH", "DEPTH", "DEPTH"),
        ("from .other import DEPTH as LIMIT", "LIMIT", "LIMIT"),
        ("from . import other", "other.DEPTH", "other"),
        ("from .other import helper", "helper(x)", "helper"),
        ("from .other import DEPTH\nHALF = DEPTH // 2\nLIMIT: int = HALF", "LIMIT", "LIMIT"),
        ("from .other import DEPTH\nLIMIT = 1\nLIMIT += DEPTH", "LIMIT", "LIMIT"),
        ("def read_limit(): ...\nLIMIT = read_limit()", "LIMIT", "LIMIT"),
    ],
)
def test_a_value_from_another_file_is_rejected(header, expression, name):
    module = ast.parse(f"{header}\n@kernel\ndef f(x): return {expression}")
    assert foreign_dependencies(module) == [f"f: {name}"]


def test_a_named_tuple_from_another_file_is_rejected():
    module = ast.parse("from .other import Row\n@kernel\ndef f(row: Row): return row.first")
    assert foreign_dependencies(module, {"Row"}) == ["f: Row"]


def test_a_kernel_may_use_its_own_file_and_numpy():
    source = """
        import numpy as np
        from .other import DEPTH, Indices
        LOW, HIGH = range(2)
        @kernel
        def f(DEPTH: Indices): return g(np.sum(DEPTH) + HIGH)
        @kernel
        def g(x): return max(x, LOW)
    """
    assert foreign_dependencies(ast.parse(dedent(source))) == []
