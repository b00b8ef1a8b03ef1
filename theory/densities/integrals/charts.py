"""The line cut into charts, on each of which one or two exponents are smooth formulas.

A chart runs from an anchor (a kink, a singular point or an end of the support) halfway to the next one, or to
infinity. Its formulas are rewritten exactly in the distance t from the anchor, so that 1 - z^2 keeps its
digits at 1e-300 from 1, and all that is singular happens at t = 0 or t = oo. On (-1, 1), for
example, log(1 - z^2) has two charts of length 1, and on each it reads log(2t - t^2).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key, lru_cache
from itertools import pairwise

import sympy
from flint import arb
from sympy import Abs, Add, Expr, Max, Min, Piecewise, Rational, S, oo

from numerics.estimates import OutOfReach
from theory.densities.analysis.cancellation import tail_form
from theory.densities.analysis.pieces import pieces
from theory.densities.analysis.smooth_cells import Cell
from theory.densities.integrals.panels import Panel
from theory.distributions import Density, z
from theory.kernel.balls import Formula, Side, ball, exact, monomial_degree
from theory.kernel.differentiation import differentiated
from theory.kernel.equal_forms import sharpest
from theory.kernel.signs import difference, try_sign
from theory.kernel.special.nodes import in_logarithms


class Curve:
    """A formula in t with its derivatives. It has several `forms` if its terms cancel in a tail."""

    def __init__(self, *forms: Expr) -> None:
        self.value = sharpest([Formula(form) for form in forms])
        self.forms = forms

    @cached_property
    def derivative(self) -> "Curve":
        return Curve(*map(differentiated, self.forms))


@dataclass(frozen=True)
class Chart:
    """The points anchor + direction * t for 0 < t < length, and the piece of each density there, if any."""

    anchor: Expr
    direction: int
    length: Expr
    pieces: tuple[Cell | None, ...]

    @property
    def whole(self) -> Panel:
        return Panel(arb(0), ball(self.length))

    def curve(self, psi: Expr, shift: Expr = S.Zero) -> Curve:
        """Return t -> psi(anchor + direction * t + shift)."""
        return _curve(psi, self.anchor + shift, self.direction)

    def point(self, t: arb) -> Expr:
        distance = Rational(exact(t)) if t.is_finite() and not t.overlaps(ball(self.length)) else self.length
        return self.anchor + self.direction * distance

    def clip(self, lower: Expr, upper: Expr) -> tuple[Expr, Expr] | None:
        """Return the range of t in which the chart meets an interval."""
        near, far = [self.direction * (end - self.anchor) for end in (lower, upper)][:: self.direction]
        near = near if order(near, S.Zero) > 0 else S.Zero
        far = far if order(far, self.length) < 0 else self.length
        return (near, far) if order(near, far) < 0 else None


def smooth_pieces(density: Density) -> tuple[Cell, ...]:
    """Return the density's pieces. Kinks that cannot be listed stay in, for subdivision to close in on."""
    found = pieces(density)
    if found is not None:
        return found
    if density.psi.has(Piecewise):
        raise OutOfReach("The points at which the formula changes from one piece to the next were not found.")
    psi = density.psi.replace(lambda node: isinstance(node, Min | Max), lambda node: node.rewrite(Abs))
    return (Cell(*density.support, _sided(psi)),)


def atlas(*layers: Sequence[Cell], cuts: Iterable[Expr] = ()) -> list[Chart]:
    """Cover the line from left to right, cutting wherever any of the densities is cut, and at `cuts`."""
    ends = {end for layer in layers for piece in layer for end in (piece.lower, piece.upper)} - {-oo, oo}
    charts = []
    for lower, upper in pairwise([-oo, *_distinct([*(ends or [S.Zero]), *cuts]), oo]):
        present = tuple(_covering(layer, lower, upper) for layer in layers)
        length = (upper - lower) / 2
        charts += [Chart(a, way, length, present) for a, way in ((lower, 1), (upper, -1)) if abs(a) != oo]
    return charts


def order(a: Expr, b: Expr) -> int:
    """Return the sign of a - b, or raise `OutOfReach`."""
    if (found := try_sign(difference(a, b))) is None:
        raise OutOfReach("Two points at which the formula changes could not be put in order.")
    return found


def _distinct(points: Iterable[Expr]) -> list[Expr]:
    ascending = sorted(sorted(points, key=sympy.default_sort_key), key=cmp_to_key(order))
    return ascending[:1] + [b for a, b in pairwise(ascending) if order(a, b)]


def _covering(layer: Sequence[Cell], lower: Expr, upper: Expr) -> Cell | None:
    return next((p for p in layer if order(p.lower, lower) <= 0 and order(upper, p.upper) <= 0), None)


@lru_cache(maxsize=256)
def _curve(psi: Expr, origin: Expr, direction: int) -> Curve:
    # SymPy turns the root of what has become a plain square into Abs, whose second derivative has no formula.
    forms = (tail_form(psi, direction), psi, tail_form(psi, -direction))
    variable = origin + direction * z
    return Curve(*(_sided(in_logarithms(_moved(f, variable))) for f in forms if f is not None))


def _sided(formula: Expr) -> Expr:
    return formula.replace(Abs, lambda f: f * Side(f))


def _moved(node: Expr, variable: Expr) -> Expr:
    """Substitute, and multiply out the polynomials that were written so or that vanish at the new origin."""
    if node == z or not node.has(z):
        return variable if node == z else node
    if not node.is_Add:
        return node.func(*(_moved(argument, variable) for argument in node.args))
    terms = [term for term in node.args if term.is_polynomial(z)]
    polynomial = Add(*terms).xreplace({z: variable})
    if try_sign(polynomial.xreplace({z: S.Zero})) == 0:
        polynomial = polynomial.expand().as_independent(z, as_Add=True)[1]
    elif all(monomial_degree(term) is not None for term in terms):
        polynomial = polynomial.expand()
    return _factored(Add(polynomial, *(_moved(term, variable) for term in node.args if term not in terms)))


def _factored(total: Expr) -> Expr:
    """Write 1 ± cos, 1 ± tanh, tanh ± tanh, 1 - tanh² and 1 - exp as products, which do not cancel."""
    if len(total.args) == 2 and total.is_Add:
        (a, first), (b, second) = (term.as_independent(z, as_Add=False) for term in total.args)
        if isinstance(first, sympy.tanh) and isinstance(second, sympy.tanh) and a in (b, -b):
            x, y = first.args[0], second.args[0]
            return a * sympy.sinh(x + b / a * y) / (sympy.cosh(x) * sympy.cosh(y))
    constant, rest = total.as_independent(z, as_Add=True)
    factor, function = rest.as_independent(z, as_Add=False)
    if constant == 0 or constant not in (factor, -factor):
        return total
    sign = constant / factor
    if isinstance(function, sympy.cos):
        return 2 * constant * (sympy.cos if sign == 1 else sympy.sin)(function.args[0] / 2) ** 2
    if isinstance(function, sympy.tanh):
        return 2 * constant / (1 + sympy.exp(-2 * sign * function.args[0]))
    if function.is_Pow and isinstance(function.base, sympy.tanh) and (function.exp, sign) == (2, -1):
        return constant / sympy.cosh(function.base.args[0]) ** 2
    if isinstance(function, sympy.exp) and sign == -1 and (x := function.args[0]).subs(z, 0) == 0:
        return factor * sympy.tanh(x / 2) * (function + 1)
    return total
