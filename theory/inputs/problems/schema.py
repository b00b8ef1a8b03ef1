"""The keys of a problem file and the shape of their values. What the values mean is for `loading`.

Every scalar is text here, so that no number is rounded on its way in.
"""

from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from theory.errors import InputError
from theory.inputs.messages import nearest, one_of, quoted
from theory.inputs.problems.families import FAMILIES
from theory.inputs.problems.yaml_file import Document, Place

_SCALAR = {"type": ["number", "string"]}
_SCALARS = {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR, "minItems": 1}]}

Formula: TypeAlias = Annotated[str, WithJsonSchema(_SCALAR)]
Formulas: TypeAlias = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema(_SCALARS),
]
Method: TypeAlias = Literal[
    "auto",
    "laplace",
    "unary",
    "optimised-unary",
    "k-ary",
    "public-coins",
    "interactive-laplace",
    "interactive-unary",
]
FamilyName: TypeAlias = Annotated[str, WithJsonSchema({"enum": [*FAMILIES]})]


def _by_shape(value: object) -> str:
    return "[list]" if isinstance(value, list) else "[mapping]" if isinstance(value, dict) else "[text]"


def _key(description: str, default: Any = None) -> Any:
    """An optional key. None stands for "not written", which a file cannot say."""
    return Field(default_factory=lambda: default, description=description)


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class DensityKeys(Keys):
    psi: Formula = _key("The log-density, up to a constant: a formula in z.")
    density: Formula = _key("The density, up to a factor: a formula in z.")
    coefficients: dict[str, Formula] = _key("A polynomial log-density, from power to coefficient.")
    family: FamilyName = _key("A named family, with its shape, loc and scale under parameters.")
    support: Annotated[list[Formula], Field(min_length=2, max_length=2)] = _key("Both ends, as in [0, inf].")
    parameters: dict[str, Formulas] = _key("A number, a list to sweep, or positive, real and so on.", {})


class DistributionKeys(DensityKeys):
    """A distribution: one of table, pmf, density, psi, coefficients and family."""

    table: Annotated[
        Annotated[dict[str, Formula], Tag("[mapping]")] | Annotated[str, Tag("[text]")],
        Discriminator(_by_shape),
    ] = _key("From label to weight, or the path of a CSV file of both.")
    columns: list[Formula] = _key("For a CSV file: the names of the columns of labels and of weights.")
    encoding: str = _key("For a CSV file: its encoding, such as windows-1252. Default utf-8.")
    total: Literal["none"] = _key("For a CSV file: none says that every row is a category.")
    pmf: Formula = _key("The probability of the integer j, up to a factor.")


Distribution: TypeAlias = Annotated[
    Annotated[list[Formula], Tag("[list]")] | Annotated[DistributionKeys, Tag("[mapping]")],
    Discriminator(_by_shape),
]


class ProblemKeys(Keys):
    name: Formula = _key("The title of the report. Default: the file's stem.")
    digits: Formula = _key("Significant digits of the enclosures, up to 1,000. Default 30.")
    trials: Formula = _key("Trials of each simulation; 0 turns simulation off. Default 20,000.")
    seed: Formula = _key("The seed of the simulations. Default 0.")
    claims: dict[str, Formula] = _key("Your own claims: from a name to an inequality in the quantities.", {})


class L0Keys(DensityKeys, ProblemKeys):
    """Classification when an adversary rewrites k of d readings, which are independent given the label."""

    problem: Literal["l0"] = "l0"
    data: Annotated[
        Annotated[list[Formula], Tag("[list]")] | Annotated[str, Tag("[text]")], Discriminator(_by_shape)
    ] = _key("Samples of the noise, to which a density is fitted: the path of a CSV file, or a list.")
    column: Formula = _key("For data: the name of its column, or its position from 1.")
    encoding: str = _key("For data in a CSV file: its encoding, such as windows-1252. Default utf-8.")
    c: Formulas = _key("The signal: mu = c/sqrt(d). A list is swept. Default 1.")
    mu: Formulas = _key("In place of c, with a single d: the shift of each reading. A list is swept.")
    d: Formulas = _key("The dimensions of the tables, up to 1e100.")
    k: Formulas = _key("Budgets: formulas in d, rounded down exactly.")
    target_error: Formula = _key("The error that the largest budget keeps. Default: the limit plus 0.05.")


class PrivateKeys(ProblemKeys):
    p0: Distribution = Field(description="The null hypothesis: a list of probabilities, or a mapping.")
    alpha: Formula = Field(description="The level of local differential privacy.")
    n: Formulas = _key("Numbers of users, over all rounds.")


class PrivateTestKeys(PrivateKeys):
    """A locally private test of p0 against p1."""

    problem: Literal["private-test"]
    p1: Distribution = Field(description="The alternative: a list of probabilities, or a mapping.")
    epsilon: Formula = _key("The share of Huber contamination. Default 0.")
    risk: Formula = _key("The target for type I plus type II error. Default 0.1.")
    level: Formula = _key("In place of risk: the target for type I error. Default 0.05 if power is given.")
    power: Formula = _key("In place of risk: the target for the power. Default 0.8 if level is given.")


class PrivateFitKeys(PrivateKeys):
    """A locally private test of p0 against everything at distance delta or more."""

    problem: Literal["private-fit"]
    delta: Formula = Field(description="The least distance from p0 that the test is to detect.")
    norm: Formula = _key("The norm of that distance, 1 or 2. Default 1.")
    level: Formula = _key("The type I error. Default 0.05.")
    power: Formula = _key("The power at distance delta. Default 0.8.")
    method: Method = _key("The mechanism and its test. Default auto.", "auto")
    smoothness: Formula = _key("The Hölder exponent of a density. Default 1.")
    lipschitz: Formula = _key("The Hölder constant of f - f0. Default: twice p0's own.")
    edges: Formulas = _key("For a density: the edges of its bins, rising. Default: round numbers.")


AnyKeys: TypeAlias = L0Keys | PrivateTestKeys | PrivateFitKeys
KINDS: dict[str, type[AnyKeys]] = {
    "l0": L0Keys,
    "private-test": PrivateTestKeys,
    "private-fit": PrivateFitKeys,
}

_SPACE = "Write key: value, with a space after the colon."
_WANTED = {
    "string_type": "one number or formula",
    "list_type": "a list such as [1, 2]",
    "dict_type": "a mapping such as {2: 1, 4: -1}",
    "too_short": "a list that is not empty",
    "name": "a title, in quotes if it holds brackets",
    "table": "a mapping from label to weight, or the path of a CSV file",
    "data": "the path of a CSV file, with any column and encoding as keys beside it",
    "support": "a list of its two ends, such as [1, inf]",
    "claims": "a name for each claim, as in claims: {pinsker: tv <= sqrt(kl/2)}",
    "parameters": "a mapping such as {a: 2}",
    **dict.fromkeys(["p0", "p1"], "a list of probabilities, or a mapping with table, pmf, density or family"),
    **dict.fromkeys(["c", "mu", "d", "k", "n", "edges"], "one value or a list of them"),
}


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a problem file, for editors."""
    schema = TypeAdapter(AnyKeys).json_schema()
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "theory-check problem",
    } | schema


def validated(document: Document) -> AnyKeys:
    """Return the keys of a document, or refuse it for the fault that explains the most."""
    kind = document.values.get("problem", "l0")
    if not isinstance(kind, str) or kind not in KINDS:
        cause = f"{quoted(str(kind or ''))} is no kind of problem."
        raise document.error(("problem",), cause, one_of(str(kind), KINDS))
    try:
        return KINDS[kind].model_validate(document.values)
    except ValidationError as invalid:
        # A misspelt key is also a missing one.
        fault = min(invalid.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = tuple(part for part in fault["loc"] if part not in ("[list]", "[mapping]", "[text]"))
    if fault["type"] == "extra_forbidden":
        raise document.error(place[:-1], *_unknown_key(place, kind), document.lines.get(place))
    raise document.locate(_misshapen(fault, place, kind), place)


def _unknown_key(place: Place, kind: str) -> tuple[str, str]:
    key = str(place[-1])
    cause = f"The key {quoted(key)} is not known."
    if ":" in key or "=" in key:
        return cause, _SPACE
    if len(place) > 1:
        keys = DistributionKeys.model_fields
        labels = "" if nearest(key, keys, cutoff=0.6) else " Labels and their weights go under table."
        return cause, one_of(key, keys) + labels
    remedy = one_of(key, KINDS[kind].model_fields)
    if others := [name for name, keys in KINDS.items() if key in keys.model_fields]:
        return f"The key '{key}' is not one of {kind}.", f"It needs problem: {' or '.join(others)}. {remedy}"
    return cause, remedy


def _misshapen(fault: ErrorDetails, place: Place, kind: str) -> InputError:
    value = fault["input"]
    if fault["type"] == "missing":
        return InputError(f"The key is missing, and {kind} needs it.", "Add it.")
    if fault["type"] == "literal_error" and isinstance(value, str):
        return InputError(f"{quoted(value)} is not known.", one_of(value, get_args(Method)))
    wanted = _WANTED.get(str(place[-1])) if len(place) == 1 or place[-2] in ("p0", "p1") else None
    wanted = "a number, a list of them, or positive or real" if place[-2:-1] == ("parameters",) else wanted
    wanted = "one inequality, such as tv <= sqrt(kl/2)" if place[-2:-1] == ("claims",) else wanted
    remedy = f"Write {wanted or _WANTED.get(fault['type'], 'one word')}."
    if value is None:
        return InputError("There is no value.", _SPACE if {":", "="} & {*str(place[-1])} else remedy)
    if isinstance(value, list) and place[-1] in ("psi", "density", "pmf") and len(value) == 1:
        return InputError("YAML reads this as a list.", "Quote the formula, or drop the space after a minus.")
    shape = f"a list of {len(value)}" if isinstance(value, list) else "a mapping"
    return InputError(f"The value is {quoted(value) if isinstance(value, str) else shape}.", remedy)
