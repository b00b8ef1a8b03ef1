"""A problem's `scipy.stats` distributions as the keys `family` and `parameters`.

An object is taken for a family only if it is of SciPy's own class for that name. Its methods are never used
to approximate it. Whoever holds such an object has imported `scipy.stats`, so it is not imported here.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from theory.errors import InputError
from theory.inputs.messages import quoted
from theory.inputs.problems.stored_laws import FAMILIES

_FORMS = ("family", "density", "psi", "pmf")
_FORMULA = "Give its formula as density, psi or pmf."


def is_scipy(value: object) -> bool:
    """Whether this is an object of `scipy.stats`, or of a class derived from one there."""
    return any(str(kind.__module__).startswith("scipy.stats.") for kind in type(value).__mro__)


def without_scipy(keys: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the keys of a problem, or of its p0 or p1, with each SciPy distribution written out."""
    written = dict(keys)
    for key, value in keys.items():
        if key in ("p0", "p1") and (is_scipy(value) or isinstance(value, Mapping)):
            try:
                written[key] = scipy_keys(value) if is_scipy(value) else _with_family(value)
            except InputError as error:
                raise InputError(f"{key}: {error.cause}", error.remedy, key=key) from None
    return _with_family(written)


def _with_family(keys: Mapping[Any, Any]) -> dict[Any, Any]:
    form = next((form for form in _FORMS if is_scipy(keys.get(form))), None)
    if form is None:
        return dict(keys)
    rest = {key: value for key, value in keys.items() if key != form}
    for key in (*_FORMS, "table", "parameters"):
        if key in rest:
            cause = f"The SciPy distribution under {form} is complete, and takes no {key}."
            raise InputError(cause, "Remove one of the two.", key=key)
    return scipy_keys(keys[form]) | rest


def scipy_keys(law: Any) -> dict[str, Any]:
    """Return the keys that describe a SciPy distribution, frozen or not."""
    stats = sys.modules["scipy.stats"]
    generator = getattr(law, "dist", law)
    for part in (law, generator):
        if not type(part).__module__.startswith("scipy.stats."):
            cause = f"{quoted(type(part).__name__)} is a class of your own, whose formula is not known."
            raise InputError(cause, _FORMULA)
    if not isinstance(generator, stats.rv_continuous | stats.rv_discrete):
        return _random_variable(law, stats)
    arguments, keywords = getattr(law, "args", ()), getattr(law, "kwds", {})
    if type(generator).__name__ == "rv_sample":
        (loc,) = arguments or (keywords.get("loc", 0),)
        return {"table": dict(zip((generator.xk + loc).tolist(), generator.pk, strict=True))}
    name = _stock_name(generator, stats)
    return _member(name, dict(zip(FAMILIES[name].parameters, arguments, strict=False)) | keywords)


def _stock_name(generator: Any, stats: Any) -> str:
    """Return the name of a generator that is SciPy's own: anyone can give another the same name."""
    name = str(generator.name)
    stock = getattr(stats, name, None)
    if type(generator) is not type(stock) or _built_with(generator) != _built_with(stock):
        cause = f"This {type(generator).__name__} is a custom distribution, whose formula is not known."
        raise InputError(cause, _FORMULA)
    if name not in FAMILIES:
        raise InputError(f"SciPy's {name} has no stored formula here.", _FORMULA)
    return name


def _built_with(generator: Any) -> tuple[object, ...]:
    return generator.a, generator.b, getattr(generator, "inc", 1)


def _random_variable(law: Any, stats: Any) -> dict[str, Any]:
    """Read the classes of SciPy's newer interface, such as `Normal(mu=1, sigma=2)`."""
    name = type(law).__name__.removeprefix("Standard")
    match name if isinstance(law, getattr(stats, name, ())) else None:
        case "Normal":
            return _member("norm", {"loc": law.mu, "scale": law.sigma})
        case "Logistic":
            return _member("logistic", {})
        case "Uniform":
            return {"density": 1, "support": [_scalar("a", law.a), _scalar("b", law.b)]}
        case "Binomial":
            return _member("binom", {"n": law.n, "p": law.p})
    remedy = "Give a frozen distribution of one variable, such as scipy.stats.norm(0, 1), or a formula."
    raise InputError(f"SciPy's {name.removesuffix('_frozen')} has no stored formula here.", remedy)


def _member(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    for shape in FAMILIES[name].shapes:
        if shape not in parameters:
            cause = f"SciPy's {name} is not frozen, and needs its {shape}."
            raise InputError(cause, f"Write scipy.stats.{name}({', '.join(FAMILIES[name].shapes)}).")
    values = {key: _scalar(key, value) for key, value in parameters.items()}
    return {"family": name, "parameters": values} if values else {"family": name}


def _scalar(key: str, value: Any) -> Any:
    if np.size(value) != 1:
        cause = f"The SciPy distribution has {np.size(value)} values of {key}."
        raise InputError(cause, "Give one. To sweep, give family and a list under parameters.")
    return np.ravel(value)[0]
