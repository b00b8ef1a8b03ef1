"""From a problem to its report."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module, metadata
from os import PathLike
from pathlib import Path
from typing import Any

from numerics.chunks import spread
from reports import excerpts
from reports.record import Lesson, Premise, Report, Summary
from reports.text import printable
from theory.claims import self_check
from theory.claims.findings import Catalogue, Finding
from theory.errors import InputError
from theory.inputs.problems.kinds import L0Problem, Problem, Sweep
from theory.inputs.problems.loading import load
from theory.locks import EXACT_ARITHMETIC
from theory.own_claims import finding as own_finding
from theory.own_claims.checking import outcomes
from theory.own_claims.numbers import Numbers
from theory.own_claims.reading import read_claims
from theory.own_process import return_free_memory
from theory.running.sharing import Offer, second_process, shared_map
from theory.running.version import __version__
from theory.running.watching import announce
from theory.running.workers import one_thread_for_matrices, workers
from theory.timelimit import end_idle_children

CATALOGUES = {
    "l0": "theory.l0.catalogue",
    "private-test": "theory.private.simple.catalogue",
    "private-fit": "theory.private.fit.catalogue",
}
LIBRARIES = ("sympy", "mpmath", "python-flint", "numpy", "scipy")


def verify(
    problem: str | PathLike[str] | Mapping[str, Any] | Problem,
    *,
    only: str | Iterable[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    premises: bool = False,
) -> Report:
    """Check a problem, given as a path or as a dict with the keys of a file, and return its report.

    `only` names the claims or quantities wanted; by default all are. `jobs` is the number of cores, and
    `scheduler` the address of a Dask cluster; neither changes a number. Nothing is printed or written.
    With `premises`, the claims that the wanted ones rest on are checked too, for a handout to state. They are
    kept apart from the report's claims. Bad input raises `InputError`.
    """
    names = only.split(",") if isinstance(only, str) else only
    wanted = tuple(dict.fromkeys(name.strip() for name in names if name.strip()))
    # The lock is held throughout, so that a fork waits for the whole run. Only a cluster's workers, which may
    # live in this process, need it free.
    with EXACT_ARITHMETIC if scheduler is None else nullcontext():
        with EXACT_ARITHMETIC:
            if not isinstance(problem, Problem):
                problem = load(problem)
            _refuse_unknown(wanted, problem.points[0][1] if isinstance(problem, Sweep) else problem)
        with workers(jobs, scheduler), second_process(1 if scheduler else jobs):
            if isinstance(problem, Sweep):
                return _sweep(problem, wanted, premises, on_cluster=scheduler is not None)
            return _report(problem, wanted, premises)


def _catalogue(problem: Problem) -> Catalogue[Any]:
    module = import_module(CATALOGUES[problem.kind])
    return module.FITTED_CATALOGUE if isinstance(problem, L0Problem) and problem.fit else module.CATALOGUE


def _refuse_unknown(wanted: tuple[str, ...], problem: Problem) -> None:
    catalogue = _catalogue(problem)
    own = [claim.name for claim in read_claims(problem, catalogue)]
    known = [*catalogue.claims, *own, "self-check", *catalogue.quantities]
    for name in wanted:
        if name not in known:
            guess = "".join(f"Did you mean {near}? " for near in difflib.get_close_matches(name, known, 1))
            raise InputError(
                f"This problem has no claim or quantity {name!r}.",
                f"{guess}Choose from: {', '.join(known)}.",
            )


def _report(problem: Problem, wanted: tuple[str, ...], premises: bool) -> Report:
    with EXACT_ARITHMETIC:
        catalogue = _catalogue(problem)
        try:
            with one_thread_for_matrices():
                return _assemble(problem, catalogue, wanted, premises)
        except InputError as error:
            raise problem.locate(error) from None


def _report_on_a_worker(problem: Problem, wanted: tuple[str, ...], premises: bool) -> Report:
    # Sending its chunks back to the cluster would free the worker for a second point, which would then
    # wait for the lock that this one holds, in the only thread to which this one can return.
    with workers(jobs=1):
        return _report(problem, wanted, premises)


def _assemble(problem: Problem, catalogue: Catalogue[Any], wanted: tuple[str, ...], premises: bool) -> Report:
    everything = frozenset((*catalogue.claims, *catalogue.quantities))
    own = [claim for claim in read_claims(problem, catalogue) if claim.name in wanted or not wanted]
    chosen = frozenset(wanted).union(*(claim.ids for claim in own)) if wanted else everything
    return_free_memory()
    study = catalogue.study(problem)
    compared = everything if "self-check" in chosen else chosen
    catalogue.prepare(study, compared)
    offers = [] if wanted else [Offer(_apart, problem, part).publish() for part in catalogue.parts(study)]
    findings = []
    for id, check in catalogue.claims.items():
        if id in chosen and (found := check(study)):
            findings.append(found)
            announce(problem.name, found.claim)
    # The other process works from the front.
    for offer in reversed(offers):
        offer.take()
    for offer in offers:
        catalogue.adopt(study, offer.result())
    listed = {id: list(rows(study)) for id, rows in catalogue.quantities.items() if id in chosen}
    exhibits = [catalogue.opening(study)] if findings or not wanted else []
    exhibits += [] if wanted else [exhibit(study) for exhibit in catalogue.exhibits]
    numbers, users = Numbers(problem, catalogue, study, listed), []
    for claim in own:
        at_each_point = outcomes(claim, numbers)
        users.append(own_finding.finding(claim, at_each_point))
        announce(problem.name, users[-1].claim)
        listed[claim.name] = list(own_finding.rows(claim, at_each_point, problem.digits))
    agreement = self_check.check(catalogue.comparisons(study, compared))
    if wanted:
        summary = Summary(read_as=catalogue.read_as(study), sentence=f"Only {', '.join(wanted)}, as asked.")
    else:
        summary = catalogue.summary(study, [finding.claim for finding in (*findings, agreement)])
    if users:
        sentence = f"{summary.sentence} {own_finding.sentence([finding.claim for finding in users])}"
        summary = summary.model_copy(update={"sentence": sentence})
    findings += [*users, agreement]
    plotting = dict.fromkeys(catalogue.figures[id] for id in wanted if id in catalogue.figures)
    drawn = [*(draw(study) for draw in plotting), *(part.figures for part in exhibits)]
    drawn += [finding.figures for finding in findings]
    figures = {figure.id: figure for group in drawn for figure in group}
    return Report(
        **_provenance(problem, wanted),
        summary=summary,
        claims=tuple(finding.claim for finding in findings),
        quantities=tuple(row for rows in listed.values() for row in rows),
        glossary=tuple(catalogue.glossary) if exhibits else (),
        lessons=tuple(map(_recorded, findings)),
        premises=_premises(catalogue, study, findings) if premises else (),
        sections=tuple(section for exhibit in exhibits for section in exhibit.sections),
        figures=tuple(figures.values()),
    )


def _apart(problem: Problem, part: Any) -> Any:
    """A proved bound may depend on what its study was asked before, so these have their own on any cores."""
    catalogue = _catalogue(problem)
    # This part takes the most memory, and in a sweep both processes are at it.
    end_idle_children()
    with one_thread_for_matrices():
        return catalogue.apart(catalogue.study(replace(problem, trials=0)), part)


def _recorded(finding: Finding) -> Lesson:
    """The record keeps the checks, and not the judge's types of them."""
    return Lesson(**finding.lesson.model_dump())


def _premises(catalogue: Catalogue[Any], study: Any, findings: Iterable[Finding]) -> tuple[Premise, ...]:
    def find(id: str) -> Premise | None:
        finding = catalogue.claims[id](study)
        return Premise(claim=finding.claim, lesson=_recorded(finding)) if finding else None

    found = excerpts.premises((finding.lesson for finding in findings), find)
    return tuple(found[id] for id in catalogue.claims if id in found)


def _sweep(sweep: Sweep, wanted: tuple[str, ...], premises: bool, on_cluster: bool) -> Report:
    from theory.l0.exhibits.sweep import compare

    each: Any = spread if on_cluster else shared_map
    work = _report_on_a_worker if on_cluster else _report
    points = tuple(
        each(partial(work, wanted=wanted, premises=premises), [problem for _, problem in sweep.points])
    )
    return Report(**_provenance(sweep, wanted), **compare(sweep, points), points=points)


def _provenance(problem: Problem, wanted: tuple[str, ...]) -> dict[str, Any]:
    # The file's bare name, so that a report neither depends on nor reveals where it was made.
    arguments = [
        printable(Path(problem.file or "problem.yaml").name),
        *(["--only", ",".join(wanted)] if wanted else []),
    ]
    return {
        "name": problem.name,
        "problem": problem.kind,
        "input": dict(problem.given),
        "versions": {"theory-check": __version__} | {name: metadata.version(name) for name in LIBRARIES},
        "seed": str(problem.seed),
        "command": f"python -m theory.check {shlex.join(arguments)}",
    }
