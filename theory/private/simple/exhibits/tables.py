"""The results of a `private-test` report: how many users, and the risk at each n."""

from collections.abc import Iterator

from reports.prose import literal
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell, frequency
from theory.kernel.absence import DoesNotExist, Missing
from theory.private.simple import bounds
from theory.private.simple.exhibits import figures
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users
from theory.private.wording import SOURCE
from theory.typeset import count


def users_text(users: Users | Missing) -> str:
    if isinstance(users, Missing):
        return "none" if isinstance(users, DoesNotExist) else "not found"
    least, enough = count(users.least), count(users.enough)
    return enough if least == enough else f"{least} to {enough}"


def exhibit(study: Study) -> Exhibit:
    if isinstance(study.pair, Missing):
        return Exhibit()
    picture = figures.pair(study)
    return Exhibit((_users(study), _risks(study)), (picture,) if picture else ())


def _users(study: Study) -> Section:
    target = study.target
    rows = tuple(
        (
            words,
            users_text(study.users(name)),
            cell(study.needed(name)),
            cell(bounds.hoeffding_users(study.regime(name), target)),
        )
        for name, words in REGIMES.items()
    )
    table = Table(
        caption=f"The least $n$ for {target.text}, with the Scheffé test at its best threshold.",
        header=("Constraint", "Scheffé test", "Any test needs at least", "The upper bound asks for"),
        rows=rows,
    )
    source = Paragraph(
        text=r"Each of $n$ users holds a value drawn from $p_0$, or each from $p_1$, but is with probability "
        r"$\varepsilon$ an outlier whose value may have any distribution. Only an $\alpha$-private report of "
        "each value is seen. The **risk** of a test is its type I plus its type II error, at the worst "
        r"outliers. The **Scheffé test** counts the users whose value has $p_1 \ge p_0$, and rejects $p_0$ "
        f"if there are too many. It and its bounds are from {SOURCE}."
    )
    remarks = (Paragraph(text=text) for text in _remarks(study))
    return Section(id="sample-sizes", title="How many users", blocks=(source, table, *remarks))


def _remarks(study: Study) -> Iterator[str]:
    if isinstance(users := study.users("both"), Missing):
        yield users.reason
    likelihood, clean = bounds.likelihood_users(study.test, study.target), study.users("classical")
    if isinstance(likelihood, int) and isinstance(clean, Users):
        text = (
            "On clean data the likelihood ratio is the best test, and its risk is at most $(1 - H^2)^n$ for "
            f"the squared Hellinger distance $H^2$. So {count(likelihood)} users are enough for it"
        )
        if likelihood < clean.least:
            yield (
                f"{text}, {clean.least / likelihood:.3g} times fewer than the Scheffé test needs. It gives "
                "more weight to values that are rare and telling, which an outlier can forge."
            )
        else:
            yield (
                f"{text} by that bound; being the best, it also needs no more than the Scheffé test's "
                f"{users_text(clean)}."
            )


def _risks(study: Study) -> Section:
    test = study.test
    outliers = "the worst outliers"
    if test.possible is False and study.problem.epsilon:
        outliers = "outliers that make the two hypotheses identical"
    exact = Table(
        caption=f"Type I plus type II error against {outliers}. The test rejects $p_0$ when more reports "
        "than the cutoff are 1. The lower bound holds for any test, and the upper one at the midpoint.",
        header=(
            "$n$",
            "Lower bound",
            "Best cutoff",
            "Its risk",
            "Midpoint cutoff",
            "Its risk",
            "Upper bound",
        ),
        rows=tuple(
            (
                count(n),
                cell(bounds.lower(test, n), 4),
                count(test.best_cutoff(n)) if test.possible else "—",
                cell(study.best_risk(n), 4),
                count(test.midpoint(n)[1]),
                cell(study.risk(n), 4),
                cell(bounds.upper(test, n), 4),
            )
            for n in study.sizes
        ),
    )
    simulated = Table(
        caption="The mechanism itself at the midpoint cutoff, with 99% intervals: `direct` draws every user, "
        "and `counts` only how many fall in each case.",
        header=("$n$", "Simulator", "Trials", "Risk", "Exact"),
        rows=tuple(
            (
                count(run.n),
                run.route,
                count(run.errors[0].trials),
                frequency(run.risk),
                cell(study.risk(run.n), 4),
            )
            for run in study.simulations
        ),
    )
    blocks: list[Block] = [exact, simulated] if study.simulations else [exact]
    if study.problem.trials and isinstance(study.sources, Missing):
        blocks.append(Paragraph(text=literal(study.sources.reason)))
    return Section(id="risks", title="The risk at each n", blocks=tuple(blocks))
