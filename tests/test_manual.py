"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tuijian.app.cli import main
from tuijian.recommend import Recommender

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?://)([^)#]*)#?([^)]*)\)")
NOT_RUN = ("tuijian serve", "tuijian demo", "--scheduler")
"""These have tests of their own."""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=name_of
)
def test_the_examples_run(page, in_demo_folder):
    names = {"shop": Recommender.open("model")}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("shop.toml").write_text(code, "utf-8")
        else:
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith("tuijian ") and not any(part in line for part in NOT_RUN):
                    with pytest.raises(SystemExit) as end:
                        main(shlex.split(line.partition(" | ")[0], comments=True)[1:])
                    assert end.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in LINK.findall(page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = {docs / target for target, _ in LINK.findall((docs / "README.md").read_text("utf-8"))}
    assert set(docs.glob("*/*.md")) - listed == set()
