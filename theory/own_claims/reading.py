"""From the text of a file's claims to statements, and what each name in them means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Expr

from theory.claims.findings import Catalogue
from theory.errors import InputError
from theory.inputs.formulas.statements import Statement, read_statement
from theory.inputs.messages import folded, quoted
from theory.inputs.problems.kinds import Problem, WrittenClaim


@dataclass(frozen=True)
class OwnClaim:
    """`meanings` has, for each name in the statement, its one value, or the id of a coordinate or quantity.

    `noise` holds the names of the noise that no parameter hides.
    """

    name: str
    statement: Statement
    meanings: Mapping[str, Expr | str]
    noise: tuple[str, ...]

    @property
    def ids(self) -> list[str]:
        return [meaning for meaning in self.meanings.values() if isinstance(meaning, str)]


def read_claims(problem: Problem, catalogue: Catalogue[Any]) -> list[OwnClaim]:
    """Return the problem's own claims. Raises `InputError` at the line of one that cannot be read."""
    claims = []
    for written in problem.claims:
        try:
            _check_name(written.name, catalogue)
            claims.append(_read(written, problem, catalogue))
        except InputError as error:
            cause = f"claims.{quoted(written.name)[1:-1]}: {error.cause}"
            raise InputError(cause, error.remedy, problem.file, written.line, "claims") from None
    return claims


def _check_name(name: str, catalogue: Catalogue[Any]) -> None:
    """A heading shows theorem-1 as Theorem 1, so neither spelling is free."""
    for kind, ids in (("claim", [*catalogue.claims, "self-check"]), ("quantity", catalogue.quantities)):
        for id in ids:
            if folded(name.replace("-", " ")) == id.replace("-", " "):
                raise InputError(f"The report has its own {kind} {id}.", f"Rename yours, to my-{id} say.")


def _read(written: WrittenClaim, problem: Problem, catalogue: Catalogue[Any]) -> OwnClaim:
    words = catalogue.vocabulary
    parameters = words.parameters(problem)
    quantities = [id for id in catalogue.quantities if id not in words.not_numbers]
    ours: dict[str, Expr | str] = words.constants(problem) | {
        id: id for id in (*words.coordinates, *quantities)
    }
    meanings = {**ours, **parameters}
    written_names = set(re.findall(r"\w+", written.text))
    for name in sorted(parameters.keys() & ours.keys()):
        meanings = {f"parameter_{name}": parameters[name], f"problem_{name}": ours[name]} | meanings
    for name in sorted(written_names & {*words.not_numbers} - {*words.noise, *parameters}):
        raise InputError(f"{name} is not a number with bounds.", f"A claim may use {', '.join(quantities)}.")
    noise = tuple(name for name in words.noise if name not in parameters)
    computed = [
        name for name, meaning in meanings.items() if isinstance(meaning, str) and meaning in quantities
    ]
    statement = read_statement(
        written.text, [name for name in meanings if name not in computed], computed, noise
    )
    for name in statement.names:
        if name in parameters and name in ours and name not in words.yielding:
            raise InputError(
                f"{name} has two readings: your parameter, and the problem's own {name}.",
                f"Write parameter_{name} or problem_{name}.",
            )
    return OwnClaim(written.name, statement, {name: meanings[name] for name in statement.names}, noise)
