"""Exercises on Assumptions 1 to 4 and Theorem 5. Those answered by a formula serve a symbolic family too."""

from functools import partial

from flint import arb
from sympy import Expr, Piecewise, Rational

from reports.prose import literal
from reports.record import Exercise
from theory.claims.answers import finite, formula, given, number, require
from theory.densities.assumptions.rulings import WINDOWS
from theory.densities.derivatives import MomentForms
from theory.distributions import z
from theory.kernel.balls import Formula, ball
from theory.l0.exercises.common import SHIFTS, expansion
from theory.l0.exercises.topping_up import topped_up
from theory.l0.exercises.without_assumptions import across_the_fault, mean_of_the_sum, obstacle, overlap
from theory.l0.noise_model import differentiated
from theory.l0.study import Study


def on_assumption_1(study: Study) -> tuple[Exercise, ...]:
    return topped_up(
        study,
        _score,
        _information,
        _sample_mean,
        _information_by_formula,
        instead=(overlap, partial(obstacle, id="assumption-1")),
        on_stand_in=(_information, _sample_mean),
    )


def on_assumption_2(study: Study) -> tuple[Exercise, ...]:
    id = "assumption-2"
    return topped_up(
        study,
        _third_term,
        _two_terms,
        partial(_doubled_bound, id=id),
        instead=(partial(across_the_fault, id=id), partial(obstacle, id=id)),
        on_stand_in=(_two_terms, _third_term),
    )


def on_assumption_3(study: Study) -> tuple[Exercise, ...]:
    id = "assumption-3"
    return topped_up(
        study,
        _second_term,
        _one_term,
        _mean_curvature,
        partial(_doubled_bound, id=id),
        instead=(partial(across_the_fault, id=id), mean_of_the_sum, partial(obstacle, id=id)),
        on_stand_in=(_one_term, _mean_curvature),
    )


def on_assumption_4(study: Study) -> tuple[Exercise, ...]:
    usual = (_doubled_noise, _level)
    return topped_up(study, *usual, instead=(partial(obstacle, id="assumption-4"),), on_stand_in=usual[::-1])


def on_theorem_5(study: Study) -> tuple[Exercise, ...]:
    usual = (_read_off, _largest_draw)
    return topped_up(study, *usual, instead=(_outside_the_theorem,), on_stand_in=usual)


def _derivative(study: Study, order: int) -> Expr:
    """Return a derivative of psi, if it exists everywhere."""
    require(study.regularity.verdicts["assumption-1"] == "proved")
    return given(differentiated(study.density.psi, order), Expr)


def _score(study: Study) -> Exercise:
    require(study.regularity.finite_fisher)
    slope = given(differentiated(study.density.psi, 1), Expr)
    return Exercise(
        question="Find the score of this noise.",
        answer=rf"Wherever $\psi$ has a derivative, $s(z) = {formula(-slope)}$.",
    )


def _information(study: Study) -> Exercise:
    fisher = finite(study.fisher)
    return Exercise(
        question="Find $I$, by numerical integration if need be. Which normal noise has the same $I$?",
        answer=rf"$I = {number(fisher)}$. Normal noise has the information 1/variance, so the standard "
        rf"deviation is $1/\sqrt{{I}} = {number(1 / fisher.sqrt())}$.",
    )


def _information_by_formula(study: Study) -> Exercise:
    require(study.symbolic)
    forms = given(study.moment_forms, MomentForms)
    moment = "Z" if forms.centre == 0 else rf"Z - \left({formula(forms.centre)}\right)"
    legend = f", where $m_r$ is the moment of order $r$ of ${moment}$" * bool(forms.moments)
    return Exercise(
        question=r"Use $I = -\mathbb{E}\,\psi''(Z)$ to write $I$ in the moments of the noise.",
        answer=f"$I = {formula(forms.fisher)}${legend}.",
    )


def _sample_mean(study: Study) -> Exercise:
    variance, fisher = finite(study.constant("variance")), finite(study.fisher)
    return Exercise(
        question=r"By the Cramér–Rao inequality, $I\,\mathrm{Var}(Z) \ge 1$. The product is the factor by "
        "which a plain average needs more readings than the best estimate of a shift. Find it.",
        answer=f"The variance is ${number(variance)}$, and the product is ${number(variance * fisher)}$.",
    )


def _third_term(study: Study) -> Exercise:
    return Exercise(
        question=r"Expand the ratio $\psi(z) - \psi(z + 2\mu)$ of this noise in powers of $\mu$. What is the "
        r"coefficient of $\mu^3$?",
        answer=rf"$-\tfrac43 \psi'''(z) = {formula(Rational(-4, 3) * _derivative(study, 3))}$.",
    )


def _second_term(study: Study) -> Exercise:
    return Exercise(
        question=r"Expand the ratio $\psi(z) - \psi(z + 2\mu)$ of this noise in powers of $\mu$. What is the "
        r"coefficient of $\mu^2$?",
        answer=rf"$-2\psi''(z) = {formula(-2 * _derivative(study, 2))}$.",
    )


def _taylor(study: Study, terms: int) -> str:
    """Set the ratio at z = 1 against the first terms of its expansion."""
    require(not study.symbolic)
    psi, one, sentences = Formula(_derivative(study, 0)), arb(1), []
    for mu in SHIFTS:
        shift = 2 * ball(mu)
        exact, near = psi(one) - psi(one + shift), expansion(study, terms, one, shift)
        sentences.append(rf"At $\mu = {float(mu)}$, ${number(exact, 7)}$ against ${number(near, 7)}$.")
    return " ".join(sentences)


def _two_terms(study: Study) -> Exercise:
    return Exercise(
        question=r"Take $z = 1$. Compare the ratio $\psi(z) - \psi(z + 2\mu)$ with its first two terms, "
        r"$-2\mu\,\psi'(z) - 2\mu^2 \psi''(z)$, at $\mu = 0.05$ and at $\mu = 0.005$.",
        answer=rf"{_taylor(study, 2)} The difference is $O(\mu^3)$.",
    )


def _one_term(study: Study) -> Exercise:
    return Exercise(
        question=r"Take $z = 1$. Compare the ratio $\psi(z) - \psi(z + 2\mu)$ with its first term, "
        r"$2\mu\,s(z)$, at $\mu = 0.05$ and at $\mu = 0.005$.",
        answer=rf"{_taylor(study, 1)} The difference is $O(\mu^2)$.",
    )


def _mean_curvature(study: Study) -> Exercise:
    require(study.regularity.verdicts["assumption-1"] == "proved")
    total = 2 * finite(study.fisher) * ball(study.given.c) ** 2
    return Exercise(
        question=r"Each term $-2\mu^2 \psi''(Z_i)$ is negligible, but their sum over the $d$ readings is "
        "not. Find its mean.",
        answer=rf"By Assumption 1 it is $2\mu^2 d I = 2c^2 I = {number(total)}$, at every $d$.",
    )


def _doubled_bound(study: Study, id: str) -> Exercise:
    ruling, (order, power) = study.regularity.rulings[id], WINDOWS[id]
    bound, factor = given(ruling.conclusion.values.get("dominating"), Expr), 2 ** (order * power)
    require(ruling.verdict == "proved" and not bound.has(Piecewise))
    return Exercise(
        question=(
            r"Take this noise's $G$, with $\zeta = 1$. Which $\zeta$ and $G$ follow from it for the noise "
            "$2Z$?"
        ),
        answer=r"Its exponent is $\psi(z/2)$, and each derivative brings a factor 1/2. So $\zeta = 2$, with "
        f"$G(z/2)/{factor} = {formula(bound.xreplace({z: z / 2}) / factor)}$.",
    )


def _constants(study: Study) -> tuple[Expr, Expr]:
    """Return a gamma and a C4 with which Assumption 4 holds."""
    ruling = study.regularity.rulings["assumption-4"]
    require(ruling.verdict == "proved")
    gamma, constant = (given(ruling.conclusion.values.get(name), Expr) for name in ("gamma", "C4"))
    return gamma, constant


def _premise(gamma: Expr, constant: Expr) -> str:
    if gamma.free_symbols or constant.free_symbols:
        return "Take the constants of the last step."
    return rf"The assumption holds with $\gamma = {formula(gamma)}$ and $C_4 = {formula(constant)}$."


def _doubled_noise(study: Study) -> Exercise:
    gamma, constant = _constants(study)
    return Exercise(
        question=f"{_premise(gamma, constant)} Which constants follow from them for the noise $2Z$?",
        answer=rf"The score of $2Z$ is $s(z/2)/2$, so every score is halved: $\gamma = {formula(gamma)}$ as "
        rf"before, and $C_4 = {formula(constant / 2)}$.",
    )


def _level(study: Study) -> Exercise:
    gamma, constant = _constants(study)
    if study.symbolic:
        answer = rf"The logarithm doubles, so the factor is $2^{{\gamma}} = {formula(2**gamma)}$."
    else:
        low, high = (ball(constant) * (arb(10) ** power).log() ** ball(gamma) for power in (6, 12))
        answer = f"From ${number(low)}$ to ${number(high)}$, a factor of ${number(high / low)}$."
    return Exercise(
        question=rf"{_premise(gamma, constant)} How much does the level $C_4 (\log d)^{{\gamma}}$ grow from "
        r"$d = 10^6$ to $d = 10^{12}$, while $\sqrt{d}$ grows a thousandfold?",
        answer=answer,
    )


def _leading_term(study: Study) -> tuple[Expr, Expr]:
    """Return m and a_m. A family that falls into cases has no facts, and so no one leading term."""
    facts = study.regularity.rulings["assumption-4"].facts
    found = [fact.values for fact in facts if fact.kind == "polynomial decay"]
    require(found and study.density.is_polynomial)
    return given(found[0]["degree"], Expr), -given(found[0]["leading"], Expr)


def _read_off(study: Study) -> Exercise:
    degree, leading = _leading_term(study)
    return Exercise(
        question=r"Read $m$ and $a_m$ off this exponent. Which $\gamma$ and $C_4$ does the proof give?",
        answer=rf"$m = {degree}$ and $a_m = {formula(leading)}$, so $\gamma = {formula(1 - 1 / degree)}$, "
        f"with any $C_4 > {formula(degree * leading ** (1 / degree))}$.",
    )


def _largest_draw(study: Study) -> Exercise:
    degree, leading = _leading_term(study)
    if leading.free_symbols:
        size = rf"\left( \frac{{6 \log 10}}{{{formula(leading)}}} \right)^{{1/{degree}}}"
    else:
        size = number((arb(10**6).log() / ball(leading)).root(int(degree)), 3)
    return Exercise(
        question=r"Keep only the term $-a_m z^m$ of $\psi$. Roughly how large is the largest of $10^6$ "
        "draws from that noise?",
        answer=rf"The proof puts it near $(\log d / a_m)^{{1/m}} = {size}$, which is a little too high.",
    )


def _outside_the_theorem(study: Study) -> Exercise:
    require(not study.density.is_polynomial)
    verdicts = study.regularity.verdicts
    met, failed = (
        [id.removeprefix("assumption-") for id in verdicts if verdicts[id] == verdict]
        for verdict in ("proved", "refuted")
    )
    if len(met) == len(verdicts):
        here = "This noise meets all four."
    elif failed:
        reason = study.regularity.rulings[f"assumption-{failed[0]}"].reason
        here = f"This noise does fail Assumption {failed[0]}, for a reason of its own: {literal(reason)}"
    else:
        here = "Each must be examined on its own, and this run did not decide them all."
    return Exercise(
        question="The theorem does not cover this noise. Does it follow that an assumption fails? Does one?",
        answer=f"It does not follow: a polynomial exponent is sufficient, and not necessary. {here}",
    )
