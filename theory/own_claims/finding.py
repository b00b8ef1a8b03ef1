"""A user's claim as a verdict, a lesson and rows, from its outcome at each point."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import mpmath

from reports.outline import coordinate, literal_table
from reports.prose import literal
from reports.record import Claim, Lesson, Quantity, Report, Step, Table, Verdict
from theory.claims.findings import Finding
from theory.claims.numbers import row
from theory.claims.verdicts import Computed, Proof, every, judge
from theory.claims.vocabulary import Point
from theory.kernel.absence import NotReached
from theory.kernel.enclosure import Enclosure
from theory.own_claims.checking import Outcome
from theory.own_claims.reading import OwnClaim
from theory.typeset import listed

MOST_ROWS = 40
"""In the lesson's table. The table of all quantities has every point."""
LONGEST_TEXT = 60
"""A longer formula is cut short in a heading or a sentence."""
GRAVEST_FIRST: tuple[Verdict, ...] = ("refuted", "contradicted", "undecided", "confirmed", "proved")
"""One counterexample by enclosures settles a claim, whatever is computed at other points."""
_NUMERAL = re.compile(r"(?:[-−+*/^() 0-9.]|(?<=[0-9])[eE](?=[-+]?[0-9])|inf)+")
"""A side that is plain arithmetic on numbers needs no value beside it."""


def finding(claim: OwnClaim, outcomes: Sequence[Outcome]) -> Finding:
    steps = _steps(outcomes)
    verdict, text, scope = judge(steps), claim.statement.text, _scope(outcomes)
    ranked = sorted(outcomes, key=lambda outcome: (GRAVEST_FIRST.index(_verdict(outcome)), _margin(outcome)))
    witness = {"claim": text, "covers": scope}
    reason = "Its quantities have no point in common."
    if ranked:
        # Of counterexamples the first is the plainest, and of points that pass the closest says most.
        shown = next((o for o in outcomes if o.holds is not True and _verdict(o) == verdict), ranked[0])
        witness |= {"closest at" if shown.holds else "at": _place(shown.point)} if shown.point else {}
        witness |= _written_sides(shown)
        reason = _reason(shown, sum(_verdict(o) == verdict for o in outcomes), len(outcomes), scope)
    lesson = Lesson(
        claim=claim.name,
        title=_brief(text),
        statement=f"Your claim is `{literal(text)}`. It was checked {literal(scope)}.",
        idea="Each side is held between bounds. Bounds that do not overlap show which side is larger.",
        steps=tuple(steps),
        evidence=(_table(outcomes, ranked),) if ranked else (),
    )
    return Finding(Claim(id=claim.name, verdict=verdict, reason=reason, witness=witness), lesson)


def rows(claim: OwnClaim, outcomes: Sequence[Outcome], digits: int) -> Iterator[Quantity]:
    """Yield each side at each point, with the verdict there, so that a spreadsheet holds the claim too."""
    for outcome in outcomes:
        reason = " ".join(filter(None, [f"{_verdict(outcome).capitalize()} here.", outcome.obstacle]))
        if outcome.obstacle:
            yield row(claim.name, NotReached(reason), outcome.point)
        for text, side in outcome.sides.items():
            shown = replace(side, digits=max(digits, _telling_digits(outcome)))
            yield row(claim.name, shown, {**outcome.point, "side": text}, reason=reason)


def over_a_sweep(id: str, points: Mapping[str, Report]) -> Claim:
    """Return a claim's gravest verdict at any of these named points, with the evidence of the first such."""
    claims = {name: point.claim(id) for name, point in points.items()}
    first, gravest = min(claims.items(), key=lambda item: GRAVEST_FIRST.index(item[1].verdict))
    reason = f"With {first}: {gravest.reason}"
    if gravest.verdict in ("proved", "confirmed"):
        basis = " by computed values" * (gravest.verdict == "confirmed")
        reason = f"True{basis}, checked at the sweep's {len(claims)} point{'s' * (len(claims) > 1)} only."
    elif alike := [name for name in claims if claims[name].verdict == gravest.verdict and name != first]:
        reason += f" It is also {gravest.verdict} with {listed([f'({name})' for name in alike])}."
    covers = f"at each point of the sweep, {gravest.witness['covers']}"
    witness = gravest.witness | {"covers": covers, "shown for": first}
    witness |= {name: claim.verdict for name, claim in claims.items()}
    return Claim(id=id, verdict=gravest.verdict, reason=reason, witness=witness)


def sentence(claims: Sequence[Claim]) -> str:
    """Return what the first screen says of the user's claims."""
    groups = ([claim.id for claim in claims if claim.verdict == verdict] for verdict in GRAVEST_FIRST)
    parts = [
        f"{listed(ids)} {'are' if len(ids) > 1 else 'is'} {verdict}"
        for verdict, ids in zip(GRAVEST_FIRST, groups, strict=True)
        if ids
    ]
    return f"Your claim{'s:' if len(claims) > 1 else ''} {'; '.join(parts)}."


def _steps(outcomes: Sequence[Outcome]) -> list[Step]:
    enclosed = [outcome for outcome in outcomes if not outcome.is_computed]
    computed = [outcome for outcome in outcomes if outcome.is_computed]
    steps = []
    if enclosed or not computed:
        text = (
            "Each quantity has proved bounds, and interval arithmetic carries them to the two sides. "
            "Where these overlap, exact algebra is tried, and then more digits."
        )
        check = Proof(kind="inequality", passed=every(o.holds for o in enclosed), detail=_tally(enclosed))
        steps.append(Step(title="Compare the enclosures", text=text, check=check))
    if computed and all(outcome.holds is not False for outcome in enclosed):
        text = (
            "Where a quantity has no proved bounds, or they are too wide, its computed value and error "
            "estimate take their place. The claim is confirmed or contradicted if the sides then lie apart."
        )
        estimate = Computed(
            kind="inequality", passed=every(o.holds for o in computed), detail=_tally(computed)
        )
        steps.append(Step(title="Compare the computed values", text=text, check=estimate))
    return steps


def _verdict(outcome: Outcome) -> Verdict:
    return judge(_steps([outcome]))


def _tally(outcomes: Sequence[Outcome]) -> str:
    held, failed = (sum(outcome.holds is answer for outcome in outcomes) for answer in (True, False))
    return f"It holds at {held} of {len(outcomes)} point{'s' * (len(outcomes) != 1)}, and fails at {failed}."


def _scope(outcomes: Sequence[Outcome]) -> str:
    if not outcomes or not outcomes[0].point:
        return "for this file's numbers only"
    if len(outcomes) == 1:
        return f"at {_place(outcomes[0].point)} only"
    names = list(outcomes[0].point)
    varying = names[0] if len(names) == 1 else f"({', '.join(names)})"
    return f"at the file's {len(outcomes)} values of {varying} only"


def _reason(shown: Outcome, alike: int, total: int, scope: str) -> str:
    at = f" at {_place(shown.point)}" if shown.point else ""
    others = f" The same goes for {alike - 1} more of the {total} points." if alike > 1 else ""
    written = _written_sides(shown).items()
    sides = listed([f"{_brief(text)} = {value}" for text, value in written if text not in shown.point])
    where = f", where {sides}." if sides else "."
    basis = " by computed values" if shown.is_computed else ""
    if shown.holds:
        closest = f"It is closest{at}{where}" if total > 1 else f"Here {sides}."
        return f"True{basis}, checked {scope}. {closest if sides else ''}".strip()
    if shown.holds is False:
        return f"False{basis}{at or ' here'}{where}{others}"
    if shown.obstacle:
        return f"Not decided{at}. {shown.obstacle}{others}"
    if shown.is_sharp:
        advice = "Bounds cannot show that two sides are equal: allow a margin, such as 1e-20."
        return f"A tie{at} that asking for {shown.digits} digits did not break{where}{others} {advice}"
    return f"The bounds on the sides overlap{at}{where}{others} More digits would not narrow them."


def _margin(outcome: Outcome) -> mpmath.mpf:
    """Return the least relative gap between two sides, roughly."""
    middles = [side.midpoint for side in outcome.sides.values() if side.is_finite]
    return min(
        (abs(a - b) / (abs(a) + abs(b)) for a, b in combinations(middles, 2) if a or b), default=mpmath.inf
    )


def _telling_digits(outcome: Outcome) -> int:
    """Return how many digits show that the sides differ, where they do."""
    apart = [pair for pair in combinations(outcome.sides.values(), 2) if not pair[0].overlaps(pair[1])]
    gaps = [abs(a.midpoint - b.midpoint) / abs(a.midpoint) for a, b in apart if a.is_finite and a.midpoint]
    return max([6, *(3 - int(mpmath.log10(gap)) for gap in gaps if 0 < gap < 1)])


def _written_sides(outcome: Outcome) -> dict[str, str]:
    digits = _telling_digits(outcome)
    return {
        text: _written(side, digits) for text, side in outcome.sides.items() if not _NUMERAL.fullmatch(text)
    }


def _written(side: Enclosure, digits: int) -> str:
    """Write an exact integer as one, and bounds that leave fewer digits than wanted as both their ends."""
    if (
        side.is_finite
        and side.lower == side.upper
        and abs(side.lower) < 10**digits
        and mpmath.isint(side.lower)
    ):
        return str(int(side.lower))
    if side.is_finite and side.upper - side.lower > abs(side.lower) / 10**digits:
        # Each end is rounded by itself. About their one common digit, [1, 2] would become [0, 2].
        lower, upper = (Enclosure(end, end).decimals(digits) for end in (side.lower, side.upper))
        return f"[{lower[1]}, {upper[2]}]"
    return side.text(digits)


def _table(outcomes: Sequence[Outcome], ranked: Sequence[Outcome]) -> Table:
    shown = outcomes if len(outcomes) <= MOST_ROWS else ranked[:MOST_ROWS]
    values = [_written_sides(outcome) for outcome in shown]
    names = list(shown[0].point)
    texts = list(dict.fromkeys(text for written in values for text in written if text not in names))
    cells = [
        [
            *map(coordinate, outcome.point.values()),
            *(written.get(text, "—") for text in texts),
            _verdict(outcome),
        ]
        for outcome, written in zip(shown, values, strict=True)
    ]
    where = "each point" if shown is outcomes else f"the {MOST_ROWS} worst of the {len(outcomes)} points"
    return literal_table([*names, *map(_brief, texts), "verdict"], cells, f"The sides at {where}.")


def _place(point: Point) -> str:
    return ", ".join(f"{name} = {coordinate(value)}" for name, value in point.items())


def _brief(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"
