import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tuijian.app.demo import build_demo, demo_shop

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for name, table in zip(["books", "orders", "members"], demo_shop(), strict=True):
        table.write_csv(folder / f"{name}.csv")
    build_demo(folder / "model")
    return folder


@pytest.fixture
def in_demo_folder(demo_folder, tmp_path, monkeypatch):
    """Work in a copy of the folder that the manual's examples assume."""
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "shop"))
