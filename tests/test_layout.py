"""The rules that hold the folders apart, and what a wheel must contain."""

import ast
import doctest
import importlib
import re
import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "core": set(),
    "ingest": {"core"},
    "phrase": {"core"},
    "similarity": {"core", "phrase"},
    "recommend": {"core"},
    "evaluate": {"core", "recommend"},
    "live": {"core", "recommend"},
    "app": {"core", "ingest", "phrase", "similarity", "recommend", "evaluate", "live"},
}
SOURCES = [path.relative_to(ROOT) for top in MAY_IMPORT for path in (ROOT / top).rglob("*.py")]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


@cache
def import_statements(path):
    nodes = ast.walk(ast.parse((ROOT / path).read_text("utf-8")))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def module_of(path):
    return ".".join(["tuijian", *path.with_suffix("").parts]).removesuffix(".__init__")


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {name.split(".")[0] for name in run.stderr.split()}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_the_folders_below_it(folder):
    used = set()
    for path in (path for path in SOURCES if path.parts[0] == folder):
        for node in import_statements(path):
            if isinstance(node, ast.ImportFrom) and node.level == len(path.parts):
                used |= {node.module.split(".")[0]} if node.module else {n.name for n in node.names}
            else:
                assert "tuijian" not in ast.unparse(node), f"{path} must import relatively"
    assert used - {folder} <= MAY_IMPORT[folder]


def imported_by(path, modules):
    """Return the modules that a file imports, even inside functions or under `TYPE_CHECKING`."""
    package, imported = ".".join(["tuijian", *path.parent.parts]), set()
    for node in import_statements(path):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                imported.add(submodule if submodule in modules else source)
    return imported


def test_no_modules_import_each_other_in_a_cycle():
    modules = {module_of(path): path for path in SOURCES}
    imports = {name: imported_by(path, modules) for name, path in modules.items()}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_the_wheel_lists_every_package():
    packages = {module_of(path) for path in SOURCES if path.name == "__init__.py"}
    assert packages == set(SETUPTOOLS["packages"])


def test_the_wheel_lists_every_data_file():
    files = [path for top in MAY_IMPORT for path in (ROOT / top).rglob("*.*")]
    for path in (
        path for path in files if path.suffix != ".py" and "__pycache__" not in path.parts
    ):
        package = next(parent for parent in path.parents if (parent / "__init__.py").exists())
        name = module_of(package.relative_to(ROOT))
        patterns = SETUPTOOLS["package-data"]["*"] + SETUPTOOLS["package-data"].get(name, [])
        inside = path.relative_to(package).as_posix()
        assert any(fnmatch(inside, p) and p.count("/") == inside.count("/") for p in patterns), path


@pytest.mark.parametrize(
    "path", [path for path in SOURCES if ">>> " in (ROOT / path).read_text("utf-8")], ids=str
)
def test_docstring_examples_run(path, request):
    if re.search(r'(>>>|\.\.\.) .*"(model|\w+\.csv)"', (ROOT / path).read_text("utf-8")):
        request.getfixturevalue("in_demo_folder")
    assert doctest.testmod(importlib.import_module(module_of(path))).failed == 0


def test_help_loads_no_heavy_library():
    code = "from tuijian.app.cli import cli\ncli(['--help'], standalone_mode=False)"
    heavy = {"numpy", "polars", "pydantic", "numba", "fastapi", "joblib", "rich"}
    assert not loaded_by(code) & heavy


def test_recommending_loads_nothing_that_only_building_needs(demo_folder):
    model = str(demo_folder / "model")
    code = (
        f"from tuijian.recommend import Recommender\nshop = Recommender.open({model!r})\n"
        "assert shop.recommend('M0042', category='文學') and shop.similar('B001')"
    )
    assert not loaded_by(code) & {"polars", "sklearn", "opencc", "matplotlib"}
