"""Tables of answers as people save them. The labels are red, Dark green and 7, and the tail cell is 3."""

import pytest

from theory.errors import InputError
from theory.surveys.answers import Options, answer_cells
from theory.surveys.client import MISSING, Client
from theory.surveys.protocol import read_protocol

WITH_TAIL = {"p0": [0.5, 0.3, 0.1, 0.1]}
BINS = WITH_TAIL | {"labels": [], "edges": [0, 2, 100, 50_000]}
COUNTS = WITH_TAIL | {"labels": ["0", "1", "2"]}


@pytest.fixture
def cells(tmp_path, protocol):
    def read(text, changes=(), **options):
        (path := tmp_path / "answers.csv").write_text(text, options.get("encoding", "utf-8"), newline="")
        client = Client(read_protocol(protocol(**dict(changes))))
        return answer_cells(client, path, Options(**{"column": "x"} | options)).cells.tolist()

    return read


@pytest.fixture
def refusal(cells):
    def read(*arguments, **options):
        with pytest.raises(InputError) as caught:
            cells(*arguments, **options)
        return f"line {caught.value.line}: {caught.value.cause} {caught.value.remedy}"

    return read


@pytest.mark.parametrize(
    "text",
    [
        "x\nred\n\nDARK GREEN\n7,0\n",
        "\ufeffid,x\r\n1,red\r\n\r\n2,\r\n3, dark green \r\n4,7.000000000000000000e+00\r\n",
        "x,b\nred,\n,\ndark green,\n7,\n",
        'Colours;;\n\nid;X;note\n1;"red";0,5\n2;NA;"two\nlines"\n3;dark green;\n4;7;"a;b"\n',
        '"Your name\n(optional)",x\n"A\nB",red\nC,\nD,dark green\nE,7\n',
        'x;"Why?\r\nSay, briefly"\r\nred;\r\n;y\r\ndark green;\r\n7;\r\n',
        'Survey, 2024\nx\tnote\nred\tsaid "no, never" twice\n\t2\ndark green\t3\n7\t4',
        '"id" "x"\n"1" 1 "red"\n"2" 2 NA\n"3" 3 "dark green"\n"4" 4 "7"\n',
        '"x" "age"\n"red" 1\nNA 2\n"dark green" 3\n"7" 4\n',
        '"x"\t"age"\n"1"\t"red"\t1\n"2"\tNA\t2\n"3"\t"dark green"\t3\n"4"\t"7"\t4\n',
        '"x"\n"1" "red"\n"2" NA\n"3" "dark green"\n"4" "7"\n',
        '"Colours"\n"id","x"\n"1","red"\n"2",""\n"3","dark green"\n"4","7"\n',
        "'id','x'\n1,'red'\n2,''\n3,dark green\n4,'7'\n",
        pytest.param(f'note,x\n"{"a" * 140_000}",red\n{"b" * 140_000},\n,dark green\n,7\n', id="long cells"),
    ],
)
def test_each_row_is_a_person(cells, text):
    assert cells(text) == [0, MISSING, 1, 2]


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_an_encoding_can_be_named(cells, encoding):
    assert cells("x\r\nrosé\r\nred\r\n", {"labels": ["red", "rosé", "7"]}, encoding=encoding) == [1, 0]


@pytest.mark.parametrize(
    ("text", "changes", "words"),
    [
        ("x\nred\n-\n?\nred.\n", {}, "line 3: 3 answers are impossible under p0 (lines 3, 4, 5)"),
        ("a,b,x\n,Response,Response\n1,2,red\n", {}, "line 2: The answer is impossible"),
        ("who,x\na,red\nGesamt,1\n", {}, "line 3: The answer is impossible"),
        ("x\npink\n-\nred.\n", WITH_TAIL, "(lines 3, 4)"),
        ("x\n9\n?\n2.5\n-99\nmany\n", COUNTS, "(lines 3, 4, 5, 6)"),
        ("x\n1e6\n12 kg\n-99\ninf\n", BINS, "(lines 3, 4, 5)"),
        ("who,x\na,1\nTotal:,1\n,\n", BINS, "line 3: The row is a total"),
        ("who,x\na,red\n" + ",\n" * 600, {}, "line 2: Only 600 rows of empty cells"),
        ('x\n1.5\n"45,000"\n', BINS, "line 3: The answer is written with a mark"),
        ("a;x\n1;3\n2;45.000\n", BINS, "line 3: The answer is written with a mark"),
        ("x\n2,5\n45.000\n", BINS, "line 3: The answer is written with a mark"),
        ('a,x\n1,red\n5",red\n', {}, "line 3: A lone quote"),
        ("X\n\nid,x\n1,red\n", {}, "line 1: This line and line 3 could each be the header"),
        ("X\n\nx\nred\n", {}, "impossible"),
    ],
)
def test_what_is_no_answer_or_has_two_readings_stops_the_run(refusal, text, changes, words):
    assert words in refusal(text, changes)


def test_options_say_what_the_other_answers_are(cells):
    text = "x\nred\n-\npink\n-99.0\n"
    assert cells(text, impossible="missing") == [0, MISSING, MISSING, MISSING]
    assert cells(text, impossible="real") == [0, 3, 3, 3]
    assert cells(text, impossible="real", missing=("-", "-99")) == [0, MISSING, 3, MISSING]


def test_the_decimal_mark_is_each_answers_own_or_the_options(cells):
    text = "x\n1,809\n1.809\n2,5\n2.5\n1.234,5\n1,234.5\n"
    assert cells(text, BINS, decimal="point") == [2, 0, 1, 1, 2, 2]
    assert cells(text, BINS, decimal="comma") == [0, 2, 1, 1, 2, 2]
    assert cells("a;x\n1;1.809\n2;2.5\n", BINS) == [0, 1]
    assert cells("x\n1.000\n", WITH_TAIL | {"labels": ["1", "1000", "2"]}, decimal="comma") == [1]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,secret\n2,secret\n", {"column": "secrets"}),
        ("1,secret\n2,secret\n", {"column": "1", "id_column": "secrets"}),
        ("id,x\n1,secret\n2,secret\n", {"column": "id", "id_column": "x"}),
        ("id,x\n1,secret\n", {}),
    ],
)
def test_no_refusal_shows_an_answer(refusal, text, options):
    assert "secret" not in refusal(text, **options).replace("'secrets'", "")


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("ID", "1 1 1 1"),
        ("respondentId", "a b a c"),
        ("E-mail address", "a b A c"),
        ("Kontakt", "a@b.de c@d.de a@b.de NA"),
    ],
)
def test_repeated_ids_stop_a_run_that_names_no_column_of_them(cells, refusal, name, ids):
    text = f"{name},x\n" + "".join(f"{id},red\n" for id in ids.split())
    assert "line 2 has the same one" in refusal(text)
    assert cells(text, no_ids=True) == [0] * 4


def test_other_columns_may_repeat(cells):
    rows = "".join(f"{'' if i < 3 else i},{i % 2},{i % 7},red\n" for i in range(9))
    assert cells("id,school_id,age,x\n" + rows) == [0] * 9


def test_ids_that_differ_in_case_are_two_people_when_the_user_says_so(cells, refusal):
    text = "id,x\naB3,red\nAb3,7\n,\n"
    assert "--exact-ids" in refusal(text, id_column="id")
    assert cells(text, id_column="id", exact_ids=True) == [0, 2]
    assert "line 5: The id is repeated" in refusal(text + "aB3 ,red\n", id_column="id", exact_ids=True)
