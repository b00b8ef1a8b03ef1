"""Where the slides' tests of fit do not work as printed, each shown by a computation."""

import math
from collections.abc import Iterator

from sympy import Rational, S

from numerics.private.channels import Laplace
from numerics.private.fit.categories import uniform
from numerics.private.fit.ladders import GOAL
from numerics.private.fit.planning import by_formula
from numerics.private.fit.simulation import Experiment
from numerics.private.response import RandomisedResponse
from reports.record import Block, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell, observed
from theory.private.channel_levels import laplace_ratio, largest_ratio, level, response_channel
from theory.private.fit.study import Study
from theory.private.wording import SCANNED
from theory.typeset import count, tex

_SIZES = (16, 128, 1024)
"""A factor of 64 in d, over which d^(3/2) gains a factor of 8 on d."""
_TRIALS = 1000
"""They give a power to about 0.04, and the two tests differ by far more."""


def exhibit(study: Study) -> Exhibit:
    blocks = (
        SCANNED,
        _third_group(study),
        _outside_b(study),
        _unit_variance(study),
        *_shared_randomness(study),
    )
    title = "Corrections to the sources: the tests"
    return Exhibit(sections=(Section(id="corrections", title=title, place="notes", blocks=blocks),))


def _third_group(study: Study) -> Paragraph:
    alpha = study.goal.alpha
    keep, _ = response_channel(RandomisedResponse.at_level(alpha).flip)
    # Only a user outside B differs in the tail indicator, and such a user's bit is a fair coin.
    spent = level(largest_ratio([keep, [S.Half, S.Half]]) * laplace_ratio(Laplace.at_level(alpha), 1))
    return Paragraph(
        text="**The interactive test has no users left for its tail statistic.** The slides give one half of "
        "the sample to each round, and also reject when $T_B$ is large. If second-round users sent the noisy "
        rf"tail indicator too, they would spend $\alpha/2 + \log((e^\alpha + 1)/2)$. That is {cell(spent)} "
        rf"at $\alpha = {tex(study.problem.alpha)}$. Here $T_B$ comes from the first round, where the tail "
        "is one more indicator and costs nothing."
    )


def _outside_b(study: Study) -> Paragraph:
    flip = Rational(RandomisedResponse.at_level(study.goal.alpha).flip)
    inside = [[flip, 1 - flip, 0], [1 - flip, flip, 0]]
    silent, coin = (level(largest_ratio([*inside, row])) for row in ([0, 0, 1], [S.Half, S.Half, 0]))
    return Paragraph(
        text="**The second round says nothing of a user outside B.** The slides define the report only for "
        "$j$ in $B$, and let the sum in $D_B$ run to $d$. If the other users stay silent, silence gives them "
        f"away: the privacy level of that channel is {cell(silent) if silent.is_finite else 'infinite'}. "
        f"With a fair coin from them, and the sum over $B$, it is {cell(coin)}."
    )


def _unit_variance(study: Study) -> Paragraph:
    narrow = Laplace(Laplace.at_level(study.goal.alpha).scale / math.sqrt(2))
    return Paragraph(
        text="**The Laplace variables have no stated scale.** They must have the density $e^{-|w|}/2$, and "
        f"so the variance 2. With variance 1 the privacy level is {cell(level(laplace_ratio(narrow)))}, and "
        f"not ${tex(study.problem.alpha)}$."
    )


def _shared_randomness(study: Study) -> Iterator[Block]:
    text = (
        "**The non-interactive rate is optimal only if the users share no randomness.** With `public-coins` "
        "nobody waits for anyone, yet the users needed grow like $d$ and not like $d^{3/2}$, which is the "
        "interactive rate $d^{1/2}$. The power is then an average over the coins."
    )
    if not study.problem.trials:
        yield Paragraph(text=f"{text} The simulation that shows it is off, as `trials` is 0.")
        return
    yield Paragraph(text=text)
    yield Table(
        caption=f"Power against a dense alternative at $L_1$ distance {GOAL.delta} from the uniform "
        r"distribution, with $\alpha = 1$ and users in proportion to $d$. Intervals are 99%.",
        header=("$d$", "Users", "The slides' one round", "Public coins"),
        rows=tuple(_both_tests(size, study.problem.seed) for size in _SIZES),
    )


def _both_tests(size: int, seed: int) -> tuple[str, ...]:
    users = 2600 * size

    def power(method: str, name: str) -> str:
        plan = by_formula(uniform(size), method, GOAL)
        experiment = Experiment.prepare(
            plan.procedure, users, GOAL.level, 2 * _TRIALS, seed, f"{name} {size}"
        )
        return observed(experiment.rejections(plan.least_favourable, _TRIALS, "dense"))

    return str(size), count(users), power("laplace", "no coins"), power("public-coins", "coins")
