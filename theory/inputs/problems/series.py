"""A problem's pandas objects as mappings and lists. pandas is known by its attributes, never imported."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from theory.errors import InputError
from theory.inputs.messages import quoted


def without_series(problem: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the problem with a Series of weights, such as `value_counts()`, as a table by its index."""
    return {
        key: _distribution(value, key) if key in ("p0", "p1") else _list(value)
        for key, value in problem.items()
    }


def is_pandas(value: object) -> bool:
    """Whether this is a Series or an Index."""
    return hasattr(value, "to_frame") and hasattr(value, "tolist")


def _list(value: Any) -> Any:
    return value.tolist() if is_pandas(value) else value


def _distribution(value: Any, key: str) -> Any:
    value = {"table": value} if is_pandas(value) else value
    table = value.get("table") if isinstance(value, Mapping) else None
    if not (is_pandas(table) or isinstance(table, Mapping)):
        return value
    weights = table if isinstance(table, Mapping) else weights_by_label(table, key)
    # Drawn from p0, as missing answers are, these would not all fall in their cell, and would reject it.
    if any(label is None or (isinstance(label, float) and math.isnan(label)) for label in weights):
        raise InputError(
            f"{key}: A label is missing, and a missing answer is no category.",
            "Leave it out, as value_counts() does, or give it a name with fillna, here and in the answers.",
            key=key,
        )
    return {**value, "table": weights}


def weights_by_label(series: Any, key: str, spelled: Callable[[Any], Any] = str) -> dict[str | None, Any]:
    """Return the weights by their labels, with None for a missing one."""
    if not hasattr(series, "index") or series.index.nlevels > 1:
        raise InputError(
            f"{key}: The weights need one label each.", "Give a Series with a plain index.", key=key
        )
    labels = series.index.get_level_values(0)
    if labels.has_duplicates:
        cause = f"{key}: The label {quoted(str(labels[labels.duplicated()][0]))} is repeated."
        raise InputError(
            cause, "Give each label once. For a column of answers, give its value_counts().", key=key
        )
    # The arrays' own items keep their type, so the 0.1 of a float32 is written as 0.1.
    rows = zip(labels.array, labels.isna(), series.array, strict=True)
    return {None if absent else str(spelled(label)): weight for label, absent, weight in rows}
