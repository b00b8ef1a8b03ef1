"""The claim `privacy`: all that one user sends is alpha-private.

The levels are computed exactly from the parameters of the channels that the simulations use, with each float
taken as the binary fraction that it is. Two values differ in two indicators, so two cells decide the level.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sympy import Expr, Rational

from numerics.private.channels import KAry, Laplace, Unary
from numerics.private.fit.planning import Plan
from numerics.private.fit.procedures import Procedure, PublicCoins, TwoRounds, procedure
from numerics.private.response import RandomisedResponse
from reports.record import Claim, FigureRef, Lesson, Paragraph, Step
from theory.claims.findings import Finding
from theory.claims.numbers import as_tex, cell
from theory.claims.terms import term
from theory.claims.verdicts import Proof, judge, shortfall
from theory.private.channel_levels import (
    is_within,
    laplace_ratio,
    largest_ratio,
    level,
    product,
    response_channel,
)
from theory.private.fit import exercises
from theory.private.fit.exhibits import figures, tables
from theory.private.fit.study import Study
from theory.private.teaching import without_unused_terms
from theory.typeset import plain, tex

IDEAL = (
    "For Laplace noise the proof is about real numbers. A floating-point version is not "
    "private, because the last bits of a report can give the value away. Real surveys should use "
    "the other methods."
)
_TERMS = (
    term(
        "Laplace noise",
        "W; b",
        "The $W_j$ are independent, with the density $e^{-|z|}/2$ at $z$. They are "
        "multiplied by the scale $b$.",
    ),
    term(
        "chances of noise",
        "r; r'; t",
        "A bit is flipped with probability $r$ or $r'$, at most 1/2. A cell is replaced by a "
        "random one with probability $t$.",
    ),
    term("group", "g", "Under `public-coins`, the group that a user joins."),
)


@dataclass(frozen=True)
class _Message:
    """One kind of report, with e to its privacy level and the lines of its proof."""

    title: str
    text: str
    general: str
    parameter: str
    ratio: Expr


def check(study: Study) -> Finding | None:
    if study.symbolic:
        return None
    alpha = study.problem.alpha
    sent = {method: tuple(_reports(_procedure(study, method))) for method in study.methods}
    kinds = dict.fromkeys(report for reports in sent.values() for report in reports)
    steps = tuple(_step(report, alpha) for report in kinds)
    levels = {method: cell(max((level(r.ratio) for r in rs), key=float), 6) for method, rs in sent.items()}
    ideal = any(method.endswith("laplace") for method in sent)
    caveat = "; for Laplace noise, in exact arithmetic only" * ideal
    reason = shortfall(steps) or f"All that one user sends is {plain(alpha)}-private{caveat}."
    table = tables.privacy_levels({method: [r.title for r in rs] for method, rs in sent.items()}, levels)
    figure = figures.one_coordinate(study.goal.alpha)
    lesson = Lesson(
        claim="privacy",
        title="No report gives its sender away",
        statement=rf"Each method's channel is $\alpha$-private, with $\alpha = {tex(alpha)}$: whatever a "
        r"user sends is at most $e^\alpha$ times as likely under one value as under any other. Each "
        "user sends one report, in one of the rounds, so this covers all that they reveal.",
        idea="Take a user in cell $x$ and one in cell $x'$, and bound the ratio of their chances "
        "of sending the same report $z$. Among the indicators of the cells, only those of $x$ and $x'$ "
        "differ, and all the others cancel in the ratio. So the noise has to mask two indicators, "
        "however many cells there are. A report of one bit, or of one cell, is simpler still: its "
        "probability has a floor and a ceiling that do not depend on the value. There is one step "
        "below for each kind of report.",
        steps=steps,
        evidence=(table, *([Paragraph(text=IDEAL)] if ideal else []), FigureRef(figure=figure.id)),
        failure=r"Halve the Laplace noise, to $b = 1/\alpha$, as if only one indicator changed. A "
        r"user in cell 1 is then $e^{2\alpha}$ times as likely as one in cell 2 to send a first "
        "coordinate above 1 and a second below 0. This holds for every $p_0$ with two cells or more: "
        "privacy is a property of the channel, not of the population.",
        terms=_TERMS,
        exercises=exercises.on_privacy(study),
    )
    return Finding(
        Claim(id="privacy", verdict=judge(steps), reason=reason, witness=levels),
        without_unused_terms(lesson),
        (figure,),
    )


def _procedure(study: Study, method: str) -> Procedure:
    if isinstance(plan := study.outcomes[method], Plan):
        return plan.procedure
    return procedure(method, np.full(2, 0.5), study.goal.alpha, False)


def _reports(test: Procedure) -> Iterator[_Message]:
    match test.channel:
        case Laplace():
            yield _laplace(test.channel)
        case Unary():
            yield _unary(test.channel)
        case KAry():
            yield _k_ary(test.channel)
    if isinstance(test, PublicCoins):
        yield _one_half(test.channel)
    if isinstance(test, TwoRounds):
        yield _second_round(test.second)


def _laplace(channel: Laplace) -> _Message:
    return _Message(
        "Indicators with Laplace noise",
        r"The report has the coordinates $\mathbf{1}\{X = j\} + bW_j$, so its density is a "
        "product over the cells. In the ratio only the factors of $x$ and $x'$ remain. By the triangle "
        "inequality $|z_j|$ and $|z_j - 1|$ differ by at most 1, so each factor is at most $e^{1/b}$. "
        r"The scale $b = 2/\alpha$ makes the product at most $e^\alpha$.",
        r"\frac{Q(z \mid x)}{Q(z \mid x')} = \frac{e^{-|z_x - 1|/b}}{e^{-|z_x|/b}} \cdot "
        r"\frac{e^{-|z_{x'}|/b}}{e^{-|z_{x'} - 1|/b}} \le e^{2/b}",
        f"b = {as_tex(channel.scale)}",
        laplace_ratio(channel),
    )


def _unary(channel: Unary) -> _Message:
    one, zero = response_channel(channel.own.flip)[1], response_channel(channel.other.flip)[0]
    alike = channel.own == channel.other
    choice = (
        r"`unary` takes $r = r' = 1/(1 + e^{\alpha/2})$, which makes each fraction "
        r"$e^{\alpha/2}$."
        if alike
        else r"`optimised-unary` gives the two fractions unequal shares of $e^\alpha$: any $r$ and "
        "$r'$ will do if the product is at most that."
    )
    return _Message(
        "Indicators with flipped bits" if alike else "Indicators with two flip probabilities",
        "The indicator of the user's own cell is flipped with probability $r'$ and every "
        "other with $r$, independently. Only the bits of $x$ and $x'$ have laws that differ between "
        "the two users. The ratio is largest when the first is reported as 1, with the chances $1 - "
        f"r'$ and $r$, and the second as 0, with the chances $1 - r$ and $r'$. {choice}",
        r"\frac{Q(z \mid x)}{Q(z \mid x')} \le \frac{1 - r'}{r'} \cdot \frac{1 - r}{r}",
        rf"r' = {as_tex(channel.own.flip)}, \quad r = {as_tex(channel.other.flip)}",
        largest_ratio(product([one, zero], [zero, one])),
    )


def _one_half(channel: RandomisedResponse) -> _Message:
    return _Message(
        "A group, and a bit about its half",
        "The user draws a group $g$ without looking at their value, so its chance cancels in "
        "the ratio. They then say whether their cell is in the group's half, flipped with probability "
        r"$r = \rho$. Either answer has the probability $r$ or $1 - r$, whatever the halves are and "
        r"whoever chose them, and $(1 - \rho)/\rho = e^\alpha$.",
        r"\frac{Q(g, z \mid x)}{Q(g, z \mid x')} \le \frac{1 - r}{r}",
        f"r = {as_tex(channel.flip)}",
        largest_ratio(response_channel(channel.flip)),
    )


def _k_ary(channel: KAry) -> _Message:
    wrong = Rational(channel.blur) / channel.cells
    right, elsewhere = 1 - (channel.cells - 1) * wrong, (channel.cells - 2) * wrong
    return _Message(
        "One cell, perhaps a random one",
        "With probability $t$ the user names one of the $k$ cells uniformly at random, and "
        "otherwise their own. So their own cell is named with probability $1 - t + t/k$, and each "
        r"other with $t/k$. The choice $t = k/(e^\alpha + k - 1)$ makes the ratio of these $e^\alpha$.",
        r"\frac{Q(z \mid x)}{Q(z \mid x')} \le \frac{1 - t + t/k}{t/k}",
        rf"k = {channel.cells}, \quad t = {as_tex(channel.blur)}",
        largest_ratio([[right, wrong, elsewhere], [wrong, right, elsewhere]]),
    )


def _second_round(channel: RandomisedResponse) -> _Message:
    return _Message(
        "A second-round bit",
        "The analyst publishes a weight $w_j$ in $[-1, 1]$ for each cell. A new user in cell "
        "$j$ draws a bit that is 1 with probability $(1 + w_j)/2$, and flips it with probability $r = "
        r"\rho$. Either result then has a probability between $r$ and $1 - r$, and $(1 - \rho)/\rho = "
        r"e^\alpha$. This holds for all weights, so not even a dishonest analyst can learn more.",
        r"\frac{Q(z \mid x, w)}{Q(z \mid x', w)} \le \frac{1 - r}{r}",
        f"r = {as_tex(channel.flip)}",
        largest_ratio(response_channel(channel.flip)),
    )


def _step(report: _Message, alpha: Expr) -> Step:
    return Step(
        title=report.title,
        text=report.text,
        general=report.general,
        specific=report.parameter,
        check=Proof(
            kind="inequality",
            passed=is_within(report.ratio, alpha),
            detail=f"The logarithm of the largest ratio, {cell(level(report.ratio), 20)}, was compared with "
            f"${tex(alpha)}$ in exact arithmetic.",
        ),
    )
