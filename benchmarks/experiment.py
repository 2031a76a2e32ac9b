"""Check an experiment's interval and its plan on simulated shoppers.

python -m benchmarks.experiment [--only interval|checkout|plan]...

`interval` tests the statistics alone. `checkout` runs whole experiments through a `LiveShop` and
`results`, with customers who sign in only to pay. `plan` compares `results --plan` with the gain
that simulated experiments really find four times in five.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

from tuijian.app import build, results
from tuijian.core.arrays import DAY
from tuijian.live import ExperimentSettings, LiveShop
from tuijian.live.experiment import Experiment
from tuijian.live.reporting.figures import ExperimentFigures, Gain
from tuijian.live.reporting.gain import relative_gain
from tuijian.live.reporting.plan import HISTORY_DAYS, PLANNED_DAYS
from tuijian.live.storage.journal import Showing

GAIN = 0.1
Spending = Callable[[np.random.Generator, int], np.ndarray]
SPENDING: dict[str, Spending] = {
    "log-normal, σ = 1.2": lambda chance, n: chance.lognormal(6, 1.2, n),
    "log-normal, σ = 1.8": lambda chance, n: chance.lognormal(6, 1.8, n),
    "Pareto, α = 2.1": lambda chance, n: 300 * (1 + chance.pareto(2.1, n)),
}
BOOKS = pl.DataFrame({"item_id": [f"B{n}" for n in range(30)]}).with_columns(title="item_id")


def holds(found: Gain | None, gain: float) -> bool:
    return found is not None and found["low"] <= gain <= found["high"]


def interval(_: Path, n_shoppers: int = 20_000, n_runs: int = 2_000) -> None:
    """Count how often the interval holds the truth, if a tenth of the shoppers buy."""
    chance = np.random.default_rng(0)

    def arms(share: float, name: str) -> np.ndarray:
        experiment = Experiment(ExperimentSettings(name=name, days=1, share=share), 0)
        return np.array([experiment.drawn_arm(str(n), None) for n in range(n_shoppers)])

    for share in 0.5, 0.1:
        draws = [arms(share, str(n)) for n in range(20)]
        for name, spending in SPENDING.items():
            n_held = {0: 0, GAIN: 0}
            for run in range(n_runs):
                control = draws[run % len(draws)]
                for gain in n_held:  # The gain is planted as more buyers.
                    buys = chance.random(n_shoppers) < np.where(control, 0.1, 0.1 * (1 + gain))
                    spent = buys * spending(chance, n_shoppers)
                    n_held[gain] += holds(relative_gain(spent[~control], spent[control]), gain)
            print(
                f"control {share:.0%}, {name:20} equal arms differ {1 - n_held[0] / n_runs:.1%}, "
                f"the gain is inside {n_held[GAIN] / n_runs:.1%}"
            )


def experiment_with_checkouts(
    model: Path, run: int, gain: float, *, names_session: bool = True
) -> ExperimentFigures:
    """Run a week of 1,500 visits by 1,000 people, each of whom has one or two browsers.

    A visit starts as a guest. It ends in an order with a chance of 20%, raised by `gain` if the
    guest saw the usual lists. The order is the first thing that names the customer.
    """
    chance, start = np.random.default_rng(run), time.time()
    folder = shutil.copytree(model, model.with_name("run"))
    shop = LiveShop.open(folder, {"experiment": {"name": f"run {run} {gain}", "days": 7}})
    with closing(shop):
        for day in range(6):
            orders, now = [], start + 60 + day * DAY
            with patch("time.time", lambda now=now: now):
                with shop.recorder.buffering():
                    for person in chance.choice(1_000, 250, replace=False).tolist():
                        session = f"browser {person} {int(chance.random() < 0.25)}"
                        showing, arm = shop.arms.assign(Showing(now, None, session), "home")
                        shop.recorder.add(showing)
                        if chance.random() < 0.2 * (1 + gain * (arm == "usual")):
                            order = {"order_id": f"{day} {person}", "customer_id": f"c{person}"}
                            order["session_id"] = session if names_session else None
                            price = round(chance.lognormal(6, 0.8))
                            orders.append(order | {"price": price})
                shop.record([one | {"event": "purchase", "item_id": "B1"} for one in orders])
    with patch("time.time", lambda: start + 8 * DAY):
        found = results(folder)["experiment"]
    shutil.rmtree(folder)
    assert found
    return found


def checkout(scratch: Path, n_runs: int = 300) -> None:
    build(BOOKS, out=(model := scratch / "checkout"))
    for gain in 0, 0.3:
        runs = [experiment_with_checkouts(model, run, gain) for run in range(n_runs)]
        gains = [run["gain"] and run["gain"]["revenue"] for run in runs]
        print(
            f"a gain of {gain:.0%} is inside {np.mean([holds(one, gain) for one in gains]):.1%} "
            f"of {n_runs} intervals. The mean estimate is "
            f"{np.mean([one['estimate'] for one in gains if one]):+.1%}, and "
            f"{np.mean([run['saw_both'] for run in runs]):.0f} customers saw both arms."
        )
    unlinked = experiment_with_checkouts(model, 0, 0.3, names_session=False)
    print("If orders name no session:", unlinked["verdict"])


def true_detectable_gain(rates: np.ndarray, spending: Spending, days: float) -> float:
    """Find the gain that 400 simulated experiments report four times in five."""
    chance, needed = np.random.default_rng(0), []
    for _ in range(400):
        buyers = np.repeat(np.arange(len(rates)), chance.poisson(rates * days))
        spent = np.bincount(buyers, spending(chance, len(buyers)), len(rates))
        control = chance.random(len(rates)) < 0.5
        # Multiplying the usual arm's spending multiplies its interval too. So each run gives the
        # smallest gain that would lift its interval above 0.
        if found := relative_gain(spent[~control], spent[control]):
            needed.append(1 / (1 + found["low"]) - 1)
    return float(np.quantile(needed, 0.8))


def invented_orders(rates: np.ndarray, spending: Spending, seed: int) -> pl.DataFrame:
    chance = np.random.default_rng(seed)
    buyers = np.repeat(np.arange(len(rates)), chance.poisson(rates * HISTORY_DAYS))
    n_orders = len(buyers)
    orders = {
        "customer_id": buyers + 1,
        "order_id": np.arange(n_orders),
        "item_id": BOOKS["item_id"].gather(chance.integers(0, len(BOOKS), n_orders)),
        "time": (time.time() - chance.uniform(1, HISTORY_DAYS, n_orders) * DAY).astype(int),
        "price": spending(chance, n_orders).round(),
    }
    return pl.DataFrame(orders)


def plan(scratch: Path, n_histories: int = 10) -> None:
    """Plan from invented histories, and compare with experiments on the same customers."""
    for n_customers in 5_000, 50_000:
        # Orders a day. A few customers order often, and most of them hardly ever.
        rates = np.random.default_rng(0).gamma(0.5, 0.008, n_customers)
        for name, spending in SPENDING.items():
            truths = {days: true_detectable_gain(rates, spending, days) for days in PLANNED_DAYS}
            ratios = []
            for seed in range(n_histories):
                build(BOOKS, invented_orders(rates, spending, seed), out=scratch / "plan")
                for one in results(scratch / "plan", plan=True).get("plan", []):
                    ratios.append((one["revenue"] or np.inf) / truths[int(one["days"])])
                shutil.rmtree(scratch / "plan")
            print(
                f"{n_customers:>6,} customers, {name:20} the truth at 4 weeks is {truths[28]:.0%}. "
                f"plan / truth: median {np.median(ratios):.2f}, "
                f"{np.sum(np.abs(np.array(ratios) - 1) <= 0.25)} of {len(ratios)} within a quarter"
            )


PARTS = {"interval": interval, "checkout": checkout, "plan": plan}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    with TemporaryDirectory() as scratch:
        for name in parser.parse_args().only or PARTS:
            PARTS[name](Path(scratch))


if __name__ == "__main__":
    main()
