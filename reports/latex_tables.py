"""Tables in LaTeX, which run over pages and never into the margin.

Every column has a fixed width, worked out here in digits, so one run of pdflatex is enough. Text wraps
first; a number is broken only when the table could not otherwise fit.
"""

import math
import re

from reports import latex_text, linear, outline
from reports.record import Prose, Table

_ROOMY, _TIGHT = 96, 104  # digits across a table: what it may fill, and what it may need
_GAP = 2
_LONGEST_WORD = 38


def table(shown: Table) -> str:
    shown = shown.model_copy(update={"rows": [tuple(map(_signed, row)) for row in shown.rows]})
    widths, numeric = _widths(shown), outline.numeric_columns(shown)
    columns = "".join(
        rf">{{\{'raggedleft' if right else 'raggedright'}\arraybackslash}}p{{{width}\tcdigit}}"
        for width, right in zip(widths, numeric, strict=True)
    )
    header, *rows = [" & ".join(map(_cell, row, widths)) + r" \\" for row in (shown.header, *shown.rows)]
    head = rf"\toprule {header} \midrule"
    caption = rf"\caption[]{{{latex_text.prose(shown.caption)}}}\\" if shown.caption else ""
    return "\n".join(
        [
            rf"\begingroup\tctable{{{sum(widths) + _GAP * len(widths)}}}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"{caption}{head} \endfirsthead",
            rf"{head} \endhead",
            r"\bottomrule \endlastfoot",
            *rows,
            r"\end{longtable}\endgroup" + ("" if caption else r"\addtocounter{table}{-1}"),
        ]
    )


def _signed(cell: Prose) -> Prose:
    """Give a number true minus signs."""
    return re.sub(r"(?<!\d)-(?=\d|inf)", "−", cell) if outline.is_numeric(cell) else cell


def _cell(cell: Prose, width: int) -> str:
    written = latex_text.prose(cell, width)
    # A star would be read as part of the line break before it.
    return "{}" + written if written.startswith("*") else written


def _widths(shown: Table) -> list[int]:
    """Give each column its longest word, then share what is left among those that would wrap."""
    least, most = [], []
    for heading, *cells in zip(shown.header, *shown.rows, strict=True):
        texts = [linear.plain(cell) for cell in cells]
        words = [word for text in (linear.plain(heading), *texts) for word in text.split()]
        least.append(min(math.ceil(max(map(latex_text.width, words), default=1)), _LONGEST_WORD))
        natural = max([latex_text.width(linear.plain(heading)) / 2 + 3, *map(latex_text.width, texts)])
        most.append(max(min(math.ceil(natural), _ROOMY), least[-1]))
    gaps = _GAP * len(least)
    while sum(least) + gaps > _TIGHT and max(least) > 3:
        least[least.index(max(least))] -= 1
    wanted = sum(most) - sum(least)
    share = min(max(_ROOMY - gaps - sum(least), 0) / wanted, 1) if wanted else 0
    return [low + int(share * (high - low)) for low, high in zip(least, most, strict=True)]
