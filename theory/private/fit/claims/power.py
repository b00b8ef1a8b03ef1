"""The claim `power`: with its planned users, each test detects every alternative at distance delta."""

from numerics.private.fit.bins import Bins
from numerics.private.fit.simulation import Rejections
from reports.record import Claim, FigureRef, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, observed
from theory.claims.verdicts import Simulated, judge, titles
from theory.kernel.absence import Missing
from theory.private.fit import exercises
from theory.private.fit.claims import power_argument
from theory.private.fit.evidence import meets, why_undecided
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.phrases import covered, over_the_coins
from theory.private.fit.study import Run, Study
from theory.private.teaching import without_unused_terms
from theory.typeset import count

CAUTION = "That alternative comes from a numerical search over all of them, which is no proof."


def check(study: Study) -> Finding | None:
    if study.symbolic:
        return None
    target, best = study.goal.power, study.best()
    runs = [run for run in study.runs.values() if isinstance(run, Run)]
    steps = (*(power_argument.steps(study, best) if best else ()), _simulated(study))
    verdict = judge(steps)
    if verdict == "undecided" or titles(steps[:-1], False):
        reason = why_undecided(study, steps[:-1])
    else:
        weakest = min(runs, key=lambda run: run.power.rate)
        article = "No" if verdict == "confirmed" else "A"
        reason = (
            f"{article} power is significantly below {target:g}. The least is {observed(weakest.power)}, for "
            f"{weakest.plan.method} at the hardest alternative that was simulated. {CAUTION}"
        )
    drawn = (figures.power_curves(study),) if best else ()
    table = [tables.powers(runs)] if runs else []
    lesson = Lesson(
        claim="power",
        title="The planned users are enough",
        statement="With the users planned for it, each test rejects with probability at least "
        f"{target:g} against {_alternatives(study)}. It is simulated at the least favourable "
        f"alternative. {CAUTION}{over_the_coins(*study.plans)}",
        idea=r"A distance between $p$ and $p_0$ must show as a change $\Delta$ in the cells, and "
        r"the reports estimate $\Delta$ without bias. A test has power once the mean of its statistic "
        r"is a few standard deviations above 0. Estimating the whole length of $\Delta$ collects noise "
        "from every cell. It is cheaper to look in a few directions only: one that a first round "
        "suggests, or some that public coins pick. The first step finds how much must show, and the "
        "next ones take the methods in turn.",
        steps=steps,
        evidence=(*_planned(study), *table, *(FigureRef(figure=figure.id) for figure in drawn)),
        failure="Take a $p_0$ with mass 0.1 spread thinly outside $B$, and move all of it to one far "
        "value. The $L_1$ distance is nearly 0.2, yet every cell keeps its probability, so the power "
        "is at most the level for any number of users. This is the blind spot, and $B$ is chosen to "
        r"keep it below $\delta$.",
        terms=power_argument.terms(study),
        exercises=exercises.on_the_power(study),
    )
    witness = {run.plan.method: observed(run.power) for run in runs}
    return Finding(
        Claim(id="power", verdict=verdict, reason=reason, witness=witness),
        without_unused_terms(lesson),
        drawn,
    )


def _alternatives(study: Study) -> str:
    norm, bins = f"$L_{study.problem.norm}$", study.layout
    if not isinstance(bins, Bins):
        return f"{covered(study)}, in {norm}"
    return (
        f"every density at the {norm} distance {study.goal.delta:g} or more whose difference "
        f"from $p_0$ is smooth, with $s = {as_tex(bins.smoothness)}$ and $L = {as_tex(bins.lipschitz)}$"
    )


def _planned(study: Study) -> list[Paragraph]:
    plans = sorted(study.plans, key=lambda plan: plan.users)
    users = ", ".join(f"{count(plan.users)} for `{plan.method}`" for plan in plans)
    return [Paragraph(text=f"The planned users: {users}.")] if plans else []


def _simulated(study: Study) -> Step:
    rates: list[Rejections | Missing] = []
    for run in study.runs.values():
        rates.extend(run.powers if isinstance(run, Run) else [run])
    passed = meets(rates, "at least", study.goal.power, len(rates))
    detail = {
        True: f"None of the {len(rates)} simulated powers is significantly below the target.",
        False: "A simulated power is significantly below the target.",
        None: why_undecided(study),
    }[passed]
    return Step(
        title="The planned surveys, simulated",
        role="check",
        text="Each test is run with its planned users against its least favourable alternative "
        "and the closest rivals, with random draws that the plan has not seen.",
        check=Simulated(passed=passed, detail=detail),
    )
