"""Floating point: samplers, classifiers, attacks, mechanisms and finite-d laws.

The names below are the public interface (see docs/reference/api.md); all else in the package is private.
"""

from numerics.estimates import Estimate, OutOfReach
from numerics.l0.classifiers import clipped, truncated, tsum
from numerics.l0.laws import bayes_error, clipped_error, truncated_error
from numerics.l0.levels import huber_levels
from numerics.sampling import Sampler

__all__ = [
    "Estimate",
    "OutOfReach",
    "Sampler",
    "bayes_error",
    "clipped",
    "clipped_error",
    "huber_levels",
    "truncated",
    "truncated_error",
    "tsum",
]
