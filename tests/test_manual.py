"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tuijian.app.cli import main
from tuijian.app.demo import build_demo, demo_shop

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NOT_RUN = ("tuijian serve", "--scheduler")
"""These wait for clients or workers, and have tests of their own."""


@pytest.mark.parametrize(
    "page", ["README.md", "README.zh-Hant.md", "docs/quick-start.md", "docs/requests.md"]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(["books", "orders", "members"], demo_shop(), strict=True):
        table.write_csv(f"{name}.csv")
    names = {"shop": build_demo("model")}
    blocks = BLOCK.findall((ROOT / page).read_text("utf-8"))
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("tuijian ") and not any(part in line for part in NOT_RUN):
                with pytest.raises(SystemExit) as end:
                    main(shlex.split(line, comments=True)[1:])
                assert end.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
