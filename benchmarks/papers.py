"""Repeat the experiments of Huang et al. (2004) and Weng et al. (2009) on public data.

    python -m benchmarks.papers [--data DIR] [--sample N] [--only nine|visitors|thinning]

Prints each table and puts it into docs/how-it-works/papers.md, with the plots beside it.
A run with --sample scores that many shoppers in each experiment, and only prints.
"""

import argparse
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any, cast

import numpy as np

from tuijian.app.operations.evaluate import experiment
from tuijian.evaluate import Comparison, Estimate, Evaluation, Experiment
from tuijian.evaluate.ground_truth import Case
from tuijian.evaluate.metrics import Lists, accuracy
from tuijian.evaluate.report.plots import bars, curves
from tuijian.evaluate.significance import LEVEL, Values, compare, paired_p
from tuijian.evaluate.splits import Histories, seeded_hashes
from tuijian.recommend import Recommender, Shopper, fit
from tuijian.recommend.methods.joint import WEIGHTS, Joint
from tuijian.recommend.methods.propagation import Propagation

DOCS = Path(__file__).parents[1] / "docs" / "how-it-works"
Exhibits = Iterator[tuple[str, str]]
"""Pairs of a name and its content, which is a Markdown table or an SVG plot."""

METHODS, APPROACHES = ("direct", "rules", "hopfield"), ("content", "collaborative", "hybrid")
NINE = [f"{method}:{approach}" for method in METHODS for approach in APPROACHES]

# Huang et al., table 4, in per cent and in the order of NINE.
PUBLISHED = {
    "precision": (1.85, 2.35, 2.98, 1.14, 3.49, 2.29, 1.23, 2.65, 3.39),
    "recall": (6.51, 13.2, 14.9, 3.98, 12.8, 7.95, 3.46, 15.0, 16.7),
}
# Table 5 of Huang et al. tests the 18 pairs that share a method or an approach. In PUBLISHED_SIGNS,
# "=" means no significant difference.
PUBLISHED_PAIRS = [
    *((f"{m}:{a}", f"{m}:{b}") for a, b in combinations(APPROACHES, 2) for m in METHODS),
    *((f"{m}:{a}", f"{n}:{a}") for m, n in combinations(METHODS, 2) for a in APPROACHES),
]
PUBLISHED_SIGNS = {"precision": "<<<<<<<><><>><==><", "recall": "<<<<<<<><>=>><<==<"}

VISIT_LENGTHS = (1, 2, 4, 6, 8, 10)
SHARES = (1, 2, 4, 8, 16)
"""The thinning experiment keeps 1/n of each customer's purchases, for each n here."""
THINNED_SAMPLE = 1000

AS_PUBLISHED = {"recommend": {"min_shoppers": 1}, "request": {"fill": False, "editions": True}}


def nine_configurations(data: Path, sample: int | None) -> Exhibits:
    """Repeat Huang et al.'s comparison of three methods, each with three approaches.

    Yield precision and recall at 50, and the 36 paired t-tests.
    """
    found: dict[str, Evaluation] = {}
    tests: dict[str, dict[str, list[Comparison]]] = {}
    for name in ("douban-small", "hahow", "movielens-100k"):
        fitted = _halved(data / name, sample)
        lists = {method: fitted.lists(method) for method in (*NINE, "popular")}
        found[name] = fitted.score(lists)
        values = {method: _scores(fitted, lists[method]) for method in NINE}
        tests[name] = {
            metric: compare({method: values[method][metric] for method in NINE}, metric)
            for metric in PUBLISHED
        }
    yield "everyone", _precision_and_recall(found, "everyone")
    yield "full-lists", _precision_and_recall(found, "full lists")
    yield "signs", _signs(tests)
    yield "tests", _every_test(tests)
    shares = (percent / 100 for percent in PUBLISHED["recall"])
    panels = {"published": {m: Estimate(x, x, x) for m, x in zip(NINE, shares, strict=True)}}
    panels["published"]["popular"] = Estimate(0, 0, 0)
    for name, evaluation in found.items():
        panels[name] = {one.name: one.figures["recall"] for one in evaluation.outcomes}
    yield "nine.svg", bars(panels, ["popular"])


def _precision_and_recall(found: Mapping[str, Evaluation], part: str) -> str:
    """Tabulate precision and recall on one subset of the test, beside the published values."""

    def cell(evaluation: Evaluation, method: str) -> str:
        outcome = evaluation[method]
        figures = outcome.figures if part == "everyone" else outcome.slices.get(part)
        if not figures:
            return "–"
        has_short_lists = part == "everyone" and outcome.filled < 0.995
        filled = f" ({outcome.filled:.0%})" if has_short_lists else ""
        return " / ".join(f"{100 * figures[metric].mean:.2f}" for metric in PUBLISHED) + filled

    published = [f"{p} / {r}" for p, r in zip(*PUBLISHED.values(), strict=True)]
    rows = [
        [method, theirs, *(cell(evaluation, method) for evaluation in found.values())]
        for method, theirs in zip([*NINE, "popular"], [*published, "–"], strict=True)
    ]
    sizes = ["customers", 287, *(f"{one.sizes.get(part, 0):,}" for one in found.values())]
    return _table(["configuration", "published", *found], [*rows, sizes])


def _signs(tests: Mapping[str, Mapping[str, Sequence[Comparison]]]) -> str:
    """Tabulate which method of each pair is significantly better, beside the published result."""

    def sign(test: Comparison) -> str:
        if test.p >= LEVEL:
            return "="
        return ">" if test.difference > 0 else "<"

    def signs(comparisons: Sequence[Comparison]) -> list[str]:
        by_pair = {(test.a, test.b): test for test in comparisons}
        return [sign(by_pair[pair]) for pair in PUBLISHED_PAIRS]

    columns = {"published": [list(theirs) for theirs in PUBLISHED_SIGNS.values()]}
    columns |= {name: [signs(both) for both in tested.values()] for name, tested in tests.items()}
    rows = [
        [*pair, *(f"`{precision[row]} {recall[row]}`" for precision, recall in columns.values())]
        for row, pair in enumerate(PUBLISHED_PAIRS)
    ]
    agreeing = [np.sum(np.array(ours) == columns["published"]) for ours in columns.values()]
    return _table(["a", "b", *columns], [*rows, ["as published, of 36", "", "", *agreeing[1:]]])


def _every_test(tests: Mapping[str, Mapping[str, Sequence[Comparison]]]) -> str:
    columns = {
        f"{name}, {metric}": [
            f"{'+' if test.difference > 0 else '−'} {_p(test.p)} ({_p(test.p_holm)})"
            for test in comparisons
        ]
        for name, tested in tests.items()
        for metric, comparisons in tested.items()
    }
    rows = zip(combinations(NINE, 2), *columns.values(), strict=True)
    return _table(["a", "b", *columns], ([*pair, *cells] for pair, *cells in rows))


def visitors(data: Path, sample: int | None) -> Exhibits:
    """Repeat Weng et al.'s experiment on anonymous visitors.

    Yield recall at 20 for each visit length, and for each weight of the category tree in `joint`.
    """
    folder = data / "book-crossing"
    fitted = experiment(
        folder / "train.csv",
        items=folder / "items.csv",
        protocol="visitors",
        sample=sample,
        config=AS_PUBLISHED,
    )
    joint = cast(Joint, fitted.recommender.scorer("joint"))

    def six_methods(cases: Sequence[Case]) -> dict[str, Lists]:
        asked = replace(fitted, cases=cases)
        lists = {name: asked.lists(name) for name in ("tree", "associate", "propagation")}
        lists["propagation, carried"] = _lists(asked, "propagation", joint.propagation)
        return lists | {name: asked.lists(name) for name in ("joint", "popular")}

    lists = six_methods(fitted.cases)
    found, one_layer = fitted.score(lists), _scores(fitted, lists["associate"])["recall"]
    drawn = {
        one.name: {band: figures["recall"] for band, figures in one.histories.items()}
        for one in found.outcomes
    }
    rows = [
        [
            name,
            *(f"{point.mean:.3f}" for point in line.values()),
            f"{found[name].figures['recall'].mean:.4f}",
            _gain(_scores(fitted, lists[name])["recall"], one_layer),
        ]
        for name, line in drawn.items()
    ]
    sizes = ["visitors", *(f"{found.sizes[band]:,}" for band in (*drawn["joint"], "everyone")), ""]
    yield "lengths", _table(["method", *drawn["joint"], "all", "against associate"], [*rows, sizes])

    long = [case for case in fitted.cases if len(case.seen | case.wanted) > VISIT_LENGTHS[-1]]
    grown: dict[str, dict[str, Estimate]] = {name: {} for name in lists}
    for length in VISIT_LENGTHS:
        cut = replace(fitted, cases=[_with_head(case, length) for case in long])
        for name, made in six_methods(cut.cases).items():
            grown[name][str(length)] = Estimate.of(_scores(cut, made)["recall"])
    panels = {"recall@20, random heads": drawn, f"the same {len(long)} visitors and tails": grown}
    yield "lengths.svg", curves(panels, "books in the visit", ["popular"])
    yield from _joint_weights(fitted, joint)


def _with_head(case: Case, length: int) -> Case:
    """Rebuild a test case with `length` known items.

    The wanted items are the same for any length.
    """
    items = sorted(case.seen | case.wanted)
    items = [items[place] for place in np.argsort(seeded_hashes(items, 0, case.id))]
    head, tail = items[:length], items[VISIT_LENGTHS[-1] :]
    return Case(case.id, Shopper(items=head), frozenset(head), frozenset(tail))


def _joint_weights(fitted: Experiment, joint: Joint) -> Exhibits:
    by_weight = {w: _lists(fitted, "joint", replace(joint, weight=w)) for w in WEIGHTS}
    recalls = {weight: _scores(fitted, made)["recall"] for weight, made in by_weight.items()}
    rows = [
        [
            f"{weight} (chosen in training)" if weight == joint.weight else f"{weight}",
            f"{values.mean():.4f}",
            _gain(values, recalls[0]),
        ]
        for weight, values in recalls.items()
    ]
    yield "weights", _table(["weight of the tree", "recall@20", "against weight 0"], rows)
    line = {f"{weight}": Estimate.of(values) for weight, values in recalls.items()}
    yield "weights.svg", curves({"recall@20": {"joint": line}}, "weight of the tree")


def thinning(data: Path, sample: int | None) -> Exhibits:
    """Compare direct retrieval with the Hopfield net as the training purchases are thinned out."""
    pairs = [(f"direct:{approach}", f"hopfield:{approach}") for approach in APPROACHES[1:]]
    panels: dict[str, dict[str, dict[str, Estimate]]] = {}
    rows = []
    for name in ("douban-books", "movielens-100k"):
        whole = _halved(data / name, sample or THINNED_SAMPLE)
        lines = panels[f"{name}: recall@50"] = {}
        for share in SHARES:
            fitted, kept = _thinned(whole, share), f"1/{share}" if share > 1 else "all"
            recalls = {
                method: _scores(fitted, fitted.lists(method))["recall"]
                for method in (*pairs[0], *pairs[1], "popular")
            }
            for method, values in recalls.items():
                lines.setdefault(method, {})[kept] = Estimate.of(values)
            degrees = fitted.recommender.model.graph.purchases.degrees
            row = [name, kept, f"{degrees[degrees > 0].mean():.1f}"]
            for direct, hopfield in pairs:
                gain = _gain(recalls[hopfield], recalls[direct])
                row += [f"{recalls[direct].mean():.3f}", f"{recalls[hopfield].mean():.3f}, {gain}"]
            rows.append([*row, f"{recalls['popular'].mean():.3f}"])
    header = ["data", "kept", "items a customer", *pairs[0], *pairs[1], "popular"]
    yield "thinning", _table(header, rows)
    yield "thinning.svg", curves(panels, "share of the purchases kept", ["popular"])


def _thinned(whole: Experiment, share: int) -> Experiment:
    """Refit an experiment on the first 1/`share` of each customer's items, keeping at least one."""
    train, graph = whole.split.train, whole.recommender.model.graph
    histories = Histories.of(train, whole.settings.seed)
    fewer = train.subset(histories.place * share < histories.length)
    model = fit(
        fewer, graph.products, graph.customers, whole.recommender.model.settings, prepare=()
    )
    return replace(whole, recommender=Recommender(model))


def _halved(folder: Path, sample: int | None) -> Experiment:
    """Fit an experiment that is scored by the `halves` protocol.

    A data set with ratings.csv is split in halves here. The other data sets are already split.
    """
    customers = folder / "customers.csv"
    given: dict[str, Any] = {
        "items": folder / "items.csv",
        "sample": sample,
        "config": AS_PUBLISHED,
    }
    given["customers"] = customers if customers.exists() else None
    if (folder / "ratings.csv").exists():
        return experiment(folder / "ratings.csv", protocol="halves", **given)
    fitted = experiment(folder / "train.csv", test=folder / "test.csv", **given)
    return replace(fitted, split=replace(fitted.split, protocol="halves"))


def _lists(fitted: Experiment, method: str, scorer: Joint | Propagation) -> Lists:
    """Return a method's lists, using `scorer` in place of the model's own scorer for the method."""
    model = replace(fitted.recommender.model, prepared={method: scorer})
    return replace(fitted, recommender=Recommender(model)).lists(method)


def _scores(fitted: Experiment, lists: Lists) -> dict[str, Values]:
    return accuracy(lists, [case.wanted for case in fitted.cases], fitted.k, by_length=True)


def _gain(values: Values, base: Values) -> str:
    """Format the relative gain of `values` over `base`, with the p-value of a paired t-test."""
    if np.array_equal(values, base):
        return "level"
    gain = f"{values.mean() / base.mean() - 1:+.0%}".replace("-", "−")
    return f"{gain} (p {_p(paired_p(values, base))})"


def _p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _publish(name: str, exhibit: str) -> None:
    """Save a plot in papers/, or replace the table called `name` in papers.md, under `DOCS`."""
    if name.endswith(".svg"):
        (DOCS / "papers").mkdir(exist_ok=True)
        (DOCS / "papers" / name).write_text(exhibit, encoding="utf-8")
        return
    page, opening = DOCS / "papers.md", f"<!-- {name} -->\n"
    place = re.compile(f"{opening}.*?(?=<!-- end -->)", re.DOTALL)
    text = place.sub(f"{opening}\n{exhibit}\n\n", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")


def main() -> None:
    experiments = {"nine": nine_configurations, "visitors": visitors, "thinning": thinning}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sample", type=int)
    parser.add_argument("--only", choices=experiments, action="append")
    arguments = parser.parse_args()
    for chosen in arguments.only or experiments:
        for name, exhibit in experiments[chosen](arguments.data, arguments.sample):
            if not name.endswith(".svg"):
                print(f"{name}\n\n{exhibit}\n", flush=True)
            if not arguments.sample:
                _publish(name, exhibit)


if __name__ == "__main__":
    main()
