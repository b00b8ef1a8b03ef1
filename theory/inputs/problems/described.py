"""From the keys that describe a distribution to the distribution."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sympy import Add, Expr, Max, Min, Rational, S, oo

from theory.distributions import Categories, Density, Distribution, MassFunction, z
from theory.errors import InputError, NotADensity
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import add, multiply, power, sign
from theory.inputs.formulas.reader import (
    parameter_symbol,
    read_formula,
    read_number,
    read_pmf,
    read_psi,
)
from theory.inputs.messages import folded, quoted
from theory.inputs.problems.families import family_member
from theory.inputs.problems.schema import DensityKeys, DistributionKeys, L0Keys
from theory.inputs.problems.values import Whole
from theory.inputs.problems.yaml_file import Document, Place

SYMBOLIC = ("positive", "nonnegative", "negative", "nonpositive", "real")
ROUNDING = Rational(1, 10**12)
"""How far from 1 a list may sum, so that probabilities printed from floating point are taken."""

_INFINITY = re.compile(r"(?i)\.?\binf\b")
"""YAML's own spelling is .inf."""
_NAME = re.compile(r"[^\W\d⁰¹²³⁴-⁹][^\W⁰¹²³⁴-⁹]*")


@dataclass(frozen=True)
class Description:
    """The part of a document, at `place`, that describes one distribution."""

    document: Document
    place: Place = ()

    def distribution(self, keys: Sequence[str] | DistributionKeys) -> Distribution:
        """Return the distribution of a private problem. A table's CSV file has been written in."""
        if not isinstance(keys, DistributionKeys):
            return self._listed(keys)
        form = self._form(keys, ("table", "pmf", "density", "psi", "coefficients", "family"))
        if isinstance(keys.table, dict):
            return self._table(keys.table, keys)
        return self._mass_function(keys) if form == "pmf" else self._law(form, keys)

    def density(self, keys: DensityKeys) -> Density:
        law = self._law(self._form(keys, ("psi", "density", "coefficients", "family")), keys)
        if not isinstance(law, Density):
            cause = f"{keys.family} is discrete, and this needs a density."
            raise self.document.error((*self.place, "family"), cause, "Give a continuous distribution.")
        return law

    def _law(self, form: str, keys: DensityKeys) -> Density | MassFunction:
        parameters = self.parameters(keys)
        law: Density | MassFunction
        if form == "coefficients":
            law = Density(self._polynomial(keys.coefficients, parameters))
        else:
            with self.document.at(*self.place, form):
                law = _written_law(form, getattr(keys, form), parameters)
        if keys.support is None:
            return law
        with self.document.at(*self.place, "support"):
            lower, upper = _support(keys.support, parameters)
            lower, upper = Max(lower, law.support[0]), Min(upper, law.support[1])
            if isinstance(law, MassFunction):
                _check_integers((lower, upper))
            if (upper - lower + int(isinstance(law, MassFunction))).is_nonpositive:
                raise NotADensity("The support holds no mass.", "Widen it.")
        return replace(law, support=(lower, upper))

    def _form(self, keys: DensityKeys, forms: Sequence[str]) -> str:
        given = [form for form in forms if getattr(keys, form) is not None]
        choices = [*forms, "data"] if isinstance(keys, L0Keys) else forms
        remedy = f"Give one of {', '.join(choices[:-1])} and {choices[-1]}."
        if not given:
            line = self.document.lines.get(self.place)
            raise self.document.error(self.place, "No distribution is given.", remedy, line)
        if len(given) > 1:
            cause = f"The distribution is also given by {given[0]}."
            raise self.document.error((*self.place, given[1]), cause, remedy)
        return given[0]

    def parameters(self, keys: DensityKeys) -> dict[str, Expr]:
        parameters = {}
        for name, values in keys.parameters.items():
            with self.document.at(*self.place, "parameters", name):
                if not _NAME.fullmatch(name):
                    remedy = "Use letters, digits and _, and start with a letter."
                    raise InputError("A formula cannot hold this name.", remedy)
                if len(values) > 1:
                    raise InputError("Only an l0 problem can sweep a list.", "Give one value in each file.")
                # An infinite end of a truncated family is the one parameter that is no number.
                endless = keys.family is not None and _INFINITY.fullmatch(values[0].lstrip("+-"))
                parameters[name] = _end(values[0], {}) if endless else _parameter(name, values[0])
        return parameters

    def _polynomial(self, coefficients: Mapping[str, str], parameters: Mapping[str, Expr]) -> Expr:
        terms: dict[int, Expr] = {}
        for key, text in coefficients.items():
            with self.document.at(*self.place, "coefficients", key):
                degree = Whole(0, limits.DEGREE)(key)
                if degree in terms:
                    raise InputError(f"The power {degree} is repeated.", "Keep one of them.")
                terms[degree] = multiply([read_formula(text, parameters), z**degree])
        return Add(*terms.values())

    def _mass_function(self, keys: DistributionKeys) -> MassFunction:
        parameters = self.parameters(keys)
        with self.document.at(*self.place, "pmf"):
            if "j" in parameters:
                raise InputError(
                    "j is declared as a parameter, and is the variable.", "Rename the parameter."
                )
            weight = read_pmf(keys.pmf, parameters)
            if weight.is_positive is False:
                raise NotADensity("The pmf is nowhere positive.", "Check its sign.")
        with self.document.at(*self.place, "support"):
            ends = _support(keys.support or ("1", "inf"), parameters)
            _check_integers(ends)
        return MassFunction(weight, ends, support_given=keys.support is not None)

    def _listed(self, texts: Sequence[str]) -> Categories:
        weights = [self._weight(text, index) for index, text in enumerate(texts)]
        with self.document.at(*self.place):
            total = add([S.Zero, *weights])
            if sign(total - 1 - ROUNDING) > 0 or sign(total - 1 + ROUNDING) < 0:
                raise NotADensity(
                    f"The probabilities sum to {float(total):.13g}, not 1.",
                    "Write fractions such as 1/3, or give weights under table, which are normalised.",
                )
            return _normalised([str(index + 1) for index in range(len(weights))], weights)

    def _table(self, table: Mapping[str, str], keys: DistributionKeys) -> Categories:
        for key in sorted(keys.model_fields_set & {"support", "parameters"}):
            raise self.document.error((*self.place, key), f"A table takes no {key}.", "Remove the key.")
        seen: dict[str, str] = {}
        for label in table:
            with self.document.at(*self.place, "table", label):
                if not label.strip():
                    raise InputError("A label is blank.", "Name it.")
                if (twin := seen.setdefault(" ".join(label.split()), label)) != label:
                    raise InputError(
                        f"The label differs from {quoted(twin)} only by spaces.", "Merge the two."
                    )
        weights = [self._weight(text, "table", label) for label, text in table.items()]
        with self.document.at(*self.place, "table"):
            return _normalised(list(table), weights)

    def _weight(self, text: str, *place: str | int) -> Expr:
        with self.document.at(*self.place, *place):
            return read_weight(text)


def read_weight(text: str) -> Expr:
    weight = read_number(text)
    if sign(weight) < 0:
        raise NotADensity(f"The weight {quoted(text)} is negative.", "Give 0 or more.")
    return weight


def aligned(p0: Distribution, p1: Distribution, lists: int) -> tuple[Distribution, Distribution]:
    """Return two hypotheses on one sample space. `lists` counts those that were written without labels."""
    if isinstance(p0, Density) != isinstance(p1, Density):
        raise InputError("One of p0 and p1 is discrete and the other continuous.", "Give two of one kind.")
    if not (isinstance(p0, Categories) and isinstance(p1, Categories)):
        return p0, p1
    first, second = (dict(zip(p.labels, p.probabilities, strict=True)) for p in (p0, p1))
    if lists == 2 and len(first) != len(second):
        raise InputError(f"p0 has {len(first)} probabilities and p1 {len(second)}.", "Give both as many.")
    if lists == 1 and first.keys() != second.keys():
        raise InputError("One of p0 and p1 has labels and the other is a list.", "Write both as tables.")
    labels = first | second
    alike = {folded(label): label for label in labels if label in first and label in second}
    for label in labels:
        if label not in first or label not in second:
            twin = alike.setdefault(folded(label), label)
            if twin != label and not any(label in p and twin in p for p in (first, second)):
                cause = f"The labels {quoted(twin)} and {quoted(label)} differ only by case or spaces."
                raise InputError(cause, "Spell them alike in p0 and p1.")
    p0, p1 = (Categories((*labels,), (*(p.get(label, S.Zero) for label in labels),)) for p in (first, second))
    return p0, p1


def _written_law(form: str, text: str, parameters: Mapping[str, Expr]) -> Density | MassFunction:
    if form == "family":
        return family_member(text, parameters)
    return Density(read_psi(text, parameters, log=form == "psi"))


def _check_integers(ends: tuple[Expr, Expr]) -> None:
    if ends[0] == -oo or any(end.is_number and not end.is_Integer and end != oo for end in ends):
        raise InputError("A pmf runs from one integer to another, or to inf.", "Write [1, 100], say.")


def _parameter(name: str, text: str) -> Expr:
    if text in SYMBOLIC:
        return parameter_symbol(name, text)
    if text.isalpha() and text not in ("e", "pi", "π"):
        raise InputError(f"{quoted(text)} is no number.", f"Give one, or one of {', '.join(SYMBOLIC)}.")
    return read_number(text)


def _end(text: str, parameters: Mapping[str, Expr]) -> Expr:
    return read_formula(_INFINITY.sub("inf", text), parameters, infinite=True)


def _support(texts: Sequence[str], parameters: Mapping[str, Expr]) -> tuple[Expr, Expr]:
    lower, upper = (_end(text, parameters) for text in texts)
    if lower == oo or upper == -oo or (upper - lower).is_negative:
        raise InputError("The ends are in the wrong order.", "Write the lower one first.")
    return lower, upper


def _normalised(labels: Sequence[str], weights: Sequence[Expr]) -> Categories:
    total = add([S.Zero, *weights])
    if sign(total) == 0:
        raise NotADensity("No weight is above 0.", "Give each label its weight.")
    share = power(total, S.NegativeOne)
    return Categories(tuple(labels), tuple(weight * share for weight in weights))
