"""The layout of the map of claims.

Each claim has a row, below all the claims that it rests on. A rail runs down from a claim's node, and where
it meets the row of a claim that uses it stands a dot. No two rails cross.
"""

from typing import NamedTuple

from reports import outline
from reports.record import Claim, Lesson, Report


class Crossing(NamedTuple):
    """One column of a row: the rail that passes, if any, and whether this row's lesson uses it."""

    rail: Claim | None
    used: bool
    rail_ends: bool
    wired: bool  # the line to this row's node has begun further left


class Row(NamedTuple):
    claim: Claim
    lesson: Lesson | None
    crossings: tuple[Crossing, ...]
    feeds: bool


def rows(report: Report) -> list[Row]:
    taught = {claim.id: (claim, lesson) for claim, lesson in outline.taught(report)}
    uses = {id: outline.rests_on(lesson) for id, (_, lesson) in taught.items()}
    order = _sources_first(uses)
    rails: list[Claim | None] = []
    laid = []
    for place, id in enumerate(order):
        claim, lesson = taught[id]
        needed = {source for later in order[place + 1 :] for source in uses[later]}
        crossings: list[Crossing] = []
        for rail in rails:
            used = rail is not None and rail.id in uses[id]
            wired = any(crossing.used for crossing in crossings)
            crossings.append(Crossing(rail, used, rail is not None and rail.id not in needed, wired))
        laid.append(Row(claim, lesson, tuple(crossings), id in needed))
        rails = [rail if rail and rail.id in needed else None for rail in (*rails, claim)]
        while rails and rails[-1] is None:
            rails.pop()
    return laid


def _sources_first(uses: dict[str, list[str]]) -> list[str]:
    """Keep the report's order, but let a claim wait for those it uses. In a cycle the first goes first."""
    waiting, order = list(uses), []
    while waiting:
        ready = (id for id in waiting if not any(used != id and used in waiting for used in uses[id]))
        order.append(next(ready, waiting[0]))
        waiting.remove(order[-1])
    return order
