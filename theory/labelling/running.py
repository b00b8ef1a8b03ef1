"""From two files to a file of labels and a summary."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sympy import sqrt

from numerics.intervals import OutOfReach
from numerics.l0.rules import Decisions, Rule
from numerics.noise import Noise
from reports.spreadsheet import safe_cell
from theory.commands import show
from theory.densities.floats import to_noise
from theory.densities.integrals import integrate
from theory.densities.regularity import examine
from theory.errors import InputError
from theory.files import check_output, replacing
from theory.labelling import wording
from theory.labelling.choice import Candidate, Setting
from theory.problems.formulas import read_number
from theory.problems.kinds import L0Problem
from theory.problems.reading import load
from theory.problems.readings import Readings, read_readings


@dataclass(frozen=True)
class Request:
    family: Path
    readings: Path
    k: int
    mu: str | None
    method: str
    header: bool | None
    id_columns: Sequence[str]
    out: Path | None


def run(request: Request) -> None:
    """Write the labels and print the summary. On bad input nothing is written."""
    if request.k < 0:
        raise InputError(f"--k is {request.k}, but it counts readings.", "Give 0 or more.")
    if request.out:
        check_output(request.out, (request.family, request.readings))
    problem = _one_family(request.family)
    readings = read_readings(request.readings, header=request.header, id_columns=request.id_columns)
    mu, source = _shift(request.mu, problem, readings.d)
    try:
        noise, notes = _noise(problem)
        setting = Setting(noise, mu, readings.d, problem.seed)
        chosen, *others = _ranked(setting, request.method, request.k)
    except OutOfReach as obstacle:
        cause = f"With d = {readings.d} and mu = {mu:.6g} this noise is out of reach: {obstacle}."
        raise InputError(cause, file=problem.file) from None
    with _output(request.out) as file:
        counts = write_labels(readings, chosen.rule, request.k, file)
    lines = [
        *wording.what_was_read(problem, readings, setting, source, counts),
        *wording.what_was_run(chosen, others, request.k),
        *wording.what_was_found(counts, request.k),
        *(("Note", note) for note in (*readings.notes, *notes)),
        *([("Wrote", str(request.out))] if request.out else []),
    ]
    show((f"{name:<9}{text}" for name, text in lines), sys.stdout if request.out else sys.stderr)


def write_labels(readings: Readings, rule: Rule, k: int, file: IO[bytes]) -> Counter[str]:
    """Write a line for each row, a block at a time, and return the counts for the summary."""
    file.write(f"{','.join(map(_as_cell, _column_names(readings)))}\n".encode())
    counts: Counter[str] = Counter()
    line = "%s," * len(readings.id_names) + "%d,%.12g,%d,%d\n"
    for block in readings.blocks():
        found = rule.decide(block.values)
        columns = *(map(_as_cell, ids) for ids in block.ids), *(column.tolist() for column in found)
        file.write("".join([line % row for row in zip(*columns, strict=True)]).encode())
        counts.update(
            rows=len(found.label),
            plus=int((found.label > 0).sum()),
            safe=int((found.radius >= k).sum()),
            marked=int((found.missing > 0).sum()),
            unsure=int((found.radius < 0).sum()),
            empty=int((found.missing == readings.d).sum()),
        )
    return counts


def _column_names(readings: Readings) -> list[str]:
    """An id column whose name is taken, as that of true labels may be, is marked as the input's."""
    names: list[str] = []
    for name in readings.id_names:
        while name.lower() in (*Decisions._fields, *map(str.lower, names)):
            name = f"input_{name}"
        names.append(name)
    return [*names, *Decisions._fields]


def _as_cell(text: str) -> str:
    """Return an id as a CSV cell that stays one cell, and text, whichever delimiter a spreadsheet expects."""
    if text.isalnum():
        return text
    text = safe_cell(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in '",;') else text


@contextmanager
def _output(out: Path | None) -> Iterator[IO[bytes]]:
    """Yield a file whose content appears only once it is whole, on standard output too."""
    if out is not None:
        with replacing(out) as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.flush()


def _one_family(path: Path) -> L0Problem:
    problem = load(path)
    if problem.kind != "l0":
        raise InputError(f"This is a {problem.kind} problem.", "Name a file with a noise density.", str(path))
    if not isinstance(problem, L0Problem) or problem.density.parameters:
        error = InputError(
            "This describes many densities.", "Give each parameter one number.", key="parameters"
        )
        raise problem.locate(error)
    return problem


def _shift(given: str | None, problem: L0Problem, d: int) -> tuple[float, str]:
    """Return mu and where it came from. The default c is for tables, and says nothing of real sensors."""
    if given is None and "c" not in problem.given:
        cause = f"Found d = {d} readings in a row, but not how far they are shifted."
        raise InputError(cause, f"Give --mu, or write c in {problem.file}, for mu = c/sqrt(d).")
    try:
        mu = float(problem.c / sqrt(d) if given is None else read_number(given))
    except InputError as error:
        raise InputError(f"--mu: {error.cause}", error.remedy) from None
    if not 1e-300 < mu < 1e300:
        raise InputError(f"mu is {mu:g}.", "Give a positive number between 1e-300 and 1e300.")
    return mu, "c/sqrt(d)" if given is None else "--mu"


def _noise(problem: L0Problem) -> tuple[Noise, list[str]]:
    try:
        if not examine(problem.density).normalisable:
            raise InputError("It could not be decided whether this formula has a finite integral.")
    except InputError as error:
        raise problem.locate(error) from None
    landscape = integrate(problem.density, 15).landscape
    doubt = "A further narrow mode of the noise could not be ruled out, and would change errors and radii."
    return to_noise(problem.density, landscape), [] if landscape.complete else [doubt]


def _ranked(setting: Setting, method: str, k: int) -> list[Candidate]:
    """Return the method to run, then those that it was preferred to."""
    if method != "auto" and (asked := setting.candidate(method, k)):
        return [asked]
    # Errors too small to resolve count as equal. The clipped classifier then wins, for its larger radii.
    ranked = sorted(setting.contenders(k), key=lambda candidate: round(candidate.estimate.upper, 8))
    if not ranked or not ranked[0].beats_a_coin:
        raise wording.no_better_than_a_coin(setting, k, ranked)
    if method != "auto":
        cause = f"At d = {setting.d}, k = {k} leaves the {method} classifier constant."
        raise InputError(cause, f"Use --method {ranked[0].method}, or a smaller --k.")
    return ranked
