"""The sentences of the summary, each with the word that leads its line."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from numerics.estimates import Tally
from numerics.l0.bounds import optimal_error_lower
from theory.claims.numbers import cell
from theory.commands.labelling.choice import Candidate, Setting
from theory.errors import InputError
from theory.inputs.problems.kinds import L0Problem
from theory.inputs.tables.observations import Readings
from theory.typeset import plain

Lines: TypeAlias = Iterator[tuple[str, str]]


def what_was_read(
    problem: L0Problem, readings: Readings, setting: Setting, source: str, counts: Counter[str]
) -> Lines:
    lower, upper = problem.density.support
    support = f" on [{plain(lower)}, {plain(upper)}]" if lower.is_finite or upper.is_finite else ""
    # As exact fractions, a fitted formula would hide the digits that were fitted.
    psi = problem.given["psi"] if problem.fit else plain(problem.density.psi)
    yield "Noise", f"psi = {psi}{support}, mu = {setting.mu:.6g} (from {source})"
    names = f"named {readings.header[0]} to {readings.header[-1]}" if readings.header else "with no header"
    ids = f"; ids from {', '.join(readings.id_names)}" if readings.id_names else ""
    yield "Read", f"{rows(counts['rows'])} of d = {readings.d} readings, {names}{ids}"


def what_was_run(chosen: Candidate, k: int) -> Lines:
    low, high = chosen.rule.levels
    levels = f" to [{low:.6g}, {high:.6g}]" if chosen.method == "clipped" and k else ""
    yield "Method", f"{chosen.method}{levels}, for k = {k}"


def no_error_figure(reason: str) -> Lines:
    yield "Error", f"not given, because {reason}. Labels and radii are still those of this method"


def error_figure(chosen: Candidate, others: Sequence[Candidate], k: int) -> Lines:
    beaten = ", ".join(f"{other.method} would have {_error(other)}" for other in others)
    yield "Error", f"{_error(chosen)} under the worst attack{'; ' * bool(beaten)}{beaten}"
    if not chosen.beats_a_coin:
        yield "Caution", f"If an adversary does change k = {k} readings, this is no better than a coin."


def cost_of_rounding(exact: Candidate, step: float) -> Lines:
    yield (
        "Rounding",
        f"That is for readings stored in steps of {step:.2g}. Exact ones would have {_error(exact)}.",
    )


def what_was_found(counts: Counter[str], k: int) -> Lines:
    split = f"{counts['plus']:,} are +1 and {counts['rows'] - counts['plus']:,} are -1"
    yield "Labels", f"{split}; the radius is {k} or more in {rows(counts['safe'])}"
    if counts["marked"]:
        marked = f"{rows(counts['marked'])} with readings that are no number"
        yield "Missing", f"{marked}; these alone could flip {counts['unsure']:,} (radius -1)"
    if counts["empty"]:
        yield "Empty", f"{rows(counts['empty'])} with no number at all, whose label -1 says nothing"


def what_was_measured(counts: Counter[str], k: int) -> Lines:
    """Say how the labels compare with the true ones, which holds whether or not any model does."""
    known = counts["known"]
    if not known:
        yield "Measured", "nothing, because the column of true labels is empty"
        return
    accuracy, certified = (cell(Tally(counts[name], known)) for name in ("right", "certified"))
    basis = f"on {rows(known)} with a true label; 99% intervals"
    yield "Measured", f"accuracy {accuracy}, and certified accuracy {certified} at k = {k} ({basis})"


def no_better_than_a_coin(setting: Setting, k: int, ranked: Sequence[Candidate]) -> InputError:
    """Return the refusal, with the bracket on the optimal error and the largest budget that helps."""
    # With half of the readings, an adversary can move any two rows to the same point.
    least = 0.5
    if 2 * k < setting.d:
        bound, _ = optimal_error_lower(setting.noise, setting.c, setting.d, k)
        least = math.floor(bound.lower * 10**4) / 10**4
    errors = "".join(f" The {candidate.method} one has {_error(candidate)}." for candidate in ranked)
    largest = setting.largest_helpful_budget(k)
    return InputError(
        f"At d = {setting.d}, mu = {setting.mu:.6g} and k = {k}, none of these classifiers beats a coin."
        f"{errors} The least robust error of any classifier lies in [{least}, 0.5].",
        "No budget helps, not even k = 0: mu is too small for this noise."
        if largest is None
        else f"The largest budget that helps is k = {largest}.",
    )


def _error(candidate: Candidate) -> str:
    basis = "simulated, 99% interval" if isinstance(candidate.error, Tally) else "computed"
    return f"{cell(candidate.error, 4)} ({basis})"


def rows(number: int) -> str:
    return f"{number:,} row{'s' * (number != 1)}"
