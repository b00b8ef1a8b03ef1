"""From a training table and readings to a file of labels and a summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from numerics.estimates import Tally
from numerics.l0.fitted.binned_rule import BinnedRule
from numerics.l0.fitted.training import FOLDS, can_hold_out, cross_validate, train
from theory.claims.numbers import cell
from theory.commands.labelling.invocation import Request, output, rereadable
from theory.commands.labelling.labels_file import write_labels
from theory.commands.labelling.sentences import Lines, rows, what_was_measured
from theory.commands.labelling.training_table import TrainingTable, read_training
from theory.commands.labelling.true_labels import Names, TrueLabels
from theory.errors import InputError
from theory.inputs.messages import quoted
from theory.inputs.tables.headings import Heading, read_heading
from theory.inputs.tables.observations import NO_ID, Block, Readings


def run(request: Request) -> None:
    """Write the labels and print the summary. On bad input nothing is written."""
    request.check()
    if (label := request.label_column) is None:
        cause = "A table to train on needs a column of true labels."
        raise InputError(cause, "Name it with --label-column.", str(request.model))
    if request.mu is not None or request.method not in ("auto", "clipped"):
        raise InputError("--mu and --method are for a problem file.", "Leave them out with a training table.")
    with rereadable(request.model) as model_path, rereadable(request.readings) as path:
        first = read_heading(model_path, request.header, request.encoding, [label] * (not label.isdecimal()))
        place = first.place(label)
        names = [name for at, name in enumerate(first.names or ()) if name and at != place]
        second = read_heading(path, request.header, request.encoding, names)
        # An id that only the readings have needs no setting aside.
        ids = [
            c
            for c in request.id_columns
            if c != NO_ID and (c.isdecimal() or first.has(c) or not second.has(c))
        ]
        table = read_training(first, place, [*map(first.place, ids)], NO_ID in request.id_columns)
        _classify(request, table, second)


def _classify(request: Request, table: TrainingTable, heading: Heading) -> None:
    features, label = table.places_in(heading)
    others = sorted({*range(heading.width)} - {*features})
    readings = heading.readings(others if label is None else [*others, label], settled=True)
    rule = train(table.x, table.labels, request.k)
    truth = None if label is None else TrueLabels(heading.path, table.names)
    with output(request.out) as file:
        blocks = _in_order(readings, features)
        counts = write_labels(readings.id_names, blocks, rule, request.k, file, truth, table.names)
        lines = [
            *_what_was_read(table, readings, counts),
            *_method(rule, table.names, request.k),
            *_cross_validated_error(table, request.k),
            *_what_was_found(counts, table.names, request.k),
            *(what_was_measured(counts, request.k) if truth else ()),
            *(("Note", note) for note in _notes(table, readings)),
        ]
    request.summarise(lines)


def _in_order(readings: Readings, features: Sequence[int]) -> Iterator[Block]:
    order = np.searchsorted(readings.places, features)
    return (replace(block, values=block.values[:, order]) for block in readings.blocks())


def _what_was_read(table: TrainingTable, readings: Readings, counts: Counter[str]) -> Lines:
    header, aside = table.columns.header, table.columns.id_names[:-1]
    named = f", named {quoted(header[0])} to {quoted(header[-1])}" if header else ""
    split = _split(int(np.sum(table.labels > 0)), len(table.x), table.names)
    yield "Trained", f"on {rows(len(table.x))} of d = {table.columns.d} features{named}; {split}"
    if aside:
        yield "Ids", f"not used as features: {', '.join(map(quoted, aside))}"
    matched = "name" if header and readings.header else "position"
    copied = f"; copied {', '.join(map(quoted, readings.id_names))}" if readings.id_names else ""
    yield "Read", f"{rows(counts['rows'])}, with the features matched by {matched}{copied}"


def _method(rule: BinnedRule, names: Names, k: int) -> Lines:
    if rule.width:
        how = f"clipped to a width of {rule.width:.4g}, for k = {k}" if k else "unclipped, for k = 0"
        yield "Method", f"fitted ratios, {how}; a positive statistic means {quoted(names[1])}"
    else:
        yield "Method", f"constant: every row is {quoted(names[rule.offset > 0])}"
        advice = "Try a smaller --k, or more rows." if k else "More rows may help."
        yield "Caution", f"At k = {k} the training rows show no rule that does better. {advice}"


def _cross_validated_error(table: TrainingTable, k: int) -> Lines:
    if not can_hold_out(table.labels):
        yield "Error", "not given, because cross-validation needs two training rows of each label"
        return
    (n, d), plus = table.x.shape, int(np.sum(table.labels > 0))
    found = cross_validate(table.x, table.labels, k)
    lost = Tally(int(np.sum((found.label != table.labels) | ~found.survives(k, d))), n)
    basis = f"cross-validated in {min(FOLDS, n)} folds, approximate 99% interval"
    constant = (
        f"always answering {quoted(table.names[2 * plus > n])} has {cell(Tally(min(plus, n - plus), n))}"
    )
    yield "Error", f"{cell(lost)} under the worst attack ({basis}); {constant}"


def _what_was_found(counts: Counter[str], names: Names, k: int) -> Lines:
    split = _split(counts["plus"], counts["rows"], names)
    yield "Labels", f"{split}; the label is certified for k = {k} in {rows(counts['safe'])}"
    if counts["marked"]:
        yield "Missing", f"{rows(counts['marked'])} with readings that are no number, which say nothing"


def _notes(table: TrainingTable, readings: Readings) -> Iterator[str]:
    if table.unlabelled:
        yield f"Left out of the training for want of a label: {rows(table.unlabelled)}."
    gaps = (~np.isfinite(table.x)).sum(axis=0)
    if (partly := np.where(gaps < len(table.x), gaps, 0)).any():
        most = f"The most are in {table.columns.name(int(partly.argmax()))}: {partly.max():,}"
        yield f"Training readings that are no number, and were skipped: {partly.sum():,}. {most}."
    if unread := np.flatnonzero(gaps == len(table.x)).tolist():
        names = ", ".join(map(table.columns.name, unread))
        yield f"These features say nothing, because in the training they are never a number: {names}."
    if table.heading.path.samefile(readings.path):
        yield "The readings are the training rows, so the measured accuracy is too hopeful."
    yield from (f"Training table: {note}" for note in table.columns.notes)
    yield from readings.notes


def _split(plus: int, total: int, names: Names) -> str:
    return f"{total - plus:,} are {quoted(names[0])} and {plus:,} are {quoted(names[1])}"
