"""The enclosed errors of one density at one d.

The Bayes error is E min(1, exp(-S))/2 under either label, where S is the sum of the d LLRs. For standard
normal noise it is Q(c) at every d: 0.158655253931 for c = 1, and 7.61985e-24 for c = 10.

Guarantee: an `Enclosure` holds the true error. The work is bounded, and does not depend on the clock. Where
it runs out, or leaves bounds that say nothing, the result is `NotReached` with the reason.
"""

import gc
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache

from flint import arb
from sympy import Expr

from numerics.estimates import OutOfReach
from numerics.l0.classifiers import Classifier
from theory.densities.integrals.single import Integrals
from theory.kernel.absence import Missing, NotReached
from theory.kernel.balls import power
from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import ONE, ZERO, Interval
from theory.l0.enclosures import clipped_rule, optimum
from theory.l0.enclosures.labels import SMALLEST, Labels
from theory.l0.enclosures.staircases import Staircase, settle
from theory.l0.enclosures.sum_law import COUNTS, PROBABILITY, Goal, Total

SHARP = Goal(absolute=5e-10, relative=1e-7, floor=SMALLEST)
"""Half of the width that the manual promises, and a seventh digit."""
TRUNCATED_WIDTH = 4e-3
"""Up to d = 100. It leaves room under the 5e-3 of the manual for rounding outwards."""
WIDEST = 0.75
"""Wider bounds on a chance leave out too little to be worth a row."""
DIGITS = 15
"""More than any of these enclosures has."""
TINIEST = arb(1e-300)
"""A smaller bound is raised to this, since its exponent alone may have fifty digits."""
MOST_COUNTED = 10**10
"""From this k on, the erasure bound is within 1e-4 of the count, which is no longer worth its time."""


class RobustErrors:
    """The labels shift the density of `integrals` by ±mu."""

    def __init__(self, integrals: Integrals, mu: Expr, d: int) -> None:
        self._integrals, self._mu, self._d = integrals, mu, d
        self.error, self.optimal_error = cache(self._error), cache(self._optimal_error)

    @property
    def _labels(self) -> Labels:
        return _labels(self, self._integrals, self._mu, self._d)

    @cached_property
    def _bayes(self) -> Enclosure | NotReached:
        return self._enclosed(_bayes)

    def _error(self, classifier: Classifier, k: int, target: float | None = None) -> Enclosure | NotReached:
        """Return a classifier's worst-case error. With a target, stop once the error is clear of it."""
        if k == 0:
            return self._bayes
        if classifier == "clipped":
            goal = SHARP if self._d >= 100 else SHARP._replace(terms=121)
            return self._enclosed(lambda labels: clipped_rule.error(labels, k, goal))
        if 2 * k >= self._d:
            return NotReached("Dropping k values from each end leaves nothing unless 2k < d.")
        return self._enclosed(lambda labels: _truncated(labels, k, target))

    def _optimal_error(self, k: int, rate: float | None) -> tuple[Enclosure | NotReached, str | None]:
        """Return bounds on the least error of any classifier, and the name of the lower one.

        `rate` is a good rate of erasure, if one is known. The upper bound is the clipped classifier's.
        """
        bayes = self._bayes
        if k == 0 or isinstance(bayes, Missing):
            return bayes, None if isinstance(bayes, Missing) else "bayes"
        clipped = self.error("clipped", k)
        with self._labels.question():
            lows = {"bayes": Interval.of(bayes.ball).low, **_lower_bounds(self._labels, k, rate)}
            name = max(lows, key=lambda name: lows[name])
            high = min(arb(0.5), ONE if isinstance(clipped, Missing) else Interval.of(clipped.ball).high)
            return _enclosure(Interval(max(lows[name], ZERO), high)), name

    def _enclosed(self, find: Callable[[Labels], Interval]) -> Enclosure | NotReached:
        try:
            with self._labels.question():
                found = find(self._labels)
        except OutOfReach as obstacle:
            return NotReached.because(obstacle)
        if not found.high - found.low < WIDEST:
            return NotReached("The proved bounds on this error are too far apart to say anything.")
        return _enclosure(found)


@lru_cache(maxsize=8)
def _labels(owner: RobustErrors, integrals: Integrals, mu: Expr, d: int) -> Labels:
    """The cells of one d take megabytes, so those of a long list of d are not all kept.

    Each has one `owner`, so that no run starts from the cells that another has refined.
    """
    log_normalizer = integrals.log_normalizer
    if isinstance(log_normalizer, Missing) or log_normalizer.basis != "enclosed":
        raise OutOfReach("The normalising constant is not enclosed.")
    return Labels(integrals.density, integrals.landscape, log_normalizer, mu, d)


def forget_cells() -> None:
    """Free the cells of earlier runs, which would else wait to be pushed out, and then for a search."""
    if _labels.cache_info().currsize:
        _labels.cache_clear()
        gc.collect()


def _enclosure(found: Interval) -> Enclosure:
    if ZERO < found.high < TINIEST:
        found = Interval(ZERO, TINIEST)
    return Enclosure(Enclosure.of(found.low).lower, Enclosure.of(found.high).upper, digits=DIGITS)


def _bayes(labels: Labels) -> Interval:
    summand, lost, *_ = labels.window(labels.each[0])
    # The chance is halved. The promised width can need the longest series; under d = 10 none would give it.
    goal = SHARP._replace(absolute=2 * SHARP.absolute, terms=COUNTS[-1] if labels.d >= 10 else 256)
    # One infinite LLR settles the label.
    finite = Interval.of(power(summand.mass, labels.d)) & PROBABILITY
    chance = (
        Total(summand, labels.d, ZERO, goal, soft=True).chance() if finite.high > SMALLEST else PROBABILITY
    )
    return ((finite * chance + Interval(-lost, lost)) & PROBABILITY) * arb(0.5)


def _truncated(labels: Labels, k: int, target: float | None) -> Interval:
    # The doubt in the rank of the last value dropped falls as d^(-1/4), so this width takes ever fewer steps.
    width = TRUNCATED_WIDTH * min((100 / labels.d) ** 0.2, 1)
    # A target may lie nearer to the error than that.
    width = max(width**1.4 if target else width, SHARP.absolute / 4)
    staircases = [
        Staircase(labels, label.tie, labels.window(label, width / 100), 2 * k, ZERO, width)
        for label in labels.each
    ]
    return settle(staircases, width, arb(target) if target else None)


def _lower_bounds(labels: Labels, k: int, rate: float | None) -> dict[str, arb]:
    hidden = arb(2 * k)

    def under_budget(deviations: float) -> arb:
        return (hidden / labels.d * (-deviations / hidden.sqrt()).exp()).mid()

    # The bound loses about k^(-1/2) to the spare budget, so more digits than that would be idle.
    goal = Goal(max(1e-4 / math.sqrt(k), SHARP.absolute), 1e-2, SMALLEST, 169)
    erased = arb(rate) if rate else under_budget(math.sqrt(math.log(2 * k)))
    bounds = {
        "midpoint": lambda: optimum.midpoint(labels, k),
        "erasure": lambda: optimum.erasure(labels, k, erased, goal),
    }
    if 1 < k < MOST_COUNTED:
        counted = under_budget(2 + math.log10(k) / 3)
        bounds["linear-count"] = lambda: optimum.linear_count(labels, k, counted, goal)
    found = {}
    for name, bound in bounds.items():
        with suppress(OutOfReach):
            found[name] = Interval.of(bound()).low
    return found
