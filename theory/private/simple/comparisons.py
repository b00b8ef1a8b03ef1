"""The pairs of routes that `self-check` holds against each other in a `private-test` run."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from numerics.chunks import stream
from numerics.intervals import Tally
from reports.record import Check, Step
from theory.claims import FALSE_ALARM
from theory.enclosure import Enclosure, Missing
from theory.private.simple import bounds
from theory.private.simple.separation import as_ball
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users
from theory.rows import cell, count

DRAWS = 400_000
_SLACK = 1e-6
"""Covers the sampler's error, and the rounding of a probability to a float at n up to 1e15."""
_ROUTES = {
    "counts": "The simulation by counts draws how many users are outliers, hold 1 and are flipped.",
    "direct": "The direct simulation draws every user's value, replaces the outliers and flips each bit.",
}


def comparisons(study: Study, ids: frozenset[str]) -> Iterator[Step]:
    if isinstance(study.pair, Missing) or ids <= {"privacy"}:
        return
    yield _distances(study)
    if study.problem.trials and not isinstance(study.sources, Missing):
        yield _draws(study)
    if ids & {"risk", "best_risk", "upper-bound"}:
        yield _tails(study)
    if ids & {"risk", "upper-bound"}:
        yield from _simulations(study)
    if ids & {"sample_size", "sample_size_lower"}:
        yield _sizes(study)


def _distances(study: Study) -> Step:
    pair, holds, detail = study.separation, None, "The Hellinger distance is missing."
    if isinstance(pair.hellinger2, Enclosure):
        with study.test.precise():
            tv, h = as_ball(pair.tv), pair.hellinger2.ball
            holds = not (h > tv or tv * tv > h * (2 - h))
        detail = f"TV is {cell(study.enclose(pair.tv))} and $H^2$ is {cell(pair.hellinger2)}."
    return Step(
        title="Total variation against Hellinger",
        text="The two distances are separate sums or integrals, and each bounds the other.",
        general=r"H^2 \le \mathrm{TV} \le \sqrt{H^2(2 - H^2)}",
        check=Check(kind="inequality", passed=holds, detail=detail),
    )


def _draws(study: Study) -> Step:
    assert not isinstance(study.sources, Missing)
    tallies = [
        Tally(
            int(np.count_nonzero(source(stream(study.problem.seed, f"bits p{i}"), (DRAWS,)))), DRAWS, _SLACK
        )
        for i, source in enumerate(study.sources)
    ]
    intervals = [tally.interval(1 - FALSE_ALARM / 4) for tally in tallies]
    sides = [f"{cell(tally)} against {a:.5g}" for tally, a in zip(tallies, study.shares, strict=True)]
    with study.test.precise():
        first, second = (as_ball(miss) for miss in study.separation.misses)
        pairs = zip(intervals, (first, 1 - second), strict=True)
        agree = not any(share < seen.lower or share > seen.upper for seen, share in pairs)
    return Step(
        title="The Scheffé set against draws",
        text=f"Of {count(DRAWS)} values drawn from each hypothesis, the share outside $A$ must match its "
        "probability.",
        check=Check(
            kind="simulation",
            passed=agree,
            detail=f"{'; '.join(sides)}.",
        ),
    )


def _tails(study: Study) -> Step:
    test, agreed = study.test, []
    for n in (n for n in study.sizes if n <= 10**9):
        cutoff = test.midpoint(n)[1]
        for k, wrong, tail in zip(
            (cutoff, n - cutoff - 1), test.wrong, test.errors(n, cutoff, 8), strict=True
        ):
            scipy = float(betainc(k + 1, n - k, min(max(float(wrong), 0), 1))) if 0 <= k < n else float(k < 0)
            agreed.append(tail.lower * (1 - 1e-5) - 1e-200 <= scipy <= tail.upper * (1 + 1e-5) + 1e-200)
    return Step(
        title="Binomial tails against SciPy",
        text="Each enclosed error, at n up to 1e9, must match SciPy's incomplete beta function to five "
        "digits.",
        check=Check(
            kind="computation",
            passed=all(agreed) if agreed else None,
            detail=f"{sum(agreed)} of {len(agreed)} match.",
        ),
    )


def _simulations(study: Study) -> Iterator[Step]:
    confidence = 1 - FALSE_ALARM / 2 / max(2 * len(study.simulations), 1)
    for route, text in _ROUTES.items():
        runs, missed = [run for run in study.simulations if run.route == route], []
        for run in runs:
            for kind, tally, exact in zip(
                ("I", "II"), run.errors, study.test.errors(run.n, run.cutoff, 8), strict=True
            ):
                seen = tally.interval(confidence)
                if exact.upper < seen.lower - _SLACK or seen.upper + _SLACK < exact.lower:
                    missed.append(
                        f"at n = {count(run.n)} the error of type {kind} is {cell(tally)}, not {cell(exact)}"
                    )
        if runs:
            detail = (
                "; ".join([f"{2 * len(runs) - len(missed)} of {2 * len(runs)} errors agree", *missed[:2]])
                + "."
            )
            yield Step(
                title=f"Exact errors against the simulation ({route})",
                text=f"{text} Each type of error must lie in its interval; together these miss in under 1 "
                "run in 1,000.",
                check=Check(kind="simulation", passed=not missed, detail=detail),
            )


def _sizes(study: Study) -> Step:
    ordered = []
    for name in REGIMES:
        test, users = study.regime(name), study.users(name)
        needed, enough = (
            bounds.users_needed(test, study.problem.risk),
            bounds.hoeffding_users(test, study.problem.risk),
        )
        if isinstance(users, Users) and isinstance(needed, int) and isinstance(enough, int):
            ordered.append(needed <= users.enough and users.least <= enough)
    return Step(
        title="Sample sizes against their bounds",
        text="The least $n$, found by a search over exact risks, must lie between what the two bounds imply.",
        check=Check(
            kind="inequality",
            passed=all(ordered) if ordered else None,
            detail=f"It does in {sum(ordered)} of {len(ordered)} regimes.",
        ),
    )
