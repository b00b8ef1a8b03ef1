"""Bounds on a formula that hold all the way to infinity, or all the way into a singular point.

Let L = |log t| run from a given start to infinity. A `Germ` is a sum of terms c L^k exp(e), in which c is any
function with values in an interval, and e is again such a term or absent. So t is exp(±L), and a normal
tail is [1, 1] exp([-1/2, -1/2] exp(2 L)). Two terms merge by moving their bounded ratio into c. This is the
calculus of limits with the constants kept, so that it yields a bound from the start on, not only in the
limit. The terms are those of Hardy's scale (Orders of Infinity, 1910; not consulted).

For example, the integral of t^-3 beyond t = 4 is that of exp(-2L) beyond L = log 4. It is bounded by 0 and
1/32, and its true value is 1/32. That of 1/t raises `Divergent`.

Guarantee: `span` and `integral` contain the truth. Where leading terms cancel they are valid but useless.
"""

from functools import reduce
from typing import NamedTuple

from flint import arb

from theory.kernel.intervals import INFINITY, ONE, ZERO, Arithmetic, Interval, Unbounded

TALLEST_TOWER = 5
"""The deepest nest of exponentials, which stops a runaway recursion. A Gumbel's tail needs three."""

_UNIT = Interval(ONE, ONE)


class Divergent(ArithmeticError):
    """An integral is proved to be infinite."""


class Term(NamedTuple):
    c: Interval
    k: int = 0
    e: "Term | None" = None

    def scaled(self, factor: Interval | arb) -> "Term":
        return Term(self.c * factor, self.k, self.e)

    @property
    def height(self) -> int:
        return 1 + self.e.height if self.e else 0


class Germ(Arithmetic):
    __slots__ = ("start", "terms")

    def __init__(self, start: arb, *terms: Term) -> None:
        self.start, self.terms = start, terms

    @classmethod
    def beyond(cls, edge: arb) -> "Germ":
        """Return t itself: on [edge, oo) if edge >= 4, and on (0, edge] if edge <= 1/4."""
        return cls(abs(edge.log()).lower(), Term(_UNIT, 0, Term(_UNIT if edge > 1 else -_UNIT, 1)))

    def span(self) -> Interval:
        return self._range(self._single())

    def is_sharp(self) -> bool:
        """Whether the bound keeps the formula away from 0, as it does unless its leading terms cancel."""
        return bool(self._single().c.abs_lower() > 0)

    def integral(self) -> Interval:
        """Return the integral over L. Raises Divergent if that is infinite."""
        try:
            return self._integral(self._single())
        except Unbounded:
            # Merging loses when neither term dominates, yet each may be integrable.
            try:
                return reduce(Interval.__add__, map(self._integral, self.terms))
            except Divergent:
                raise Unbounded from None

    def abs_upper(self) -> arb:
        return self.span().abs_upper()

    def constant(self, value: arb | Interval) -> "Germ":
        return Germ(self.start, Term(Interval.of(value)))

    def __add__(self, other: "arb | Germ") -> "Germ":
        other = other if isinstance(other, Germ) else self.constant(other)
        return Germ(self.start, *self.terms, *other.terms)

    def __mul__(self, other: "arb | Interval | Germ") -> "Germ":
        if isinstance(other, Germ):
            factor = other._single()
            return Germ(self.start, *(self._product(term, factor) for term in self.terms))
        return Germ(self.start, *(term.scaled(other) for term in self.terms))

    def __truediv__(self, divisor: int) -> "Germ":
        return Germ(self.start, *(term._replace(c=term.c / divisor) for term in self.terms))

    def __pow__(self, exponent: int) -> "Germ":
        c, k, e = self._single()
        return Germ(self.start, Term(c**exponent, k * exponent, e and e.scaled(arb(exponent))))

    def exp(self) -> "Germ":
        bounded, growing = Interval(ZERO, ZERO), Term(Interval(ZERO, ZERO))
        for term in self.terms:
            values = self._range(term)
            if values.is_finite() or (term.k == 0 and not term.e):
                bounded += values
            else:
                growing = self._sum(growing, term)
        if growing.height >= TALLEST_TOWER:
            raise Unbounded
        return Germ(self.start, Term(bounded.exp(), 0, growing if growing.c.sign != 0 else None))

    def log(self) -> "Germ":
        term = self._single()
        return Germ(self.start, Term(term.c.log()), self._log_scale(term))

    def sin(self) -> "Germ":
        size = self.abs_upper()
        return self * Interval(1 - size * size / 6, ONE) if size < 1 else self.constant(self.span().sin())

    def sinh(self) -> "Germ":
        size = self.abs_upper()
        return self * Interval(ONE, size.cosh()) if size < 1 else super().sinh()

    def tanh(self) -> "Germ":
        size = self.abs_upper()
        return self * Interval(1 - size * size / 3, ONE) if size < 1 else self.constant(self.span().tanh())

    def sgn(self) -> "Germ":
        return self.constant(self._single().c.sgn())

    def _integral(self, term: Term) -> Interval:
        if term.c.sign == 0:
            return term.c
        rate = self._range(self._product(self._log_scale(term), Term(_UNIT, -1)))
        if rate.low >= 0 and term.c.abs_lower() > 0:
            raise Divergent
        if not (rate.high < 0 and term.c.is_finite()):
            raise Unbounded
        return term.c * Interval(ZERO, Interval.of(rate.high * self.start).exp().high / -rate.high)

    def _single(self) -> Term:
        if len(self.terms) == 1:
            return self.terms[0]
        # Constants go first, so that those which cancel do so before they are compared with anything small.
        return reduce(self._sum, sorted(self.terms, key=lambda term: (term.height, abs(term.k))))

    def _range(self, term: Term) -> Interval:
        if term.e:
            return term.c * self._range(self._log_scale(term)).exp()
        return term.c * Interval(self.start, INFINITY) ** term.k if term.k else term.c

    def _log_scale(self, term: Term) -> Term:
        """Return k log L + e, where log L is L times a small number."""
        if term.e and not term.k:
            return term.e
        steepest = self.start.max(arb.const_e())
        log_power = Term(Interval(ZERO, steepest.log() / steepest) * arb(term.k), 1)
        return self._sum(term.e, log_power) if term.e else log_power

    def _product(self, a: Term, b: Term) -> Term:
        e = self._sum(a.e, b.e) if a.e and b.e else a.e or b.e
        return Term(a.c * b.c, a.k + b.k, e if e and e.c.sign != 0 else None)

    def _sum(self, a: Term, b: Term) -> Term:
        if a.c.sign == 0 or b.c.sign == 0:
            return b if a.c.sign == 0 else a
        if a.k == b.k and not a.e and not b.e:
            return Term(a.c + b.c, a.k)
        ratio = self._product(Term(_UNIT, b.k, b.e), Term(_UNIT, -a.k, a.e and a.e.scaled(-ONE)))
        ratios = self._range(ratio)
        if ratios.high.is_finite():
            return Term(a.c + b.c * ratios, a.k, a.e)
        if ratios.low > 0:
            return Term(b.c + a.c * ratios**-1, b.k, b.e)
        # Either may be the larger. Against the larger scale one factor is 1, and the other in [0, 1].
        excess = self._log_scale(ratio)
        excess = excess._replace(c=Interval(max(excess.c.low, ZERO), max(excess.c.high, ZERO)))
        first, second = a.c + b.c * Interval(ZERO, ONE), b.c + a.c * Interval(ZERO, ONE)
        return self._product(Term(first | second, a.k, a.e), Term(_UNIT, 0, excess))
