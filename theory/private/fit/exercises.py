"""The exercises that end the `private-fit` lessons. One that has no answer for this problem is left out.

A plan's numbers are floats. A question states them to a few digits, and its answer starts from those digits.
"""

from functools import partial

from flint import arb
from sympy import Rational, ceiling, floor

from numerics.estimates import Estimate
from numerics.private.fit.bins import Bins
from numerics.private.fit.planning import Plan
from reports.record import Exercise, Tex
from theory.claims.answers import formula, given, number, posed, require
from theory.claims.numbers import as_tex
from theory.kernel.balls import ball
from theory.private.fit.study import Study
from theory.private.rates.derivation import Rate, cell_power
from theory.private.teaching import LARGEST_ALPHA, observer
from theory.typeset import count


def on_privacy(study: Study) -> tuple[Exercise, ...]:
    return posed(study, lambda study: observer(study.problem.alpha), _noises, _own_cell)


def on_the_level(study: Study) -> tuple[Exercise, ...]:
    return posed(study, _null_draws, _second_round)


def on_the_power(study: Study) -> tuple[Exercise, ...]:
    return posed(study, _least_length, _within_bins, _coins, _less_privacy)


def on_a_rate(study: Study, setting: str) -> tuple[Exercise, ...]:
    return posed(study, *(partial(each, setting=setting) for each in (_halving, _more_cells, _support)))


def _stated(value: float) -> tuple[Tex, arb]:
    text = f"{value:.4g}"
    return as_tex(text), arb(text)


def _alpha(study: Study) -> arb:
    require(study.problem.alpha <= LARGEST_ALPHA)
    return ball(study.problem.alpha)


def _unary_noise(alpha: arb) -> arb:
    return 1 / (2 * (alpha / 4).sinh()) ** 2


def _noises(study: Study) -> Exercise:
    alpha = _alpha(study)
    return Exercise(
        question=r"At this $\alpha$, find the variance that `laplace` adds to an indicator. (The "
        "density $e^{-|z|}/2$ has the variance 2.) Then do so for `unary`, which flips with "
        r"probability $r = 1/(1 + e^{\alpha/2})$ and estimates the indicator from the reported bit $z$ "
        "as $(z - r)/(1 - 2r)$.",
        answer=rf"$2(2/\alpha)^2 = {number(8 / alpha**2)}$ for Laplace noise, and $r(1 - r)/(1 - "
        f"2r)^2 = {number(_unary_noise(alpha))}$ for flipped bits, at the same privacy level.",
    )


def _own_cell(study: Study) -> Exercise:
    odds, cells = _alpha(study).exp(), len(given(study.best(), Plan).cells.p0)
    return Exercise(
        question=f"A user names one of $k = {cells}$ cells, and each wrong cell is equally likely. How "
        r"likely can the true cell be, if the report is to be $\alpha$-private?",
        answer=r"At most $e^\alpha$ times as likely as each of the $k - 1$ others, so its "
        rf"probability is at most $e^\alpha/(e^\alpha + k - 1) = {number(odds / (odds + cells - 1))}$.",
    )


def _null_draws(study: Study) -> Exercise:
    level = study.problem.level
    require(isinstance(level, Rational))
    least = int(ceiling(1 / level)) - 1
    draws = 10 ** (len(str(least)) + 1) - 1
    return Exercise(
        question="How many null draws $M$ are needed before the test can reject at all at the level "
        f"{study.goal.level:g}? With {draws:,} draws, how many may be at least as large as the observed "
        "statistic if it is to reject?",
        answer=f"The least p-value is $1/(M + 1)$, so it takes $M = {least}$. With {draws:,} draws, "
        r"one plus their number may be at most $\gamma(M + 1)$, so the number is at most "
        f"${floor(level * (draws + 1)) - 1}$.",
    )


def _second_round(study: Study) -> Exercise:
    kappa = (_alpha(study) / 2).tanh()
    shown, mass = _stated(float(given(study.best(), Plan).cells.p0.max()))
    q0 = (1 + kappa * (2 * mass - 1)) / 2
    return Exercise(
        question=f"The likeliest cell has the probability ${shown}$ under $p_0$. Suppose that a first "
        "round gives it the weight $+1$, and all other cells $-1$. Under $p_0$, what are the mean and "
        "the standard deviation of the number of ones from 10,000 users of a second round? Would a "
        "misleading first round make the p-value invalid?",
        answer=rf"A report is 1 with probability $q_0 = \tfrac12(1 + \kappa(2 \times {shown} - 1)) = "
        f"{number(q0)}$. The count is binomial, with the mean ${number(10**4 * q0)}$ and the standard "
        f"deviation ${number(100 * (q0 * (1 - q0)).sqrt(), 3)}$. No: bad weights cost power, but the "
        "p-value uses the right null law for any weights.",
    )


def _least_length(study: Study) -> Exercise:
    require(not isinstance(study.layout, Bins))
    cells = given(study.best(), Plan).cells
    (shown, blind), size = _stated(cells.blind_spot), len(cells.p0)
    left = ball(study.problem.delta) - blind
    require(left > 0)
    least, root = (left / arb(size).sqrt(), r"/\sqrt{k}") if study.problem.norm == 1 else (left, "")
    return Exercise(
        question=rf"The recommended plan has $k = {size}$ cells and the blind spot $\beta = {shown}$. "
        r"How long must the change $\Delta$ be, at the least, if $p$ is at the distance $\delta$ from "
        "$p_0$?",
        answer=rf"By the first step, $\|\Delta\|_2 \ge (\delta - \beta){root} = {number(least, 3)}$.",
    )


def _within_bins(study: Study) -> Exercise:
    bins, edges = given(study.layout, Bins), given(study.best(), Plan).cells.edges
    assert edges is not None
    width = float((edges[1:] - edges[:-1]).max())
    (h, step), (lipschitz, constant), (s, power) = map(_stated, (width, bins.lipschitz, bins.smoothness))
    swing = constant * step**power / ((2 * power + 1) * (2 * power + 2)).sqrt()
    return Exercise(
        question=f"The recommended plan has bins of width $h = {h}$, for $L = {lipschitz}$ and $s = "
        rf"{s}$. Suppose that $\varphi$ has the mean 0 in a bin, so that no test sees it. How large can "
        "its root mean square be there? And in a bin half as wide?",
        answer=rf"At most $\sqrt{{V}} = {number(swing, 3)}$, and $\sqrt{{V}}/2^s = "
        f"{number(swing / 2**power, 3)}$. Finer bins hide less, but there are more of them to add noise.",
    )


def _coins(study: Study) -> Exercise:
    plan = given(study.outcomes.get("public-coins"), Plan)
    require((plan.goal.level, plan.goal.power) == (0.05, 0.8))
    change = plan.least_favourable - plan.cells.p0
    shown, square = _stated(float(change @ change))
    users = 20 / (square * (_alpha(study) / 2).tanh() ** 2)
    return Exercise(
        question=rf"The least favourable alternative of `public-coins` has $\|\Delta\|_2^2 = {shown}$. "
        "About how many users does that method need?",
        answer=rf"About $20/(\kappa^2\|\Delta\|_2^2) = {number(users, 3)}$. That is a rough rule: "
        "moving the counts by 1 costs users, and bits that vary less than a fair coin save some. With "
        "a margin, the plan asks for "
        f"{count(plan.users)}.",
    )


def _less_privacy(study: Study) -> Exercise:
    alpha = _alpha(study)
    return Exercise(
        question=r"The users ask for stronger privacy, and $\alpha$ is halved. By what factor does the "
        r"noise variance $\sigma^2$ grow under `laplace`, and under `unary`, where it is "
        r"$1/(4\sinh^2(\alpha/4))$? What does that do to the users needed?",
        answer=f"By $4$ and by ${number(_unary_noise(alpha / 2) / _unary_noise(alpha))}$. Where the "
        r"noise outweighs the sampling error, the power depends on $\sigma^2/n$, so the users grow by "
        "the same factor.",
    )


def _halving(study: Study, setting: str) -> Exercise:
    exponent = given(study.derivation.rate(setting, study.problem.norm), Rate).exponent
    require(exponent != 0)
    inverse = 1 / exponent
    value = f" = {number(2 ** ball(inverse), 3)}" if inverse.is_number else ""
    return Exercise(
        question="Ignore logarithms and constants. By what factor must $n$ grow to halve the "
        r"separation? And to keep it where it is, if $\alpha$ is halved?",
        answer=rf"The separation falls like $n\alpha^2$ to the power ${formula(-exponent)}$, so "
        rf"halving it takes the factor $2^{{{formula(inverse)}}}{value}$. Halving $\alpha$ takes the "
        "factor $4$.",
    )


def _more_cells(study: Study, setting: str) -> Exercise:
    # For a density the lesson bounds the cost in L1, whatever the problem's norm.
    power = 2 * cell_power(setting, study.problem.norm if study.derivation.smoothness is None else 1)
    return Exercise(
        question="Take a uniform distribution on $d$ categories in place of $p_0$. By the bound on "
        "what $d$ cells cost, by what factor must $n$ grow to detect the same distance among $100d$ "
        "categories?",
        answer=f"The users grow like $d^{{2a}}$, so the factor is $100^{{{power}}} = {100**power}$.",
    )


def _support(study: Study, setting: str) -> Exercise:
    support = given(study.derivation.rate(setting, study.problem.norm), Rate).support
    require(support is not None and not study.symbolic and support.free_symbols)
    few, many = (study.support(setting, study.problem.norm, users) for users in (10**4, 10**8))
    require(not any(isinstance(size, Estimate) and size.error > size.value / 100 for size in (few, many)))
    return Exercise(
        question=r"With a computer, find the effective support of this $p_0$ at this $\alpha$, for $n "
        "= 10^4$ and for $n = 10^8$: the least $R$ whose cost is at least $G(R)$.",
        answer=f"$R = {number(few, 3)}$ and $R = {number(many, 3)}$. With more users it pays to look "
        "further into the tail.",
    )
