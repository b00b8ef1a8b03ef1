"""A person's cell depends on their own answer, the protocol and the options, and no answer is printed."""

import random

import pytest

from theory.errors import InputError
from theory.surveys.answers import Options, answer_cells
from theory.surveys.client import Client
from theory.surveys.protocol import read_protocol

CELLS = [{"labels": ["red", "1.5", "1500"]}, {"labels": [], "edges": [0, 2, 10, 5000]}]
ANSWERS = ["red", "1.5", "1,5", "1.500", "1,500", "3", "2,5", "1.500,0", "", "", "NA", "secret", '5"', "a b"]
PIECES = [*ANSWERS, "x", "X", "id", "Total", *",,;;\t| ", '"', '"', '""', "'", '"a"', '"x"', "\ufeff", "\x1f"]
TITLES = ["", "", "", "Survey\n", "Survey, 2024\n\n", "sep=;\n"]


def table(rng):
    """Return the lines above the people and a row for each, in one of the ways in which tables are saved."""
    names = rng.choice([["x"], ["x"], ["id", "x"], ["x", "note"], ["id", "x", "note"]])
    mark, style = rng.choice(",;\t| "), rng.choice(["bare", "minimal", "all", "row names"])
    style = rng.choice(["all", "row names"]) if mark == " " else style

    def joined(cells):
        needs = {"bare": lambda cell: False, "minimal": lambda cell: {*cell} & {mark, '"', "\n"}}
        quote = needs.get(style, lambda cell: True)
        return mark.join('"' + cell.replace('"', '""') + '"' if quote(cell) else cell for cell in cells)

    rows = []
    for person in range(rng.randint(2, 6)):
        notes = ["", "", "ok", 'a "b"', '6"', "two\nlines" * (style != "bare"), "\nx" * (style != "bare")]
        cells = {"id": f"p{person}", "x": rng.choice(ANSWERS), "note": rng.choice(notes)}
        rows.append(joined([str(person)] * (style == "row names") + [cells[name] for name in names]))
    return rng.choice(TITLES) * (style != "row names") + joined(names), rows


def changed(rng, row):
    """Return any one line in place of a row."""
    if rng.random() < 0.5:
        return "".join(rng.choices(PIECES, k=rng.randint(0, 5)))
    start = rng.randint(0, len(row))
    return (row[:start] + rng.choice(PIECES) + row[start + rng.randint(0, 3) :]).replace("\n", " ")


@pytest.mark.parametrize("seed", range(2))
def test_changing_one_row_writes_nothing_or_moves_nobody_else(tmp_path, protocol, seed):
    rng, path, compared = random.Random(seed), tmp_path / "answers.csv", 0
    client = Client(read_protocol(protocol(**CELLS[seed % 2])))

    def cells(head, rows, options):
        path.write_text("\n".join([head, *rows, ""]), encoding="utf-8")
        try:
            return answer_cells(client, path, options).cells.tolist()
        except InputError as error:
            message = error.cause + error.remedy.removeprefix("The labels are 'red', '1.5', '1500'.")
            assert not any(answer in message for answer in ("secret", "1.5", "1,5", "2,5"))
            return None

    for _ in range(150):
        head, rows = table(rng)
        options = Options(
            "x",
            id_column="id" if "id" in head and rng.random() < 0.5 else None,
            decimal=rng.choice([None, "point", "comma"]),
            impossible=rng.choice([None, *["missing", "real"] * 2]),
        )
        if (before := cells(head, rows, options)) is None:
            continue
        assert len(before) == len(rows), (head, rows)
        for _ in range(10):
            at = rng.randrange(len(rows))
            others = [*rows[:at], changed(rng, rows[at]), *rows[at + 1 :]]
            if (after := cells(head, others, options)) is not None:
                compared += 1
                # The changed row itself may have become nobody's.
                del after[at : at + (len(after) == len(before))]
                assert after == before[:at] + before[at + 1 :], (head, rows, others, options)
    assert compared > 200


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id,x\n0,2.5\n1,1.809\n2,3.440\n", 'id,x\n0,"2,5"\n1,1.809\n2,3.440\n'),
        ("x\n2,5\n3\n1,5\n2,5\n", "x\n2,5\nx,y\n1,5\n2,5\n"),
        ("x\n\n3\n1\n", "x\n\nx\n1\n"),
        ('x,note\n1,a\n3,b\n3,5"\n', 'x,note\n1,"a\n3,b\n3,5"\n'),
        ('"x"\n3\n1,5\n', '"x"\n"a",3\n1,5\n'),
        ('"id","x"\n"a",1,\n"b",3,\n', '"id","x"\n"a",1,2\n"b",3,\n'),
    ],
)
def test_files_in_which_one_row_could_move_others_are_not_both_read(tmp_path, protocol, before, after):
    client, path = Client(read_protocol(protocol(**CELLS[1]))), tmp_path / "answers.csv"
    with pytest.raises(InputError):
        for text in (before, after):
            path.write_text(text)
            answer_cells(client, path, Options("x", impossible="real"))
