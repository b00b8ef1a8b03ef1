"""The results of a `private-test` report: how many users, and the risk at each n."""

from collections.abc import Iterator

from reports.prose import literal
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell, frequency
from theory.kernel.absence import DoesNotExist, Missing
from theory.private.simple import bounds
from theory.private.simple.best_bit import Best
from theory.private.simple.exhibits import figures
from theory.private.simple.study import REGIMES, Study
from theory.private.simple.users import Users
from theory.typeset import MOST_NAMES, count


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
            users_text(study.best_users(name)),
            users_text(study.users(name)),
            cell(study.needed(name)),
            cell(bounds.hoeffding_users(study.regime(name), target)),
        )
        for name, words in REGIMES.items()
    )
    table = Table(
        id="users",
        caption=f"The least $n$ for {target.text}, each test with its best cutoff.",
        header=(
            "Constraint",
            "Best bit",
            "Scheffé test",
            "Any test needs at least",
            "The upper bound asks for",
        ),
        rows=rows,
    )
    source = Paragraph(
        text=r"The **Scheffé test** counts the users whose value has $p_1 \ge p_0$, and rejects "
        r"$p_0$ if there are too many. The **best bit** counts those with $p_1 \ge r\,p_0$, at the "
        "threshold $r$ that needs the fewest users. Its two means may lie closer together, but it can "
        "vary far less."
    )
    remarks = (Paragraph(text=text) for text in _remarks(study))
    return Section(id="sample-sizes", title="How many users", blocks=(source, table, *_best(study), *remarks))


def _best(study: Study) -> Iterator[Block]:
    found = {words: best for name, words in REGIMES.items() if isinstance(best := study.best(name), Best)}
    if found:
        yield Table(
            id="best-bit",
            caption="The best bit. It rejects $p_0$ when more reports than the cutoff are 1, and its errors "
            "are at the worst outliers. A survey runs the test for privacy and outliers.",
            header=("Constraint", "The bit is 1 if", "$n$", "Cutoff", "Type I error", "Type II error"),
            rows=tuple(
                (
                    words,
                    literal(best.choice.answers.text),
                    count(best.users.enough),
                    count(best.cutoff),
                    *(cell(error, 4) for error in best.errors),
                )
                for words, best in found.items()
            ),
        )
    if isinstance(best := study.best("both"), Best):
        parts = best.choice.answers.parts
        # A sentence names only the first few.
        if len(parts) > MOST_NAMES:
            yield Paragraph(text=f"That test's whole set is: {literal(', '.join(parts))}.")
    if study.best_simulations:
        yield Table(
            id="best-bit-simulated",
            caption="That test simulated, with 99% intervals.",
            header=("Simulator", "Trials", "Type I error", "Type II error"),
            rows=tuple(
                (run.route, count(run.errors[0].trials), *map(cell, run.errors))
                for run in study.best_simulations
            ),
        )


def _remarks(study: Study) -> Iterator[str]:
    if isinstance(users := study.best_users("both"), Missing):
        yield users.reason
    likelihood, clean = bounds.likelihood_users(study.test, study.target), study.best_users("classical")
    if isinstance(likelihood, int) and isinstance(clean, Users):
        bounded = "its risk" if study.target.level is None else "the geometric mean of its two errors"
        text = (
            f"On clean data the likelihood ratio is the best test, and {bounded} is at most $(1 - H^2)^n$ "
            f"for the squared Hellinger distance $H^2$. So {count(likelihood)} users are enough for it"
        )
        if likelihood < clean.least:
            yield (
                f"{text}, {clean.least / likelihood:.3g} times fewer than the best bit needs. It gives "
                "more weight to values that are rare and telling, which an outlier can forge."
            )
        else:
            yield (
                f"{text} by that bound; being the best, it also needs no more than the best bit's "
                f"{users_text(clean)}."
            )


def _risks(study: Study) -> Section:
    test = study.test
    outliers = "the worst outliers"
    if test.possible is False and study.problem.epsilon:
        outliers = "outliers that make the two hypotheses identical"
    exact = Table(
        id="risks",
        caption=f"Type I plus type II error against {outliers}. The Scheffé test rejects $p_0$ when more "
        "reports than the cutoff are 1. The lower bound holds for any test, and the upper one at the "
        "midpoint.",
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
        id="risks-simulated",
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
    return Section(id="risks", title="The Scheffé test at each n", blocks=tuple(blocks))
