"""The enclosures against closed forms, and against the separate program of `finite_laws.csv`."""

import csv
from pathlib import Path

import mpmath
import pytest

from theory.densities.integrals import general_route
from theory.kernel.absence import NotReached
from theory.l0.enclosures import ratio_law, robust_errors

TABLE = Path(__file__).parents[3] / "numerics" / "l0" / "finite_laws.csv"
ROWS = list(csv.DictReader(TABLE.read_text().splitlines()))
UNIFORM = {"psi": "0", "support": [0, 1]}


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(40):
        yield


def width(enclosure):
    return enclosure.upper - enclosure.lower


def rows(*quantities):
    return [row for row in ROWS if row["quantity"] in quantities]


def place(row):
    return 10 ** int(row["d"].removeprefix("1e")), int(row["k"])


def name(row):
    return " ".join(list(row.values())[:5])


@pytest.mark.parametrize(
    ("c", "d"), [(1, 10), (1, 10**100), ("1/1000", 10**4), (10, 100), (21, 10), (21, 10**30)]
)
def test_the_normal_bayes_error_is_a_normal_tail(setting_of, c, d):
    found = setting_of("-z^2/2", c).enclosed_error("truncated", d, 0)
    assert mpmath.ncdf(-mpmath.mpmathify(c)) in found
    assert width(found) < min(1e-9, 2e-7 * found.lower)


@pytest.mark.parametrize("d", [12, 400])
def test_the_gumbel_bayes_error_is_two_gamma_tails(setting_of, d):
    shift = 2 / mpmath.sqrt(d)
    above = mpmath.gammainc(d, a=shift * d / -mpmath.expm1(-shift), regularized=True)
    below = mpmath.gammainc(d, b=shift * d / mpmath.expm1(shift), regularized=True)
    found = setting_of("-z - exp(-z)", 1).enclosed_error("clipped", d, 0)
    assert (above + below) / 2 in found and width(found) < 1e-9


def test_the_uniform_errors_are_binomial_tails(setting_of):
    """A share 0.06 of the readings settles the label, the others say nothing, and half the ties err."""
    setting, share = setting_of(UNIFORM, "3/10"), mpmath.mpf(6) / 100
    masses = [mpmath.binomial(100, n) * share**n * (1 - share) ** (100 - n) for n in range(5)]
    assert masses[0] / 2 in setting.enclosed_error("truncated", 100, 0)
    truncated = setting.enclosed_error("truncated", 100, 2)
    assert sum(masses) / 2 in truncated and width(truncated) < 5e-3
    assert sum(masses[:4]) + masses[4] / 2 in setting.enclosed_error("clipped", 100, 2)
    optimum, route = setting.enclosed_optimum(100, 2)
    assert route == "midpoint" and 0 <= sum(masses) / 2 - optimum.lower < 1e-10


@pytest.mark.parametrize("row", rows("truncated", "clipped", "bayes")[::3], ids=name)
def test_an_error_holds_the_reference_and_has_its_width(setting_of, row):
    (d, k), classifier = place(row), "clipped" if row["quantity"] == "clipped" else "truncated"
    found = setting_of(row["psi"], row["c"]).enclosed_error(classifier, d, k)
    assert found.lower - float(row["error"]) <= float(row["value"]) <= found.upper + float(row["error"])
    assert width(found) < (
        1e-9 if k == 0 else 5e-3 if classifier == "truncated" else 1e-9 if d >= 10**4 else 2e-3
    )


@pytest.mark.parametrize("row", rows("erasure", "exact-count")[::4], ids=name)
def test_the_proved_lower_bound_reaches_erasure_and_stays_under_the_exact_count(setting_of, row):
    setting = setting_of(row["psi"], row["c"])
    found, best = setting.enclosed_optimum(*place(row))[0], setting.lower_bound(*place(row))[0]
    assert found.lower <= best.upper + 1e-5 and best.lower <= found.upper
    assert row["quantity"] != "erasure" or found.lower > float(row["value"]) - 0.002


@pytest.mark.parametrize(
    ("psi", "c", "d", "k", "most"),
    [
        ("-z^2/2", 1, 10, 1, 2e-3),  # Nearly a lattice.
        ("-sqrt(1 + z^2)/2", "7/2", 14, 1, 2e-3),  # Often no reading is clipped.
        ("-|z|", 1, 100, 2, 2e-3),
        ("-|z|", 1, 10**12, 10**5, 1e-5),  # Berry and Esseen.
        ("-log(1 + z^2)", 1, 10**100, 10**25, 1e-9),  # The level is the largest LLR, to 17 digits.
    ],
)
def test_each_way_to_the_clipped_error_holds_the_floats(setting_of, psi, c, d, k, most):
    setting = setting_of(psi, c)
    found, estimate = setting.enclosed_error("clipped", d, k), setting.error("clipped", d, k)
    assert found.lower <= estimate.upper and estimate.lower <= found.upper and width(found) < most


def test_past_the_breakdown_the_clipped_classifier_is_constant(setting_of):
    found = setting_of("-z^2/2", 1).enclosed_error("clipped", 100, 4)
    assert found.lower == found.upper == 0.5


def test_a_small_robust_error_is_known_within_a_factor(setting_of):
    """At d = 1e100 and k = d^(1/4) both errors are Q(c), to twenty digits."""
    setting = setting_of("-z^2/2", 10)
    for classifier in ("truncated", "clipped"):
        assert mpmath.ncdf(-10) in setting.enclosed_error(classifier, 10**100, 10**25)
        found = setting.enclosed_error(classifier, 10**4, 10)
        assert mpmath.ncdf(-10) < found.lower <= found.upper < 2.1 * found.lower < 1e-19


def test_the_truncated_width_falls_with_d(setting_of):
    setting = setting_of("-z^2/2", 1)
    widths = [width(setting.enclosed_error("truncated", 100**n, 10**n // 5)) for n in (1, 3, 10)]
    assert widths[0] > 3 * widths[1] > 300 * widths[2]


def test_a_result_does_not_depend_on_what_was_asked_before(setting_of):
    def last(*questions):
        robust_errors._labels.cache_clear()
        setting = setting_of("-z^4", "1/2")
        return [setting.enclosed_error(classifier, 10**6, k) for classifier, k in questions][-1]

    assert last(("clipped", 50)) == last(("truncated", 0), ("truncated", 9), ("clipped", 49), ("clipped", 50))


def test_the_work_is_bounded(setting_of, monkeypatch):
    setting = setting_of("-z^4 + z^2/7", 1)
    monkeypatch.setattr(general_route, "WORK_PER_BIT", 1)
    found = setting.enclosed_error("clipped", 100, 1)
    assert isinstance(found, NotReached) and "limit on work" in found.reason


def test_a_short_sum_with_atoms_gets_a_grid(setting_of):
    setting = setting_of("-|z| + z/3", 1)
    found, estimate = setting.enclosed_error("truncated", 11, 1), setting.error("truncated", 11, 1)
    assert estimate.value in found and width(found) < 0.05


def test_the_rules_count_as_work_too(setting_of, monkeypatch):
    monkeypatch.setattr(ratio_law, "MOST_RULES", 20)
    found = setting_of("-z^2/2 - z^4/7", 1).enclosed_error("truncated", 100, 1)
    assert isinstance(found, NotReached) and "limit on work" in found.reason
