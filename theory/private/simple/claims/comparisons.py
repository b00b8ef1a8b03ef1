"""The pairs of routes that `self-check` holds against each other in a `private-test` run."""

from collections.abc import Iterator

import numpy as np

from numerics.binomial import at_least
from numerics.chunks import stream
from numerics.estimates import Estimate, Tally
from reports.record import Step
from theory.claims.numbers import cell, enclosed
from theory.claims.verdicts import Computed, agreement, at_most, every
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.separation import as_ball
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users

DRAWS = 400_000
"""Enough to see a share that is off by 0.004, and drawn in a moment."""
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
            # Either may be an equality, so it is enough that the enclosures allow both.
            holds = every((at_most(h.lower(), tv.upper()), at_most((tv * tv).lower(), (h * (2 - h)).upper())))
        detail = f"TV is {cell(enclosed(pair.tv))} and $H^2$ is {cell(pair.hellinger2)}."
    return Step(
        title="Total variation against Hellinger",
        text="The two distances are separate sums or integrals, and each bounds the other.",
        general=r"H^2 \le \mathrm{TV} \le \sqrt{H^2(2 - H^2)}",
        check=Computed(kind="inequality", passed=holds, detail=detail),
    )


def _draws(study: Study) -> Step:
    assert not isinstance(study.sources, Missing)
    bits = (
        source(stream(study.problem.seed, f"bits p{i}"), (DRAWS,)) for i, source in enumerate(study.sources)
    )
    tallies = [Tally(int(np.count_nonzero(drawn)), DRAWS) for drawn in bits]
    shares = [_widened(Enclosure.of(share)) for share in study.test.shares]
    return Step(
        title="The Scheffé set against draws",
        text=f"Of {DRAWS:,} values drawn from each hypothesis, the share outside $A$ must match its "
        "probability.",
        check=agreement(zip(tallies, shares, strict=True)),
    )


def _tails(study: Study) -> Step:
    test, agreed = study.test, []
    for n in (n for n in study.sizes if n <= 10**9):
        cutoff = test.midpoint(n)[1]
        for ones, rate, tail in zip(
            (cutoff + 1, n - cutoff), test.error_rates, test.errors(n, cutoff, 8), strict=True
        ):
            scipy = float(at_least(ones, n, min(max(float(rate), 0), 1)))
            agreed.append(tail.lower * (1 - 1e-5) - 1e-200 <= scipy <= tail.upper * (1 + 1e-5) + 1e-200)
    return Step(
        title="Binomial tails against SciPy",
        text="Each enclosed error, at n up to 1e9, must match SciPy's incomplete beta function to five "
        "digits.",
        check=Computed(passed=every(agreed), detail=f"{sum(agreed)} of {len(agreed)} match."),
    )


def _simulations(study: Study) -> Iterator[Step]:
    for route, text in _ROUTES.items():
        pairs = [
            (tally, _widened(exact))
            for run in study.simulations
            if run.route == route
            for tally, exact in zip(run.errors, study.test.errors(run.n, run.cutoff, 8), strict=True)
        ]
        if pairs:
            yield Step(
                title=f"Exact errors against the simulation ({route})",
                text=f"{text} The exact errors of both types must lie in its intervals.",
                check=agreement(pairs),
            )


def _widened(exact: Enclosure) -> Estimate:
    return Estimate.probability(float(exact), float(exact.upper - exact.lower) / 2 + _SLACK)


def _sizes(study: Study) -> Step:
    ordered = []
    for name in REGIMES:
        users, needed = study.users(name), study.needed(name)
        enough = bounds.hoeffding_users(study.regime(name), study.target)
        if isinstance(users, Users) and isinstance(needed, int) and isinstance(enough, int):
            ordered.append(needed <= users.enough and users.least <= enough)
    return Step(
        title="Sample sizes against their bounds",
        text="The least $n$, found by a search over exact risks, must lie between what the two bounds imply.",
        check=Computed(
            kind="inequality",
            passed=every(ordered),
            detail=f"It does in {sum(ordered)} of {len(ordered)} regimes." if ordered else "No n is enough.",
        ),
    )
