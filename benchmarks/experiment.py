"""Measure how often an experiment's interval holds the true gain, on simulated shoppers.

python -m benchmarks.experiment

Of 20,000 shoppers, a tenth buy. The arms are drawn by the product's own hash, anew for each run.
"""

from collections.abc import Callable

import numpy as np

from tuijian.live import ExperimentSettings
from tuijian.live.experiment import Experiment
from tuijian.live.reporting.gain import relative_gain

N_SHOPPERS, N_RUNS, N_DRAWS = 20_000, 2_000, 20
GAIN = 0.1
SPENDING: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "log-normal, σ = 1.2": lambda chance: chance.lognormal(6, 1.2, N_SHOPPERS),
    "log-normal, σ = 1.8": lambda chance: chance.lognormal(6, 1.8, N_SHOPPERS),
    "Pareto, α = 2.1": lambda chance: 300 * (1 + chance.pareto(2.1, N_SHOPPERS)),
}


def arms(share: float, name: str) -> np.ndarray:
    experiment = Experiment(ExperimentSettings(name=name, days=1, share=share), 0)
    return np.array([experiment.drawn_arm(str(n), None) for n in range(N_SHOPPERS)])


def main() -> None:
    chance = np.random.default_rng(0)
    for share in 0.5, 0.1:
        draws = [arms(share, str(n)) for n in range(N_DRAWS)]
        for name, spending in SPENDING.items():
            missed = []
            for run in range(N_RUNS):
                control, row = draws[run % N_DRAWS], []
                for gain in 0, GAIN:  # The gain is planted as more buyers.
                    buys = chance.random(N_SHOPPERS) < np.where(control, 0.1, 0.1 * (1 + gain))
                    spent = buys * spending(chance)
                    found = relative_gain(spent[~control], spent[control])
                    row.append(not (found and found["low"] <= gain <= found["high"]))
                missed.append(row)
            differ, outside = np.mean(missed, axis=0)
            print(
                f"control {share:.0%}, {name:20} "
                f"equal arms differ {differ:.1%}, the gain is inside {1 - outside:.1%}"
            )


if __name__ == "__main__":
    main()
