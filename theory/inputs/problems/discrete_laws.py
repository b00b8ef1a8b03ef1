"""Which arguments of a distance are discrete laws, and their keys as p0 and p1 take them.

A bare array has two readings, probabilities and samples. It is probabilities if it is compared with a
discrete law, or if none of it is negative and it either sums to 1 or is too short to fit a density to.
"""

import math
import numbers
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from theory.errors import InputError
from theory.inputs.formulas.reader import read_number
from theory.inputs.problems.fitted_noise import FEWEST_SAMPLES
from theory.inputs.problems.scipy_objects import is_scipy, scipy_keys, without_scipy
from theory.inputs.problems.series import is_pandas, weights_by_label
from theory.inputs.problems.stored_laws import FAMILIES

NEARLY_ONE = 1e-3
"""Probabilities that were rounded still sum to this near 1, and are then refused rather than fitted."""
_FORMS = ("table", "pmf", "density", "psi", "coefficients", "family", "data")


def written_out(law: Any) -> Any:
    """Return a SciPy distribution, or a dict from label to weight, as keys. Anything else stays as it is."""
    if is_scipy(law):
        law = scipy_keys(law)
    if not isinstance(law, Mapping):
        return law
    is_one_formula = len(law) == 1 and next(iter(law)) in _FORMS
    return {"table": law} if all(map(_is_number, law.values())) and not is_one_formula else without_scipy(law)


def is_array(law: Any) -> bool:
    return isinstance(law, Sized) and not isinstance(law, str | Mapping)


def is_discrete(law: Any) -> bool:
    """Whether keys describe a discrete law."""
    if not isinstance(law, Mapping):
        return False
    family = FAMILIES.get(str(law.get("family")))
    return "table" in law or "pmf" in law or (family is not None and family.discrete)


def discrete_pair(p: Any, q: Any) -> dict[str, Any] | None:
    """Return the keys p0 and p1 for two laws that are `written_out`, or None if both are densities."""
    arrays = [law for law in (p, q) if is_array(law)]
    discrete = sum(map(is_discrete, (p, q)))
    if discrete + len(arrays) == 2 and (discrete or any(map(_seems_weights, arrays))):
        by_place = all(is_array(law) and not _has_labels(law) for law in (p, q))
        return {key: _hypothesis(law, key, by_place) for key, law in (("p0", p), ("p1", q))}
    if discrete or any(len(law) < FEWEST_SAMPLES and _seems_weights(law) for law in arrays):
        raise InputError(
            "One of the two is discrete and the other continuous.",
            f"Give two of one kind. An array is taken for samples only from {FEWEST_SAMPLES} numbers on.",
        )
    return None


def _is_number(value: object) -> bool:
    try:
        read_number(value)
    except InputError:
        return isinstance(value, numbers.Number)
    return True


def _has_labels(array: Any) -> bool:
    return is_pandas(array) and hasattr(array, "index") and list(array.index) != list(range(len(array)))


def _seems_weights(array: Any) -> bool:
    try:
        values = [float(read_number(value) if isinstance(value, str) else value) for value in array]
    except (TypeError, ValueError, OverflowError):
        return False
    if not all(value >= 0 for value in values):
        return False
    named = _has_labels(array) and all(isinstance(label, str) for label in array.index)
    counted = all(map(float.is_integer, values)) and (named or (_has_labels(array) and array.name == "count"))
    return counted or len(values) < FEWEST_SAMPLES or abs(math.fsum(values) - 1) < NEARLY_ONE


def _hypothesis(law: Any, key: str, by_place: bool) -> Any:
    if is_array(law) and (by_place or not is_pandas(law)):
        # An array's own items keep their type, so the 0.1 of a float32 is written as 0.1.
        items = list(getattr(law, "array", law))
        return {"table": dict(enumerate(items, 1))} if is_pandas(law) else items
    keys = {"table": law} if is_pandas(law) else law
    table = keys.get("table")
    if is_pandas(table):
        table = weights_by_label(table, key, _label)
    elif isinstance(table, Mapping):
        table = {_label(label): weight for label, weight in table.items()}
    return {**keys, "table": table} if "table" in keys else keys


def _label(label: Any) -> Any:
    """Write 1.0 and True as 1, since Python takes the three for one key."""
    is_whole = isinstance(label, numbers.Real | np.bool_) and float(label).is_integer()
    return int(label) if is_whole else label
