"""The pairs of routes that `self-check` holds against each other in an l0 run."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction

import mpmath
import numpy as np
from flint import arb, ctx
from sympy import Expr, Poly, Rational, Symbol, log

from numerics.chunks import stream
from numerics.estimates import Estimate
from numerics.l0 import laws
from numerics.l0.classifiers import Classifier
from numerics.noise import Noise
from numerics.sampling import goodness_of_fit
from reports.record import Step
from theory.claims.verdicts import FALSE_ALARM, Computed, Simulated, agreement, every
from theory.densities.assumptions.decide import examine
from theory.densities.derivatives import mu
from theory.densities.floats.conversion import origin
from theory.densities.integrals.single import integrate
from theory.distributions import Density
from theory.errors import NotADensity
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.l0.claims.theorem_3 import replay_check
from theory.l0.noise_model import CONSTANTS
from theory.l0.setting import CLASSIFIERS, DIVERGENCES, Setting
from theory.l0.study import Study
from theory.typeset import count

Pair = tuple[str, Enclosure | Missing, Enclosure | Missing]
ERRORS = frozenset({"bayes_error", "truncated_error", "clipped_error"})
FORM_DIGITS = 50
"""Well beyond the default 30 digits of an enclosure, so that the enclosure's width sets the test."""
DRAWS = 200_000
"""Enough to show a distribution function that is off by about 0.005."""


def comparisons(study: Study, ids: frozenset[str]) -> Iterator[Step]:
    if study.symbolic:
        yield from _closed_forms_at_samples(study, ids)
        return
    yield from _overlaps(
        "mpmath against Arb",
        "mpmath integrates each definition, with an error estimate. Arb encloses a reduced formula for it.",
        _definitions(study, ids),
    )
    yield from _overlaps(
        "Closed forms against enclosures",
        "Each closed form is evaluated by mpmath, and must meet the enclosure of its integral.",
        _closed_forms(study, ids, {}),
    )
    yield from _overlaps(
        "Moment formulas against enclosures",
        "SymPy's expressions for $I$ and KL in the moments are evaluated on enclosures of the moments.",
        _moment_forms(study, ids),
    )
    if ids & ERRORS and study.has_floats:
        yield from _floating_point(study.given)
        yield _laws_in_enclosures(study, ids)
        if "optimal_error_lower" in ids:
            yield _lower_bounds(study.given)
        if study.problem.trials:
            yield from _sampler(study)
            yield from _simulators(study, ids)


def _overlaps(title: str, text: str, pairs: Iterable[Pair]) -> Iterator[Step]:
    listed = list(pairs)
    both = [(name, a, b) for name, a, b in listed if isinstance(a, Enclosure) and isinstance(b, Enclosure)]
    # An unbounded enclosure meets nearly anything, so that is no agreement.
    both = [(name, a, b) for name, a, b in both if not (a.overlaps(b) and (_unbounded(a) or _unbounded(b)))]
    apart = [f"`{name}` is {a.text()} and {b.text()}" for name, a, b in both if not a.overlaps(b)]
    detail = f"{len(both) - len(apart)} of {len(both)} pairs overlap" + "".join(
        f"; {line}" for line in apart[:3]
    )
    if alone := len(listed) - len(both):
        detail += f"; {alone} more had fewer than two routes"
    if listed:
        check = Computed(kind="enclosure", passed=not apart if both else None, detail=f"{detail}.")
        yield Step(title=title, text=text, check=check)


def _unbounded(number: Enclosure) -> bool:
    return not number.is_finite and number.lower != number.upper


def _definitions(study: Study, ids: frozenset[str]) -> Iterator[Pair]:
    for id in CONSTANTS:
        if id in ids:
            yield id, study.definitions.beside(study.constant(id), id), study.constant(id)
    for id, d in itertools.product(DIVERGENCES, study.problem.dimensions):
        if id in ids:
            first = study.given.divergence(id, d)
            yield f"{id} at d = {count(d)}", study.definitions.beside(first, id, study.given.mu(d)), first


def _closed_forms(study: Study, ids: frozenset[str], values: dict[Symbol, Expr]) -> Iterator[Pair]:
    integrals = integrate(Density(study.density.psi.subs(values))) if values else study.integrals
    for id, constant in CONSTANTS.items():
        if integrals and id in ids and (form := study.closed_form(id)) is not None:
            yield id, _evaluated(form.subs(values)), constant(integrals)


def _evaluated(form: Expr) -> Enclosure | Missing:
    value = form.evalf(FORM_DIGITS + 10, maxn=2000)
    if not (value.is_Number and value.is_finite):
        return NotReached("The closed form has no finite value.")
    with mpmath.workdps(FORM_DIGITS + 10):
        number = mpmath.mpmathify(value)
        # The floor serves a logarithm that is exactly 0, of which no digit is significant.
        slack = (abs(number) + form.has(log)) * mpmath.mpf(10) ** -FORM_DIGITS
        return Enclosure(number - slack, number + slack, "computed")


def _closed_forms_at_samples(study: Study, ids: frozenset[str]) -> Iterator[Step]:
    """With symbolic parameters, hold the closed forms to the enclosures of a few members of the family."""
    parameters = sorted(study.density.parameters, key=str)
    pairs: list[Pair] = []
    for values in ((3, Rational(5, 2), 4), (Rational(3, 2), -2, Rational(-1, 2)), (-1, 2, -3)):
        member = {
            symbol: _admissible(symbol, value) for symbol, value in zip(parameters, itertools.cycle(values))
        }
        if study.closed_forms.log_normalizer is not None and _is_density(study.density.psi.subs(member)):
            pairs += _closed_forms(study, ids, member)
    text = "At a few values of the parameters, the closed forms must meet the enclosures."
    return _overlaps("Closed forms against enclosures", text, pairs)


def _admissible(symbol: Symbol, value: Expr | int) -> Expr:
    number = Rational(value).ceiling() if symbol.is_integer else Rational(value)
    return abs(number) if symbol.is_nonnegative else -abs(number) if symbol.is_nonpositive else number


def _is_density(psi: Expr) -> bool:
    try:
        return bool(examine(Density(psi)).normalisable)
    except NotADensity:
        return False


def _moment_forms(study: Study, ids: frozenset[str]) -> Iterator[Pair]:
    integrals = study.integrals
    if not ids & {"fisher_moments", "kl_polynomial"} or not integrals or not (forms := study.moment_forms):
        return

    found = (integrals.moment(order, forms.centre) for order in forms.moments.values())
    moments = [moment for moment in found if isinstance(moment, Enclosure)]
    if len(moments) < len(forms.moments):
        return

    def enclosed(form: Expr, shift: Expr) -> Enclosure:
        with ctx.workprec(bits_for(study.problem.digits, spare=200)):
            balls, total = [ball(shift), *(moment.ball for moment in moments)], arb(0)
            for powers, factor in Poly(form, mu, *forms.moments).terms():
                term = ball(factor)
                for base, power in zip(balls, powers, strict=True):
                    term *= base**power if power > 1 else base if power else 1
                total += term
            return Enclosure.of(total)

    d = min(study.problem.dimensions)
    yield "fisher", enclosed(forms.fisher, study.given.mu(d)), integrals.fisher
    yield f"kl at d = {count(d)}", enclosed(forms.kl, study.given.mu(d)), study.given.divergence("kl", d)


def _floating_point(setting: Setting) -> Iterator[Step]:
    gaps = []
    for d in setting.model.problem.dimensions:
        exact, rounded = setting.divergence("tv", d), setting.numeric(_total_variation, d)
        if isinstance(exact, Enclosure) and exact.is_finite and not isinstance(rounded, Missing):
            gaps += [float(exact.lower) / rounded - 1, 1 - float(exact.upper) / rounded] if rounded else [1]
    if gaps:
        gap = float(np.max([*gaps, 0]))  # Unlike Python's, this maximum keeps a NaN.
        yield Step(
            title="Floating point against exact arithmetic",
            text="The finite-$d$ laws have a quadrature of their own, which must reproduce TV at each $d$.",
            check=Computed(
                passed=gap <= 1e-6,
                detail=f"The largest relative difference is {gap:.1e}, and must be under 1e-6.",
            ),
        )


def _cases(study: Study, ids: frozenset[str]) -> list[tuple[Classifier, int, int]]:
    """Return each error of the tables that was asked for, as its classifier, d and k."""
    attacked = [
        (name, d, k) for name in CLASSIFIERS if f"{name}_error" in ids for d, k in study.given.cells if k
    ]
    return [*attacked, *((CLASSIFIERS[0], d, 0) for d in study.problem.dimensions)]


def _laws_in_enclosures(study: Study, ids: frozenset[str]) -> Step:
    pairs = {
        case: (study.given.error(*case), study.given.enclosed_error(*case)) for case in _cases(study, ids)
    }
    held = {
        case: bool(estimate.lower <= proved.upper and proved.lower <= estimate.upper)
        for case, (estimate, proved) in pairs.items()
        if isinstance(estimate, Estimate) and isinstance(proved, Enclosure)
    }
    apart = [
        f"; not the {name} error at d = {count(d)}, k = {count(k)}"
        for (name, d, k), met in held.items()
        if not met
    ]
    return Step(
        title="The laws against the enclosures",
        text="Each error is found twice: by floating point, with an estimate of its accuracy, and in ball "
        "arithmetic. The two share no quadrature and no inversion, and their intervals must meet.",
        check=Computed(
            kind="enclosure",
            passed=every(held.values()),
            detail=f"{sum(held.values())} of {len(held)} pairs meet{''.join(apart[:3])}.",
        ),
    )


def _lower_bounds(setting: Setting) -> Step:
    held = []
    for d, k in setting.cells:
        bounds = setting.lower_bound(d, k)[0], setting.enclosed_optimum(d, k)[0]
        if lowers := [bound.lower for bound in bounds if not isinstance(bound, Missing)]:
            errors = [setting.error(classifier, d, k) for classifier in CLASSIFIERS]
            # A constant answer is a classifier too.
            uppers = [0.5, *(error.upper for error in errors if isinstance(error, Estimate))]
            held.append(all(lower <= upper for lower in lowers for upper in uppers))
    return Step(
        title="Lower bounds against classifiers",
        text="No classifier can have a robust error under a lower bound on the optimum.",
        check=Computed(
            kind="inequality", passed=every(held), detail=f"{sum(held)} of {len(held)} rows obey."
        ),
    )


def _total_variation(noise: Noise, c: float, d: int) -> float:
    return laws.total_variation(noise, c / d**0.5)


def _sampler(study: Study) -> Iterator[Step]:
    assert study.integrals is not None
    noise, sampler = study.noise, study.sampler
    # The turning points come from exact arithmetic, so they lie in a mode even if the sampler has lost it.
    turns = sorted(noise.turns, key=lambda turn: -float(noise.psi(np.array(turn))))[:5]
    points = np.unique([*turns, *sampler.quantile(np.array([0.05, 0.3, 0.7, 0.95]))])
    centre = origin(noise, study.integrals.landscape)
    exact = {point: study.integrals.cdf(Rational(centre + Fraction(point))) for point in points}
    known = {x: float(p) for x, p in exact.items() if isinstance(p, Enclosure) and p.upper - p.lower < 1e-5}
    if known:
        rng = stream(study.problem.seed, "sampler")
        fit = goodness_of_fit(sampler, list(known), list(known.values()), rng, DRAWS)
        yield Step(
            title="The sampler against the distribution function",
            text="The share of draws under each of a few points, among them the modes, must match the "
            "enclosed one.",
            check=Simulated(
                passed=bool(fit.p_value > FALSE_ALARM / 4),
                detail=f"In {count(DRAWS)} draws the largest difference is {fit.distance:.4f} (p = "
                f"{fit.p_value:.2g}).",
            ),
        )


def _simulators(study: Study, ids: frozenset[str]) -> Iterator[Step]:
    setting = study.given
    cases = _cases(study, ids)
    tallies = {case: setting.simulated(*case) for case in cases}
    yield Step(
        title="The simulators against the laws",
        text="Each simulated error, with its bias bound, must meet the error that the finite-$d$ law "
        "computes.",
        check=agreement((tally, setting.error(*case)) for case in cases for tally in tallies[case].values()),
    )
    yield Step(
        title="The simulators against each other",
        text="The direct simulator and the bulk simulator must agree wherever both run.",
        check=agreement((both["direct"], both["bulk"]) for both in tallies.values() if len(both) == 2),
    )
    yield Step(
        title="The real attack against its formula",
        text="The simulators use a formula for the worst case. Some trials go the long way round as well.",
        check=replay_check(setting, study.problem.dimensions),
    )
