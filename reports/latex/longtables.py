"""The tables of the report's own LaTeX, which run over pages and never into the margin."""

from reports import outline
from reports.latex import columns, escaping
from reports.record import Table

_ROOMY, _TIGHT = 96, 104
"""Digits across a table: what it may fill, and what it may need. The values were only found to work."""
_GAP = 2
"""Digits between two columns, as macros.tex sets them."""
_UNBROKEN = 16
"""A table of so many rows fills under half a page, and is kept on one."""


def table(shown: Table, label: str) -> str:
    fitted = columns.fit(shown, _ROOMY, _TIGHT, _GAP)
    widths, wraps = fitted.widths, fitted.wraps
    kinds = "".join(
        rf">{{\{'raggedleft' if right else 'raggedright'}\arraybackslash}}p{{{width}\tcdigit}}"
        for width, right in zip(widths, outline.numeric_columns(shown), strict=True)
    )
    header, *rows = [" & ".join(map(escaping.cell, row, widths)) for row in (shown.header, *shown.rows)]
    head = rf"\toprule {header} \\ \midrule"
    end = r" \\" + "*" * (len(rows) <= _UNBROKEN and not wraps) + "[3pt]" * wraps
    return "\n".join(
        [
            rf"\begingroup\tctable{{{sum(widths) + _GAP * len(widths)}}}",
            rf"\begin{{longtable}}{{{kinds}}}",
            rf"\caption[]{{{escaping.prose(shown.caption)}}}\label{{{label}}}\\{head} \endfirsthead",
            rf"{head} \endhead",
            r"\bottomrule \endlastfoot",
            *(row + end for row in rows),
            r"\end{longtable}\endgroup",
        ]
    )
