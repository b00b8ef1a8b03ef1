"""From a problem file and readings to a file of labels and a summary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sympy import sqrt

from numerics.estimates import OutOfReach
from numerics.l0.adequacy.misfits import Adequacy
from numerics.noise import Noise
from theory.commands.labelling import sentences
from theory.commands.labelling.choice import Candidate, Setting
from theory.commands.labelling.contradictions import what_was_compared
from theory.commands.labelling.invocation import Request, output, rereadable
from theory.commands.labelling.labels_file import write_labels
from theory.commands.labelling.rounding import rounded_error
from theory.commands.labelling.screening import Screening
from theory.commands.labelling.true_labels import TrueLabels
from theory.densities.assumptions.decide import examine
from theory.densities.floats.conversion import to_noise
from theory.densities.floats.oscillating_tails import ratio_bound
from theory.densities.integrals.single import integrate
from theory.errors import InputError
from theory.inputs.formulas.reader import read_number
from theory.inputs.problems.fitted_noise import cautions
from theory.inputs.problems.kinds import L0Problem
from theory.inputs.problems.loading import load_for_readings
from theory.inputs.tables.observations import Readings, read_readings


def run(request: Request) -> bool:
    """Write the labels, print the summary, and return whether the readings contradict the model.

    On bad input nothing is written.
    """
    problem = _one_family(request.model)
    request.check(*problem.tables)
    ids = [*request.id_columns, *([] if request.label_column is None else [request.label_column])]
    with rereadable(request.readings) as path:
        readings = read_readings(path, header=request.header, id_columns=ids, encoding=request.encoding)
        return _classify(request, problem, readings)


def _classify(request: Request, problem: L0Problem, readings: Readings) -> bool:
    mu, source = _shift(request.mu, problem, readings.d)
    try:
        noise, notes = _noise(problem)
        setting = Setting(noise, mu, readings.d, problem.seed, ratio_bound(problem.density, noise, mu))
        screening = Screening(readings, setting, request.k)
        with screening.asking_first():
            ranked = _ranked(setting, request.method, request.k)
    except OutOfReach as obstacle:
        cause = f"With d = {readings.d} and mu = {mu:.6g} this noise is out of reach: {obstacle}."
        raise InputError(cause, file=problem.file) from None
    truth = None if request.label_column is None else TrueLabels(readings.path)
    with output(request.out) as file:
        counts = write_labels(readings.id_names, screening.blocks(), ranked[0].rule, request.k, file, truth)
        adequacy = screening.conclude()
    # A small table can pass the test either way round, and c/sqrt(d) would then rest on the wrong d.
    is_transposed = (
        request.mu is None
        and "d" in problem.given
        and problem.dimensions == (counts["rows"],) != (readings.d,)
    )
    contradicted = is_transposed or bool(adequacy and adequacy.misfits)
    lines = [
        *sentences.what_was_read(problem, readings, setting, source, counts),
        *what_was_compared(adequacy, readings, request.k, counts["rows"] if is_transposed else None),
        *_method_and_error(setting, ranked, request.k, contradicted, adequacy),
        *sentences.what_was_found(counts, request.k),
        *(sentences.what_was_measured(counts, request.k) if truth else ()),
        *(("Note", note) for note in (*readings.notes, *notes, *_about_the_fit(problem))),
    ]
    request.summarise(lines)
    return contradicted


def _method_and_error(
    setting: Setting, ranked: Sequence[Candidate], k: int, contradicted: bool, adequacy: Adequacy | None
) -> sentences.Lines:
    """The error is a figure of the model, so it is given only for readings that passed the model's test."""
    chosen, *others = ranked
    yield from sentences.what_was_run(chosen, k)
    if contradicted:
        yield from sentences.no_error_figure("the readings contradict the model")
    elif adequacy is None:
        yield from sentences.no_error_figure("the test of the model cannot follow this noise")
    elif adequacy.resolution and (rounded := rounded_error(setting, chosen.rule, k, adequacy.resolution)):
        yield from sentences.error_figure(replace(chosen, error=rounded), [], k)
        yield from sentences.cost_of_rounding(chosen, adequacy.resolution.step)
    else:
        yield from sentences.error_figure(chosen, others, k)


def _about_the_fit(problem: L0Problem) -> Iterator[str]:
    if problem.fit:
        yield f"The noise was fitted to {problem.fit.size:,} samples. The error is that of the fit."
        yield from cautions(problem.fit)


def _one_family(path: Path) -> L0Problem:
    problem = load_for_readings(path)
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
    if given is None and problem.mu is None and "c" not in problem.given:
        cause = f"Found d = {d} readings in a row, but not how far they are shifted."
        raise InputError(cause, f"Give --mu, or write mu in {problem.file}, or c for mu = c/sqrt(d).")
    written, source = (problem.c / sqrt(d), "c/sqrt(d)") if problem.mu is None else (problem.mu, "the file")
    try:
        mu = float(written if given is None else read_number(given))
    except InputError as error:
        raise InputError(f"--mu: {error.cause}", error.remedy) from None
    if not 1e-300 < mu < 1e300:
        raise InputError(f"mu is {mu:g}.", "Give a positive number between 1e-300 and 1e300.")
    return mu, source if given is None else "--mu"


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
        raise sentences.no_better_than_a_coin(setting, k, ranked)
    if method != "auto":
        cause = f"At d = {setting.d}, k = {k} leaves the {method} classifier constant."
        raise InputError(cause, f"Use --method {ranked[0].method}, or a smaller --k.")
    return ranked
