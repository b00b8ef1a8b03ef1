"""The claim `level`: each test rejects a true p0 no more often than it says.

The p-values are valid by construction. The simulations check the construction, both at the planned users and
with a few users who each make a real report, where no normal approximation would hold.
"""

import math
from collections.abc import Iterator

import numpy as np
from flint import arb
from scipy.special import chdtrc

from numerics.private.fit import public_coins, statistics
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import PublicCoins, TwoRounds, rank
from numerics.private.fit.simulation import Experiment, Rejections
from reports.record import Claim, FigureRef, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.numbers import observed
from theory.claims.terms import term
from theory.claims.verdicts import Simulated, SpotCheck, cited, judge, shortfall
from theory.kernel.absence import Missing
from theory.kernel.binomial import binomial_sf
from theory.private.fit import exercises
from theory.private.fit.evidence import close, meets, why_undecided
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.study import FEW_USERS, FEW_USERS_LEVEL, NO_SIMULATION, Run, Study, miniature
from theory.private.teaching import without_unused_terms

_TERMS = (
    term(
        "valid p-value",
        "",
        r"A number computed from the reports that, under $p_0$, is at most $\gamma$ with "
        r"probability at most $\gamma$, for every $\gamma$. Each test rejects when its p-value is at "
        "most the level.",
    ),
    term(
        "null draws",
        "T; M; m",
        r"$T$ is a test's statistic. $T_1, \dots, T_M$, indexed by $m$, are its values in $M$ "
        "independent surveys simulated under $p_0$.",
    ),
    term(
        "count of ones",
        "K; q_0",
        "$K$ of the bits in a round, or in a group, are 1. Under $p_0$ each is 1 with probability $q_0$.",
    ),
    term(
        "deviance",
        r"G; g; \mathrm{dev}; c; t",
        "Under `public-coins`, $G_g$ measures how far the count of group $g$ is from its null mean, and "
        r"$G$ is the sum over the groups. $\mathrm{dev}(c)$ is what $G_g$ would be for $c$ ones, were the "
        "counts not moved by 1. A threshold for $G_g$ is called $t$.",
    ),
)


def check(study: Study) -> Finding | None:
    if study.symbolic:
        return None
    level = study.goal.level
    planned = {method: run.size if isinstance(run, Run) else run for method, run in study.runs.items()}
    given = [sample.run.size for sample in study.samples if isinstance(sample.run, Run)]
    few = {plan.method: _with_few_users(study, plan) for plan in study.plans}
    tests = len(planned) + len(given) + len(few)
    steps = (
        *_construction(study),
        _simulated(
            "With the planned users",
            "Surveys are drawn from $p_0$ through the totals of their reports, whose law is exact.",
            meets([*planned.values(), *given], "at most", level, tests),
        ),
        _simulated(
            f"With {FEW_USERS} users, report by report",
            "The null draws come from the same totals, so an error in their law would go unseen above. Here "
            "each user's value passes through the channel itself, on a dozen merged cells at most. A valid "
            f"p-value is valid at every level, and these are judged at {FEW_USERS_LEVEL}.",
            meets(list(few.values()), "at most", FEW_USERS_LEVEL, tests),
        ),
    )
    verdict = judge(steps)
    sizes = {method: rate for method, rate in planned.items() if isinstance(rate, Rejections)}
    if verdict == "confirmed":
        largest = max(sizes.values(), key=lambda rate: rate.rate)
        reason = (
            f"No test is significantly above {level:g}. The highest rate of rejecting p₀ is "
            f"{observed(largest)}."
        )
    elif verdict == "contradicted":
        reason = f"A p-value is not valid. {shortfall(steps)}"
    else:
        reason = why_undecided(study, steps[:-2])
    drawn = (figures.null_p_values(sizes, level),) if sizes else ()
    table = [tables.sizes(study, planned, few)] if study.plans and study.problem.trials else []
    lesson = Lesson(
        claim="level",
        title="A true p₀ is seldom rejected",
        statement=f"If the users' values follow $p_0$, each test rejects with probability at most {level:g}, "
        "for any number of users.",
        idea="The channel is public, so under $p_0$ the law of the reports is known completely. "
        "Each test turns its statistic into a valid p-value by that law itself: by simulating it, or "
        "because it is binomial. No limit theorem is used, so a small survey is as safe as a large "
        "one. For a density only the bins' probabilities matter, so the level needs no smoothness.",
        steps=steps,
        evidence=(*table, *(FigureRef(figure=figure.id) for figure in drawn)),
        failure="Let one user in ten skip the question, and count the blanks in the tail cell. The "
        "reports then follow another distribution than $p_0$, and the chance of a rejection tends to 1 "
        "as the survey grows. The argument also fails for cells that were chosen after seeing the data.",
        terms=_TERMS,
        exercises=exercises.on_the_level(study),
    )
    witness = {method: observed(rate) for method, rate in sizes.items()}
    return Finding(
        Claim(id="level", verdict=verdict, reason=reason, witness=witness),
        without_unused_terms(lesson),
        drawn,
    )


def _with_few_users(study: Study, plan: Plan) -> Rejections | Missing:
    if not study.problem.trials:
        return NO_SIMULATION
    test, name = miniature(plan), f"{plan.method} few"
    experiment = Experiment.prepare(test, FEW_USERS, FEW_USERS_LEVEL, 20_000, study.problem.seed, name)
    return experiment.rejections(test.p0, min(study.problem.trials, 2000), "p0", user_by_user=True)


def _construction(study: Study) -> Iterator[Step]:
    tests = [plan.procedure for plan in study.plans]
    if not tests or any(test.null_cost for test in tests):
        yield _ranks(study.goal.level)
    if second := next((test for test in tests if isinstance(test, TwoRounds)), None):
        yield _binomial(second)
    if coins := next((test for test in tests if isinstance(test, PublicCoins)), None):
        yield _groups(coins)
    if any(test.tail_apart for test in tests):
        yield Step(
            title="Two statistics share the level",
            text="The two Laplace methods have a second p-value, for the tail cell, from ranking "
            r"$T_B$ among null draws. They reject if either p-value is at most $\gamma/2$. Under $p_0$ each "
            r"does so with probability at most $\gamma/2$, and the chance of a union is at most the sum of "
            "the chances, whether or not the two are independent. This is Bonferroni's correction.",
            general=r"\mathbb{P}(\text{reject}) \le \gamma/2 + \gamma/2 = \gamma",
            check=cited("The union bound, which needs no independence."),
        )


def _ranks(level: float) -> Step:
    values = np.floor(np.sqrt(np.arange(1000.0)) * 20)  # distinct at first, and tied further on
    p_values = np.array([rank(values[i], np.delete(values, i)) for i in range(len(values))])
    share = float(np.mean(p_values <= level))
    detail = (
        f"each of 1,000 numbers, with ties, was ranked among the others, and a share {share:g} got a p-value "
        f"of at most {level:g}."
    )
    return Step(
        title="Rank the statistic among null draws",
        text="This serves the one-round tests other than `public-coins`. Among the $M + 1$ "
        r"numbers $T, T_1, \dots, T_M$, call one **extreme** if at most $\gamma(M + 1)$ of them, itself "
        r"included, are at least as large. The p-value below is at most $\gamma$ just when $T$ is "
        "extreme. All extreme numbers are at least as large as the least of them, so there are at most "
        r"$\gamma(M + 1)$. Under $p_0$ the $M + 1$ numbers are independent and have one law, so each "
        r"has the same chance of being extreme. That chance is therefore at most $\gamma$, with or "
        "without ties.",
        general=r"\text{p-value} = \frac{1 + \#\{m : T_m \ge T\}}{M + 1}",
        check=cited("The draws are exchangeable.", SpotCheck([(share, level), (p_values.max(), 1)], detail)),
    )


def _binomial(test: TwoRounds) -> Step:
    users, w = 1000, np.cos(np.arange(len(test.p0)))
    q0 = float(statistics.plus_probability(w, test.p0, test.second))
    plus = min(round(users * q0) + 20, users)
    computed, exact = float(test.second_p_value(w, plus, users)), binomial_sf(plus - 1, users, arb(q0), 12)
    detail = (
        rf"with the weights $w_j = \cos j$ and {plus} ones from {users} users, the p-value is "
        f"{computed:.6f}, and the tail is enclosed as {exact.text(6)}."
    )
    return Step(
        title="The second round is binomial",
        text="Condition on the first round, which fixes the weights $w$. The $n_2$ new users are "
        r"independent of it. Under $p_0$, each draws a 1 with probability $(1 + \sum_j p_0(j) w_j)/2$, "
        "and after the flip reports a 1 with the probability $q_0$ below. So $K$ is binomial, and "
        r"$D_B$ rises with $K$. The p-value is at most $\gamma$ just when $K$ reaches the least count "
        r"whose binomial tail is at most $\gamma$, and that tail is the chance of this. The bound holds "
        "for every first round, so it holds on average over them.",
        general=r"\begin{aligned} q_0 &= \tfrac12\Big(1 + \kappa \sum_j p_0(j) w_j\Big) \\ "
        r"\text{p-value} &= \mathbb{P}(\mathrm{Bin}(n_2, q_0) \ge K) \end{aligned}",
        check=cited(
            "The argument above, for all weights.",
            close(computed, float(exact), 0, 1e-9, detail),
        ),
    )


def _groups(test: PublicCoins) -> Step:
    users, ones = 200, np.arange(201)
    null = public_coins.chances(np.arange(len(test.p0)) % 2 == 0, test.p0, test.channel)
    chances = np.array(
        [math.comb(users, k) * null[1] ** k * null[0] ** (users - k) for k in range(users + 1)]
    )
    deviances = public_coins.deviances(np.column_stack((users - ones, ones)), null)
    tails = [(chances[deviances >= d].sum(), float(chdtrc(1, d)) + 1e-12) for d in deviances]
    detail = (
        f"for a group of {users} users whose half is every other cell, the binomial tail of each possible "
        "deviance was summed, and compared with that of the chi-square."
    )
    return Step(
        title="Each group of public coins is binomial",
        text="Condition on the halves and on the sizes of the groups. The groups' counts $K$ are then "
        "independent binomials, with known chances. The first line below is a theorem of Zubkov and Serov "
        "(2013), for a group of any size and any count $c$ at least 1 below the mean. It is why a count is "
        r"moved by 1. For $t > 0$, the counts below the mean that give $G_g \ge t$ are those up to some $c$ "
        r"with $\mathrm{dev}(c + 1) \ge t$, so their chance is at most $\tfrac12\mathbb{P}(\chi^2_1 \ge "
        "t)$. Swapping zeros and ones gives the same above the mean, and adding gives the second line. Now "
        "generate each $G_g$ as its quantile at an independent uniform number. By the second line it is at "
        r"most the quantile of $\chi^2_1$ at the same number, so $G$ is at most a sum of independent "
        r"$\chi^2_1$ variables. The p-value is therefore valid for every toss of the coins.",
        general=r"\begin{aligned} \mathbb{P}(K \le c) &\le \tfrac12\mathbb{P}(\chi^2_1 \ge "
        r"\mathrm{dev}(c + 1)) \\ \mathbb{P}(G_g \ge t) &\le \mathbb{P}(\chi^2_1 \ge t) \\ "
        rf"\text{{p-value}} &= \mathbb{{P}}(\chi^2_{{{public_coins.GROUPS}}} \ge G) \end{{aligned}}",
        check=cited("Zubkov and Serov's bound on a binomial tail (2013).", SpotCheck(tails, detail)),
    )


def _simulated(title: str, text: str, passed: bool | None) -> Step:
    detail = {
        True: "No rate of rejection is significantly above the level.",
        False: "A rate of rejection is significantly above the level.",
        None: "The simulation was not run for every method, or is too coarse to tell.",
    }[passed]
    return Step(title=title, role="check", text=text, check=Simulated(passed=passed, detail=detail))
