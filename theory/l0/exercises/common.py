"""The settings and the words that exercises of several lessons share."""

from flint import arb
from sympy import Expr, Rational

from theory.claims.answers import given, number
from theory.kernel.balls import Formula, ball
from theory.l0.noise_model import differentiated
from theory.l0.study import Study

SENSORS = 10**4
"""The d of most exercises: the ladder's first, whose numbers the lessons have computed already."""
SHIFTS = (Rational(1, 20), Rational(1, 200))
"""Two values of mu, a factor 10 apart, so that the order of a remainder shows in its digits."""


def signal(study: Study) -> str:
    """Name the ladder's c, if it is not the file's."""
    return "" if study.ladder.is_given else rf"Take $c = 1/\sqrt{{I}} = {number(ball(study.ladder.c))}$. "


def expansion(study: Study, terms: int, start: arb, shift: arb) -> arb:
    """Return the first Taylor terms of psi(start) - psi(start + shift). Psi must be smooth at `start`."""
    derivatives = {r: Formula(given(differentiated(study.density.psi, r), Expr)) for r in range(1, terms + 1)}
    return -sum((each(start) * shift**r / arb.fac_ui(r) for r, each in derivatives.items()), arb(0))
