"""The Scheffé test on randomised responses has a risk that falls exponentially in n alpha^2 TV^2."""

from flint import arb
from sympy import Dummy, Expr

from reports.prose import literal
from reports.record import Claim, FigureRef, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, rounded, short, short_tex
from theory.claims.terms import term
from theory.claims.verdicts import SpotCheck, cited, identity, shortfall
from theory.kernel.absence import Missing
from theory.kernel.balls import ball
from theory.private.simple import bounds, exercises
from theory.private.simple.evidence import along_the_ladder, inequality, verdict
from theory.private.simple.exhibits import figures
from theory.private.simple.separation import as_ball
from theory.private.simple.study import Study

LESSON = Lesson(
    claim="upper-bound",
    title="The private Scheffé test works",
    statement=r"Let $\alpha \le 1$. With $n$ users, and its cutoff half way between the two "
    r"expected counts, the Scheffé test has a risk of at most $2\exp(-Cn\alpha^2 t^2)$. Here $t = "
    r"\max\{\mathrm{TV} - \varepsilon/(1 - \varepsilon), 0\}$ and $C = (1 - \varepsilon)^2 "
    r"\tanh^2(1/2)/2$.",
    idea="The classical test multiplies the users' likelihood ratios $p_1/p_0$. One ratio can "
    "be huge, so it would give its user away, and one outlier could decide the test. Keep only "
    "whether the ratio is at least 1. That bit has different means under the two hypotheses. "
    "Outliers and flips each narrow the difference by a known amount, and a mean of many bits is "
    "close enough to its expectation to resolve what is left.",
    steps=(),
    terms=(
        term(
            "chances of a 1",
            "a_0; a_1; b_0; b_1; q_0; q_1",
            "$a$ is the chance that an honest user's bit is 1, $b$ the same once the worst outliers are "
            "mixed in, and $q$ the chance that a report is 1. The subscript says whether $P_0$ or $P_1$ is "
            "true.",
        ),
        term(
            "count",
            "K; s",
            "$K$ of the $n$ reports are 1. A margin between $K/n$ and its mean is called $s$.",
        ),
        term(
            "constant",
            "C",
            r"It depends on $\varepsilon$ and on the range of $\alpha$, and not on $n$ or the hypotheses.",
        ),
        term(
            "level and power",
            r"\gamma_0; \gamma_1",
            r"A test has the level $\gamma_0$ and the power $1 - \gamma_1$ if its errors of type "
            r"I and II are at most $\gamma_0$ and $\gamma_1$.",
        ),
    ),
    failure=r"For $p_0 = (0.9, 0.1)$ and $p_1 = (0.7, 0.3)$ the second step leaves no gap once "
    r"$\varepsilon \ge 1/6$: the bound is then 2, and no test beats a coin.",
)
_TWO_ERRORS = Step(
    title="Going further: a level and a power",
    text="To limit each error on its own, move the cutoff. Put it at $n(q_0 + s)$, where $s$ "
    r"solves $e^{-2ns^2} = \gamma_0$. By Hoeffding's inequality the level is then $\gamma_0$. The "
    r"type II error is at most $\gamma_1$ if the rest of the distance, $\kappa g - s$, is at least "
    r"$\sqrt{\log(1/\gamma_1)/(2n)}$. Solve that for $n$:",
    general=r"n \ge \frac{\left(\sqrt{\log(1/\gamma_0)} + \sqrt{\log(1/\gamma_1)}\right)^2}{2\kappa^2 g^2}",
    check=cited("Hoeffding's inequality, on each side."),
)
_BEST_BIT = Step(
    title="Going further: the best bit",
    text=r"Any set can take the place of $S$, with $a_1 - a_0$ in place of $\mathrm{TV}$. None has a wider "
    "gap, but Hoeffding's inequality treats every bit as if it varied like a fair coin, and a bit that is "
    "nearly always 0 varies far less. So a smaller set can need fewer users. Which sets are worth trying? "
    "By the Neyman–Pearson lemma, a set on which $p_1/p_0$ exceeds a threshold has the largest $a_1$ of "
    "all sets with its $a_0$, and a larger $a_1$ only lowers the type II error. The run searches these "
    "thresholds, with exact binomial tails in place of the bound. The **best bit** is the one among them "
    "that reaches the target with the fewest users. That does not prove it the best of all: for categories "
    "or counts the thresholds skip some values of $a_0$, and reports of more than one bit may do better "
    "still.",
    check=cited("The Neyman–Pearson lemma."),
)


def check(study: Study) -> Finding:
    if isinstance(study.pair, Missing):
        return Finding(Claim(id="upper-bound", verdict="undecided", reason=study.pair.reason), LESSON)
    test, alpha = study.test, study.problem.alpha
    in_range = bool(alpha <= bounds.UPPER_RANGE)
    top = max(alpha, bounds.UPPER_RANGE)
    constant = rounded(bounds.upper_constant(test, top), "down")
    steps = (
        _one_bit(study),
        _outliers(study),
        _threshold(study),
        _hoeffding(study),
        _constant(study, top, constant),
        _TWO_ERRORS,
        _BEST_BIT,
    )
    if not in_range:
        reason = f"The constant is stated for α ≤ 1 only. At this α the bound holds with C = {constant}."
    elif test.possible is False:
        reason = "The bound is 2, and says nothing. No gap is left between the hypotheses."
    else:
        reason = f"Risk ≤ 2 exp(−{constant} n α² t²) for every n. Here t = TV − ε/(1−ε)."
    witness = {
        "C": constant,
        "largest alpha": "1",
        "gap": short(test.gap, 10),
        "kappa": short(test.kappa, 10),
    }
    claim = Claim(
        id="upper-bound", verdict=verdict(steps, in_range), reason=shortfall(steps) or reason, witness=witness
    )
    figure = figures.risks(study)
    lesson = LESSON.model_copy(
        update={
            "steps": steps,
            "evidence": (FigureRef(figure=figure.id),),
            "exercises": exercises.on_the_upper_bound(study),
        }
    )
    return Finding(claim, lesson, (figure,))


def _one_bit(study: Study) -> Step:
    pair, (a0, a1) = study.separation, study.test.shares
    with study.test.precise():
        kept, tv = a1 - a0, as_ball(pair.tv)
        sides = [(kept.lower(), tv.upper()), (tv.lower(), kept.upper())]
    return Step(
        title="One bit keeps the whole distance",
        text="Both densities integrate to 1, so the positive and the negative part of $p_1 - p_0$ "
        r"have the same integral, which is half that of $|p_1 - p_0|$, or $\mathrm{TV}$. The set $S = "
        r"\{p_1 \ge p_0\}$ collects all of the positive part and none of the negative. So its "
        r"probabilities differ by $\mathrm{TV}$, and no set's differ by more. Here a value is in $S$ if "
        f"{literal(pair.region.text)}.",
        general=r"a_1 - a_0 = P_1(S) - P_0(S) = \int_S (p_1 - p_0) = \mathrm{TV}",
        specific=rf"a_0 = {short_tex(a0)}, \quad a_1 = {short_tex(a1)}, \quad \mathrm{{TV}} = "
        f"{short_tex(pair.tv)}",
        check=cited("Scheffé's identity.", SpotCheck(sides, "the two sides must overlap.")),
    )


def _outliers(study: Study) -> Step:
    a, t, epsilon = Dummy(), Dummy(), Dummy()
    b0, b1 = (1 - epsilon) * a + epsilon, (1 - epsilon) * (a + t)
    return Step(
        title="The worst outliers",
        text="An outlier's bit is 1 with some probability from 0 to 1. So a user's bit is 1 with "
        "probability at most $b_0$ under $P_0$, where at worst every outlier holds 1, and at least "
        r"$b_1$ under $P_1$, where at worst every outlier holds 0. If $b_1 \le b_0$, then $t = 0$ and "
        "the bound is 2, which every risk meets. From here on let $b_1 > b_0$. Their difference is "
        "then the gap.",
        general=r"\begin{aligned} b_0 &= (1 - \varepsilon)a_0 + \varepsilon, \quad b_1 = (1 - "
        r"\varepsilon)a_1 \\ b_1 - b_0 &= (1 - \varepsilon)\mathrm{TV} - \varepsilon = g \end{aligned}",
        specific=rf"\varepsilon = {short_tex(study.problem.epsilon)}, \qquad g = "
        f"{short_tex(study.test.gap)}",
        check=identity(
            [b1 - b0 - (1 - epsilon) * (t - epsilon / (1 - epsilon)), (b1 - b0).subs(epsilon, t / (1 + t))],
            "SymPy verified the gap, and that it vanishes at the breakdown point.",
        ),
    )


def _threshold(study: Study) -> Step:
    test, sides = study.test, []
    with test.precise():
        q0, q1, margin = test.error_rates[0], 1 - test.error_rates[1], test.kappa * test.gap / 2
        for n in study.ladder:
            low, high = test.midpoint(n)
            sides += [(n * (q0 + margin), high + 1), (low, n * (q1 - margin))]
    detail = f"the cutoff was held to both margins at {len(study.ladder)} values of n."
    return Step(
        title="A cutoff half way",
        text="After the flips, a report is 1 with probability at most $q_0$ under $P_0$, and at "
        r"least $q_1$ under $P_1$. These differ by $\kappa g$. Reject $P_0$ when the share $K/n$ of "
        "ones is above their midpoint. Under either hypothesis, an error then needs $K/n$ to stray "
        r"from its mean by at least $s = \kappa g/2$, towards the other.",
        general=r"\begin{aligned} &q_0 = \rho + \kappa b_0, \qquad q_1 = \rho + \kappa b_1 \\ "
        r"&\text{reject if } K/n > (q_0 + q_1)/2 \end{aligned}",
        specific=rf"q_0 = {short_tex(q0)}, \quad q_1 = {short_tex(q1)}, \quad \kappa g/2 = "
        f"{short_tex(margin)}",
        uses=("privacy",),
        check=cited("The midpoint is as far from one mean as from the other.", SpotCheck(sides, detail)),
    )


def _hoeffding(study: Study) -> Step:
    sides = [(n, study.risk(n), bounds.upper(study.test, n)) for n in study.ladder]
    return Step(
        title="Means of bits concentrate",
        text="Hoeffding's inequality says that a mean of $n$ independent bits exceeds its "
        "expectation by $s$ or more with probability at most $e^{-2ns^2}$, and likewise for falling "
        r"short. Apply it to each of the two errors with $s = \kappa g/2$, and add. So far $\alpha$ may "
        "be any positive number.",
        general=r"\text{risk} \le 2\exp(-n\kappa^2 g^2/2)",
        specific=rf"\text{{risk}} \le 2\exp(-{short_tex(bounds.hoeffding_exponent(study.test))} \times n)",
        check=cited(
            "Hoeffding's inequality.", along_the_ladder(sides, "the exact risk was compared with the bound")
        ),
    )


def _constant(study: Study, top: Expr, constant: str) -> Step:
    test = study.test
    with test.precise():
        stated, hoeffding = arb(constant) * ball(test.alpha / (1 - test.epsilon)) ** 2, test.kappa**2 / 2
    return Step(
        title="One constant for small α",
        text=r"It remains to write the exponent with $\alpha$ and $t$. The function $\tanh$ is "
        r"concave for positive arguments and is 0 at 0, so $\kappa/\alpha$ falls as $\alpha$ grows. For "
        r"$\alpha \le \alpha_{\max}$ it is therefore at least its value at $\alpha_{\max}$. With $g = "
        r"(1 - \varepsilon)t$ this gives $\kappa^2 g^2/2 \ge C\alpha^2 t^2$ for the $C$ below, and "
        r"$\alpha_{\max} = 1$ is the claim. As $\alpha_{\max}$ grows, $C$ tends to 0: this is why "
        r"$\alpha$ must be bounded.",
        general=r"C = \frac{(1 - \varepsilon)^2 \tanh^2(\alpha_{\max}/2)}{2\alpha_{\max}^2}",
        specific=rf"\alpha_{{\max}} = {short_tex(top)}, \qquad C = "
        f"{as_tex(constant)}",
        check=inequality(
            study,
            stated,
            hoeffding,
            r"The stated exponent must not exceed Hoeffding's. Divided by $ng^2$, they are "
            f"{short(stated, 6)} and {short(hoeffding, 6)}.",
        ),
    )
