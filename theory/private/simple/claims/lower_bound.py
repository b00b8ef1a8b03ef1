"""No private test has a risk that falls faster than exponentially in n alpha^2 TV^2."""

from collections.abc import Iterator

from flint import arb, ctx
from sympy import Dummy

from reports.record import Claim, FigureRef, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import rounded, short, short_tex
from theory.claims.terms import term
from theory.claims.verdicts import SpotCheck, cited, identity, shortfall
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds, exercises
from theory.private.simple.evidence import along_the_ladder, inequality, verdict
from theory.private.simple.exhibits import figures
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.separation import as_ball
from theory.private.simple.study import Study
from theory.typeset import count

LESSON = Lesson(
    claim="lower-bound",
    title="No private test does much better",
    statement=r"Let $\alpha \le 7.4$, and let each of $n$ users report through any $\alpha$-private "
    "channel, which may even depend on the earlier users' reports. Then every test has a risk of "
    r"at least $\frac12\exp(-16n\alpha^2 t^2)$, where $t = \max\{\mathrm{TV} - \varepsilon/(1 - "
    r"\varepsilon), 0\}$.",
    idea="A test can tell the hypotheses apart only as far as the laws of the reports differ. "
    r"A private channel gives every value nearly the same law of reports. So for small $\alpha$, "
    "two laws of values that are $g$ apart leave one report with an affinity of at least about $1 "
    r"- \alpha^2 g^2/8$. Affinities multiply over users, and it takes of the order of $1/(\alpha "
    "g)^2$ users to bring the product well below 1. That is also what the Scheffé test needs.",
    steps=(),
    terms=(
        term(
            "affinity",
            "H; h",
            "The affinity of two densities is the integral of the root of their product: 1 if "
            "they are equal, and 0 if they do not overlap. One minus it is their squared Hellinger "
            r"distance, as in $H^2 = 1 - \int\!\sqrt{p_0 p_1}$. The proof finds a bound $h$ on that "
            "distance for one report.",
        ),
        term(
            "excesses",
            "U; V",
            r"The densities $U = \max(p_0 - p_1, 0)/\mathrm{TV}$ and $V = \max(p_1 - p_0, "
            r"0)/\mathrm{TV}$.",
        ),
        term(
            "laws of a value",
            "r_0; r_1",
            "Its densities under the two hypotheses, with the outliers mixed in.",
        ),
        term(
            "laws of reports",
            "m_0; m_1; u; v; M_0; M_1",
            "One report has the density $m_0$, $m_1$, $u$ or $v$ when the value is drawn from "
            "$r_0$, $r_1$, $U$ or $V$. All $n$ reports together have the density $M_0$ or $M_1$.",
        ),
        term("overlap", "R", r"The integral $R = \int \min(M_0, M_1)$."),
    ),
    failure=r"The constant 16 fails for a rare event and a large $\alpha$. Take $p_0 = (1, 0)$, $p_1 = "
    r"(0.9999, 0.0001)$, $\alpha = 12$ and no outliers. Flips are then rarer than the event itself, so "
    "privacy costs little, and with 200,000 users randomised response has the risk 0.0004, where the bound "
    r"claims at least 0.005. The bound in $h$ holds for every $\alpha$.",
)
_LARGE_ALPHA = Step(
    title="Three more bounds, for large α",
    text=r"The last step gave the first bound. For the **second**, $\sqrt{m_0 m_1} \ge \min(m_0, m_1)$, so "
    r"the squared Hellinger distance is at most $\frac12\int|m_0 - m_1| \le \kappa g$. For the **third**, "
    r"$m_0/m_1$ lies between $e^{-\alpha}$ and $e^\alpha$, so $(m_0 + m_1)/2 \le \cosh(\alpha/2)\sqrt{m_0 "
    r"m_1}$; integrating shows that the affinity is at least $1/\cosh(\alpha/2)$. For the **fourth**, by "
    r"the Cauchy–Schwarz inequality, $\sqrt{m_0 m_1}$ at $z$ is at least the integral of $Q(z \mid "
    r"x)\sqrt{r_0 r_1}$ over $x$. Integrating over $z$ shows that the reports have at least the affinity of "
    "$r_0$ and $r_1$. Write the squared Hellinger distance of those as the fraction of the last step, and "
    r"use $r_0 - r_1 = (p_0 - p_1)g/\mathrm{TV}$ in its numerator, and $r_0 \ge (1 - \varepsilon)p_0$ and "
    r"$r_1 \ge (1 - \varepsilon)p_1$ in its denominator. Let $h$ be the least of the four bounds.",
    general=r"\begin{aligned} h = \min\Big\{ &\frac{(e^\alpha - 1)\kappa g^2}{4},\ \kappa g, \\ "
    r"&1 - \frac{1}{\cosh(\alpha/2)},\ \frac{g^2 H^2}{(1 - \varepsilon)\mathrm{TV}^2} \Big\} "
    r"\end{aligned}",
    check=cited("The argument in the step, for every private channel."),
)


def check(study: Study) -> Finding:
    if isinstance(study.pair, Missing):
        return Finding(Claim(id="lower-bound", verdict="undecided", reason=study.pair.reason), LESSON)
    in_range = bool(study.problem.alpha <= bounds.LOWER_RANGE)
    constant = _constant(study)
    general = (_outliers(study), _channel(), _contraction(study), _LARGE_ALPHA, _product(), _le_cam(study))
    printed, distance = _printed(study, constant), _distance(study)
    steps = (*general, printed, distance)
    # Outside the range the slides' form is allowed to fail: it is what the range is for.
    judged = steps if in_range else (*general, distance)
    if not in_range:
        reason = f"The constant 16 is claimed only for α ≤ 7.4. {_outside(study, printed)}"
    elif study.test.possible is False:
        reason = "Every test has risk 1, at every n. The hypotheses can be made identical."
    else:
        reason = (
            "Any test has risk ≥ ½ exp(−16 n α² t²). Here t = TV − ε/(1−ε), and for this pair "
            f"{rounded(constant, 'up')} can replace 16."
        )
    witness = {"constant": "16", "largest alpha": "7.4", "h": short(bounds.distance(study.test), 10)}
    if study.test.possible and constant.is_finite():
        witness["sharper constant"] = rounded(constant, "up")
    claim = Claim(
        id="lower-bound",
        verdict=verdict(judged, in_range),
        reason=shortfall(judged) or reason,
        witness=witness,
    )
    figure = figures.users_by_alpha(study)
    drawn = (figure,) if figure else ()
    evidence = tuple(FigureRef(figure=shown.id) for shown in drawn)
    lesson = LESSON.model_copy(
        update={"steps": steps, "evidence": evidence, "exercises": exercises.on_the_lower_bound(study)}
    )
    return Finding(claim, lesson, drawn)


def _outliers(study: Study) -> Step:
    common, u, v, t, epsilon = (Dummy() for _ in range(5))
    first, second = (
        (1 - epsilon) * (common + t * u) + epsilon * v,
        (1 - epsilon) * (common + t * v) + epsilon * u,
    )
    return Step(
        title="Outliers that bring the pair closer",
        text="The risk is taken at the worst outliers, so any choice of them bounds it from below. Draw "
        "them from $V$ under $P_0$ and from $U$ under $P_1$, so that each hypothesis imitates the other. "
        r"As $p_0 - p_1 = \mathrm{TV}\,(U - V)$, the two laws then differ as shown, and at the breakdown "
        r"point they are equal. If $\varepsilon$ is larger, draw only the share $\mathrm{TV}/(1 + "
        r"\mathrm{TV})$ of all users in this way and let the other outliers answer honestly: the laws are "
        "equal again. Equal laws give every test the risk 1, which proves the claim if $g = 0$. From here "
        "on let $g > 0$.",
        general=r"\begin{aligned} r_0 &= (1 - \varepsilon)p_0 + \varepsilon V \\ r_1 &= (1 - "
        r"\varepsilon)p_1 + \varepsilon U \\ r_0 - r_1 &= g\,(U - V) \end{aligned}",
        specific=rf"g = {short_tex(study.test.gap)}",
        check=identity([first - second - ((1 - epsilon) * t - epsilon) * (u - v)], "SymPy verified it."),
    )


def _channel() -> Step:
    return Step(
        title="What any private channel leaves",
        text=r"The density of a report is an average of $Q(z \mid x)$ over the values $x$. "
        "Averages are linear, so $m_0 - m_1 = g(u - v)$. Fix $z$, and let $m$ be the infimum of $Q(z "
        r"\mid x)$ over $x$. By privacy every such average lies between $m$ and $e^\alpha m$. So $|u - "
        r"v| \le (e^\alpha - 1)m$, and $m$ is at most $m_0$ and $m_1$: that is the first line. Also "
        r"$u/v$ lies between $e^{-\alpha}$ and $e^\alpha$, so $|u - v|/(u + v)$ is at most $(e^\alpha - "
        r"1)/(e^\alpha + 1) = \kappa$. As $u + v$ integrates to 2, the second line follows.",
        general=r"\begin{aligned} |u - v| &\le (e^\alpha - 1)\min(m_0, m_1) \\ \int |u - v| &\le 2\kappa "
        r"\end{aligned}",
        check=cited(r"The definition of $\alpha$-local privacy, for every channel that meets it."),
    )


def _contraction(study: Study) -> Step:
    test = study.test
    with test.precise():
        (e0, e1), h = test.error_rates, bounds.distance(test)
        gaps = (_root(e0) - _root(1 - e1), _root(1 - e0) - _root(e1))
        reached = sum(gap * gap for gap in gaps) / 2
    return Step(
        title="One report hardly tells the two apart",
        text=r"The squared Hellinger distance is $\frac12\int(\sqrt{m_0} - \sqrt{m_1})^2$, which "
        r"can be written as the fraction below. Its denominator is at least $8\min(m_0, m_1)$. Its "
        "numerator is $g^2$ times two factors $|u - v|$. Bound one factor by the first line of the "
        "last step, which cancels the minimum, and integrate the other by the second line.",
        general=r"\begin{aligned} 1 - \int\!\sqrt{m_0 m_1} &= \int \frac{(m_0 - m_1)^2}{2(\sqrt{m_0} "
        r"+ \sqrt{m_1})^2} \\ &\le \frac{(e^\alpha - 1)\kappa g^2}{4} \end{aligned}",
        uses=("privacy",),
        check=cited(
            "The argument above, for every private channel.",
            SpotCheck(
                [(reached, h)],
                f"randomised response, one such channel, reaches {short(reached)} against {short(h)}.",
            ),
        ),
    )


def _allowed(test: Scheffe) -> Iterator[arb]:
    """Yield the lesson's bounds on h, the quadratic one first. They share no code with `bounds.distance`."""
    # Each grows with g and H^2 and falls with TV, so these ends give its largest value.
    gap, tv, hellinger2 = test.gap.upper(), as_ball(test.pair.tv).lower(), test.pair.hellinger2
    alpha = ball(test.alpha)
    kappa = (alpha / 2).tanh()
    yield alpha.expm1() * kappa * gap**2 / 4
    yield kappa * gap
    yield ((alpha / 4).tanh() * kappa)  # 1 - 1/cosh(alpha/2), in a form that does not cancel
    if isinstance(hellinger2, Enclosure) and tv > 0:
        yield gap**2 * hellinger2.ball.upper() / (ball(1 - test.epsilon) * tv**2)
    # No squared Hellinger distance is larger, though the balls above may be for a huge alpha.
    yield arb(1)


def _distance(study: Study) -> Step:
    """Hold the h that the tables use to its four bounds, evaluated afresh as the lesson shows them."""
    with study.test.precise():
        used = bounds.distance(study.test).upper()
        # At twice the precision, rounding cannot lift the same bound above `used`.
        with ctx.workprec(2 * ctx.prec):
            allowed = [bound for bound in _allowed(study.test) if bound.is_finite()]
            low, high = (Enclosure.of(min(map(end, allowed))) for end in (arb.lower, arb.upper))
    least = Enclosure(low.lower, high.upper)
    return Step(
        title="The number h for this pair",
        role="check",
        text="The tables use one number for $h$. It must not be smaller than the least of the "
        "four bounds, evaluated afresh.",
        check=inequality(study, least, used, f"The minimum is {short(least)}, and $h$ is {short(used)}."),
    )


def _product() -> Step:
    return Step(
        title="Users multiply",
        text="Each joint density is a product: that of the first $n - 1$ reports, times that of "
        "the last given those. Whatever the earlier reports were, the last user's value is independent "
        r"of them and their channel is private. So integrating the last report out of $\sqrt{M_0 M_1}$ "
        "gives a factor of at least $1 - h$, and leaves the same integral for $n - 1$ users. Repeat "
        "this down to the first user.",
        general=r"\int\!\sqrt{M_0 M_1} \ge (1 - h)^n",
        check=cited("The chain rule for the Hellinger affinity."),
    )


def _le_cam(study: Study) -> Step:
    sides = [(n, bounds.lower(study.test, n), study.best_risk(n)) for n in study.ladder]
    return Step(
        title="Close laws cannot be told apart",
        text="Wherever a test rejects it adds $M_0$ to its risk, and wherever it does not it adds $M_1$. "
        "So its risk is at least the overlap $R$. Now $M_0 M_1$ is the minimum of the two times their "
        "maximum, and the maximum integrates to $2 - R$. By the Cauchy–Schwarz inequality the squared "
        r"affinity is at most $R(2 - R)$, so $(1 - h)^{2n} \le R(2 - R) \le 2R$. Solving the first of these "
        "inequalities for $R$ gives the first bound below, and the second gives the other. This is Le "
        r"Cam's method, and holds for every $\alpha$.",
        general=r"\text{risk} \ge 1 - \sqrt{1 - (1 - h)^{2n}} \ge \tfrac12 (1 - h)^{2n}",
        specific=rf"h = {short_tex(bounds.distance(study.test))}",
        check=cited(
            "The Neyman–Pearson lemma and the Cauchy–Schwarz inequality.",
            along_the_ladder(sides, "the bound was compared with the enclosed risk of the best threshold"),
        ),
    )


def _constant(study: Study) -> arb:
    """Return the least number that the steps allow in place of 16."""
    test = study.test
    if test.possible is False:
        return arb(0)
    with test.precise():
        # A gap that may be 0 takes the quadratic bound, the only one whose quotient grows with the gap.
        gap = test.gap if test.possible else test.gap.upper()
        h = bounds.distance(test) if test.possible else next(_allowed(test))
        return -32 * (-h).log1p() / bounds.printed_exponent(test, gap)


def _printed(study: Study, constant: arb) -> Step:
    value = rounded(constant, "up") if constant.is_finite() else "beyond what was enclosed"
    return Step(
        title="The constant 16",
        text=r"As $g \le t$, it is enough to show $-2\log(1 - h) \le 16\alpha^2 g^2$. The left side is at "
        r"most $2h/(1 - h)$. There are three cases. **If** $h \le 1/16$, use the first bound on $h$. It "
        r"says that $2h/(\alpha g)^2$ is at most $(e^\alpha - 1)\kappa/(2\alpha^2) = (1 + "
        r"\kappa)(\sinh(\alpha/2)/\alpha)^2$. Both factors grow with $\alpha$, and at 7.4 their product is "
        r"below 15. So $2h \le 15\alpha^2 g^2$; divide that by $1 - h \ge 15/16$. Only this case limits "
        r"$\alpha$. **If** $1/16 < h \le 1/2$, use the second bound, $h \le \kappa g$, and $\kappa \le "
        r"\alpha/2$. The right side is at least $64h^2$, and the left at most $4h$, which is less. **If** "
        r"$h > 1/2$, the second bound gives $g > 1/2$, as $\kappa < 1$, and $\alpha g > 1$, as $\kappa \le "
        r"\alpha/2$. So the right side exceeds $8\alpha$. By the third bound on $h$, the left is at most "
        r"$2\log\cosh(\alpha/2) \le \alpha$.",
        general=r"\tfrac12 (1 - h)^{2n} \ge \tfrac12 \exp(-16n\alpha^2 t^2)",
        check=inequality(study, constant, 16, f"The least constant that this allows is {value}, against 16."),
    )


def _outside(study: Study, last: Step) -> str:
    if last.check.passed:
        return "For this pair the bound holds all the same."
    for n in study.ladder:
        risk, claimed = study.best_risk(n), bounds.printed_lower(study.test, n)
        if risk.upper < claimed.lower:
            return f"Here it is false: at n = {count(n)} the risk is {short(risk)}, below {short(claimed)}."
    return "The bound in the tables holds for every α."


def _root(number: arb) -> arb:
    return number.nonnegative_part().sqrt()
