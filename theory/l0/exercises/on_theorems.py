"""Exercises on Theorems 1 to 4 and the window.

Those on the limit and its rate are for the file's own c. The others use the ladder's c, and name it if that
is another: a budget at an extreme signal teaches nothing, and the ladder's numbers are computed already.
"""

import math

import numpy as np
from flint import arb

from numerics.l0 import window
from reports.record import Exercise
from theory.claims.answers import finite, given, number, require
from theory.claims.numbers import as_tex
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.l0.exercises.common import SENSORS, signal
from theory.l0.exercises.topping_up import topped_up
from theory.l0.exercises.without_assumptions import (
    bound_by_overlap,
    edge_of_the_window,
    either_side_of_the_edge,
    exponent_of_the_attack,
    one_percent_forces,
    overlap,
)
from theory.l0.explicit_bounds import NormalBound, TruncationBound, normal_bound, truncation_bound
from theory.l0.study import Study


def on_theorem_1(study: Study) -> tuple[Exercise, ...]:
    usual = (_critical_exponent, _one_percent)
    return topped_up(study, *usual, instead=(exponent_of_the_attack, one_percent_forces), on_stand_in=usual)


def on_theorem_2(study: Study) -> tuple[Exercise, ...]:
    usual = (_limit, _stronger_signal, _guarantee, _simulated_bayes)
    return topped_up(study, *usual, instead=(overlap, bound_by_overlap), on_stand_in=usual[:2])


def on_theorem_3(study: Study) -> tuple[Exercise, ...]:
    usual = (_attack_by_hand, _excess, _simulated_attack)
    return topped_up(
        study, *usual, instead=(either_side_of_the_edge,), on_stand_in=(_attack_by_hand, _simulated_attack)
    )


def on_theorem_4(study: Study) -> tuple[Exercise, ...]:
    return topped_up(study, _critical_budget, _flags, _two_attacks, on_stand_in=(_critical_budget, _flags))


def on_the_window(study: Study) -> tuple[Exercise, ...]:
    usual = (_range_of_the_window, _half_way)
    return topped_up(study, *usual, instead=(edge_of_the_window, either_side_of_the_edge), on_stand_in=usual)


def _critical_exponent(study: Study) -> Exercise:
    kappa = finite(study.ladder.critical_kappa)
    low, high = (0.5 + kappa.log() / (arb(10) ** power).log() for power in (4, 100))
    return Exercise(
        question=rf"{signal(study)}Here $\kappa^* = {number(kappa)}$. Write the critical budget as "
        r"$d^{\alpha}$, at $d = 10^4$ and at $d = 10^{100}$.",
        answer=rf"$\alpha = 1/2 + \log \kappa^* / \log d$, which is ${number(low, 3)}$ and "
        f"${number(high, 3)}$. So it nears 1/2, but only like $1/\\log d$.",
    )


def _one_percent(study: Study) -> Exercise:
    kappa = finite(study.ladder.critical_kappa)
    return Exercise(
        question=f"{signal(study)}An adversary controls 1% of the sensors. From which $d$ on is that past "
        "the critical budget, and what becomes of the optimal error?",
        answer=rf"From $d = (100\kappa^*)^2 = {number((100 * kappa) ** 2, 3)}$ on, roughly. Any fixed share "
        "is in the end above $d^{3/4}$, so the optimal error tends to 1/2.",
    )


def _limit(study: Study) -> Exercise:
    return Exercise(
        question=rf"This noise has $I = {number(finite(study.fisher))}$. Find the mean and the variance of "
        r"the theorem's limit law under $y = +1$, and the error $Q(c\sqrt{I})$.",
        answer=f"The mean is ${number(2 * finite(study.given.signal) ** 2)}$, the variance is "
        f"${number(4 * finite(study.given.signal) ** 2)}$, and the error is ${number(study.given.limit)}$.",
    )


def _stronger_signal(study: Study) -> Exercise:
    quantile = arb(2).sqrt() * arb("0.02").erfcinv()
    return Exercise(
        question=r"Which $c$ would make $Q(c\sqrt{I})$ equal to 1%?",
        answer=rf"$c = {number(quantile)}/\sqrt{{I}} = {number(quantile / finite(study.fisher).sqrt())}$.",
    )


def _guarantee(study: Study) -> Exercise:
    bound = given(normal_bound(study), NormalBound)
    require(bound.covers(study.given, SENSORS) and bound.gap(study.given, SENSORS) < 0.5)
    error = study.given.error("truncated", SENSORS, 0)
    return Exercise(
        question="How far from its limit can the Bayes error be at $d = 10^4$, by the last step?",
        answer=f"At most $C/100 = {as_tex(bound.constant)}/100$. The Bayes error is ${number(error, 6)}$, "
        f"and the limit is ${number(study.given.limit, 6)}$.",
    )


def _simulated_bayes(study: Study) -> Exercise:
    return Exercise(
        question=f"{signal(study)}Estimate the Bayes error at $d = 10^4$, by simulating $S$.",
        answer=f"Up to sampling error, ${number(study.ladder.error('truncated', SENSORS, 0))}$.",
    )


def _attack_by_hand(study: Study) -> Exercise:
    require(study.has_floats and not isinstance(study.ladder.signal, Missing))
    # A sample that is wrong before the attack would teach nothing about it.
    samples = [study.ladder.ratios(7, f"exercise {attempt}") for attempt in range(8)]
    ratios = next((each for each in samples if np.sort(each)[1:-1].sum() > 0.05), samples[0])
    require(np.isfinite(ratios).all() and 0.05 < np.abs(ratios).max() < 1000)
    # In hundredths, so that the sums are those of the numbers shown.
    drawn = [round(100 * ratio) for ratio in ratios.tolist()]
    ordered = sorted(drawn)
    clean, worst = sum(ordered[1:-1]), sum(ordered[:-2])
    return Exercise(
        question=f"{signal(study)}Seven readings with this noise and the label $+1$ have the ratios "
        f"{', '.join(f'${each / 100:.2f}$' for each in drawn)}. With $k = 1$, find their truncated sum, and "
        "the least value to which an attack can bring it. Is the classifier then right?",
        answer=f"It is ${clean / 100:.2f}$. Replacing the largest ratio by a copy of the smallest brings it "
        f"to the sum of the five smallest, ${worst / 100:.2f}$, so the classifier is "
        f"{'right' if worst > 0 else 'wrong'}.",
    )


def _excess(study: Study) -> Exercise:
    bound, d, k = given(truncation_bound(study), TruncationBound), 10**12, 1000
    require(bound.normal.covers(study.given, d) and (excess := bound.excess(study.given, d, k)) < 0.5)
    return Exercise(
        question=r"By the last step, how far above $Q(c\sqrt{I})$ can the error be at $d = 10^{12}$ and "
        "$k = 1000$?",
        answer=f"By about ${number(excess, 3)}$ at most.",
    )


def _simulated_attack(study: Study) -> Exercise:
    attacked, clean = (number(study.ladder.error("truncated", SENSORS, k), 3) for k in (10, 0))
    return Exercise(
        question=f"{signal(study)}Simulate the worst attack under each label at $d = 10^4$ and $k = 10$. "
        "How does the classifier's error compare with the Bayes error?",
        answer=f"Up to sampling error it is ${attacked}$, against ${clean}$.",
    )


def _critical_budget(study: Study) -> Exercise:
    mean, kappa = finite(study.constant("mean_abs_score")), finite(study.ladder.critical_kappa)
    return Exercise(
        question=rf"{signal(study)}This noise has $\mathbb{{E}}|s| = {number(mean)}$. Find the critical "
        "budget for $d = 10^6$ sensors, and the budget that blanking needs.",
        answer=rf"$\kappa^* = {number(kappa)}$, so the critical budget is ${number(1000 * kappa)}$. Blanking "
        f"needs at most about twice that, ${number(2000 * kappa)}$.",
    )


def _flags(study: Study) -> Exercise:
    mean = finite(study.ladder.total("tv", SENSORS))
    return Exercise(
        question=rf"{signal(study)}At $d = 10^4$, $\mathrm{{TV}} = {number(mean / SENSORS)}$. Find the mean "
        "and the standard deviation of the number $N$ of telling readings.",
        answer=f"They are ${number(mean, 3)}$ and ${number((mean * (1 - mean / SENSORS)).sqrt(), 3)}$.",
    )


def _two_attacks(study: Study) -> Exercise:
    k = math.ceil(0.6 * float(finite(study.ladder.total("tv", SENSORS))))
    blanking, meeting = (number(study.ladder.coupling_error(SENSORS, n), 3) for n in (k, 2 * k))
    return Exercise(
        question=f"In the previous exercise take $k = {k}$. By the binomial law, which error does blanking "
        "force on every classifier, and which does meeting in the middle?",
        answer=rf"$\tfrac12 \mathbb{{P}}(N \le {k}) = {blanking}$, and "
        rf"$\tfrac12 \mathbb{{P}}(N \le {2 * k}) = {meeting}$.",
    )


def _range_of_the_window(study: Study) -> Exercise:
    kappa, limit = finite(study.given.critical_kappa), number(study.given.limit)
    return Exercise(
        question=r"For this noise, between which values does the limit $Q(c\sqrt{\mathbb{E} f^2})$ move, and "
        r"over which range of $\kappa$? What does doubling $c$ do to that range?",
        answer=rf"Near $\kappa = 0$ hardly anything is clipped, and it is $Q(c\sqrt{{I}}) = {limit}$. It "
        rf"rises to 1/2 at $\kappa^* = {number(kappa)}$. Doubling $c$ moves that end to "
        f"${number(2 * kappa)}$.",
    )


def _half_way(study: Study) -> Exercise:
    setting = study.ladder
    critical = given(setting.critical_kappa, Enclosure)
    error = setting.numeric(window.window_error, float(critical) / 2)
    limit = number(error, 3)
    quantile = arb(2).sqrt() * (2 * arb(error.lower).union(arb(error.upper))).erfcinv()
    square = (quantile / ball(setting.c)) ** 2
    return Exercise(
        question=rf"{signal(study)}For $\kappa = \kappa^*/2$, solve for the two levels numerically. Find "
        r"$\mathbb{E} f^2$, the information that is left, and the limit of the error.",
        answer=rf"$\mathbb{{E}} f^2 = {number(square, 3)}$, and the limit is ${limit}$.",
    )
