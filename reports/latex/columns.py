"""How wide the columns of a table are, worked out in digits, so that one run of pdflatex is enough.

Text wraps first; a number is broken only when the table could not otherwise fit.
"""

import math
from typing import NamedTuple

from reports.latex import escaping
from reports.record import Table

_LONGEST_WORD = 46
"""Room for a number of the default 30 digits with its sign and exponent, and under half of a page."""


class Columns(NamedTuple):
    """Each column's width, and that of its longest cell without and with the heading.

    `narrowest` is the least width of the whole table at which no word is broken.
    """

    widths: list[int]
    cells: list[int]
    headed: list[int]
    narrowest: int

    @property
    def wraps(self) -> bool:
        """Whether a row under the heading takes more than one line."""
        return any(width < needed for width, needed in zip(self.widths, self.cells, strict=True))


def fit(shown: Table, roomy: int, tight: int, gap: float) -> Columns:
    """Share out `roomy` digits, or up to `tight` if the table needs them, with `gap` between two columns.

    Each column gets its longest word. What is left goes to its usual cell, its longest, then its heading.
    """
    least, usual, most, headed = [], [], [], []
    for column in zip(shown.header, *shown.rows, strict=True):
        words = [escaping.word_widths(cell) for cell in column]
        heading, *lines = [math.ceil(sum(cell) + 0.7 * (len(cell) - 1)) for cell in words]
        least.append(min(max(math.ceil(max(map(max, words))), 1), _LONGEST_WORD))
        most.append(max([*lines, least[-1]]))
        usual.append(max(min(most[-1], 3 * sum(lines) // (2 * len(lines) or 1), 2 * roomy), least[-1]))
        headed.append(max(most[-1], heading))
    gaps = math.ceil(gap * len(least))
    narrowest = sum(least) + gaps
    while sum(least) + gaps > tight and max(least) > 3:
        least[least.index(max(least))] -= 1
    widths = most if sum(most) + gaps <= tight else least
    for wanted in (usual, most, headed):
        widths = _widened(widths, list(map(max, widths, wanted)), roomy - gaps)
    return Columns(widths, most, headed, narrowest)


def _widened(widths: list[int], wanted: list[int], room: int) -> list[int]:
    lacking = sum(wanted) - sum(widths)
    share = min(max(room - sum(widths), 0) / lacking, 1) if lacking else 0
    return [low + int(share * (high - low)) for low, high in zip(widths, wanted, strict=True)]
