"""Exercises for a noise that lacks an assumption: where it fails, and the numbers that exist all the same.

The divergences between the two labels need no smoothness, and neither does the coupling of Theorem 4. So a
student can see from them whether the assumption was needed: the Laplace density keeps the limits, and the
uniform loses them. All are for the ladder's c.
"""

import math

from flint import arb
from sympy import Expr, oo

from reports.prose import literal
from reports.record import Exercise
from theory.claims.answers import finite, formula, given, number, require
from theory.densities.assumptions.rulings import WINDOWS
from theory.kernel.balls import Formula, ball
from theory.kernel.enclosure import Enclosure
from theory.l0.exercises.common import SENSORS, SHIFTS, expansion, signal
from theory.l0.ladder import LADDER, TOP
from theory.l0.study import Study

FIRST_TWO = LADDER[:2]
_AT_BOTH = "at $d = 10^4$ and at $d = 10^6$"
_MEETING = (
    r"Whatever the noise, meeting in the middle (Theorem 4) forces on every classifier an error of at least "
    r"$\tfrac12 \mathbb{P}(\mathrm{Bin}(d, \mathrm{TV}) \le 2k)$."
)


def _both(values: list[arb], digits: int = 4) -> str:
    return " and ".join(f"${number(value, digits)}$" for value in values)


def _totals(study: Study, id: str) -> list[arb]:
    return [finite(study.ladder.total(id, d)) for d in FIRST_TWO]


def obstacle(study: Study, id: str) -> Exercise:
    ruling = study.regularity.rulings[id]
    require(ruling.verdict in ("refuted", "not-applicable"))
    return Exercise(
        question=r"From the formula for $\psi$ alone, say what keeps this noise from meeting the assumption.",
        answer=literal(ruling.reason),
    )


def across_the_fault(study: Study, id: str) -> Exercise:
    """Take the Taylor terms that the assumption is to justify, over a step with the fault at its middle."""
    ruling, order = study.regularity.rulings[id], WINDOWS[id][0]
    require(ruling.verdict in ("refuted", "not-applicable") and not study.symbolic)
    require(study.density.support == (-oo, oo))
    point = given(ruling.conclusion.values.get("point"), Expr)
    psi, errors = Formula(study.density.psi), []
    for mu in SHIFTS:
        start, shift = ball(point - mu), 2 * ball(mu)
        errors.append(abs(psi(start) - psi(start + shift) - expansion(study, order - 1, start, shift)))
    terms = r"-2\mu\,\psi'(z)" + r" - 2\mu^2 \psi''(z)" * (order > 2)
    return Exercise(
        question=rf"The trouble is at the point ${formula(point)}$. Take $z$ to be $\mu$ below it. How far "
        rf"is the ratio $\psi(z) - \psi(z + 2\mu)$ from ${terms}$, at $\mu = 0.05$ and at $\mu = 0.005$?",
        answer=f"The distances are {_both(errors)}, a factor of ${number(errors[0] / errors[1], 3)}$. A "
        rf"remainder of the order $\mu^{order}$ would fall by a factor of about ${10**order}$.",
    )


def overlap(study: Study) -> Exercise:
    found = f"It is {_both(_totals(study, 'hellinger2'))}."
    if study.regularity.finite_fisher is False:
        found += " This noise has no finite $I$."
    else:
        found += f" Here $c^2 I/2 = {number(finite(study.ladder.signal) ** 2 / 2)}$."
    return Exercise(
        question=rf"{signal(study)}For smooth noise $d\,(1 - \int \sqrt{{p_+ p_-}})$, a measure of the "
        f"evidence in all the readings, tends to $c^2 I/2$. Find it for this noise, {_AT_BOTH}.",
        answer=found,
    )


def bound_by_overlap(study: Study) -> Exercise:
    distance = finite(study.ladder.divergence("hellinger2", SENSORS))
    return Exercise(
        question=rf"{signal(study)}Use $\min(p_+, p_-) \le \sqrt{{p_+ p_-}}$, for the joint densities, to "
        "bound the Bayes error of any noise. What does that give here at $d = 10^4$?",
        answer=r"By independence, $L^*(0) \le \tfrac12 (\int \sqrt{p_+ p_-})^d = "
        f"{number((1 - distance) ** SENSORS / 2, 3)}$.",
    )


def mean_of_the_sum(study: Study) -> Exercise:
    if given(study.ladder.divergence("kl", SENSORS), Enclosure).lower == math.inf:
        found = r"The integral diverges at $d = 10^4$, so $S$ has no finite mean to set against $2c^2 I$."
    else:
        found = f"It is {_both(_totals(study, 'kl'))}."
        if isinstance(study.ladder.signal, Enclosure):
            found += f" Here $2c^2 I = {number(2 * finite(study.ladder.signal) ** 2)}$."
    return Exercise(
        question=rf"{signal(study)}For smooth noise the terms in $\psi''$ give $S$ a mean that tends to "
        rf"$2c^2 I$, under the label $+1$. For any noise that mean is $d \int p_+ \ell$. Find it {_AT_BOTH}.",
        answer=found,
    )


def exponent_of_the_attack(study: Study) -> Exercise:
    exponents = [(finite(study.ladder.total("tv", d)) / 2).log() / arb(d).log() for d in (SENSORS, TOP)]
    return Exercise(
        question=rf"{signal(study)}Whatever the noise, meeting in the middle (Theorem 4) needs a budget of "
        r"about $d\,\mathrm{TV}/2$. Write that as $d^{\alpha}$, at $d = 10^4$ and at $d = 10^{100}$.",
        answer=rf"The exponent $\alpha$ is {_both(exponents, 3)}.",
    )


def one_percent_forces(study: Study) -> Exercise:
    errors = [finite(study.ladder.coupling_error(d, 2 * d // 100)) for d in FIRST_TWO]
    return Exercise(
        question=f"{signal(study)}{_MEETING} Find it for an adversary with 1% of the sensors, {_AT_BOTH}.",
        answer=f"It is {_both(errors, 3)}.",
    )


def edge_of_the_window(study: Study) -> Exercise:
    kappas = [total / 2 / arb(d).sqrt() for d, total in zip(FIRST_TWO, _totals(study, "tv"), strict=True)]
    return Exercise(
        question=rf"{signal(study)}Whatever the noise, a budget well past $d\,\mathrm{{TV}}/2$ leaves only a "
        rf"guess, by Theorem 4's proof. Which $\kappa$ is that, {_AT_BOTH}?",
        answer=rf"$\kappa = \sqrt{{d}}\,\mathrm{{TV}}/2$, which is {_both(kappas)}.",
    )


def either_side_of_the_edge(study: Study) -> Exercise:
    d = FIRST_TWO[1]
    mean = finite(study.ladder.total("tv", d))
    low, high = (round(share * float(mean) / 2) for share in (0.9, 1.1))
    require(low < high)
    errors = [finite(study.ladder.coupling_error(d, 2 * k)) for k in (low, high)]
    return Exercise(
        question=rf"{signal(study)}{_MEETING} At $d = 10^6$, $\mathrm{{TV}} = {number(mean / d)}$. Find that "
        f"error for $k = {low}$ and for $k = {high}$.",
        answer=f"It is {_both(errors, 3)}.",
    )
