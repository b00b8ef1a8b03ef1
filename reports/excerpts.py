"""Some lessons of a report, with the claims that they take for granted."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable

from reports import outline
from reports.record import ONLY, Lesson, Premise, Report


def taken_as_given(lesson: Lesson) -> list[str]:
    return [*lesson.hypotheses, *outline.rests_on(lesson)]


def premises(lessons: Iterable[Lesson], find: Callable[[str], Premise | None]) -> dict[str, Premise]:
    """Return by id the other claims that these lessons rest on, directly or not, if `find` has them."""
    waiting = list(lessons)
    seen = {lesson.claim for lesson in waiting}
    found = {}
    while waiting:
        for id in taken_as_given(waiting.pop()):
            if id not in seen and (premise := find(id)):
                found[id] = premise
                waiting.append(premise.lesson)
            seen.add(id)
    return found


def excerpt(report: Report, ids: Collection[str]) -> Report:
    """Return the report with only these claims, and its other claims as premises where they are used."""
    known = {premise.claim.id: premise for premise in report.premises}
    known |= {
        claim.id: Premise(claim=claim, lesson=lesson) for claim, lesson in outline.taught(report) if lesson
    }
    lessons = tuple(lesson for lesson in report.lessons if lesson.claim in ids)
    used = premises(lessons, known.get)
    changes = {
        "command": f"{re.sub(ONLY, '', report.command)} --only {shlex.quote(','.join(ids))}",
        "claims": tuple(claim for claim in report.claims if claim.id in (*ids, "self-check")),
        "lessons": lessons,
        "premises": tuple(premise for id, premise in known.items() if id in used),
        "points": tuple(excerpt(point, ids) for point in report.points),
    }
    return report.model_copy(update=changes)
