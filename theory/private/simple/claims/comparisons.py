"""The pairs of routes that `self-check` holds against each other in a `private-test` run."""

from collections.abc import Iterator, Sequence

import numpy as np

from numerics.binomial import at_least
from numerics.chunks import stream
from numerics.estimates import Estimate, Tally
from numerics.private.simple import Source
from reports.record import Step
from theory.claims.numbers import cell, enclosed
from theory.claims.verdicts import Computed, agreement, at_most, every
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.best_bit import Best
from theory.private.simple.one_bit import BitTest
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
    if ids & {"sample_size", "cutoff", "sample_size_lower"}:
        yield _sizes(study)
    if ids & {"best_sample_size", "best_cutoff", "best_level", "best_power"}:
        yield from _best_bit(study)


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


def _shares(
    study: Study, test: BitTest, sources: Sequence[Source], name: str
) -> list[tuple[Tally, Estimate]]:
    """Pair the share of drawn values whose bit is 1 with its probability, under each hypothesis."""
    bits = (source(stream(study.problem.seed, f"{name} p{i}"), (DRAWS,)) for i, source in enumerate(sources))
    tallies = [Tally(int(np.count_nonzero(drawn)), DRAWS) for drawn in bits]
    return list(zip(tallies, (_widened(Enclosure.of(share)) for share in test.shares), strict=True))


def _draws(study: Study) -> Step:
    assert not isinstance(study.sources, Missing)
    return Step(
        title="The Scheffé set against draws",
        text=f"Of {DRAWS:,} values drawn from each hypothesis, the share outside $A$ must match its "
        "probability.",
        check=agreement(_shares(study, study.test, study.sources, "bits")),
    )


def _match_scipy(test: BitTest, n: int, cutoff: int) -> Iterator[bool]:
    tails = test.errors(n, cutoff, 8) if n <= 10**9 else ()
    for ones, rate, tail in zip((cutoff + 1, n - cutoff), test.error_rates, tails, strict=False):
        scipy = float(at_least(ones, n, min(max(float(rate), 0), 1)))
        yield tail.lower * (1 - 1e-5) - 1e-200 <= scipy <= tail.upper * (1 + 1e-5) + 1e-200


def _tails(study: Study) -> Step:
    test = study.test
    agreed = [match for n in study.sizes for match in _match_scipy(test, n, test.midpoint(n)[1])]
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


def _best_bit(study: Study) -> Iterator[Step]:
    found = {name: best for name in REGIMES if isinstance(best := study.best(name), Best)}
    if not found:
        return
    held = [_is_between(study, name, best) for name, best in found.items()]
    yield Step(
        title="The best bit against its bounds",
        text="Its least $n$ must lie between what any test needs and what the Scheffé test needs. There its "
        "errors must meet the target and, at n up to 1e9, match SciPy's.",
        check=Computed(
            kind="inequality", passed=every(held), detail=f"They do in {sum(held)} of {len(held)} regimes."
        ),
    )
    if "both" in found and study.problem.trials:
        best, sources = found["both"], study.best_sources
        errors = [*map(_widened, best.errors)]
        pairs = [pair for run in study.best_simulations for pair in zip(run.errors, errors, strict=True)]
        drawn = [] if isinstance(sources, Missing) else _shares(study, best.test, sources, "best bits")
        yield Step(
            title="The best bit against the simulations",
            text="The test that a survey would run is simulated with its own set, users and cutoff. The "
            "set's two probabilities and the exact errors of both types must lie in the intervals.",
            check=agreement([*pairs, *drawn]),
        )


def _is_between(study: Study, regime: str, best: Best) -> bool:
    needed, scheffe, target = study.needed(regime), study.users(regime), study.target
    with best.test.precise():
        errors, limits = [error.ball for error in best.errors], [*map(ball, target.errors)]
        sides = [(sum(errors), sum(limits))] if target.level is None else zip(errors, limits, strict=True)
        # An error may equal its limit, which enclosures cannot show.
        missed = any(error > limit for error, limit in sides)
    return (
        not missed
        and (isinstance(needed, Missing) or needed <= best.users.enough)
        and (isinstance(scheffe, Missing) or best.users.least <= scheffe.enough)
        and all(_match_scipy(best.test, best.users.enough, best.cutoff))
    )
