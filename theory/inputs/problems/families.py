"""From the name of a family and its parameters to the distribution."""

import difflib
import re
from collections.abc import Mapping

from sympy import Expr, S

from theory.distributions import Density, Distribution, MassFunction, j, z
from theory.errors import InputError
from theory.inputs.formulas.arithmetic import multiply, power
from theory.inputs.formulas.reader import read_formula
from theory.inputs.messages import one_of, quoted
from theory.inputs.problems.stored_laws import FAMILIES as FAMILIES
from theory.inputs.problems.stored_laws import Family

_IN_WORDS = {
    "binomial": "binom",
    "chisquare": "chi2",
    "chisquared": "chi2",
    "doubleexponential": "laplace",
    "exponential": "expon",
    "frechet": "invweibull",
    "gauss": "normal",
    "gaussian": "normal",
    "geometric": "geom",
    "halfnormal": "halfnorm",
    "hypergeometric": "hypergeom",
    "inversegamma": "invgamma",
    "inversegaussian": "invgauss",
    "loglogistic": "fisk",
    "lognormal": "lognorm",
    "negativebinomial": "nbinom",
    "skewnormal": "skewnorm",
    "student": "student-t",
    "studentst": "student-t",
    "triangular": "triang",
    "truncatednormal": "truncnorm",
    "weibull": "weibull_min",
}
"""What textbooks call the same laws. They are only suggested, since textbooks differ on the parameters."""


def named_family(name: str) -> Family:
    if name in FAMILIES:
        return FAMILIES[name]
    if meant := _same_law(name):
        remedy = f"Did you mean {meant}? Its parameters are {', '.join(FAMILIES[meant].parameters)}."
    else:
        remedy = "Give its formula as density, psi or pmf. docs/reference/input.md lists the families."
    raise InputError(f"{quoted(name)} is not a known family.", remedy)


def _same_law(name: str) -> str | None:
    """Return the family of which this is another spelling. A name that is merely near may be another law."""
    spellings = {_bare(word): known for word, known in ({key: key for key in FAMILIES} | _IN_WORDS).items()}
    word = _bare(re.sub(r"^(scipy\.)?stats\.", "", name[:60]))
    # One more letter or another ending makes another law, as in betanbinom and pearson4. A slip only drops,
    # doubles or swaps letters inside the word.
    alike = [
        known
        for known in spellings
        if (known[:2], known[-1:]) == (word[:2], word[-1:])
        and len(known) - len(word) in (0, 1)
        and {*word} <= {*known}
    ]
    return next((spellings[known] for known in difflib.get_close_matches(word, alike, 1, cutoff=0.8)), None)


def _bare(name: str) -> str:
    """Return a name without case, punctuation or doubled letters."""
    return re.sub(r"([a-z])\1", r"\1", re.sub(r"[\W_]", "", name.casefold()))


def family_member(name: str, parameters: Mapping[str, Expr]) -> Density | MassFunction:
    """Return the member of a family with these parameters, which may be symbols."""
    family = named_family(name)
    for key in parameters:
        if key not in family.parameters:
            cause = f"{name} has no parameter {quoted(key)}."
            raise InputError(cause, one_of(key, family.parameters), key="parameters")
    values = {"loc": S.Zero, "scale": S.One, **parameters}
    for key in family.parameters:
        if key not in values:
            raise InputError(f"{name} needs its parameter {key}.", f"Add parameters: {{{key}: 3}}, say.")
        _check_parameter(name, key, values[key])
    for condition in family.needs:
        if read_formula(f"piecewise(1, {condition}, 0)", values) != 1:
            raise InputError(f"{name} needs {condition}.", "Give numbers that meet this.", key="parameters")
    loc, scale = values["loc"], values["scale"]
    lower, upper = (loc + scale * end if not end.is_infinite else end for end in _ends(name, values))
    if family.discrete:
        weight = S.One if lower == upper else read_formula(family.formula, {**values, "u": j - loc, "j": j})
        return MassFunction(weight, (lower, upper))
    u = multiply([z - loc, power(scale, S.NegativeOne)])
    return Density(read_formula(family.formula, {**values, "u": u}), (lower, upper))


def require_one_period(first: Distribution, second: Distribution) -> None:
    """Refuse two von Mises laws on different periods: on the line their distance is not the circle's."""
    if isinstance(first, Density) and isinstance(second, Density) and first.support != second.support:
        raise InputError(
            "vonmises is a law on the circle, and these two are cut open at different points.",
            "Write each as psi: kappa*cos(z - loc) with support: [-pi, pi], or use vonmises_line.",
        )


def _check_parameter(name: str, key: str, value: Expr) -> None:
    family = FAMILIES[name]
    if value.is_infinite and not (key in family.support and not family.discrete and key in family.signed):
        wanted, remedy = "finite", "Give a number."
    elif key not in (*family.signed, "loc") and not value.is_positive:
        wanted, remedy = "positive", "Give a number above 0, or the word positive."
    elif family.discrete and key in (*family.whole, "loc") and not value.is_Integer:
        wanted, remedy = "a whole number", "Give one."
    else:
        return
    raise InputError(f"The {key} of {name} must be {wanted}.", remedy, key="parameters")


def _ends(name: str, values: Mapping[str, Expr]) -> list[Expr]:
    try:
        return [read_formula(end, values, infinite=True) for end in FAMILIES[name].support]
    except InputError:
        if all(values[shape].is_number for shape in FAMILIES[name].shapes):
            raise
        cause = f"The support of {name} depends on its shape."
        raise InputError(
            cause, "Give a number, or the word positive or negative.", key="parameters"
        ) from None
