"""Fuzz the enclosed errors against the floating-point laws, on random densities, signals, d and k.

    python benchmarks/two_routes.py [cases] [seed]

A case counts as a miss if the two intervals do not meet. It prints every miss, every enclosure of a smooth
density that is wider than the manual says, and the counts.
"""

import math
import random
import sys
import time
from collections import Counter

from numerics.estimates import Estimate
from numerics.l0 import bounds
from numerics.l0.finite_d.ratio import labels_at
from theory.inputs.problems.loading import load
from theory.kernel.enclosure import Enclosure
from theory.l0.study import Study

DIMENSIONS = [
    10,
    14,
    24,
    50,
    100,
    300,
    1000,
    10**4,
    10**4,
    10**5,
    10**6,
    10**9,
    10**13,
    10**20,
    10**45,
    10**100,
]


def density(rng):
    """Return the keys of a random density, and whether it is smooth."""

    def number(low, high):
        return f"{rng.uniform(low, high):.2f}"

    u = rng.choice(["z", "z", f"((z - {number(-50, 50)})/{number(0.1, 9)})", "(1000*z)"])
    smooth = [
        {"psi": f"-{u}^4 + {number(-2, 3)}*{u}^2 + {number(-1, 1)}*{u}^3"},
        {"psi": f"-{u}^6 + {number(-1, 2)}*{u}^4 + {number(-2, 1)}*{u}^2 + {number(-1, 1)}*{u}"},
        {"psi": f"-{number(1, 6)}*log(1 + {u}^2)"},
        {"psi": f"-{number(0.5, 3)}*log(cosh({u})) + {number(-0.4, 0.4)}*{u}"},
        {"psi": f"-{number(0.5, 3)}*{u} - exp(-{u})"},
        {"psi": f"-{number(0.5, 3)}*sqrt(1 + {u}^2)"},
        {"psi": f"-{u}^2/2 + {number(0.1, 1)}*sin({number(1, 3)}*{u})"},
        {"density": f"exp(-{u}^2/2) + {number(0.05, 1)}*exp(-{number(0.2, 3)}*({u} - {number(0, 4)})^2)"},
    ]
    rough = [
        {"psi": f"-|{u}|^{rng.choice(['1', '1.5', '3'])}"},
        {"psi": f"-|z| + {number(-0.5, 0.5)}*z"},
        {"family": "huber", "parameters": {"corner": number(0.5, 2)}},
        {"density": f"z^{rng.randint(2, 6)}*exp(-z)", "support": [0, "inf"]},
        {"psi": rng.choice(["0", "-z", "-z^2"]), "support": [0, number(1, 3)]},
    ]
    return (rng.choice(smooth), True) if rng.random() < 0.75 else (rng.choice(rough), False)


def promised(name, d, k, share):
    if name == "truncated":
        return 5e-3 if d - 2 * k >= 10 else 1
    return 1e-9 if name == "bayes" or d >= 10**4 else 2e-3 if k + 1 < k / share else 1


def case(rng, tally):
    keys, is_smooth = density(rng)
    study = Study(load(keys))
    scale = math.sqrt(float(study.fisher)) if isinstance(study.fisher, Enclosure) else 1.0
    c = f"{rng.choice([0.05, 0.5, 1, 1, 1.5, 3, 7]) * rng.uniform(0.7, 1.3) / scale:.3g}"
    setting, d = Study(load(keys | {"c": c})).given, rng.choice(DIMENSIONS)
    breakdown = float(setting.total("tv", d)) / 2
    k = min(max(int(rng.choice([breakdown * rng.random(), breakdown ** rng.random()])), 1), (d - 1) // 2)
    where = f"{keys}, c = {c}, d = {d:.3g}, k = {k:.4g}"
    for name, budget in (("bayes", 0), ("truncated", k), ("clipped", k)):
        classifier, start = "truncated" if name == "bayes" else name, time.process_time()
        proved = setting.enclosed_error(classifier, d, budget)
        seconds, estimate = time.process_time() - start, setting.error(classifier, d, budget)
        if not isinstance(proved, Enclosure):
            outcome = "not enclosed"
        elif not isinstance(estimate, Estimate):
            outcome = "no estimate"
        elif not (estimate.lower <= proved.upper and proved.lower <= estimate.upper):
            outcome = "MISS"
        elif is_smooth and proved.upper - proved.lower > promised(name, d, k, k / breakdown):
            outcome = "too wide"
        else:
            outcome = (
                "no first digit" if proved.upper > max(10 * proved.lower, 1e-100) and is_smooth else "met"
            )
        tally[outcome] += 1
        if outcome != "met" or seconds > 10:
            bracket = proved.decimals()[1:] if isinstance(proved, Enclosure) else proved
            print(f"{outcome}: {name}, {where}: {bracket} and {estimate}, {seconds:.1f} s", flush=True)
    optimum, rate = setting.enclosed_optimum(d, k)[0], setting.numeric(bounds.erasure_rate, d, k)
    if isinstance(optimum, Enclosure) and isinstance(rate, float):
        erasure = bounds.erasure_bound(labels_at(setting.model.noise, float(c), d), d, k, rate)
        outcome = (
            "MISS"
            if optimum.lower > optimum.upper
            else "weak"
            if optimum.lower < erasure.lower - 0.002
            else "met"
        )
        tally[f"lower bound {outcome}"] += 1
        if outcome != "met":
            print(f"lower bound {outcome}: {where}: {optimum.decimals()} and {erasure}", flush=True)


def main(cases=20, seed=0):
    tally = Counter()
    for index in range(cases):
        case(random.Random(f"{seed}-{index}"), tally)
        if (index + 1) % 20 == 0 or index + 1 == cases:
            print(f"After {index + 1} cases: {dict(tally)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
