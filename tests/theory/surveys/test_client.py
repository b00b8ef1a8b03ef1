import hashlib
import io
import math
import random
import subprocess
import sys
from enum import Enum
from fractions import Fraction

import numpy as np
import pytest

from theory.errors import InputError
from theory.surveys.client import MISSING, Client, identity, respond
from theory.surveys.protocol import read_protocol
from theory.surveys.stored import write_reports

USERS = 200_000
E = math.e
FIRST = {"protocol": "p0", "users": 10, "totals": [5, 5, 5, 5], "weights": [1e9, -7, 0.5, 0]}
OPTIMISED = {"version": 3, "method": "optimised-unary", "own_share": 0.25}
COINS = {"version": 3, "method": "public-coins", "coins": ["0100", "1111", "1001"]}


def second_round(first):
    return first | {"first_round": FIRST | {"protocol": read_protocol(first).fingerprint}}


def near(probabilities):
    return pytest.approx(probabilities, abs=4 * math.sqrt(0.25 / USERS))


def test_k_ary_reports_follow_the_channel(protocol, repeatable):
    reports = Client(read_protocol(protocol())).reports(np.full(USERS, 1))
    assert np.bincount(reports[:, 0]) / USERS == near(np.array([1, E, 1, 1]) / (E + 3))


def test_unary_bits_flip_independently_at_half_the_level(protocol, repeatable):
    reports = Client(read_protocol(protocol(method="unary"))).reports(np.full(USERS, 1))
    flip = 1 / (1 + E**0.5)
    assert reports.mean(axis=0) == near([flip, 1 - flip, flip, flip])
    assert (reports[:, 0] & reports[:, 2]).mean() == near(flip**2)


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_optimised_unary_spends_alpha_and_no_more_whatever_its_share(protocol, repeatable, share):
    client = Client(read_protocol(protocol(**OPTIMISED | {"own_share": share})))
    reports = [client.reports(np.full(USERS, cell)) for cell in (0, 1)]
    own, other = 1 / (1 + E**-share), 1 / (1 + E ** (1 - share))
    assert reports[1].mean(axis=0) == near([other, own, other, other])
    assert (reports[1][:, 1] & reports[1][:, 2]).mean() == near(own * other)
    first, second = (np.bincount(bits[:, :2] @ [1, 2]) for bits in reports)
    assert np.abs(np.log(first / second)).max() == pytest.approx(1, abs=0.03)


def test_the_group_tells_nothing_and_its_bit_is_flipped_whatever_the_coins(protocol, repeatable):
    client = Client(read_protocol(protocol(**COINS)))
    laws = [np.bincount(client.reports(np.full(USERS, cell))[:, 0]) / USERS for cell in (0, 1)]
    assert laws[0] == near(np.array([E, 1, 1, E, 1, E]) / (3 + 3 * E))
    assert laws[1] == near(np.array([1, E, 1, E, E, 1]) / (3 + 3 * E))


def test_the_second_round_is_private_whatever_the_weights(protocol, repeatable):
    client = Client(read_protocol(second_round(protocol(method="interactive-unary"))))
    shares = [client.reports(np.full(USERS, cell)).mean() for cell in range(4)]
    assert shares == near([E / (1 + E), 1 / (1 + E), 1 / 2 + math.tanh(1 / 2) / 4, 1 / 2])


def test_a_missing_answer_is_drawn_from_p0(protocol, repeatable):
    reports = Client(read_protocol(protocol(alpha=50)), max_alpha=50).reports(np.full(USERS, MISSING))
    assert np.bincount(reports[:, 0]) / USERS == near([0.5, 0.3, 0.2])


@pytest.mark.parametrize(
    ("answer", "cell"),
    [
        (" RED ", 0),
        ("dark\xa0 GREEN", 1),
        ("7.0", 2),
        ("007", 2),
        ("70", 3),
        ("pink", 3),
        (" ", MISSING),
        ("NA", MISSING),
    ],
)
def test_labels_match_whatever_their_case_or_spaces(protocol, answer, cell):
    assert Client(read_protocol(protocol())).cell(answer) == cell


def test_labels_that_differ_only_by_case_stay_apart(protocol):
    client = Client(read_protocol(protocol(labels=["AA", "aa", "NA"])))
    assert [client.cell(answer) for answer in ("AA", " aa", "Aa", "na")] == [0, 1, 3, 2]


def test_numbers_fall_into_half_open_bins(protocol):
    client = Client(read_protocol(protocol(labels=[], edges=[0, 1, 2, 3])))
    answers = ["0", "0.99", "1", "3", "3.01", "-1e-9", "inf", "tall", ""]
    assert list(map(client.cell, answers)) == [0, 0, 1, 2, 3, 3, 3, 3, MISSING]


def test_one_value_in_and_one_report_out(protocol):
    assert respond(protocol(alpha=60), 7, max_alpha=60) == 2
    assert respond(protocol(alpha=200, method="unary"), "red", max_alpha=200) == (1, 0, 0, 0)
    assert respond(protocol(), None) in range(4)


@pytest.mark.parametrize(
    ("labels", "value", "cell"),
    [
        (["no", "Yes", "maybe"], True, 1),
        (["yes", "no", "maybe"], np.False_, 1),
        (["2", "1", "0"], False, 2),
        (["a", "b", "TRUE"], True, 2),
        (["1", "7", "0.1"], "7,0", 1),
        (["1", "7", "0.1"], "1.000000000000000056e-01", 2),
        (["1", "7", "0.1"], np.array(7.0), 1),
        (["1", "7", "0.1"], Fraction(1, 10), 2),
        (["1", "red", "x"], Enum("Colour", {"RED": "red"}).RED, 1),
        (["a", "b", "nan"], math.nan, 0),
    ],
)
def test_a_python_value_finds_its_label(protocol, labels, value, cell):
    assert respond(protocol(alpha=60, labels=labels, p0=[1, 0, 0, 0]), value, max_alpha=60) == cell


@pytest.mark.parametrize("value", [["red"], ("red",), {"red"}, np.array([7]), b"red", iter("a"), input, True])
def test_what_is_not_one_answer_gets_no_report(protocol, value):
    with pytest.raises(TypeError, match="value"):
        respond(protocol(), value)


def test_the_client_does_not_guess_a_decimal_mark(protocol):
    with pytest.raises(InputError, match="as a number"):
        respond(protocol(labels=[], edges=[0, 1, 2, 3]), "1,500")


def test_each_person_belongs_to_exactly_one_round(protocol):
    first = protocol(method="interactive-unary")
    second = second_round(first)
    asked = np.array([[respond(p, "red", person=i) is not None for p in (first, second)] for i in range(200)])
    assert (asked.sum(axis=1) == 1).all()
    assert 70 < asked[:, 0].sum() < 130
    with pytest.raises(InputError, match="person"):
        respond(first, "red")


@pytest.mark.parametrize("edit", [{"name": "renamed"}, {"alpha": 2}, {"level": 0.1}, {"users": 5}])
def test_an_edited_second_round_cannot_deal_people_anew(protocol, edit):
    with pytest.raises(InputError, match="changed since its first round"):
        respond(second_round(protocol(method="interactive-unary")) | edit, "red", person=1)


def test_ids_are_the_same_whatever_a_spreadsheet_did_to_them():
    groups = [
        ["7", " 007.0", "+7", "7.", "７"],
        ["70", "70.00"],
        ["0", "000", "0.0"],
        ["-7.5", "-07.50"],
        ["Ab1", " aB1 "],
        ["Don't know", "DON’T  know"],
        ["18-24", "18–24"],
        ["0a"],
        ["a"],
    ]
    found = [{*map(identity, group)} for group in groups]
    assert [*map(len, found)] == [1] * len(groups)
    assert len(set.union(*found)) == len(groups)


def test_the_fingerprint_is_that_of_the_manual(protocol):
    """The canonical form is typed out, so that no change to the model can move it unseen."""
    canonical = (
        b'{"alpha":1.0,"blind_spot":0.0,"delta":0.2,"format":"theory-check-protocol",'
        b'"labels":["red","Dark green","7"],"level":0.05,"method":"k-ary","missing":["na"],'
        b'"name":"ros\\u00e9","norm":1,"p0":[0.5,0.3,0.2,0.0],"power":0.8,"users":1000,"version":1}'
    )
    expected = "p" + hashlib.sha256(canonical).hexdigest()[:16]
    assert read_protocol(protocol(name="rosé")).fingerprint == expected
    assert read_protocol(protocol(name="rosé", edges=[], first_round=None)).fingerprint == expected


@pytest.mark.parametrize(
    ("method", "reports"),
    [
        ("k-ary", [1, -1]),
        ("k-ary", [4]),
        ("k-ary", [1.5]),
        ("k-ary", [2, None]),
        ("unary", [(0, 1), (1, 0)]),
        ("unary", [(0, 1, 0, 0), (1, 0)]),
        ("unary", [(0, 1, 0, 2)]),
    ],
)
def test_a_server_stores_only_what_a_client_can_send(protocol, method, reports):
    with pytest.raises(InputError, match="No client"):
        write_reports(io.BytesIO(), read_protocol(protocol(method=method)), [reports])


def test_no_seed_steers_the_client(protocol):
    def reports():
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return [respond(protocol(), "red") for _ in range(100)]

    assert reports() != reports()


def test_the_client_loads_no_simulator():
    code = "import sys, theory.surveys.client; print({'numerics', 'sympy', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"alpha": 5.1}, "cap of 5"),
        ({"alpha": -1}, "alpha"),
        ({"alpha": math.nan}, "alpha"),
        ({"method": "laplace"}, "method"),
        ({"version": 4}, "version '4'"),
        ({"method": "optimised-unary", "own_share": 0}, "needs version 3"),
        (OPTIMISED | {"own_share": 1.01}, "own_share"),
        (OPTIMISED | {"own_share": -0.01}, "own_share"),
        (OPTIMISED | {"own_share": None}, "go together"),
        (OPTIMISED | {"method": "unary"}, "go together"),
        (OPTIMISED | {"flip": 0}, "flip"),
        (COINS | {"coins": []}, "go together"),
        (COINS | {"coins": ["0101", "010"]}, "a coin, 0 or 1, for each cell"),
        (COINS | {"coins": ["0121"]}, "a coin, 0 or 1, for each cell"),
        (COINS | {"coins": ["0101"] * 40_000}, "coins"),
        ({"format": "other"}, "not a survey's protocol"),
        ({"level": 1e-9}, "level below"),
        ({"seed": 1}, "seed"),
        ({"p0": [0.5, 0.5, 0.5, 0]}, "sum to 1"),
        ({"p0": [0.5, 0.5]}, "each cell"),
        ({"labels": ["a", "a", "b"]}, "must differ"),
        ({"labels": [], "edges": [0, 2, 1, 3]}, "ascend"),
        ({"first_round": FIRST}, "only an interactive"),
        ({"method": "interactive-unary", "first_round": FIRST | {"weights": [math.nan] * 4}}, "weights"),
    ],
)
def test_the_client_checks_the_protocol(protocol, changes, words):
    with pytest.raises(InputError, match=words):
        respond(protocol(**changes), "red", person=1)
