"""Every lesson gets two exercises, even if its claim fails or the noise has no numbers.

A lesson's usual exercises come first. If fewer than two of them have an answer, the next are those on what
this noise still has. The last resort is a usual exercise on a stand-in noise, which meets every assumption.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from reports.record import Exercise
from theory.claims.answers import given, posed
from theory.inputs.problems.kinds import L0Problem
from theory.inputs.problems.loading import load
from theory.l0.study import Study
from theory.typeset import tex

Poser: TypeAlias = Callable[[Study], Exercise]

FEWEST_EXERCISES = 2
"""It is a choice: one to work through in class, and one to set."""
STAND_IN = {"psi": "-z^4", "c": "1/2"}
"""About the simplest noise in which no Taylor term vanishes."""


def topped_up(
    study: Study, *usual: Poser, instead: Sequence[Poser] = (), on_stand_in: Sequence[Poser] = ()
) -> tuple[Exercise, ...]:
    """Return a lesson's exercises. One of `on_stand_in` must not refer to this noise's steps."""
    found = posed(study, *usual)
    borrowed: list[Poser] = [partial(_on_stand_in, each) for each in on_stand_in]
    for exercise in [*instead, *borrowed]:
        if len(found) < FEWEST_EXERCISES:
            found += posed(study, exercise)
    return found


def _on_stand_in(exercise: Poser, _: Study) -> Exercise:
    problem = given(load(STAND_IN), L0Problem)
    found = exercise(Study(problem))
    noise = rf"$\psi(z) = {tex(problem.density.psi)}$ and $c = {tex(problem.c)}$"
    return Exercise(question=f"Take another noise, with {noise}. {found.question}", answer=found.answer)
