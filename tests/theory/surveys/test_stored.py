"""The reading of whole blocks of bytes is held to the CSV reader, which goes row by row."""

import io
import random
from collections import Counter

import numpy as np
import pytest

from theory.errors import InputError
from theory.surveys import stored
from theory.surveys.collected import Batch, Reports, refuse_repeats
from theory.surveys.protocol import read_protocol

MANY = {"labels": list(map(str, range(1200))), "p0": [1 / 1200] * 1200 + [0]}
SLIPS = [*'0129afgAs,;"/: \n\r\0é７', "", "00000", "65536", "\n\n", "\nversion,protocol,serial,report\n"]


def written(protocol, rows):
    stored.write_reports(file := io.BytesIO(), protocol, [rows])
    return file.getvalue().decode()


def read(path):
    try:
        return [
            (block.fingerprint, serial, row)
            for block in stored.read_blocks(path)
            for serial, row in zip(block.serials.tolist(), block.rows.tolist(), strict=True)
        ]
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("changes", [MANY, {"method": "unary"}])
def test_a_damaged_file_is_read_or_refused_as_row_by_row(tmp_path, monkeypatch, protocol, changes):
    rng, path, survey = random.Random(0), tmp_path / "reports.csv", read_protocol(protocol(**changes))
    rows = [
        [rng.randrange(survey.values) >> rng.choice([0, 0, 8]) for _ in range(survey.bits or 1)]
        for _ in range(9)
    ]
    text, outcomes = written(survey, rows), Counter()
    monkeypatch.setattr(stored, "_BLOCK_CHARACTERS", 100)
    for _ in range(400):
        at = rng.randrange(len(text))
        path.write_bytes((text[:at] + rng.choice(SLIPS) + text[at + rng.choice([0, 1, 1]) :]).encode())
        found = read(path)
        with monkeypatch.context() as slowly:
            slowly.setattr(stored._ReportsFile, "may_be_plain", False)
            assert found == read(path)
        outcomes[type(found)] += 1
    assert min(outcomes[list], outcomes[str]) > 20


@pytest.mark.parametrize(("mark", "end"), [(",", "\n"), (";", "\r\n")])
def test_files_as_we_write_them_need_no_csv_reader(tmp_path, monkeypatch, protocol, mark, end):
    values = list(range(1201))
    joined = "".join(written(read_protocol(protocol(**MANY)), values) for _ in range(2))
    (path := tmp_path / "reports.csv").write_bytes(
        joined.strip().replace(",", mark).replace("\n", end).encode()
    )
    monkeypatch.delattr(stored._ReportsFile, "blocks_from")
    assert list(Reports.load(path)) == values * 2


def test_runs_of_serials_count_the_repeats_that_a_set_does():
    rng = np.random.default_rng(0)
    for _ in range(200):
        parts = [rng.integers(30) + rng.choice(8, rng.integers(1, 7), rng.random() < 0.2) for _ in range(3)]
        blocks = [stored.Block.of("p", part.astype(np.uint64), None, 0 * part) for part in parts]
        batches = [Batch.of(blocks[:2], "a"), Batch.of(blocks[2:], "b")]
        if repeats := sum(map(len, parts)) - len({*np.concatenate(parts)}):
            with pytest.raises(InputError, match=rf"\({repeats} of them"):
                refuse_repeats(batches)
        else:
            refuse_repeats(batches)
