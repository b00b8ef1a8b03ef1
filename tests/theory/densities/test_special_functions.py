"""SciPy's densities as a user types them, and others with special functions, get their verdicts and numbers.

The Fisher informations in `scipy_densities.json` were computed apart from this program.
"""

import json
import math
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import stats
from sympy import Rational

import theory
from tests.theory.densities.families import assert_holds
from theory.densities.assumptions.decide import examine
from theory.densities.crosscheck.bessel_series import besselk
from theory.densities.crosscheck.definitions import from_definitions
from theory.densities.integrals.single import integrate
from theory.errors import NotADensity
from theory.inputs.formulas.reader import read_density
from theory.inputs.problems.loading import load
from theory.kernel.absence import DoesNotExist
from theory.typeset import plain, tex

ROWS = json.loads((Path(__file__).parent / "scipy_densities.json").read_text())


def density(formula):
    return read_density(formula, log=False)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_scipys_densities(row):
    q = load({key: row[key] for key in ("density", "parameters", "support")}).density
    assert list(examine(q).verdicts.values()) == row["expected_verdicts"]
    if row["fisher"] == "inf":
        assert isinstance(integrate(q).fisher, DoesNotExist)
    else:
        assert_holds(integrate(q).fisher, row["fisher"], known=14)


@pytest.mark.parametrize(
    "keys",
    [
        {"density": "1/sqrt(z*(1 - z))", "support": [0, 1]},
        {"density": "-log(z)", "support": [0, 1]},
        {"density": "besselk(0, abs(z))"},
    ],
)
def test_an_unbounded_density_has_an_infinite_fisher_information(keys):
    assert "unbounded at z = 0, so its Fisher information" in integrate(load(keys).density).fisher.reason


def test_the_variance_gamma_law_is_as_smooth_as_its_order():
    # |z|^v K_v(|z|) is analytic but for a term |z|^(2v), which has a logarithm if v is whole.
    rough, smooth = (examine(density(f"abs(z)^{v}*besselk({v}, abs(z))")).verdicts for v in (1, 2))
    assert (rough["assumption-1"], smooth["assumption-1"]) == ("refuted", "proved")


def test_k_of_a_negative_argument_is_no_density():
    with pytest.raises(NotADensity, match="besselk is not a real number"):
        examine(density("besselk(1, z)"))


@pytest.mark.parametrize(
    "tail", ["Phi(3*z)", "(1 + erf(3*z/sqrt(2)))", "(1 - Phi(-3*z))", "erfc(-3*z/sqrt(2))"]
)
def test_the_skew_normal_however_it_is_written(tail):
    formula = f"exp(-z^2/2)*{tail}"
    assert float(integrate(density(formula)).mean.lower) == pytest.approx(3 / math.sqrt(5 * math.pi))
    noise, x = theory.noise(formula), np.array([-1e100, -1e8, -40, -1, 2, 1e8])
    expected = stats.skewnorm(3).logpdf(x + noise.centre) - stats.skewnorm(3).logpdf(noise.centre)
    assert noise.psi(x) == pytest.approx(expected, rel=1e-12)


def test_floats_of_a_bessel_density_stay_right_far_out_and_pickle():
    noise = pickle.loads(pickle.dumps(theory.noise("besselk(1/3, sqrt(1 + z^2))")))
    x = np.array([0.5, 30, 1e3, 1e12, 1e200])
    with mpmath.workdps(30):
        k = [mpmath.log(mpmath.besselk(mpmath.mpf(1) / 3, mpmath.hypot(1, point))) for point in (0, *x)]
    assert noise.psi(x) == pytest.approx([float(value - k[0]) for value in k[1:]], rel=1e-12)
    assert noise.score(x[-2:]) == pytest.approx([1 + 0.5e-12, 1], rel=1e-13)


@pytest.mark.parametrize("order", [0, 1, -3, 0.25, 2 + 2**-40, 60.5])
def test_the_cross_checks_bessel_series(order):
    with mpmath.workprec(100):
        for x in map(mpmath.mpf, (1e-20, 0.1, 0.7, 5.3, 12, 69.49, 71)):
            assert abs(besselk(mpmath.mpf(order), x, 100) / mpmath.besselk(order, x) - 1) < 2**-95


def test_both_routes_agree_on_a_bessel_density():
    q, mu = density("besselk(1, sqrt(1 + z^2))*exp(z/2)"), Rational(1, 10)
    second = from_definitions(q, {"fisher", "kl"}, [mu], digits=12)
    for first, key in ((integrate(q).fisher, ("fisher", None)), (integrate(q).kl(mu), ("kl", mu))):
        assert first.basis == "enclosed" and first.overlaps(second[key])
        assert second[key].upper - second[key].lower < 1e-10


def test_lgamma_of_a_large_number_normalises_a_gamma_law():
    q = load({"psi": "99999*log(z) - z - lgamma(1e5)", "support": [0, "inf"]}).density
    log_mass = integrate(q).log_normalizer
    assert -1e-25 < log_mass.lower <= 0 <= log_mass.upper < 1e-25


def test_special_functions_are_printed_as_they_are_read():
    q = density("besselk(1/3, 1 + z^2)^2*Phi(z)*atan(2 + z^2)*asinh(1 + z^2)*lgamma(1e4)*besseli(1, 2)")
    assert read_density(plain(q.psi), log=True) == q
    assert r"K_{\frac{1}{3}}" in tex(q.psi) and r"\operatorname{erfc}" in tex(q.psi)
