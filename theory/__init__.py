"""Exact mathematics, the claims, and the commands.

The names below are the public interface (see docs/api.md); all else in the package is private. They load on
first use, so that a command's `--help` does not wait for SymPy. `RobustClassifier` is public too. It needs
scikit-learn, so it is left out of `__all__` and `dir`, whose names `import *` and `help` all load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from theory.locks import LOADING
from theory.running.version import __version__ as __version__

if TYPE_CHECKING:
    from reports.record import Report
    from theory.errors import InputError
    from theory.kernel.enclosure import Enclosure
    from theory.running.estimator import RobustClassifier as RobustClassifier
    from theory.running.one_liners import (
        fisher_information,
        hellinger2,
        kl_divergence,
        noise,
        total_variation,
    )
    from theory.running.verification import verify
    from theory.surveys.client import respond

__all__ = [
    "Enclosure",
    "InputError",
    "Report",
    "fisher_information",
    "hellinger2",
    "kl_divergence",
    "noise",
    "respond",
    "total_variation",
    "verify",
]
_HOMES = {
    "Enclosure": "theory.kernel.enclosure",
    "InputError": "theory.errors",
    "Report": "reports.record",
    "RobustClassifier": "theory.running.estimator",
    "respond": "theory.surveys.client",
    "verify": "theory.running.verification",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in (*__all__, *_HOMES):
            raise AttributeError(f"module 'theory' has no attribute {name!r}")
        with LOADING:
            return getattr(import_module(_HOMES.get(name, "theory.running.one_liners")), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
