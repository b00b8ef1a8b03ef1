"""A problem's pandas objects as mappings and lists. pandas is known by its attributes, never imported."""

from collections.abc import Mapping
from typing import Any

from theory.errors import InputError
from theory.inputs.messages import quoted


def without_series(problem: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the problem with a Series of weights, such as `value_counts()`, as a table by its index."""
    return {
        key: _distribution(value, key) if key in ("p0", "p1") else _list(value)
        for key, value in problem.items()
    }


def _is_pandas(value: object) -> bool:
    """Whether this is a Series or an Index."""
    return hasattr(value, "to_frame") and hasattr(value, "tolist")


def _list(value: Any) -> Any:
    return value.tolist() if _is_pandas(value) else value


def _distribution(value: Any, key: str) -> Any:
    value = {"table": value} if _is_pandas(value) else value
    if not (isinstance(value, Mapping) and _is_pandas(value.get("table"))):
        return value
    series = value["table"]
    if not hasattr(series, "index") or series.index.nlevels > 1:
        raise InputError(
            f"{key}: The weights need one label each.", "Give a Series with a plain index.", key=key
        )
    labels = series.index.get_level_values(0)
    if labels.hasnans:
        raise InputError(
            f"{key}: A label is missing, and a missing answer is no category.",
            "Leave it out, as value_counts() does, or give it a name with fillna, here and in the answers.",
            key=key,
        )
    if labels.has_duplicates:
        cause = f"{key}: The label {quoted(str(labels[labels.duplicated()][0]))} is repeated."
        raise InputError(
            cause, "Give each label once. For a column of answers, give its value_counts().", key=key
        )
    # The arrays' own items keep their type, so the 0.1 of a float32 is written as 0.1.
    return {**value, "table": dict(zip(map(str, labels.array), series.array, strict=True))}
