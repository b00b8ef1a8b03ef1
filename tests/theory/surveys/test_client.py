import math
import random
import subprocess
import sys

import numpy as np
import pytest

from theory.errors import InputError
from theory.surveys.client import MISSING, Client, identity, respond
from theory.surveys.protocol import read_protocol

USERS = 200_000
E = math.e
FIRST = {"users": 10, "totals": [5, 5, 5, 5], "weights": [1e9, -7, 0.5, 0]}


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


def test_the_second_round_is_private_whatever_the_weights(protocol, repeatable):
    client = Client(read_protocol(protocol(method="interactive-unary", first_round=FIRST)))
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


def test_each_person_belongs_to_exactly_one_round(protocol):
    first, second = (
        protocol(method="interactive-unary"),
        protocol(method="interactive-unary", first_round=FIRST),
    )
    asked = np.array([[respond(p, "red", person=i) is not None for p in (first, second)] for i in range(200)])
    assert (asked.sum(axis=1) == 1).all()
    assert 70 < asked[:, 0].sum() < 130
    assert identity(" 007.0") == identity("7") != identity("70")
    with pytest.raises(InputError, match="person"):
        respond(first, "red")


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
        ({"version": 2}, "version '2'"),
        ({"format": "other"}, "not a survey's protocol"),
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
