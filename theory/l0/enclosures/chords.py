"""How far the chance g(u) of `staircases` can be from its chord between two values of u.

Between the two, the kept law loses a strip of values. Suppose that it lost each of them in the same
proportion, and not the largest first. Its transform phi would then be linear in the odds u/(1 - u). Let the
strip be a share p of the smaller law, with values within w of each other, and let D be the root mean square
of the distance from a summand to a value in the strip. At the frequency tau:

    the supposition moves phi by at most p w tau/4, and phi^n by n |phi|^(n - 1) times that;
    the two ends differ by at most p D tau, so phi^n is within (n p D tau)^2 |phi|^(n - 2)/8 of its chord.

By Gil-Pelaez's formula, g is within the integral of those two over pi tau of its own chord. Both are of the
second order in the step, so twenty steps do the work of two hundred stairs.

Guarantee: the result bounds the distance for every u between the two.
"""

from contextlib import suppress

from flint import arb

from numerics.estimates import OutOfReach
from theory.kernel.intervals import INFINITY, ZERO, Interval
from theory.l0.enclosures.envelope import Decay, shortest
from theory.l0.enclosures.sum_law import COUNTS, Total, rounded_rate

NEGLIGIBLE = 1e-3
"""The integral stops where the modulus is this share of its first term."""
MOST_STEPS = 64
"""Of the Riemann sum. They reach 32 deviations, and a sum that needs more is too rough for chords."""
FEWEST_SUMMANDS = 3
"""The second derivative leaves n - 2 factors, of which one must fall."""


def chord_error(larger: Total, smaller: Total, strip: arb, share: arb) -> arb:
    """`larger` has the smaller u. `strip` holds the values that the other lacks, and `share` is p."""
    if larger.n < FEWEST_SUMMANDS:
        return INFINITY
    with suppress(OutOfReach):
        n, (mean, variance) = larger.n, larger.moments
        # A guide's law holds this one, but for the factor that gives each the mass 1.
        factor = larger.guides[0].summand.mass / larger.summand.mass if larger.guides else 1
        square_distance = factor * (variance.abs_upper() + (mean - strip).abs_upper() ** 2)
        straight, curved = n * share * strip.rad() / 2, (n * share).abs_upper() ** 2 * square_distance / 8
        # The smaller law's slices lie under all the laws between, whose mass is at most the larger's.
        decay = Decay.of(smaller.summand, 0.0, n, larger.summand.mass.abs_upper(), larger.goal.absolute)
        step = rounded_rate(0.5 / larger.deviation)
        small = NEGLIGIBLE * float(straight * step + curved * step**2)
        counts = [count for count in COUNTS if count <= MOST_STEPS]
        count = shortest(counts, small, lambda count: decay.modulus(count * step))
        terms = (decay.modulus(j * step, 2) * (straight + curved * step * (j + 0.5)) for j in range(count))
        # Beyond the last step, g and its chord each have a smooth rest, and a part with no density.
        rest = 2 * decay.rough + decay.smooth_rest(count * step, decay.rough + small)
        return Interval.of(sum(terms, ZERO) * step / arb.pi() + 2 * rest).high
    return INFINITY
