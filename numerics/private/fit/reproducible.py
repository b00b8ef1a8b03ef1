"""What keeps a plan the same on every version of the libraries, and on every processor.

Two things vary: the last digits of a special function or a long sum, and the draws that NumPy's `Generator`
makes from given bits, as its binomial did between 2.4 and 2.5. So a number is rounded far above its noise
before it is compared or stored, and a pilot simulation uses `RandomState`, whose draws NumPy has frozen.

A number can still lie so close to halfway that noise decides its rounding. With noise in the 16th digit and
ten digits kept, that is about one number in a million.
"""

import math
from typing import Any

import numpy as np

from numerics.arrays import Floats

DIGITS = 10
"""A mass that is off in its tenth digit would take some 1e18 users to notice."""


class FrozenGenerator(np.random.Generator):
    """A generator whose counts and gamma variables are those of `RandomState`, from the same bits."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng.bit_generator)
        self._frozen = np.random.RandomState(rng.bit_generator)

    def binomial(self, *arguments: Any, **keys: Any) -> Any:
        return self._frozen.binomial(*arguments, **keys)

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        # Whether an empty cell uses up random bits does vary, so such cells are left out.
        counts, possible = np.zeros((size, len(pvals)), np.int64), pvals > 1e-15
        counts[:, possible] = self._frozen.multinomial(n, pvals[possible], size)
        return counts

    def standard_gamma(self, *arguments: Any, **keys: Any) -> Any:
        return self._frozen.standard_gamma(*arguments, **keys)


def significant(value: float, digits: int = DIGITS) -> float:
    """Return the value rounded to so many significant digits."""
    return float(f"{value:.{digits}g}")


def ascending(values: Floats) -> Any:
    """Return the order of values of size about 1. Those that agree to seven places keep their own order."""
    return np.argsort(np.round(values, 7), kind="stable")


def short_mantissas(values: Floats) -> Floats:
    """Return each value rounded to about four digits of its own."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(np.round(mantissas * 2**13), exponents - 13)


def coarse(rows: Floats) -> Floats:
    """Return each row rounded to about four digits of its mean size."""
    # The factor keeps a mean such as 1/4 away from the step between two units.
    unit = np.ldexp(1.0, np.frexp(math.pi * np.abs(rows).mean(axis=-1, keepdims=True))[1] - 15)
    return unit * np.round(rows / unit)


def on_grid(p: Floats, p0: Floats) -> Floats:
    """Return p with a `coarse` change from p0, since a draw can turn on the last bit of p."""
    rounded = np.maximum(p0 + coarse(p - p0), 0)
    return rounded / math.fsum(rounded)
