"""Corrections to the paper as we read it, each shown by a computation. No verdict depends on them."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import ctx
from sympy import Dummy, Integer, Rational, exp, integrate, limit, oo

from numerics.l0.classifiers import tsum
from reports.record import Block, Equation, Paragraph, Section
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell
from theory.kernel.binomial import binomial_cdf
from theory.kernel.enclosure import Enclosure
from theory.kernel.precision import bits_for
from theory.l0.ladder import TOP
from theory.l0.study import Study
from theory.typeset import tex


def exhibit(study: Study) -> Exhibit:
    caution = Paragraph(
        text="Theorems 1 to 5 stand as stated. The points below concern the text around them. We read a "
        "scanned copy of the paper (Delgosha, Hassani and Pedarsani, arXiv:2203.04855), so some may be "
        "faults of the scan. None of them affects a verdict or the exit status."
    )
    blocks = (
        caution,
        *_at_the_threshold(study),
        *_normaliser(study),
        *_left_window(),
        *_truncation_constant(),
        *_pinsker(study),
        *_zero_mean(study),
    )
    return Exhibit(
        (Section(id="corrections", title="Corrections to the source", place="notes", blocks=blocks),)
    )


def _at_the_threshold(study: Study) -> Iterator[Block]:
    """The midpoint bound, at the budget √d if that is past the critical one and otherwise just past it."""
    critical, tv = study.ladder.critical_kappa, study.ladder.divergence("tv", TOP)
    if not (isinstance(critical, Enclosure) and isinstance(tv, Enclosure) and critical.is_finite):
        return
    kappa = max(Fraction(1), Fraction(f"{1.2 * float(critical):.2g}"))
    with ctx.workprec(bits_for(34)):
        bound = Enclosure.of(binomial_cdf(int(2 * kappa * 10**50), TOP, tv.ball, 15).ball / 2)
    budget = r"\sqrt{d}" if kappa == 1 else rf"{float(kappa):g}\sqrt{{d}}"
    yield Paragraph(
        text=r"**A budget of √d is not harmless.** The abstract and Section III-B allow “no more than "
        r"$\sqrt{d}$” changes; the theorems need a smaller order. Two coupled samples that differ in at most "
        r"$2k$ places can be moved to one point, so "
        r"$L^*(k) \ge \mathbb{P}(\mathrm{Bin}(d, \mathrm{TV}) \le 2k)/2$. "
        rf"For this noise, with $c$ = {float(study.ladder.c):.4g}, $d = 10^{{100}}$ and $k = {budget}$, that "
        rf"bound is {cell(bound)}."
    )


def _normaliser(study: Study) -> Iterator[Block]:
    t = Dummy("z", real=True)
    printed, meant = (integrate(integrand, (t, -oo, oo)) for integrand in (-(t**2), exp(-(t**2))))
    own = study.constant("log_normalizer")
    yield Paragraph(
        text=r"**The normaliser.** Section III-D defines $A$ as the integral of $\psi$; it must be that of "
        rf"$e^{{\psi}}$. For $\psi = -z^2$ the first is ${tex(printed)}$ and the second ${tex(meant)}$."
        + (rf" For this noise $\log A$ = {cell(own)}." if isinstance(own, Enclosure) else "")
    )


def _left_window() -> Iterator[Block]:
    t, zeta = Dummy("t", positive=True), Dummy("zeta", positive=True)
    envelope = exp(t**2 / 2) / t**2
    right = integrate(exp(-(t**2) / 2) * envelope, (t, 1, oo))
    left = limit((exp(-(t**2) / 2) * envelope.subs(t, t + zeta)).powsimp().expand(power_exp=False), t, oo)
    yield Paragraph(
        text=r"**The other label needs the other interval.** Assumptions 2 and 3 look only at "
        r"$[Z, Z + \zeta]$, and the label $-1$ is said to be similar, but it needs $[Z - \zeta, Z]$. Let "
        r"$\psi'''$ oscillate on the left tail of a normal density, with envelope $g(t) = e^{t^2/2}/t^2$ at "
        r"$z = -t$. SymPy finds that the supremum has a finite mean over the first interval only. The "
        r"theorems survive: the lessons of Theorems 2 and 3 reach the label $-1$ by a change of measure."
    )
    yield Equation(
        tex=rf"\int_1^\infty e^{{-t^2/2}} g(t)\,dt = {tex(right)}, \quad "
        rf"\lim_{{t \to \infty}} e^{{-t^2/2}} g(t + \zeta) = {tex(left)}"
    )


def _truncation_constant() -> Iterator[Block]:
    d, k = 9, 2
    moved = Integer(round(d - float(tsum(np.ones(d), k))))
    yield Paragraph(
        text=r"**The constant in Appendix B.** The bound $8k \max|u_i|$ is valid but loose. Theorem 3's "
        rf"lesson shows that $2k$ is enough, and a vector of {d} ones with $k = {k}$ loses "
        rf"${moved} = {tex(Rational(moved, k))}k$, so no less will do. The appendix also says that the "
        rf"attacked ratios differ from the honest ones in at most 0 places, where it means $k$."
    )


def _pinsker(study: Study) -> Iterator[Block]:
    exact, loose = study.ladder.total("tv", TOP), study.ladder.pinsker_budget(TOP)
    if isinstance(exact, Enclosure) and isinstance(loose, Enclosure) and loose.is_finite:
        with ctx.workprec(bits_for(34)):
            factor = Enclosure.of(loose.ball / exact.ball)
        yield Paragraph(
            text="**The budget in Appendix C.** The appendix bounds only the mean number of changes; a hard "
            "budget also needs the binomial count to concentrate, which Theorem 4's lesson adds. Pinsker's "
            rf"inequality overstates that mean by $\sqrt{{I}}/\mathbb{{E}}|s|$: for this noise, by "
            rf"{cell(factor, 4)} at $d = 10^{{100}}$."
        )


def _zero_mean(study: Study) -> Iterator[Block]:
    if mean := study.nonzero_mean:
        yield Paragraph(
            text=f"**The mean need not be 0.** Section II asks for it, and this noise has mean {cell(mean)}. "
            f"Moving every reading by a known amount changes no error, so nothing was recentred."
        )
