"""A table as a file for an author's own float: a plain `tabular`, with no macro of ours.

It is laid out for one column of a two-column article if it fits there, and else for the whole page. Comments
at its top say which, in a float with the caption and the label, ready to copy.
"""

import operator

from reports import outline
from reports.latex import columns, escaping
from reports.record import Table

_COLUMN, _PAGE = 45, 92
"""Digits across a column and a page of the two-column `article` at 10 pt: 229 and 469 pt."""
_GAP = 2.4
"""Digits between two columns: twice LaTeX's 6 pt."""
_SIZES = {"": 1.0, r"\footnotesize": 0.85, r"\scriptsize": 0.8}
"""How wide a digit is in each size of type."""
_LINES = 42
"""About as many as fit into a float, with its caption."""


def file(shown: Table, path: str, label: str) -> str:
    size, room, fitted = _layout(shown)
    gap, rights = _GAP / _SIZES[size], outline.numeric_columns(shown)
    kinds, leads = [], []
    for width, needed, right in zip(fitted.widths, fitted.headed, rights, strict=True):
        is_whole = needed <= width
        # Shares of the line, so that the table follows the author's page.
        share = rf"p{{\dimexpr{(width + gap) * _SIZES[size] / room:.3f}\linewidth-2\tabcolsep\relax}}"
        kinds.append("lr"[right] if is_whole else share)
        leads.append("" if is_whole else r"\raggedleft " if right else r"\raggedright ")
    header, *rows = (
        " & ".join(map(operator.add, leads, map(escaping.cell, row, fitted.widths)))
        + (r" \tabularnewline" if leads[-1] else r" \\")
        for row in (shown.header, *shown.rows)
    )
    tabular = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    body = "\n".join([*tabular, r"\end{tabular}"])
    advice = _advice(shown, fitted, room == _PAGE, path, label)
    comments = "".join(f"% {line}\n" for line in advice.splitlines())
    return escaping.without_macros(comments + (f"{{{size}\n{body}}}" if size else body) + "%\n")


def _layout(shown: Table) -> tuple[str, int, columns.Columns]:
    """Return the size of the type, the digits of ordinary type across the float, and the columns."""
    fitted = columns.fit(shown, _COLUMN, _COLUMN, _GAP)
    if fitted.narrowest <= _COLUMN and not fitted.wraps:
        return "", _COLUMN, fitted
    for size, digit in _SIZES.items():
        fitted = columns.fit(shown, room := int(_PAGE / digit), room, _GAP / digit)
        if fitted.narrowest <= room and (size or not fitted.wraps):
            break
    return size, _PAGE, fitted


def _advice(shown: Table, fitted: columns.Columns, is_wide: bool, path: str, label: str) -> str:
    kind = "table*" if is_wide else "table"
    needs = "needs the whole width" if is_wide else "fits one column"
    lines = sum(
        max(
            -(-sum(escaping.word_widths(cell)) // width)
            for cell, width in zip(row, fitted.widths, strict=True)
        )
        for row in shown.rows
    )
    return "\n".join(
        [
            f"This table {needs} of a two-column article."
            + " It is longer than a page: keep the rows that you need." * (lines > _LINES),
            rf"\begin{{{kind}}}\centering",
            rf"  \caption{{{escaping.prose(shown.caption)}}}\label{{{label}}}\smallskip",
            rf"  \input{{{path}}}",
            rf"\end{{{kind}}}",
        ]
    )
