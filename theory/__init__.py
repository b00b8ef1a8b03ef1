"""Exact mathematics, the claims, and the commands.

The names below are the public interface (see docs/reference/api.md); all else in the package is private.
They load on first use, so that a command's `--help` does not wait for SymPy. `RobustClassifier` is public
too. It needs scikit-learn, so it is left out of `__all__` and `dir`, whose names `import *` and `help` load.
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
        expectation,
        fisher_information,
        hellinger2,
        kl_divergence,
        noise,
        total_variation,
    )
    from theory.running.verification import verify
    from theory.surveys.analysis import analyze_survey
    from theory.surveys.answers import respond_all
    from theory.surveys.client import respond
    from theory.surveys.collected import Reports
    from theory.surveys.protocol import Protocol
    from theory.surveys.protocol_planning import plan_survey
    from theory.surveys.results import Analysis

__all__ = [
    "Analysis",
    "Enclosure",
    "InputError",
    "Protocol",
    "Report",
    "Reports",
    "analyze_survey",
    "expectation",
    "fisher_information",
    "hellinger2",
    "kl_divergence",
    "noise",
    "plan_survey",
    "respond",
    "respond_all",
    "total_variation",
    "verify",
]
_HOMES = {
    "Analysis": "theory.surveys.results",
    "Enclosure": "theory.kernel.enclosure",
    "InputError": "theory.errors",
    "Protocol": "theory.surveys.protocol",
    "Report": "reports.record",
    "Reports": "theory.surveys.collected",
    "RobustClassifier": "theory.running.estimator",
    "analyze_survey": "theory.surveys.analysis",
    "plan_survey": "theory.surveys.protocol_planning",
    "respond": "theory.surveys.client",
    "respond_all": "theory.surveys.answers",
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
