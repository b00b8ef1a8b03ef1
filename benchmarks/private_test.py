"""`private-test`: whole runs against their target, the best bit, the two simulators and binomial tails.

Run from the checkout: python -m benchmarks.private_test
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from flint import arb, ctx

from benchmarks.runs import measure
from numerics.private import simple
from numerics.private.response import RandomisedResponse
from theory.inputs.problems.kinds import PrivateTestProblem
from theory.inputs.problems.loading import load
from theory.kernel.binomial import binomial_cdf
from theory.private.simple.exhibits.tables import users_text
from theory.private.simple.study import Study

EXAMPLES = ("yes-no-survey", "normal-shift", "past-breakdown", "rare-answer")
TARGET = 10


def seconds(work: Callable[[], object]) -> float:
    work()
    start = time.process_time()
    work()
    return time.process_time() - start


def simulators(n: int = 10**6) -> None:
    test = simple.CountingTest(RandomisedResponse.at_level(1.0), n, cutoff=n // 3)
    source = simple.cell_source(np.array([0.9, 0.1]), np.array([False, True]))
    outliers = simple.Contamination(0.05, 1.0)
    users = seconds(lambda: simple.simulate_users(test, source, outliers, trials=20, seed=0, name="")) / 20
    counts = seconds(lambda: simple.simulate_counts(test, 0.1, outliers, trials=10**5, seed=0, name="")) / 1e5
    print(f"a trial at n = 1e6: by counts {users / counts:,.0f}x as fast as user by user (target 1,000x)")


def tails() -> None:
    with ctx.workprec(500):
        third = arb(1) / 3
    base, *others = (seconds(partial(binomial_cdf, 10**e // 3, 10**e, third)) for e in (6, 20, 100))
    ratios = " and ".join(f"{other / base:.1f}x" for other in others)
    print(
        f"a binomial tail to 30 digits: {1e3 * base:.1f} ms at n = 1e6, and {ratios} that at 1e20 and 1e100"
    )


def best_bit() -> None:
    rng = np.random.default_rng(0)
    weights = rng.integers(500, 1500, 10_000)
    tables = [dict(enumerate(w.tolist())) for w in (weights, weights + rng.integers(-60, 60, len(weights)))]
    cases = {
        "a tied cell": ([0, 0.5, 0.5], [0.02, 0.48, 0.5], 3),
        "two rare cells": ([0.5, 0.49, 0.01, 0], [0.49, 0.5, 0, 0.01], 5),
        "normal against Cauchy": ({"family": "normal"}, {"family": "cauchy"}, 4),
        "10,000 categories": ({"table": tables[0]}, {"table": tables[1]}, 3),
    }
    for name, (p0, p1, alpha) in cases.items():
        problem = load({"problem": "private-test", "p0": p0, "p1": p1, "alpha": alpha})
        assert isinstance(problem, PrivateTestProblem)
        study = Study(problem)
        scheffe, start = study.users("both"), time.process_time()
        best, spent = study.best_users("both"), time.process_time() - start
        print(f"{name:22} best bit {users_text(best)}, Scheffé {users_text(scheffe)}; found in {spent:.2f} s")


def main() -> None:
    for name in EXAMPLES:
        wall, megabytes = measure(f"examples/{name}.yaml")
        print(f"{name:16} {wall:5.1f} s = {wall / TARGET:.2f} of {TARGET} s, {megabytes:.0f} MB")
    best_bit()
    simulators()
    tails()


if __name__ == "__main__":
    main()
