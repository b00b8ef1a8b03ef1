"""What a user is told where the planned errors do not hold."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from theory import Reports, analyze_survey, plan_survey, respond_all
from theory.commands.surveying import run_respond
from theory.surveys.answers import Options
from theory.surveys.protocol import read_protocol

HEIGHTS = stats.norm(170, 8)
PEOPLE = HEIGHTS.ppf((np.arange(4000) + 0.5) / 4000)


@pytest.fixture
def binned(protocol):
    def make(edges):
        masses = np.diff(HEIGHTS.cdf(edges)).tolist()
        return read_protocol(protocol(alpha=3, labels=[], edges=edges, p0=[*masses, 1 - sum(masses)]))

    return make


@pytest.fixture
def one_bit():
    stored = read_protocol(Path(__file__).parent / "version_3" / "one-bit-density.json").model_dump()
    return lambda *intervals, **changes: read_protocol(stored | {"intervals": intervals} | changes)


def warns(protocol, answers, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        respond_all(protocol, answers, **options)
    return any("look rounded" in str(warning.message) for warning in caught)


def test_rounding_is_pointed_out_where_it_moves_people_across_edges(binned, one_bit):
    for whole, halfway in (
        (binned([150, 160, 170, 180]), binned([149.5, 159.5, 169.5, 179.5])),
        (one_bit((None, 158), (182, None)), one_bit((None, 158.5), (181.5, None))),
    ):
        assert "Record the answers finely" in str(whole)
        assert [warns(whole, PEOPLE.round(digits)) for digits in (-1, 0, 2, 9)] == [True, True, False, False]
        assert [warns(halfway, PEOPLE.round(digits)) for digits in (-1, 0)] == [True, False]


def test_counts_and_codes_for_no_answer_are_not_rounded_measurements(binned, one_bit):
    counts = one_bit((182, None), integers=True)
    assert not warns(counts, PEOPLE.round()) and "finely" not in str(counts)
    assert not warns(binned([0, 160, 170, 180]), [*PEOPLE.round(2), *[-99] * 2000], missing=-99)


def test_the_command_points_out_rounding(binned, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    binned([150, 160, 170, 180]).save("protocol.json")
    Path("answers.csv").write_text("cm\n" + "".join(f"{height:.0f}\n" for height in PEOPLE))
    run_respond(Path("protocol.json"), Path("answers.csv"), Path("reports.csv"), Options("cm"), 5)
    assert "look rounded" in capsys.readouterr().err


def test_more_reports_than_planned_can_have_less_power_and_say_so():
    problem = {"problem": "private-test", "p0": [0.9, 0.1], "p1": [0.5, 0.5], "alpha": 3, "power": 0.8}
    protocol, flip = plan_survey(problem), 1 / (1 + np.exp(3))
    sizes = np.arange(protocol.users, protocol.users + 8)
    short = stats.binom.sf(stats.binom.isf(0.05, sizes, 0.1 + 0.8 * flip), sizes, 0.5) < 0.8
    cautions = [analyze_survey(protocol, Reports.received(protocol, [0] * size)).cautions for size in sizes]
    assert short.any() and list(map(bool, cautions)) == short.tolist()
