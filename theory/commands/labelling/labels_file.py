"""The CSV file of labels: writing one, and knowing one again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from numerics.l0.fitted.binned_rule import BinnedRule
from numerics.l0.rules import Decisions, Rule
from reports.spreadsheet import safe_cell
from theory.commands.labelling.true_labels import SIGNS, Names, TrueLabels
from theory.inputs.tables.observations import Block

_LONGEST_HEADER = 2**20
"""Far above any header of ours. A file without line breaks is not read to its end."""


def holds_labels(path: Path) -> bool:
    """Whether a file has the header that `write_labels` writes, and no column added after it."""
    with path.open("rb") as file:
        names = file.readline(_LONGEST_HEADER).rstrip(b"\r\n").split(b",")
    return names[-len(Decisions._fields) :] == [name.encode() for name in Decisions._fields]


def write_labels(
    id_names: Sequence[str],
    blocks: Iterable[Block],
    rule: Rule | BinnedRule,
    k: int,
    file: IO[bytes],
    truth: TrueLabels | None = None,
    names: Names = SIGNS,
) -> Counter[str]:
    """Write a line for each row, a block at a time, and return the counts for the summary.

    With `truth`, the last id column holds the true labels.
    """
    file.write(f"{','.join(map(_as_cell, _column_names(id_names)))}\n".encode())
    counts: Counter[str] = Counter()
    line = "%s," * len(id_names) + "%s,%.12g,%d,%d\n"
    cells = {sign: _as_cell(name) for sign, name in zip((-1, 1), names, strict=True)}
    for block in blocks:
        found = rule.decide(block.values)
        labels, *numbers = (column.tolist() for column in found)
        columns = *(map(_as_cell, ids) for ids in block.ids), map(cells.get, labels), *numbers
        file.write("".join([line % row for row in zip(*columns, strict=True)]).encode())
        safe = found.survives(k, block.values.shape[1])
        if truth:
            signs = truth.signs(block.ids[-1])
            right = signs == found.label
            counts.update(
                known=int(abs(signs).sum()), right=int(right.sum()), certified=int(safe[right].sum())
            )
        counts.update(
            rows=len(found.label),
            plus=int((found.label > 0).sum()),
            safe=int(safe.sum()),
            marked=int((found.missing > 0).sum()),
            unsure=int((found.radius < 0).sum()),
            empty=int((found.missing == block.values.shape[1]).sum()),
        )
    return counts


def _column_names(id_names: Sequence[str]) -> list[str]:
    """An id column whose name is taken, as that of true labels may be, is marked as the input's."""
    names: list[str] = []
    for name in id_names:
        while name.lower() in (*Decisions._fields, *map(str.lower, names)):
            name = f"input_{name}"
        names.append(name)
    return [*names, *Decisions._fields]


def _as_cell(text: str) -> str:
    """Return an id as a CSV cell that stays one cell, and text, whichever delimiter a spreadsheet expects."""
    if text.isalnum():
        return text
    text = safe_cell(text)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in '",;') else text
