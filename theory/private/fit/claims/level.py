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
from theory.claims.verdicts import Simulated, SpotCheck, cited, judge, shortfall
from theory.kernel.absence import Missing
from theory.kernel.binomial import binomial_sf
from theory.private.fit.evidence import close, meets, rule, why_undecided
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.study import FEW_USERS, FEW_USERS_LEVEL, NO_SIMULATION, Run, Study, miniature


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
        idea="The channel is public, so under $p_0$ the law of the reports is known completely. The p-values "
        "use that law and no limit theorem. For a density the bins' probabilities are all that matters, so "
        "the level needs no smoothness.",
        steps=steps,
        evidence=(rule("at most", level), *table, *(FigureRef(figure=figure.id) for figure in drawn)),
        failure="Let one user in ten skip the question, and count the blanks in the cell outside $B$. The "
        "reports then follow another distribution than $p_0$, and a large survey rejects almost surely. The "
        "same goes for cells that were chosen after seeing the data.",
    )
    witness = {method: observed(rate) for method, rate in sizes.items()}
    return Finding(Claim(id="level", verdict=verdict, reason=reason, witness=witness), lesson, drawn)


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
            text="The two Laplace tests also reject when too many users fall outside $B$. The statistic "
            "$T_B$ is the mean of the noisy indicators of that event, less $p_0(B^c)$, and is ranked like "
            "$S_B$.",
            general=r"P(2\min\{p_1, p_2\} \le \gamma) \le P(p_1 \le \gamma/2) + P(p_2 \le \gamma/2) \le "
            r"\gamma",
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
        text=r"Draw the test's statistic $T$ another $M$ times under $p_0$. If $p_0$ is true, the observed "
        "one is as likely to hold any place among the $M + 1$ as any other, and ties only raise its p-value. "
        r"So the p-value is at most $\gamma$ with probability at most $\gamma$, whatever the level $\gamma$. "
        "Each draw needs just the totals of the reports, whose law is known exactly.",
        general=r"p = \frac{1 + \#\{m : T_m \ge T\}}{M + 1}, \qquad P(p \le \gamma) \le \gamma",
        check=cited("The draws are exchangeable.", SpotCheck([(share, level), (p_values.max(), 1)], detail)),
    )


def _binomial(test: TwoRounds) -> Step:
    users, w = 1000, np.cos(np.arange(len(test.p0)))
    q0 = float(statistics.plus_probability(w, test.p0, test.second))
    plus = min(round(users * q0) + 20, users)
    computed, exact = float(test.second_p_value(w, plus, users)), binomial_sf(plus - 1, users, arb(q0), 12)
    return Step(
        title="The second round is a coin toss",
        text="Once the first round's weights $w$ are published, the new users send independent bits with one "
        "and the same probability $q_0$ of a 1. So the p-value of $D_B$ is a binomial tail, whatever the "
        r"first round did. Here $\kappa = \tanh(\alpha/2)$, and $K$ of the $n_2$ bits are 1.",
        general=r"q_0 = \tfrac12\Big(1 + \kappa \sum_j p_0(j) w_j\Big), \qquad p = P(\mathrm{Bin}(n_2, q_0) "
        r"\ge K)",
        specific=rf"w_j = \cos j: \quad P(\mathrm{{Bin}}({users}, {q0:.4f}) \ge {plus}) = {computed:.6f}",
        check=cited(
            "The argument above, for all weights.",
            close(computed, float(exact), 0, 1e-9, f"for these, Arb encloses the tail as {exact.text(6)}."),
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
        title="Each group of public coins is a coin toss",
        text="Fix the halves, whatever they are, and the sizes of the groups. The groups' counts are then "
        "independent binomials with known chances. Moving a count by 1 towards its mean makes its deviance "
        "$G_g$ stochastically no larger than a chi-square, at every size. So the same holds for their sum.",
        general=rf"P(G_g \ge t) \le P(\chi^2_1 \ge t), \qquad p = P(\chi^2_{{{public_coins.GROUPS}}} \ge G)",
        check=cited("Zubkov and Serov's bound on a binomial tail (2013).", SpotCheck(tails, detail)),
    )


def _simulated(title: str, text: str, passed: bool | None) -> Step:
    detail = {
        True: "No rate of rejection is significantly above the level.",
        False: "A rate of rejection is significantly above the level.",
        None: "The simulation was not run for every method, or is too coarse to tell.",
    }[passed]
    return Step(title=title, text=text, check=Simulated(passed=passed, detail=detail))
