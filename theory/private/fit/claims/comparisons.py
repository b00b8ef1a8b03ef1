"""The pairs of routes that `self-check` compares for a problem of fit."""

import math
from collections.abc import Iterator

import numpy as np
from sympy import Rational

from numerics.chunks import stream
from numerics.private.channels import Unary
from numerics.private.fit import statistics
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import OneRound
from numerics.private.fit.simulation import Experiment
from reports.record import Step
from theory.claims.verdicts import Computed, Simulated
from theory.densities.integrals.single import integrate
from theory.distributions import Density
from theory.kernel.enclosure import Enclosure
from theory.private.fit.evidence import strict
from theory.private.fit.study import Run, Study, miniature

_USERS = 60
"""Few enough to make every report, and to sum over all pairs of users."""
_BY_TOTALS, _ONE_BY_ONE = 20_000, 2000
"""The trials of the two simulators, which resolve a gap of about 0.07. The second is the slow one."""
_FORMULA_TOLERANCE = 0.02
"""What the chi-square approximation may miss in power. It was only found to be enough."""
_BIN_TOLERANCE = 1e-7
"""Far below any mass that moves a plan. It was only found to cover the error of the sampler's table."""


def comparisons(study: Study, ids: frozenset[str]) -> Iterator[Step]:
    best = study.best() if ids & {"users", "level", "power"} else None
    if best is None:
        return
    yield _two_forms(best)
    if isinstance(study.problem.p0, Density):
        yield _bins(study.problem.p0, best)
    if study.problem.trials and ids & {"level", "power"}:
        yield from (_two_simulators(study, plan) for plan in study.plans)
        runs = [run for run in study.runs.values() if isinstance(run, Run)]
        # The other formulas err on the safe side on purpose, and so are no second route.
        if exact := [r for r in runs if not r.plan.piloted and isinstance(r.plan.procedure, OneRound)]:
            yield _formula(exact)


def _two_forms(plan: Plan) -> Step:
    # An uneven share of the level, so that a slip between the two flip probabilities would show.
    p0, channel, rng = miniature(plan).p0, Unary.at_level(plan.goal.alpha, 0.25), stream(0, "two forms")
    reports = channel.respond(rng, rng.choice(len(p0), _USERS, p=p0), len(p0))
    by_pairs = statistics.s_b(channel.frequencies(reports.astype(float), 1), p0)
    frequencies = channel.frequencies(channel.totals(reports), _USERS)
    by_totals = float(statistics.s_b_from_frequencies(frequencies, _USERS, p0, channel))
    return Step(
        title="The statistic from reports and from totals",
        text=f"$S_B$ for {_USERS} reports of flipped bits: as the sum over pairs of users, and from column "
        "counts.",
        check=Computed(
            passed=math.isclose(by_pairs, by_totals, abs_tol=1e-9 * (1 + channel.noise)),
            detail=f"{by_pairs:.9g} and {by_totals:.9g}.",
        ),
    )


def _bins(density: Density, plan: Plan) -> Step:
    edges, size = plan.cells.edges, plan.cells.size
    assert edges is not None
    cuts = sorted({0, size // 3, 2 * size // 3, size})
    exact = [integrate(density, 10).cdf(Rational(edges[cut])) for cut in cuts]
    values = [float(value) for value in exact if isinstance(value, Enclosure)]
    check = Computed(kind="enclosure", passed=None, detail="The distribution function could not be enclosed.")
    if len(values) == len(cuts):
        gap = float(np.abs(np.diff(values) - np.add.reduceat(plan.cells.p0[:size], cuts[:-1])).max())
        # An edge far from 0 is rounded, and the mass of a bin moves with it.
        rounding = np.spacing(np.abs(edges).max()) * plan.cells.p0[:size].max() / np.diff(edges).min()
        detail = f"They differ by at most {gap:.1e}, and must agree within {_BIN_TOLERANCE:g}."
        check = Computed(kind="enclosure", passed=bool(gap <= _BIN_TOLERANCE + 4 * rounding), detail=detail)
    return Step(
        title="The bins' probabilities",
        text="The mass of each third of the bins: as the plan has it, and from the enclosed distribution "
        "function.",
        check=check,
    )


def _two_simulators(study: Study, plan: Plan) -> Step:
    test = miniature(plan)
    p = 0.7 * test.p0 + 0.3 * (np.arange(len(test.p0)) == np.argmin(test.p0))
    # At the level 1/4, the counts that an experiment keeps cover every p-value.
    experiment = Experiment.prepare(test, _USERS, 1 / 4, 4000, study.problem.seed, f"{plan.method} routes")
    _, fast = experiment.rejections(p, _BY_TOTALS, "totals").distribution()
    _, slow = experiment.rejections(p, _ONE_BY_ONE, "reports", user_by_user=True).distribution()
    # Dvoretzky, Kiefer and Wolfowitz, for each of the two samples of each method.
    risk = 1 - strict(4 * len(study.plans))
    allowed = sum(math.sqrt(math.log(2 / risk) / (2 * trials)) for trials in (_BY_TOTALS, _ONE_BY_ONE))
    gap = float(np.abs(fast - slow).max())
    return Step(
        title=f"The two simulators, for {plan.method}",
        text=f"Surveys of {_USERS} users under an alternative: drawn through their totals, and report by "
        "report.",
        check=Simulated(
            passed=gap <= allowed,
            detail=f"The distribution functions of the p-value differ by {gap:.3f}; chance explains "
            f"{allowed:.3f}.",
        ),
    )


def _formula(runs: list[Run]) -> Step:
    pairs = [pair for run in runs for pair in zip(run.plan.powers(), run.powers, strict=True)]
    intervals = [(power, rate.interval(strict(2 * len(pairs)))) for power, rate in pairs]
    # Unlike the built-in, NumPy's maximum keeps a NaN.
    gap = float(np.max([(seen.lower - power, power - seen.upper, 0) for power, seen in intervals]))
    return Step(
        title="The power formula and the simulation",
        text="The chi-square formula behind the one-round plans, against the simulated power at each "
        "alternative.",
        check=Simulated(
            passed=gap <= _FORMULA_TOLERANCE,
            detail=f"In {len(pairs)} comparisons the formula lies at most {gap:.3f} outside the simulation's "
            f"interval. As an approximation it is allowed {_FORMULA_TOLERANCE}.",
        ),
    )
