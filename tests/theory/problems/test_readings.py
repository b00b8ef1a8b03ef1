import tracemalloc

import numpy as np
import pytest

from theory.errors import InputError
from theory.problems import readings
from theory.problems.readings import read_readings

VALUES = [[0.5, -1.25, 3.0], [-0.75, 2.5, 1e-3], [1.5, 0.25, -2.0]]
CLEAN = "0.5,-1.25,3\n-0.75,2.5,1e-3\n1.5,0.25,-2\n"


def read(path, **options):
    blocks = list(read_readings(path, **options).blocks())
    return np.vstack([block.values for block in blocks]), [id for block in blocks for id in block.ids or ()]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "a,b,c\n" + CLEAN.rstrip(),
        "\ufeffa,b,c\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        "a;b;c\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("-", "−"),
        "# a b c\n" + CLEAN.replace(",", "  "),
        "Run 7\n\n" + CLEAN,
        CLEAN.replace("-1.25", "(1.25)").replace("-0.75", "0.75-").replace("2.5", "２．５"),
        "Run 7,,\n,,\na,b,c\n" + CLEAN,
        "a,b,c,\n" + CLEAN.replace("\n", ",\n"),
        '"a","b, c","d"\n"0,5","-1,25","3"\n"-0,75","2,5","0,001"\n"1,5","0,25","-2"\n',
    ],
)
def test_files_as_people_save_them(saved, text):
    assert read(saved(text, "r.csv"))[0].tolist() == VALUES


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "ERR", "#DIV/0!", '"', '"oops', "1.2.3", "\0"])
@pytest.mark.parametrize("row", [0, 1])
def test_a_cell_that_is_no_number_never_drops_a_row(saved, cell, row):
    cells = [[str(value) for value in values] for values in VALUES]
    cells[row][1] = cell
    expected = np.array(VALUES)
    expected[row, 1] = np.nan
    np.testing.assert_array_equal(read(saved("\n".join(map(",".join, cells)), "r.csv"))[0], expected)


def test_extremes_and_rows_of_nothing_are_kept(saved):
    values, _ = read(saved("a,b,c\n1e308,-inf,1e999\n,,\nERR,ERR,ERR\n0.5,0.1,0.2\n", "r.csv"))
    np.testing.assert_array_equal(values[:3], [[1e308, -np.inf, np.inf], [np.nan] * 3, [np.nan] * 3])


def test_a_sensor_that_starts_stuck_is_still_a_sensor(saved):
    values, _ = read(saved("a,b\n" + "ERR,0.5\n" * 300 + "1.5,0.5\n", "r.csv"))
    assert (len(values), values[-1, 0]) == (301, 1.5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,1,2\n" + CLEAN, "--header or --no-header"),
        ("400,450,520\n" + CLEAN, "--header or --no-header"),
        ("0,0.5,1.5\n1,0.25,-1.5\n2,2.5,0.5\n", "Column 1 could be an index"),
        ("17,0.5,1.5\n4,0.25,-1.5\n9,2.5,0.5\n", "Column 1 could be an index"),
        (
            "a,t,b\n" + "".join(f"{(-1) ** i}.5,{i}.25,0.5\n" for i in range(12)),
            "Column 't' could be an index",
        ),
        (",a,b\n5,0.5,1.5\n", "has no name"),
        ("a,b,label\n0.5,1.5,1\n0.25,-1.5,-1\n", "--id-column 'label'"),
        ("north,0.5,1.5\nsouth,0.25,-1.5\n", "Column 1 holds text"),
        (CLEAN.replace("\n", ",\n"), "ends each line"),
        (CLEAN + "0.5,1\n", "line 4: The row has 2 cells"),
        ("0.5,1\n" + CLEAN, "cells"),
        ("a,b\n0,5,-1,25\n2,5,0,75\n", "Decimal commas need semicolons"),
        ("a\n0,5\n-1,25\n", "Decimal commas need semicolons"),
        ("a,b,c\n", "no readings"),
    ],
)
def test_what_may_be_no_reading_is_never_taken_for_one(saved, text, words):
    with pytest.raises(InputError, match=words):
        read(saved(text, "r.csv"))


def test_the_options_settle_it(saved):
    path = saved(',0,1,2\n"a, b",0.5,-1.25,3\n007,-0.75,2.5,1e-3\n', "r.csv")
    values, ids = read(path, header=True, id_column="1")
    assert (values.tolist(), ids) == (VALUES[:2], ["a, b", "007"])
    values, ids = read(saved("a;Name;b\n0,5;x,y;2\n", "r.csv"), id_column="name")
    assert (values.tolist(), ids) == ([[0.5, 2]], ["x,y"])
    values, _ = read(saved("0,1,2\n1,2,3\n", "r.csv"), header=False, id_column="none")
    assert values.tolist() == [[0, 1, 2], [1, 2, 3]]


def test_ids_tell_rows_from_what_a_spreadsheet_adds(saved):
    assert read(saved("id,a,b\nx,0.5,1\n,,\ny,,\n", "r.csv"), id_column="id")[1] == ["x", "y"]
    for extra in (",mV,mV", "Total,0.5,1"):
        with pytest.raises(InputError, match="line 3: The row"):
            read(saved(f"id,a,b\nx,0.5,1\n{extra}\n", "r.csv"), id_column="id")


@pytest.mark.parametrize("suffix", ["csv", "npy"])
def test_blocks_stream_in_flat_memory(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(readings, "BLOCK_CELLS", 1000)
    values = np.random.default_rng(0).normal(size=(20_000, 10)).round(3)
    values[12_345, 6] = np.nan
    path = tmp_path / f"r.{suffix}"
    np.save(path, values) if suffix == "npy" else np.savetxt(path, values, "%.3f", ",")
    source, start = read_readings(path), 0
    tracemalloc.start()
    for block in source.blocks():
        assert np.array_equal(block.values, values[start : start + len(block.values)], equal_nan=True)
        start += len(block.values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert start == len(values)
    assert peak < values.nbytes / 3


@pytest.mark.parametrize(
    "array", [np.array([{}], dtype=object), np.zeros((2, 2, 2)), np.ones((2, 2), complex)]
)
def test_an_array_of_anything_else_is_refused(tmp_path, array):
    np.save(tmp_path / "r.npy", array)
    with pytest.raises(InputError, match="numbers"):
        read_readings(tmp_path / "r.npy")
