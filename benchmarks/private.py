"""`private-fit`: the users of each one-round method, whole runs, and the two simulators at n = 1e6.

Run from the checkout: python -m benchmarks.private [users | runs | simulators]
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.runs import measure
from numerics.private.fit.categories import Ranked, uniform
from numerics.private.fit.planning import Goal, by_formula, plan
from numerics.private.fit.procedures import METHODS, procedure
from numerics.private.fit.simulation import Experiment

EXAMPLES = ("uniform-100", "colours", "zipf", "cauchy-fit")
TARGET = 30
TRIALS = 10_000
LARGE = "problem: private-fit\np0: {pmf: 1, support: [1, 10000]}\nalpha: 1\ndelta: 0.2\n"
ONE_ROUND = ("unary", "k-ary", "optimised-unary", "public-coins")
BASELINES = {
    (100, 1): (414_000, 0.65),
    (1000, 1): (11_700_000, 0.5),
    (100, 3): (40_003, 0.65),
    (1000, 4): (545_004, 0.5),
}
"""By cells and alpha: the users measured for the better of unary and k-ary, and the target share of them."""


def by_totals(method: str, users: int) -> float:
    """Return the seconds for one trial, with its share of the null draws."""
    draft = by_formula(uniform(100), method, Goal(1.0, 0.2))
    start = time.process_time()
    experiment = Experiment.prepare(draft.procedure, users, 0.05, TRIALS, 0, "")
    experiment.rejections(draft.least_favourable, TRIALS, "")
    return (time.process_time() - start) / TRIALS


def user_by_user(method: str, users: int) -> float:
    """Return the seconds for one trial in vectorised NumPy, with the null draws given for free."""
    test, rng = procedure(method, np.full(100, 0.01), 1.0, False), np.random.default_rng(0)
    null = test.null(rng, users, 99)
    start = time.process_time()
    test.run(rng, rng.choice(100, users, p=test.p0), null)
    return time.process_time() - start


def users() -> None:
    print("uniform p0, delta 0.2; the power is simulated at the least favourable alternative:")
    for (size, alpha), (baseline, target) in BASELINES.items():
        plans = [plan(uniform(size), method, Goal(alpha, 0.2)) for method in ONE_ROUND]
        best = min(plans, key=lambda found: found.users)
        experiment = Experiment.prepare(best.procedure, best.users, 0.05, TRIALS, 0, "")
        power = experiment.rejections(best.least_favourable, TRIALS, "").rate
        print(f"  {size:,} cells, alpha {alpha}:", "; ".join(f"{p.method} {p.users:,}" for p in plans))
        print(f"    {best.users / baseline:.2f} of {baseline:,} (target {target}), power {power:.3f}")
    print("the users of unary over those of the best other method, by formula:")
    ratios = []
    for size, exponent, alpha in itertools.product((2, 5, 20, 200), (0, 1, 2), (0.3, 1, 3, 6)):
        weights = np.arange(1.0, size + 1) ** -exponent
        layout = Ranked(tuple(map(str, range(size))), weights / weights.sum(), 0.0, True, 1)
        unary, *others = (by_formula(layout, method, Goal(alpha, 0.1)).users for method in ONE_ROUND)
        ratios.append(unary / min(others))
    print(f"  from {min(ratios):.3f} to {max(ratios):.1f} on {len(ratios)} uniform and Zipf problems")


def runs() -> None:
    for name in EXAMPLES:
        wall, megabytes = measure(f"examples/{name}.yaml")
        print(f"{name:20} {wall:5.1f} s = {wall / TARGET:.2f} of {TARGET} s, {megabytes:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.yaml")
        file.write_text(LARGE)
        print("{:20} {:5.1f} s, {:.0f} MB".format("10,000 categories", *measure(str(file))))


def simulators() -> None:
    print("one trial on 100 cells, by totals:")
    for method in METHODS:
        fast, slow, vast = by_totals(method, 10**6), user_by_user(method, 10**6), by_totals(method, 10**9)
        print(
            f"  {method:20} {slow / fast:9,.0f}x as fast as user by user at n = 1e6 (target 1,000x), "
            f"and {vast / fast:.1f}x that time at n = 1e9"
        )


if __name__ == "__main__":
    for part in (users, runs, simulators):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
