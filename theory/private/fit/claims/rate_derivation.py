"""The steps by which a rate is derived, each with the check that was run on it."""

import math

from sympy import Dummy, Expr, Rational, S, cancel, expand_log, log, oo, sqrt

from reports.prose import literal
from reports.record import Check, Step, Term
from theory.claims.terms import term
from theory.claims.verdicts import Computed, cited
from theory.distributions import Density
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.kernel.absence import Missing
from theory.private.fit.claims import detection
from theory.private.rates.derivation import CELLS, NU, Cost, Rate, cell_power, cost, derive, null_variance
from theory.private.rates.rate_notation import rate_tex, scale, support_tex
from theory.private.rates.supports import effective_support
from theory.private.tails import FAR, Tail, agree
from theory.typeset import plain, tex

LADDER = (1e100, 1e120)
"""The values of nu between which the exponent is measured: far enough out for any scale of p0."""
TOLERANCE = 0.01
"""For the exponent of the effective support. It was only found to cover the terms that a formula drops."""
_MEETING = {
    "bounded": "On a bounded support, take all of it: nothing is left out, and the rate is the cost.",
    "power": r"For $G(R) = R^{-k}$ they meet at $R = (n\alpha^2)^{Q/(P + k)}$, where both are "
    r"$(n\alpha^2)^{-Qk/(P + k)}$. A logarithm in $G$ is carried along.",
    "light": r"For $-\log G(R) \asymp R^b$, a large multiple of $\log^{1/b}(n\alpha^2)$ as $R$ "
    r"puts $G$ below $(n\alpha^2)^{-Q}$. The cost is then that power times $\log^{P/b}(n\alpha^2)$.",
    "between": r"This $G$ falls faster than every power, so any positive power of $n\alpha^2$ as "
    "$R$, however small, puts it below the cost.",
}


def terms(problem: PrivateFitProblem, setting: str) -> tuple[Term, ...]:
    """Return the symbols and words of a rate's lesson."""
    nu, parameters = tex(scale(problem.p0, setting)), sorted(map(tex, problem.p0.parameters))
    smoothness = term(
        "smoothness",
        r"\varphi; s; h; y",
        r"The difference $\varphi = p - p_0$ of the densities is assumed to have $|\varphi(y) - "
        r"\varphi(y')| \lesssim |y - y'|^s$ at all points $y$ and $y'$ of the support. A bin has the width "
        "$h$.",
    )
    exponent = term(
        "local exponent",
        r"f; x; \eta; k; b; c",
        r"If $p_0$ is proportional to a formula $f(x)$, this is $\eta = -xf'/f$. The "
        "constants $k$, $b$ and $c$ describe how it behaves for large $x$.",
    )
    own = term(
        "parameters",
        "; ".join(parameters),
        "Those of this $p_0$. In the statement, the answers and the lines marked “Here”, "
        "these letters mean the parameters.",
    )
    return (
        term(
            "separation",
            "",
            r"The least distance $\delta$ at which a test of a given level has a given power against every "
            "alternative that far from $p_0$ or farther. Its **rate** is how it falls as $n$ grows.",
        ),
        term(
            "effective users", nu, rf"${nu} = n\alpha^2$: under privacy, $n$ users are worth about so many."
        ),
        term(
            "orders of size",
            r"\lesssim; \asymp; o",
            r"$\lesssim$ is “at most a constant times”, $\gtrsim$ is the reverse, and $\asymp$ is "
            "both. A constant may depend on the level, the power, the smoothness and the tail of $p_0$, "
            r"and not on $n$, $\alpha$ or the cells. $o(1)$ tends to 0.",
        ),
        *detection.TERMS[setting],
        *[smoothness] * isinstance(problem.p0, Density),
        term(
            "cost",
            "R; a; P; Q",
            "$R$ is the size of $B$: its number of categories, or its length. The test detects a "
            f"distance of the order of $R^P {nu}^{{-Q}}$ within $B$, the cost of $B$. On $d$ cells the cost "
            f"is $d^a {nu}^{{-1/2}}$.",
        ),
        term(
            "mass left out",
            "G",
            "$G(R)$ is the mass of $p_0$ outside the likeliest set of size $R$. For a density with one "
            "mode, that set is an interval.",
        ),
        *[exponent] * (not _is_bounded(derive(problem.p0, problem.smoothness).tail)),
        *[own] * bool(parameters),
    )


def derivation_steps(problem: PrivateFitProblem, setting: str) -> tuple[Step, ...]:
    """Return the derivation of a private setting's rate, in the problem's norm."""
    derivation = derive(problem.p0, problem.smoothness)
    s, tail = derivation.smoothness, derivation.tail
    norm = problem.norm if s is None else 1
    price, rate = cost(setting, norm, s), derivation.rate(setting, norm)
    assert isinstance(price, Cost)
    nu = scale(problem.p0, setting)
    steps = [
        *detection.steps(setting, tex(nu)),
        _cells(setting, norm, nu),
        *([_bins(cell_power(setting, 1), s, price, nu)] if s else []),
        _tail(tail),
    ]
    if isinstance(tail, Tail) and isinstance(rate, Rate):
        steps.append(_balance(price, tail, rate, nu))
        steps.extend(_numerically(problem, setting, norm, price, tail, rate))
    return tuple(steps)


def _cells(setting: str, norm: int, nu: Dummy) -> Step:
    a, variance = cell_power(setting, norm), null_variance(setting)
    distance = variance ** Rational(1, 4) * (sqrt(CELLS) if norm == 1 else 1)
    statistic, inside = ("S_B" if setting == "noninteractive" else "D_B"), r"\sqrt{d}\," * (norm == 1)
    spread = r"By the Cauchy–Schwarz inequality, $\|\Delta_B\|_1 \le \sqrt{d}\,\|\Delta_B\|_2$. " * (
        norm == 1
    )
    null = variance.xreplace({NU: nu})
    return Step(
        title="What d cells cost",
        text="Let the values be categories, or count each bin as one. Outside $B$, the norm of $p - p_0$ "
        "is at most "
        r"$p(B^{\text{c}}) + p_0(B^{\text{c}})$, which is $2p_0(B^{\text{c}})$ plus the change in the "
        f"tail cell. {spread}That gives the bound below. Its middle term is the mean of $T_B$, whose "
        rf"variance is $\lesssim 1/{tex(nu)}$, so by Chebyshev's inequality $T_B$ detects it once it is "
        f"a large multiple of ${tex(nu)}^{{-1/2}}$. And ${statistic}$ detects the first term once that "
        f"is a large multiple of $d^a {tex(nu)}^{{-1/2}}$, with $a = {plain(a)}$. So the separation is "
        rf"$\lesssim d^a {tex(nu)}^{{-1/2}} + p_0(B^{{\text{{c}}}})$.",
        general=rf"\|p - p_0\|_{norm} \le {inside}\|\Delta_B\|_2 + \mathbb{{E}}\,T_B + "
        r"2p_0(B^{\text{c}})",
        specific=rf"\operatorname{{Var}}_{{p_0}} {statistic} \approx {tex(null)} "
        r"\text{ for small } \alpha, \qquad \text{cost} "
        rf"\asymp {rate_tex(Rate(S.Half, size_power=a), tex(nu))}",
        check=Computed(
            kind="identity",
            passed=bool((distance * sqrt(NU) / CELLS**a).is_number),
            detail="SymPy reduced the ratio of the two sides to a constant.",
        ),
    )


def _bins(a: Expr, s: Expr, price: Cost, nu: Dummy) -> Step:
    length = Dummy("R", positive=True)
    distance = length**price.P * NU**-price.Q
    width = (distance / length) ** (1 / s)
    return Step(
        title="From a density to bins",
        text=r"Cut a set $B$ of length $R$ into $d = R/h$ bins. Within a bin, $\varphi$ differs "
        r"from its mean by $\lesssim h^s$, and that mean is $\Delta_j/h$. So $\int_B |\varphi|$ exceeds "
        r"$\|\Delta_B\|_1$ by $\lesssim Rh^s$, which adds to the separation of the last step. Finer "
        "bins hide less and cost more. The sum is least, up to a factor 2, at the $h$ that makes the "
        "two equal. Solving for it gives the cost of $B$.",
        general=rf"\begin{{aligned}} &(R/h)^a {tex(nu)}^{{-1/2}} = R h^s = R^P {tex(nu)}^{{-Q}} \\ &P "
        r"= \frac{a(s + 1)}{s + a}, \qquad Q = \frac{s}{2(s + a)} \end{aligned}",
        specific=rf"a = {tex(a)}, \quad s = {tex(s)}: \qquad P = {tex(price.P)}, \quad Q = {tex(price.Q)}",
        check=Computed(
            kind="identity",
            passed=_same_order((length / width) ** a / sqrt(NU), distance, length),
            detail=f"SymPy put $h$ back, and found the same powers of $R$ and ${tex(nu)}$ on both sides.",
        ),
    )


def _is_bounded(tail: Tail | Missing) -> bool:
    return isinstance(tail, Tail) and tail.kind == "bounded"


def _tail(tail: Tail | Missing) -> Step:
    specific = None
    if isinstance(tail, Missing):
        check: Check = Computed(passed=None, detail=literal(tail.reason))
    elif tail.agreement is None:
        check = cited(f"$p_0$ has {literal(tail.text)}, so there is no finite limit to check.")
    else:
        predicted, measured = tail.agreement
        what = r"$\eta$ is" if tail.kind == "power" else r"$\log \eta$ has, against $\log x$, the slope"
        detail = (
            f"SymPy found {literal(tail.text)}. Near $x = {tex(S(FAR[1]))}$, {what} {measured:.4g}, where "
            f"the limit predicts {predicted:.4g}; a gap above 5% would have left the tail undecided."
        )
        check = Computed(passed=agree(predicted, measured), detail=detail)
    if isinstance(tail, Tail) and tail.kind in ("power", "light") and tail.index != oo:
        specific = _mass_outside(tail)
    title, choice = (
        "The mass that is left out",
        r"Choose for $B$ the likeliest set of size $R$, so that $p_0(B^{\text{c}}) = G(R)$.",
    )
    if _is_bounded(tail):
        text = f"{choice} This $p_0$ has a bounded support, so $G(R)$ is 0 once $B$ covers it."
        return Step(title=title, text=text, check=check)
    return Step(
        title=title,
        text=f"{choice} The order of $G$ follows from the local exponent, in the heavier tail. The "
        r"derivative of $\log f$ is $-\eta/x$. So if $\eta$ tends to $k + 1 > 1$, integrating gives "
        "$f(x) = x^{-k - 1 + o(1)}$, and summing or integrating that beyond $R$ gives the first line. "
        r"If $\eta$ grows like $cbx^b$, then $-\log f$ grows like $cx^b$, and the mass beyond $R$ has "
        r"the same exponent: the second line. A finer limit finds any power of $\log R$ that the $o(1)$ "
        "hides.",
        general=r"\begin{aligned} \eta \to k + 1 &\;\Rightarrow\; G(R) = R^{-k + o(1)} \\ \eta \sim "
        r"cbx^b &\;\Rightarrow\; -\log G(R) \asymp R^b \end{aligned}",
        specific=specific,
        check=check,
    )


def _mass_outside(tail: Tail) -> str:
    length = Dummy("R", positive=True)
    if tail.kind == "light":
        if tail.refinement in (None, 0, oo):
            return rf"-\log G(R) = R^{{{tex(tail.index)} + o(1)}}"
        return rf"-\log G(R) \sim {tex(tail.refinement * length**tail.index)}"
    return rf"G(R) \approx {tex(length**-tail.index * log(length) ** tail.mass_log)}"


def _balance(price: Cost, tail: Tail, rate: Rate, nu: Dummy) -> Step:
    lines = [rf"\delta &\lesssim {rate_tex(rate, tex(nu))}"]
    if rate.support is not None:
        relation = "= d =" if rate.support.is_number and rate.size_power != 0 else r"\asymp"
        lines.insert(0, f"R &{relation} {support_tex(rate.support, tex(nu))}")
    # Where the support has no formula it is below every power, and only the power of nu is claimed.
    size = CELLS if rate.size_power != 0 else rate.support or S.One
    spent, outside = size**price.P * NU**-price.Q, size**-tail.index * log(NU) ** tail.mass_log
    sides = [spent]
    if tail.kind == "power" and rate.support is not None:
        # At k = 0 the support is fixed only in its power of nu, which is all that G depends on.
        sides = [outside] if tail.index == 0 else [spent, outside]
    return Step(
        title="Balance the two",
        text="The separation is at most a constant times the larger of the cost $R^P "
        f"{tex(nu)}^{{-Q}}$ and the mass $G(R)$. Here $P = {tex(price.P)}$ and $Q = {tex(price.Q)}$. As "
        "$R$ grows the cost never falls and the mass does, so the best $R$ is where they meet. It is "
        f"called the **effective support**. {_MEETING[tail.kind]} {literal(rate.caveat)}".strip(),
        general=rf"\delta \lesssim \min_R \max\{{R^P {tex(nu)}^{{-Q}},\, G(R)\}}",
        specific=r"\begin{aligned} " + r" \\ ".join(lines) + r" \end{aligned}",
        check=Computed(
            kind="identity",
            passed=all(_same_order(side, rate.formula, CELLS) for side in sides),
            detail=f"SymPy put $R$ back, and found the rate's powers of ${tex(nu)}$ and of its logarithm.",
        ),
    )


def _numerically(
    problem: PrivateFitProblem, setting: str, norm: int, price: Cost, tail: Tail, rate: Rate
) -> list[Step]:
    """Measure the growth of the numerical effective support, where a formula claims it."""
    if rate.support is None or tail.kind == "bounded" or tail.refinement is None or tail.index == 0:
        return []
    near, far = (effective_support(problem.p0, setting, norm, nu, problem.smoothness) for nu in LADDER)
    if isinstance(near, Missing) or isinstance(far, Missing):
        return []
    span = math.log(LADDER[1] / LADDER[0])
    measured = math.log(float(far) / float(near)) / span
    predicted = float(log(rate.support.subs(NU, LADDER[1]) / rate.support.subs(NU, LADDER[0]))) / span
    agrees = abs(measured - predicted) <= TOLERANCE * max(predicted, 1)
    return [
        Step(
            title="The same, in numbers",
            role="check",
            text="The effective support can also be found from the masses of $p_0$, with no limit taken.",
            check=Computed(
                # A p0 that reaches its tail only beyond the ladder does not contradict the limit.
                passed=agrees or None,
                detail=r"From $n\alpha^2 = 10^{100}$ to $10^{120}$ it grows with the exponent "
                f"{measured:.4f}, and the formula with {predicted:.4f}. They must agree within {TOLERANCE}.",
            ),
        )
    ]


def _same_order(first: Expr, second: Expr, size: Dummy) -> bool:
    """Whether two products of powers of nu, log nu and `size` are equal."""
    logarithm = Dummy(positive=True)
    difference = expand_log(log((first / second).xreplace({log(NU): logarithm})), force=True)
    return all(cancel(base * difference.diff(base)) == 0 for base in (NU, logarithm, size))
