"""Connect a real django-oscar shop as the manual says, and buy from the shop in Chromium.

python -m benchmarks.oscar_shop [FOLDER]

The shop sells the invented bookshop's books. FOLDER keeps django-oscar's virtual environment for
the next run, and the screenshots. The check needs the `test` dependencies and Chromium on PATH.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from secrets import token_hex

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.oscar_shop.visit import Visit
from tuijian.app import build, results, update
from tuijian.app.demo import demo_shop

REQUIREMENTS = ["django-oscar[sorl-thumbnail]==4.2.1", "django~=5.2.0"]
TUIJIAN = [sys.executable, "-c", "from tuijian.app.cli import main; main()"]
SCREENS = {"desktop": (1280, "M0042"), "phone": (360, "M0007")}  # The width, and who signs in.


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextmanager
def serving(command: list, address: str, log: Path, env: dict[str, str]) -> Iterator[None]:
    """Start a server, wait up to a minute for its first answer, and stop the server afterwards."""
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=60).get(address)
            yield
        finally:
            server.terminate()


def check(folder: Path, data: Path) -> None:
    python, model = folder / "venv/bin/python", data / "model"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)

    shop_port, port = free_port(), free_port()
    shop, service = f"http://localhost:{shop_port}", f"http://127.0.0.1:{port}"
    env = os.environ | {"TUIJIAN_TOKEN": token_hex(), "TUIJIAN_SIGNING_KEY": token_hex()}
    env |= {"TUIJIAN_URL": service, "SHOP_DATA": str(data), "DJANGO_SETTINGS_MODULE": "settings"}
    shop_env = env | {"PYTHONPATH": str(Path(__file__).parent / "shop")}
    in_shop = partial(subprocess.run, env=shop_env, cwd=data, check=True)

    books, orders, _ = demo_shop()
    books.write_csv(data / "demo-books.csv")
    orders.write_csv(data / "demo-orders.csv")
    in_shop([python, "-m", "django", "migrate", "--verbosity=0"])
    in_shop([python, "-m", "tables", "stock"])
    in_shop([python, "-m", "tables", "export"])
    exports = {"items": data / "products.csv", "events": data / "orders.csv"}
    build(**exports, out=model)

    (config := data / "shop.toml").write_text(f'[serve]\norigins = ["{shop}"]\n')
    serve = [*TUIJIAN, "serve", model, "--config", config, "--port", port, "--workers=1"]
    runserver = [python, "-m", "django", "runserver", shop_port, "--noreload"]
    with (
        serving(serve, service, folder / "service.log", env),
        serving(runserver, shop, folder / "shop.log", shop_env),
        sync_playwright() as playwright,
    ):
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program)
        for screen, is_signed_in in product(SCREENS, [False, True]):
            width, member = SCREENS[screen]
            name = f"{screen}-{'customer' if is_signed_in else 'guest'}"
            size = {"width": width, "height": 900}
            with browser.new_context(base_url=shop, viewport=size) as tabs:
                visit = Visit(tabs, [shop, service], model, folder / name)
                revenue = visit.run(member if is_signed_in else None)
            print(f"{name}: passed, and NT${revenue:.0f} was credited to the shelf")

    before = results(model)["placements"]
    in_shop([python, "-m", "tables", "export"])
    update(model, **exports)
    assert results(model)["placements"] == before, "the nightly export changed the results"
    subprocess.run([*TUIJIAN, "results", model], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    kept = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as temporary:
        check((kept or Path(temporary)).resolve(), Path(temporary))
