"""The integrals of q = exp(p)/A for a polynomial p, by formulas in which nothing cancels.

    I           E p'^2
    E|score|    2 (sum of q at its maxima - sum of q at its minima)
    TV          P1 - P2 + P3 - ..., with Pi = P(|Z - ri| < mu) over the roots ri of p(z + mu) - p(z - mu)
    KL          E[p(Z) - p(Z + h) + h p'(Z)], a polynomial of order h^2, since E p' = 0
    Hellinger   1 - A[(p(z + mu) + p(z - mu))/2] / A[p], with the digits that the subtraction costs

For p = -z^2/2 these give I = 1, E|score| = 2 q(0) = 0.7979, TV = P(|Z| < mu) and KL = h^2/2.

Guarantee: every ball contains the true value. It is about 2^-bits wide, relative to the size of its
integrand.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from flint import arb, arb_poly, ctx
from sympy import Abs, Expr, Poly, S

from numerics.estimates import OutOfReach
from theory.densities.integrals.mesh import GUARD, Exponent, Mesh, reach
from theory.densities.integrals.modes import Landscape, fall_width
from theory.densities.integrals.value import Value
from theory.distributions import z
from theory.kernel.balls import ball, exact, magnitude
from theory.kernel.intervals import shifted
from theory.kernel.polynomial_roots import majorant, sign_changes

MOST_BITS = 60_000
"""About 18,000 digits. It bounds the time that one integral takes, and is otherwise arbitrary."""


class PolynomialRoute:
    """All integrals of one polynomial exponent, at one accuracy."""

    def __init__(self, psi: Expr, bits: int) -> None:
        self._constant, *self._coefficients = _coefficients(psi)
        self._bits = bits
        self._meshes: dict[int, Mesh] = {}
        with ctx.workprec(64):
            self._reach = reach(self._p())

    @cached_property
    def landscape(self) -> Landscape:
        with self._precision():
            p, turns = self._exponent.p, self._exponent.turns
            mode = max(turns[::2], key=lambda turn: p(turn).mid())
            local = shifted(p, mode)
            width = fall_width(lambda s: local(s) > local[0] - 1, [turn - mode for turn in turns[1::2]])
        return Landscape(tuple(map(exact, turns)), exact(mode), width, complete=True)

    def peak(self) -> Value:
        """Return the largest value of q."""
        with self._precision():
            mesh, top = self._mesh(), self._exponent.p(ball(self.landscape.mode))
            return Value.enclosed((top - mesh.top).exp() / mesh.integral())

    def log_normalizer(self) -> Value:
        with self._precision():
            mesh = self._mesh()
            return Value.enclosed(mesh.integral().log() + (mesh.top + ball(self._constant)))

    def mean(self) -> Value:
        if all(c == 0 for c in self._coefficients[::2]):
            return Value.enclosed(arb(0))
        with self._precision():
            mode = ball(self.landscape.mode)
            return Value.enclosed(mode + self._expect(arb_poly([-mode, 1])))

    def variance(self) -> Value:
        with self._precision():
            centred = arb_poly([-self.mean().ball.mid(), 1])
            offset = self._expect(centred)
            return Value.enclosed(self._expect(centred * centred) - offset * offset)

    def fisher(self) -> Value:
        """Return I = E p'^2."""
        with self._precision():
            mesh = self._mesh()
            return Value.enclosed(mesh.integral(self._exponent.p.derivative(), power=2) / mesh.integral())

    def fisher_beyond_cuts(self) -> Value:
        """Return zero: a polynomial has no detail apart from its turns."""
        return Value.enclosed(arb(0))

    def mean_abs_score(self) -> Value:
        with self._precision():
            mesh, p = self._mesh(), self._exponent.p
            heights = [(-1) ** i * (p(turn) - mesh.top).exp() for i, turn in enumerate(self._exponent.turns)]
            drift = arb(0, 2 * arb(2) ** -self._bits / self._reach)
            return Value.enclosed(2 * sum(heights) / mesh.integral() + drift)

    def expectation(self, weight: Expr) -> Value:
        """Return the mean of a polynomial in z and |z|."""
        left, right = (_coefficients(weight.xreplace({Abs(z): sign * z})) for sign in (-1, 1))
        with self._precision(extra=max(magnitude(majorant(_balls(right), self._reach)), 0)):
            if left == right:
                return Value.enclosed(self._expect(_balls(right)))
            below = self._expect(_balls(left), None, arb(0))
            return Value.enclosed(below + self._expect(_balls(right), arb(0), None))

    def probability(self, lower: Expr, upper: Expr) -> Value:
        with self._precision(*(end for end in (lower, upper) if end.is_finite)):
            ends = (ball(end) if end.is_finite else None for end in (lower, upper))
            return Value.enclosed(self._expect(None, *ends))

    def tv(self, mu: Expr) -> Value:
        with self._precision(mu, extra=max(magnitude(self._reach / ball(mu)), 0)):
            p, step = self._p(), ball(mu)
            tolerance = (arb(2) ** -self._bits * (step / self._reach).min(arb(1))).mid()
            span = arb(2) ** magnitude(self._reach + step)
            crossings = sign_changes(shifted(p, step) - shifted(p, -step), span, tolerance)
            windows = [(-1) ** i * self._expect(None, r - step, r + step) for i, r in enumerate(crossings)]
            return Value.enclosed(sum(windows) + arb(0, tolerance.expm1()))

    def kl(self, h: Expr) -> Value:
        """Return KL(q || q(. + h))."""
        with self._precision(h, extra=2 * self._smallness(h)):
            p, step = self._p(), ball(h)
            return Value.enclosed(self._expect(p - shifted(p, step) + step * p.derivative()))

    def hellinger2(self, mu: Expr) -> Value:
        extra = 2 * self._smallness(mu)
        with self._precision(mu * len(self._coefficients), extra=extra):
            p, step = self._p(), ball(mu)
            average = (shifted(p, step) + shifted(p, -step)) * arb(0.5)
            whole, overlap = self._mesh(extra), Mesh(Exponent.of(average, self._bits + extra))
            return Value.enclosed(1 - (overlap.top - whole.top).exp() * overlap.integral() / whole.integral())

    def _p(self) -> arb_poly:
        return _balls([S.Zero, *self._coefficients])

    @cached_property
    def _exponent(self) -> Exponent:
        with self._precision():
            return Exponent.of(self._p(), self._bits)

    def _mesh(self, extra: int = 0) -> Mesh:
        if extra not in self._meshes:
            with self._precision(extra=extra):
                self._meshes[extra] = Mesh(self._sharper(extra))
        return self._meshes[extra]

    def _sharper(self, extra: int = 0) -> Exponent:
        """Return the exponent at the working precision. Its turns are good enough to build any mesh."""
        return Exponent(self._p(), self._bits + extra, self._reach, self._exponent.turns)

    def _expect(self, weight: arb_poly | None, lower: arb | None = None, upper: arb | None = None) -> arb:
        whole = self._mesh()
        part = whole if lower is None and upper is None else Mesh(self._sharper(), lower, upper)
        return (part.top - whole.top).exp() * part.integral(weight) / whole.integral()

    def _smallness(self, mu: Expr) -> int:
        """Return by how many bits mu is below the density's scale, in steps that let meshes be shared."""
        with self._precision():
            return 16 * (max(-magnitude(ball(mu) * self._root_fisher), 0) // 16 + 1)

    @cached_property
    def _root_fisher(self) -> arb:
        return self.fisher().ball.abs_upper().sqrt()

    @contextmanager
    def _precision(self, *points: Expr, extra: int = 0) -> Iterator[None]:
        """Work with enough bits that p is right to 2^-bits absolutely, even a little beyond these points."""
        with ctx.workprec(64):
            extent = 2 * self._reach + sum(abs(ball(point)) for point in points)
            bits = self._bits + GUARD + extra + max(magnitude(majorant(self._p(), 2 * extent)), 0)
        if bits > MOST_BITS:
            raise OutOfReach(f"The exponent spans so many orders of magnitude that it needs {bits:,} bits.")
        with ctx.workprec(bits):
            yield


def _coefficients(polynomial: Expr) -> list[Expr]:
    return Poly(polynomial, z).all_coeffs()[::-1]


def _balls(coefficients: list[Expr]) -> arb_poly:
    return arb_poly([ball(c) for c in coefficients])
