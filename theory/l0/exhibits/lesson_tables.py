"""The tables that stand in the lessons."""

from collections.abc import Iterator, Mapping

from sympy import Rational

from reports.prose import literal
from reports.record import Table
from theory.claims.numbers import Result, cell
from theory.densities.assumptions.rulings import Ruling
from theory.l0.ladder import LADDER, SHOWN_RUNGS, Bracket
from theory.typeset import count


def cases_table(ruling: Ruling) -> Iterator[Table]:
    if rows := tuple((literal(when), fact.verdict, literal(fact.text)) for when, fact in ruling.cases):
        yield Table(caption="The family, case by case.", header=("If", "Verdict", "Why"), rows=rows)


def ladder_table(caption: str, columns: Mapping[str, Mapping[int, Result]]) -> Table:
    rows = tuple((count(d), *(cell(values[d]) for values in columns.values())) for d in LADDER)
    return Table(caption=caption, header=("$d$", *columns), rows=rows)


def phases_table(errors: Mapping[Rational, Result], limit: Result, threshold: Rational) -> Table:
    return Table(
        caption="The optimal robust error at $d = 10^{100}$, to the digits on which its bounds agree.",
        header=("$k$", "$L^*(k)$", "predicted"),
        rows=tuple(
            (f"$d^{{{exponent}}}$", cell(error), cell(limit) if exponent < threshold else "0.5")
            for exponent, error in errors.items()
        ),
    )


def brackets_table(brackets: list[Bracket]) -> Iterator[Table]:
    rows = tuple(
        (
            f"{each.kappa:.4g}",
            *(f"{cell(each.lower[d], 4)} to {cell(each.upper[d], 4)}" for d in SHOWN_RUNGS),
            cell(each.limit, 4),
        )
        for each in brackets
    )
    if rows:
        header = (r"$\kappa$", *(f"$d$ = {count(d)}" for d in SHOWN_RUNGS), "limit")
        yield Table(caption="Computed lower and upper bounds on $L^*(k)$.", header=header, rows=rows)
