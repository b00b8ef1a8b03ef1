"""Figures of the assumptions. They are drawn on grids in floating point, and no verdict rests on them."""

import math

import numpy as np
from sympy import Abs, Expr, Rational

from numerics.arrays import Floats, Function
from numerics.estimates import OutOfReach
from numerics.noise import Noise
from reports.layers import GREY, band, line
from reports.record import Axis, Figure, Frame, Layer
from theory.densities.analysis.pieces import pieces
from theory.densities.assumptions.polynomial_exponent import Exponent
from theory.densities.assumptions.rulings import DERIVATIVES, WINDOWS, Ruling, window_term
from theory.densities.floats.conversion import to_function
from theory.distributions import z
from theory.l0.exhibits.sketching import axis_origin, where_possible
from theory.l0.noise_model import NoiseModel, differentiated
from theory.l0.setting import Setting

POINTS = 180
"""Enough for a smooth curve at the width of a page."""
MOST_OPERATIONS = 1500
"""A longer formula is not differentiated for a figure. The value was only found to keep the wait short."""


class _View:
    """The stretch of the line that holds the mass, as offsets from the main mode."""

    def __init__(self, model: NoiseModel) -> None:
        self.model, self.noise = model, model.noise
        low, high = model.sampler.quantile(np.array([0.04, 0.96]))
        self.grid = np.linspace(low - (high - low) / 2, high + (high - low) / 2, POINTS)
        self.origin, label = axis_origin(self.noise, high - low, "z")
        self.x, self.axis = self.grid + self.origin, Axis(label=label)

    def derivative(self, order: int) -> Function:
        """Return this derivative of psi as a function of the offset, with NaN where q vanishes."""
        if polynomial := self.model.polynomial:
            return self.about_centre(polynomial, polynomial.centred.diff(z, order))
        centre = Rational(self.noise.centre)
        found = [(p, differentiated(p.psi, order, MOST_OPERATIONS)) for p in pieces(self.model.density) or ()]
        if not found or any(formula is None for _, formula in found):
            raise OutOfReach("The derivative has no formula of manageable length.")
        parts = [(float(p.lower - centre), float(p.upper - centre), to_function(f)) for p, f in found]
        return lambda u: np.select(
            [(a < u) & (u < b) for a, b, _ in parts], [f(u + self.noise.centre) for *_, f in parts], np.nan
        )

    def about_centre(self, polynomial: Exponent, formula: Expr) -> Function:
        """Return a formula in the distance from a polynomial's centre, as a function of the offset."""
        function, gap = to_function(formula), float(Rational(self.noise.centre) - polynomial.centre)
        return lambda u: function(u + gap)

    def dominating(self, polynomial: Exponent, id: str) -> Floats:
        """Return the bound G of Assumption 2 or 3 on the grid."""
        return self.about_centre(polynomial, polynomial.dominating(*WINDOWS[id], Abs(z)))(self.grid)

    def flaws(self, ruling: Ruling) -> tuple[Layer, ...]:
        points = (fact.values.get("point") for fact in ruling.facts if fact.verdict != "proved")
        finite = [float(p) - self.noise.centre for p in points if isinstance(p, Expr) and p.is_finite]
        inside = [u + self.origin for u in finite if self.grid[0] <= u <= self.grid[-1]]
        return (Layer(kind="vline", label="fails here", x=inside, colour=1, dashed=True),) if inside else ()


@where_possible
def derivatives(setting: Setting, ruling: Ruling) -> Figure:
    view = _View(setting.model)
    curves = [view.noise.psi(view.grid), *(view.derivative(order)(view.grid) for order in (1, 2, 3))]
    frames = tuple(
        Frame(label=name, layers=(line(name, view.x, y), *view.flaws(ruling)))
        for name, y in zip(DERIVATIVES, curves, strict=True)
    )
    failing = ruling.conclusion.values.get("derivative", 1)
    return Figure(
        id="smoothness",
        title="The smoothness of ψ",
        caption=r"Assumption 1 asks that $\psi$ and its first three derivatives be finite and unbroken.",
        x=view.axis,
        y=Axis(label="value"),
        frames=frames,
        slider="derivative",
        rest=int(failing),
    )


@where_possible
def window_supremum(setting: Setting, id: str, ruling: Ruling) -> Figure | None:
    view, (order, power) = _View(setting.model), WINDOWS[id]
    name = window_term(order, power)
    sizes = np.abs(view.derivative(order)(view.grid[:, None] + np.linspace(0, 1, 97))) ** power
    supremum = np.fmax.reduce(sizes, axis=1)
    if not (supremum > 0).any() and not view.flaws(ruling):
        return None
    layers = [
        line(name, view.x, sizes[:, 0], colour=GREY),
        line("its supremum over [z, z + 1]", view.x, supremum),
    ]
    caption = "The supremum looks one unit ahead, and is sampled here at 97 points of each interval."
    if polynomial := setting.model.polynomial:
        bound = view.dominating(polynomial, id)
        layers.append(line("dominating polynomial G", view.x, bound, colour=2, dashed=True))
        caption += " The polynomial $G$ lies above it, and above the one that looks a unit back."
    return Figure(
        id=f"{id}-window",
        title=f"{name} over a sliding interval",
        caption=caption,
        x=view.axis,
        y=Axis(label=name, log=bool(np.fmax.reduce(supremum) > 1e3 * np.fmin.reduce(supremum) > 0)),
        frames=(Frame(layers=(*layers, *view.flaws(ruling))),),
    )


@where_possible
def largest_score(setting: Setting, ruling: Ruling) -> Figure | None:
    d = 10.0 ** np.arange(1, 21)
    low, median, high = (_score_levels(setting.model.noise, -math.log(p) / d) for p in (0.05, 0.5, 0.95))
    if not high.any():
        return None
    layers = [
        band("90% of samples", d, low, high),
        line("median of the largest score", d, median),
    ]
    values = ruling.conclusion.values
    for key, label, colour in (
        ("C4", "the bound that was proved", 2),
        ("C4 infimum", "the same at the infimum of C₄", -1),
    ):
        if key in values:
            level = float(values[key]) * np.log(d) ** float(values["gamma"])
            layers.append(line(label, d, level, colour=colour, dashed=True))
    return Figure(
        id="largest-score",
        title="The largest of d scores",
        caption=(
            r"The law of $\max_i |s(Z_i)|$, from the density on a grid. Assumption 4 is about the limit: "
            r"a bound $C_4 (\log d)^{\gamma}$ must stay above it from some $d$ on."
        ),
        x=Axis(label="d", log=True),
        y=Axis(label="largest |score|", log=bool(high[-1] > 100 * median[0] > 0)),
        frames=(Frame(layers=tuple(layers)),),
    )


@where_possible
def beaten_polynomials(setting: Setting) -> Figure | None:
    if not (polynomial := setting.model.polynomial):
        return None
    view = _View(setting.model)
    q = setting.model.height(view.grid)
    weights = {"ψ′² q (Assumption 1)": view.noise.score(view.grid) ** 2}
    weights |= {f"G q (Assumption {id[-1]})": view.dominating(polynomial, id) for id in WINDOWS}
    layers = [line("q", view.x, q / q.max(), colour=GREY, dashed=True)]
    for colour, (label, weight) in enumerate(weights.items()):
        layers.append(line(label, view.x, weight * q / ((weight * q).max() or 1), colour=colour))
    return Figure(
        id="beaten-polynomials",
        title="The density beats each polynomial",
        caption="The integrands behind Assumptions 1 to 3. Each is a polynomial times $q$, and dies with "
        "$q$.",
        x=view.axis,
        y=Axis(label="share of its own peak"),
        frames=(Frame(layers=tuple(layers)),),
    )


def _score_levels(noise: Noise, chances: Floats) -> Floats:
    """Return the levels that |score| exceeds with these chances."""
    reach = np.sinh(np.linspace(-25, 25, 12001))
    edges = [turn + noise.width * reach for turn in noise.turns[:9]]
    edges += [kink + noise.width * 1e-10 * reach for kink in noise.kinks[:9]]
    cuts = np.unique(np.concatenate(edges))
    middles = (cuts[1:] + cuts[:-1]) / 2
    mass = np.exp(noise.psi(middles)) * np.diff(cuts)
    score, mass = np.abs(noise.score(middles))[mass > 0], mass[mass > 0]
    falling = np.argsort(-score, kind="stable")
    return np.interp(np.log(chances), np.log(np.cumsum(mass[falling]) / mass.sum()), score[falling])
