"""Compare the rate of recorded home pages through `/public/shelves` and through `/v1/shelves`.

python -m benchmarks.public [--model FOLDER] [--seconds 3]

Half of the pages are for customers, and half for new guests. Both routes give the same fields.
The rate limits are too high to refuse anything. `wrk` shares the cores with the service.
"""

import argparse
import json
import random
import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import load
from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.app.service import shopper_token
from tuijian.app.service.public.bodies import SHOWN_COLUMNS
from tuijian.recommend import Recommender

SIGNING_KEY = "an-invented-signing-key"
SETTINGS = """
[serve]
origins = ["https://shop.example"]
requests_per_address = 1_000_000_000
[live]
fold_minutes = 0
"""
N_ROUNDS = 11


def requests_by_route(shop: Recommender, seed: int) -> dict[str, list[str]]:
    chance, private, public = random.Random(seed), [], []
    fields = [name for name in SHOWN_COLUMNS if name in shop.data.items.columns]
    for number in range(20_000):
        customer = chance.choice(shop.data.customer_ids) if number % 2 else None
        page = {"placement": "home", "session": chance.randbytes(16).hex()}
        private.append(page | {"customer": customer, "fields": fields})
        public.append(page | {"shopper": customer and shopper_token(SIGNING_KEY, customer)})
    routes = {"/v1/shelves": private, "/public/shelves": public}
    return {path: [f"{path} {json.dumps(one)}" for one in routes[path]] for path in routes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default, one of douban-books is built")
    parser.add_argument("--seconds", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model, settings = Path(scratch, "model"), Path(scratch, "shop.toml")
        if given.model:
            shutil.copytree(given.model, model)
        else:
            build(DATA / "douban-books/items.csv", DATA / "douban-books/train.csv", out=model)
        settings.write_text(SETTINGS)
        shop, rates = Recommender.open(model), {}
        secrets = {"TUIJIAN_TOKEN": load.TOKEN, "TUIJIAN_SIGNING_KEY": SIGNING_KEY}
        with load.service(sys.executable, model, f"--config={settings}", **secrets) as port:
            for requests in requests_by_route(shop, N_ROUNDS).values():
                load.at_rest(port, requests, given.seconds)  # Warms the workers up.
            for seed in range(N_ROUNDS):
                for path, requests in requests_by_route(shop, seed).items():
                    with load.under_load(port, requests, given.seconds) as figures:
                        pass
                    rates.setdefault(path, []).append(figures["per second"])
                    print(path, figures)
    private, public = map(median, rates.values())
    print(f"median pages a second: /v1 {private}, /public {public} ({public / private:.0%})")


if __name__ == "__main__":
    main()
