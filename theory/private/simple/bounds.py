"""Bounds on the risk with explicit constants, and the numbers of users that they imply.

From above, Hoeffding's inequality bounds the Scheffé test. From below, every test on every sequentially
interactive mechanism is bounded through h, the most that one user's two laws of reports can differ in squared
Hellinger distance. With g the gap that contamination leaves and kappa = tanh(alpha/2):

    risk <= 2 exp(-n kappa^2 g^2/2),        risk >= 1 - sqrt(1 - (1 - h)^(2n)).

For (0.9, 0.1) against (0.7, 0.3), alpha = 1 and epsilon = 0.05, g = 0.14 and h = 0.00389. With 1,000 users
the bounds are 0.247 and 0.000206, and the Scheffé test's risk is 0.0338.

Sources, none of them consulted: Hoeffding, "Probability inequalities for sums of bounded random variables",
1963; Le Cam's two-point method, in Tsybakov, "Introduction to Nonparametric Estimation", 2009; and for the
contraction by a private channel, Duchi, Jordan and Wainwright, "Minimax optimal procedures for locally
private estimation", 2018. The bounds on h are derived in `claims/lower_bound.py`.
"""

from collections.abc import Callable

from flint import arb
from sympy import Expr, Rational, S, oo

from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.private.simple.one_bit import floor
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.separation import as_ball
from theory.private.simple.targets import Target

UPPER_RANGE = S.One
"""The largest alpha for which the upper bound is stated with one constant: the usual high-privacy range."""
LOWER_RANGE = Rational(74, 10)
"""The largest alpha for which the slides' constant 16 is claimed.

For a small gap the steps give the constant (e^alpha - 1) kappa/(2 alpha^2), which passes 16 just below 7.5.
"""


def hoeffding_exponent(test: Scheffe) -> arb:
    with test.precise():
        return test.kappa * test.kappa * test.gap * test.gap / 2


def upper_constant(test: Scheffe, alpha: Expr) -> arb:
    """Return the C of 2 exp(-C n alpha^2 (TV - epsilon/(1 - epsilon))^2) that holds up to this alpha."""
    with test.precise():
        return (ball((1 - test.epsilon) / alpha) * ball(alpha / 2).tanh()) ** 2 / 2


def upper(test: Scheffe, n: int) -> Enclosure:
    return _between(test, hoeffding_exponent(test), lambda exponent: 2 * (-n * exponent).exp())


def printed_exponent(test: Scheffe, gap: arb) -> arb:
    """Return 16 alpha^2 (TV - epsilon/(1 - epsilon))^2."""
    with test.precise():
        return 16 * ball(test.alpha / (1 - test.epsilon)) ** 2 * gap * gap


def printed_lower(test: Scheffe, n: int) -> Enclosure:
    return _between(test, printed_exponent(test, test.gap), lambda exponent: (-n * exponent).exp() / 2)


def channel_distance(test: Scheffe, gap: arb) -> arb:
    """Bound h by what any private channel leaves of two laws that are `gap` apart in total variation."""
    with test.precise():
        if test.alpha == oo:
            return gap
        # Past this alpha the first and last bounds are no better than the second, and would overflow.
        alpha = ball(test.alpha).min(10**6)
        quadratic = alpha.expm1() * test.kappa * gap * gap / 4 if alpha < 10**6 else arb(1)
        bounded = 2 * (alpha / 4).sinh() ** 2 / (alpha / 2).cosh() if alpha < 10**6 else arb(1)
        return quadratic.min(test.kappa * gap).min(bounded)


def distance(test: Scheffe) -> arb:
    """Return h. No channel raises the Hellinger distance of the contaminated pair, so that bounds it too."""
    with test.precise():
        h, tv = channel_distance(test, test.gap), as_ball(test.pair.tv)
        if isinstance(test.pair.hellinger2, Enclosure) and tv > 0:
            # The contaminated densities differ g/TV times as much, and keep 1 - epsilon of their height.
            h = h.min(test.pair.hellinger2.ball * test.gap * test.gap / (tv * tv * ball(1 - test.epsilon)))
        return h


def lower(test: Scheffe, n: int) -> Enclosure:
    """Return the least risk that any test on any mechanism of this regime can have."""

    def bound(h: arb) -> arb:
        if h >= 1:
            return arb(0)
        exponent = 2 * n * (-h).log1p()
        return exponent.exp() / (1 + (-exponent.expm1()).nonnegative_part().sqrt())

    return _between(test, distance(test), bound)


def users_needed(test: Scheffe, target: Target) -> int | Missing:
    """Return an n below which no test reaches the target."""
    if test.possible is False:
        return DoesNotExist("No n is enough for any test.")
    with test.precise():
        h = distance(test).upper()
        # No decision has a smaller affinity than the reports. Of all splits of a risk, the even has most.
        a, b = map(ball, target.errors)
        affinity = (a * (1 - b)).sqrt() + (b * (1 - a)).sqrt()
        return 1 if h >= 1 else _ceiling((affinity.log() / (-h).log1p()).lower())


def likelihood_users(test: Scheffe, target: Target) -> int | Missing:
    """Return an n that is enough for the likelihood ratio on clean data, from its affinity (1 - H^2)^n.

    That bounds its risk and, by Markov's inequality at a suitable threshold, the root of its errors' product.
    """
    if isinstance(test.pair.hellinger2, Missing):
        return test.pair.hellinger2
    with test.precise():
        h = test.pair.hellinger2.ball.lower()
        if not h > 0:
            return NotReached(
                "No n is shown to be enough: the Hellinger distance is 0, or cannot be told from it."
            )
        a, b = map(ball, target.errors)
        affinity = a + b if target.level is None else (a * b).sqrt()
        return 1 if h >= 1 else _ceiling((affinity.log() / (-h).log1p()).upper())


def hoeffding_users(test: Scheffe, target: Target) -> int | Missing:
    """Return the n at which the upper bound reaches the target."""
    if test.possible is False:
        return DoesNotExist("No gap is left.")
    with test.precise():
        # The cutoff parts the gap in proportion to these margins.
        first, second = ((-ball(error).log()).sqrt() for error in target.errors)
        return _ceiling(((first + second) ** 2 / (4 * hoeffding_exponent(test))).upper())


def _ceiling(number: arb) -> int | Missing:
    if number < 10**200:
        return max(-floor(-number), 1)
    return NotReached("It is above 1e200." if number.is_finite() else "It could not be bounded.")


def _between(test: Scheffe, rate: arb, falling: Callable[[arb], arb]) -> Enclosure:
    """Enclose a falling function of a rate that is not negative, from its values at the two ends."""
    with test.precise():
        least, most = (Enclosure.of(falling(end.max(0)), test.digits) for end in (rate.upper(), rate.lower()))
    return test.labelled(max(least.lower, 0 * most.upper), most.upper)
