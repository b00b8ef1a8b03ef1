"""Theorem 5: a polynomial exponent meets Assumptions 1-4, with constants read off its coefficients.

Let -psi have the even degree m and the leading coefficient a > 0. Every polynomial then has a finite
expectation. Within 1 of z, on either side, a derivative sum c_j (t - z0)^j is at most
sum |c_j| (|z - z0| + 1)^j. The score is (m a + o(1)) |z|^(m-1) where -log of the mass beyond z is
(a + o(1)) |z|^m, so gamma = 1 - 1/m, and every C4 above m a^(1/m) works and none below.

For psi = -16 z^4 + 2 z^2 + z, m = 4 and a = 16, so gamma = 3/4 and the infimum of C4 is 8.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import sympy
from flint import ctx
from sympy import Abs, Add, Expr, Integer, Rational

from theory.densities.analysis.oscillation import rounded
from theory.densities.analysis.parameter_signs import only_sign, sign
from theory.densities.assumptions.rulings import WINDOWS, Fact, Regularity, Ruling, window_term
from theory.distributions import z
from theory.errors import NotADensity
from theory.kernel.balls import ball, exact, magnitude, monomial_degree
from theory.kernel.signs import QUICK_BITS
from theory.typeset import plain

LONGEST_COEFFICIENT = 24
"""Characters, roughly: several coefficients must fit on a line of the report."""
HIGHEST_EXPANDED = 12
"""Above this degree, multiplying out a shifted irrational coefficient costs more than its sign is worth."""
MOST_TERMS = 250
"""Several irrational constants can multiply out to thousands of terms, which are not worth moving."""


@dataclass(frozen=True)
class Exponent:
    """psi as the sum of coefficients[j] (z - centre)^j, about a whole number near its middle."""

    coefficients: tuple[Expr, ...]
    centre: Expr
    psi: Expr

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def leading(self) -> Expr:
        """The a > 0 of psi = -a z^degree + ..."""
        return -self.coefficients[-1]

    @property
    def centred(self) -> Expr:
        """psi(z + centre), multiplied out unless it is psi itself."""
        return _polynomial(self.coefficients) if self.centre else self.psi

    def dominating(self, order: int, power: int, distance: Expr) -> Expr:
        """Bound |psi^(order)|^power within 1 of any point that is `distance` from the centre."""
        sizes = [(j - order, sympy.ff(j, order) * c) for j, c in enumerate(self.coefficients) if j >= order]
        return Add(*(_size_bound(size) * (distance + 1) ** j for j, size in sizes)) ** power


def is_plain(psi: Expr) -> bool:
    """Whether reading it is sure to be quick: nothing but rationals to expand, and no doubtful zero."""
    if psi.free_symbols - {z}:
        return False
    if all(part.has(z) or part.is_Rational for part in sympy.preorder_traversal(psi)):
        return True
    terms = Add.make_args(psi)
    degrees = {monomial_degree(term) for term in terms}
    return (
        None not in degrees
        and len(degrees) == len(terms)
        and all(only_sign(term.as_independent(z, as_Add=False)[0], {}) is not None for term in terms)
    )


@lru_cache(maxsize=64)
def read_exponent(psi: Expr) -> Exponent:
    """Return the coefficients, or raise `NotADensity` if exp(psi) has no finite integral."""
    if psi.has(sympy.I, sympy.zoo, sympy.nan):
        raise NotADensity("psi has no finite real value.", "Check the range of its parameters.")
    coefficients = _coefficients(psi)
    while len(coefficients) > 1 and not sign(coefficients[-1]):
        coefficients.pop()
    _require_decay(len(coefficients) - 1, coefficients[-1])
    centre = _centre(coefficients)
    centred = _coefficients(psi.xreplace({z: z + centre}))[: len(coefficients)] if centre else coefficients
    return Exponent(tuple(centred), centre, psi)


def multiplied_out(polynomial: Expr) -> Expr:
    """Return the polynomial in powers of z, at a fraction of the cost of SymPy's `expand`."""
    return _polynomial(_coefficients(polynomial))


def decide_polynomial(psi: Expr, *, in_family: bool = False) -> Regularity:
    """In a family the infimum of C4 is not examined, as that would split cases which agree in all else."""
    exponent = read_exponent(psi)
    attained = None if in_family else _infimum_works(exponent)
    m, a = Integer(exponent.degree), exponent.leading
    wording = "ψ is a polynomial, so it is finite and smooth on the whole line."
    smooth = Fact("polynomial", "points", "proved", wording)
    wording = "ψ has the even degree {degree} and the negative leading coefficient {leading}."
    decay = Fact("polynomial decay", "tails", "proved", wording, {"degree": m, "leading": -a})
    conclusions = {
        "assumption-1": Fact.smooth("smooth"),
        **{id: _windows(exponent, *WINDOWS[id]) for id in WINDOWS},
        "assumption-4": Fact.power_law(1 - 1 / m, m * a ** (1 / m), attained=attained),
    }
    rulings = {id: Ruling.weigh((smooth, decay), conclusion) for id, conclusion in conclusions.items()}
    return Regularity(rulings, True, {1: True, 2: True}, True)


def _windows(exponent: Exponent, order: int, power: int) -> Fact:
    wording = (
        f"With ζ = 1 the supremum of {window_term(order, power)} over an interval on either side "
        "is at most a polynomial of degree {degree} in the distance from {centre}, with a finite expectation."
    )
    values = {
        "zeta": Integer(1),
        "dominating": exponent.dominating(order, power, Abs(z - exponent.centre)),
        "degree": Integer(power * max(exponent.degree - order, 0)),
        "centre": exponent.centre,
        "expectation": "finite",
        "mirrored window": "proved",
    }
    return Fact("polynomial envelope", "whole", "proved", wording, values)


def _infimum_works(exponent: Exponent) -> bool | None:
    """Whether C4 = m a^(1/m) itself works, or None if the sign that decides it is not plain.

    Move z so that the term of degree m - 1 vanishes, and let b z^j be the next term of -psi with j > 0. The
    expected number of scores above the level is then of the order exp(-(1 - j/(m - 1)) b z^j)/|z|^(m - 1).
    That tends to 0 in both tails exactly if there is no such term, or j is even and b > 0.
    """
    m, c = exponent.degree, exponent.coefficients
    shift = _mean_root(c)
    for j in range(m - 2, 0, -1):
        b = -Add(*(math.comb(i, j) * c[i] * shift ** (i - j) for i in range(j, m + 1)))
        with ctx.workprec(2 * QUICK_BITS):
            side = only_sign(b, {})
            if side is None and m <= HIGHEST_EXPANDED:
                side = only_sign(sympy.expand(b), {})
        if side != 0:
            return None if side is None else j % 2 == 0 and side > 0
    return True


def _polynomial(coefficients: Sequence[Expr]) -> Expr:
    return Add(*(coefficient * z**j for j, coefficient in enumerate(coefficients)))


def _coefficients(psi: Expr) -> list[Expr]:
    """Multiply out, constant term first. For speed, irrational constants are extra variables."""
    names: dict[Expr, Expr] = {}
    masked = _masked(psi, names)
    expanded = sympy.QQ[(z, *names.values())].ring(masked)
    terms: list[list[Expr]] = [[] for _ in range(max(expanded.degree(), 0) + 1)]
    for (degree, *powers), factor in expanded.terms():
        terms[degree].append(sympy.Mul(sympy.QQ.to_sympy(factor), *map(pow, names, powers)))
    return [Add(*parts) for parts in terms]


def _masked(formula: Expr, names: dict[Expr, Expr]) -> Expr:
    """Name each irrational constant. A sum's constants share one name, as each multiplies the terms."""
    if not formula.has(z):
        factor, constant = formula.as_coeff_Mul()
        return formula if formula.is_Rational else factor * names.setdefault(constant, sympy.Dummy())
    parts = formula.args
    if formula.is_Add:
        offset, varying = formula.as_independent(z, as_Add=True)
        parts = (offset, *Add.make_args(varying))
    return formula.func(*(_masked(part, names) for part in parts)) if parts else formula


def _require_decay(degree: int, leading: Expr) -> None:
    remedy = "The highest power of z must be even, with a negative coefficient, as in -z^4 + z."
    if degree == 0:
        cause = "psi is constant, so exp(psi) has no finite integral and is not a density."
    elif degree % 2:
        cause = f"psi has the odd degree {degree}, so exp(psi) grows on one side and is not a density."
    elif sign(leading) > 0:
        cause = (
            f"The leading coefficient of psi, {plain(leading)}, is positive, so exp(psi) grows in both tails "
            "and is not a density."
        )
    else:
        return
    raise NotADensity(cause, remedy)


def _mean_root(coefficients: Sequence[Expr]) -> Expr:
    """Return the mean of the roots."""
    return -coefficients[-2] / ((len(coefficients) - 1) * coefficients[-1])


def _centre(coefficients: list[Expr]) -> Expr:
    """Return the whole number nearest the roots' mean, so that a far shift does not inflate the bounds."""
    middle = _mean_root(coefficients)
    terms = [term for coefficient in coefficients for term in Add.make_args(coefficient)]
    if len(terms) > MOST_TERMS or any(term.free_symbols for term in terms):
        return Integer(0)
    with ctx.workprec(QUICK_BITS):
        bits = max(magnitude(ball(middle)), 0)
    with ctx.workprec(bits + QUICK_BITS):
        return Integer(round(exact(ball(middle))))


def _size_bound(coefficient: Expr) -> Expr:
    """Return the coefficient's size, rounded up to a few digits if it is too long to read."""
    if coefficient.free_symbols:
        return Abs(coefficient)
    # A decimal digit holds about three bits, and each number brings a sign and an operator.
    characters = sum((n.p * n.q).bit_length() // 3 + 2 for n in coefficient.atoms(Rational))
    if characters <= LONGEST_COEFFICIENT and not coefficient.is_Add:
        return sign(coefficient) * coefficient
    with ctx.workprec(QUICK_BITS):
        return rounded(ball(coefficient).abs_upper(), 1)
