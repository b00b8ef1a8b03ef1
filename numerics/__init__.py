"""Floating point: samplers, classifiers, attacks, mechanisms and finite-d laws.

The names below are the public interface (see docs/reference/api.md); all else in the package is private.
They load on first use, so that exact arithmetic, which needs only `OutOfReach`, does not wait for SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
_HOMES = ("estimates", "l0.classifiers", "sampling", "l0.levels", "l0.laws")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'numerics' has no attribute {name!r}")
        homes = (import_module(f"numerics.{home}") for home in _HOMES)
        return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
