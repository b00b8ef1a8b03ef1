"""The one-line API, against textbook formulas evaluated by mpmath."""

import doctest

import matplotlib
import mpmath
import numpy as np
import pytest
import sympy
from flint import ctx

import numerics
import theory
import theory.running.one_liners


@pytest.fixture(autouse=True)
def fifty_digits():
    with mpmath.workdps(50):
        yield


def holds(enclosure, expected):
    return (
        enclosure.lower - 1e-45 <= expected <= enclosure.upper + 1e-45
        and enclosure.upper - enclosure.lower < 1e-29
    )


def test_a_string_an_expression_and_a_name_agree():
    x = sympy.Symbol("x")
    for described in ("1/(1 + z^2)", 1 / (1 + x**2), {"family": "cauchy"}):
        assert holds(theory.fisher_information(described), 0.5)
    assert holds(theory.fisher_information("-z^4", log=True), 12 * mpmath.gamma(0.75) / mpmath.gamma(0.25))


def test_divergences_between_two_normals():
    narrow, wide = "exp(-z^2/2)", "exp(-(z - 1)^2/8)"
    assert holds(theory.kl_divergence(narrow, wide), mpmath.log(2) - 0.25)
    assert holds(
        theory.hellinger2(narrow, wide), 1 - mpmath.sqrt(mpmath.mpf(4) / 5) * mpmath.exp(-mpmath.mpf(1) / 20)
    )
    assert holds(theory.total_variation(narrow, "exp(-(z - 1)^2/2)"), mpmath.erf(1 / mpmath.sqrt(8)))


def test_a_log_density_given_as_a_density_gets_a_hint():
    with pytest.raises(theory.InputError, match="log=True"):
        theory.fisher_information("-z^4")


def test_what_does_not_exist_is_not_a_number():
    with pytest.raises(numerics.OutOfReach):
        theory.fisher_information({"family": "uniform"})


def test_the_floating_point_side_is_one_call_away():
    # For normal noise the Bayes error is Q(c) at every d.
    error = numerics.bayes_error(theory.noise("exp(-z^2/2)"), 1.5, 1000)
    assert error.lower <= mpmath.ncdf(-1.5) <= error.upper


def test_calls_leave_global_state_alone():
    def state():
        return mpmath.mp.prec, ctx.prec, str(np.random.get_state()), dict(matplotlib.rcParams), np.geterr()  # noqa: NPY002

    before = state()
    theory.total_variation("exp(-abs(z))", "exp(-z^2)")
    report = theory.verify(
        {"psi": "-z^4", "d": 100, "k": 1, "trials": 200}, only="truncated_error,fisher,assumption-4"
    )
    assert "assumption" in report._repr_html_().lower()
    assert state() == before


def test_every_public_name_is_documented(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/reference/api.md").read_text(encoding="utf-8")
    for package in (theory, numerics):
        for name in package.__all__:
            assert getattr(package, name).__doc__ and f"`{name}" in manual


def test_the_examples_in_the_manual_run(pytestconfig):
    page = pytestconfig.rootpath / "docs/reference/api.md"
    examples = doctest.DocTestParser().get_doctest(
        page.read_text(encoding="utf-8").replace("```", ""), {}, "api", None, 0
    )
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted and not outcome.failed
    assert not doctest.testmod(theory.running.one_liners).failed


@pytest.mark.parametrize("places", [40, 100])
def test_normals_that_nearly_agree_have_their_digits(places):
    mp = mpmath.mp.clone()
    mp.dps = 400
    gap = mp.mpf(10) ** -places
    truths = {
        theory.total_variation: mp.erf(gap / mp.sqrt(8)),
        theory.kl_divergence: gap**2 / 2,
        theory.hellinger2: -mp.expm1(-(gap**2) / 8),
    }
    for distance, truth in truths.items():
        found = distance("exp(-z^2/2)", f"exp(-(z - 1e-{places})^2/2)")
        assert found.lower <= truth <= found.upper
        assert found.upper - found.lower < truth * 1e-30


def test_no_bound_of_a_distance_leaves_its_range():
    assert theory.kl_divergence("1/cosh(z/2)^2", "exp(-z)/(1 + exp(-z))^2", digits=5).lower == 0
    assert theory.total_variation("exp(-z^2/2)", "exp(-(z - 100)^2/2)").upper == 1
