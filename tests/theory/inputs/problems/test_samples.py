import numpy as np
import pytest

from theory.errors import InputError
from theory.inputs.problems.samples import read_samples
from theory.inputs.problems.schema import L0Keys, validated
from theory.inputs.problems.yaml_file import Document, from_file

VALUES = [0.5, -1.25, 2.0]


@pytest.fixture
def read(saved):
    def samples(text, keys=""):
        saved(text, "r.csv")
        document = from_file(saved(f"data: r.csv\n{keys}"))
        return read_samples(document, validated(document), None)

    return samples


def from_array(array, **keys):
    return read_samples(Document({}), L0Keys(data=[], **keys), array)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("0.5\n-1.25\n2\n", ""),
        ("\ufeffresidual\r\n0.5\r\n\r\n-1.25\r\nNA\r\n2e0\r\n", ""),
        ("# bench 4\n# volts\nx\n0.5\n-1.25\n2\n", ""),
        ("# x\n5.0e-01\n-1.25e+00\n2\n", ""),
        ("0\n0.5\n-1.25\n2.0\n", ""),
        (",0\n0,0.5\n1,-1.25\n2,2.0\n3,\n", ""),
        ('"","x"\n"1",0.5\n"2",-1.25\n"3",2\n', ""),
        ('"x"\n"1" 0.5\n"2" -1.25\n"3" 2\n', ""),
        ("residual\n0,5\n-1,25\n2\n", "column: residual"),
        ("Bench 4\n\ntime;Residual\n10:00;0,5\n10:01;-1,25\n10:02;2\n", "column: residual"),
        ("0,1\n7,0.5\n7,-1.25\n7,2\n", "column: 1"),
        ("2023,2024\n7,0.5\n7,-1.25\n7,2\n", "column: 2024"),
        ("1 0.5\n2 -1.25\n3 2\n", "column: 2"),
        ("é\n0.5\n-1.25\n2\n".encode("cp1252"), "encoding: windows-1252"),
    ],
)
def test_files_as_people_save_them(read, text, keys):
    samples = read(text, keys)
    assert samples[~np.isnan(samples)].tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "keys", "line", "words"),
    [
        ("time,residual\n1,0.5\n2,0.7\n", "", 1, "column: 'residual'"),
        ("residual\n0,5\n1,25\n", "", 1, "under the key column"),
        ("0,5\n-1,25\n", "", 1, "decimal marks"),
        ("0.5,0.7,0.1\n", "", 1, "line of its own"),
        ("a,b\n1,0.5\n", "column: 3", 1, "from 1 to 2"),
        ("time,residual\n1,0.5\n", "column: residuals", 1, "spelling"),
        ("x\n0.5\n0.7 mV\n", "", 3, "'0.7 mV' is no finite number"),
        ("x\n0.5\ninf\n", "", 3, "no finite number"),
        ("id,x\n1,0.5\n2,0,7\n", "column: x", 3, "3 cells"),
        ("id,x\n1,0.5\nTotal,0.5\n", "column: x", 3, "total"),
        ("é\n0.5\n".encode("cp1252"), "", 1, "beside the key data"),
    ],
)
def test_a_file_that_is_not_one_column_of_numbers(read, text, keys, line, words):
    with pytest.raises(InputError) as caught:
        read(text, keys)
    assert caught.value.file.endswith("r.csv") and caught.value.line == line and words in str(caught.value)


def test_arrays_with_missing_values():
    masked = np.ma.masked_equal([*VALUES, -9999], -9999)
    for array in ([*VALUES, None], masked, np.array([*VALUES, np.nan], "f4")[:, None]):
        np.testing.assert_array_equal(from_array(array), [*VALUES, np.nan])


def test_series_and_frames():
    pandas = pytest.importorskip("pandas")
    series = pandas.Series([*VALUES, None], index=[9, 8, 7, 6], dtype="Float64")
    frame = pandas.DataFrame({"site": "a", "r": series})
    for samples in (from_array(series), from_array(series.astype(object)), from_array(frame, column="r")):
        np.testing.assert_array_equal(samples, [*VALUES, np.nan])


@pytest.mark.parametrize(
    "array", [np.ones((5, 2)), [[1], [2, 3]], [1j], [True], [np.inf], ["a"], 3, {"a": 1}]
)
def test_what_is_no_column_of_real_numbers(array):
    with pytest.raises(InputError, match=r"^data: "):
        from_array(array)
