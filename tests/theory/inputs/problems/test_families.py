import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats
from sympy import Rational

import numerics
import theory
from theory.distributions import j, z
from theory.errors import InputError
from theory.inputs.problems.families import FAMILIES
from theory.inputs.problems.loading import load

SECOND_NAMES = {"normal": "norm", "student-t": "t", "gumbel": "gumbel_r"}
SHAPES = {
    "crystalball": [(2, 3), (0.5, 1.5)],
    "genextreme": [(0.3,), (0,), (-0.4,)],
    "genhyperbolic": [(0.5, 1.5, -0.5), (-1.2, 2, 1)],
    "gengamma": [(1.7, 2.6), (1.7, -0.8)],
    "genpareto": [(0.3,), (0,), (-0.4,)],
    "erlang": [(3,)],
    "johnsonsu": [(-1.7, 2.6)],
    "kappa4": [(h, k) for h in (-0.3, 0, 0.4) for k in (-0.2, 0, 0.3)],
    "norminvgauss": [(1.25, -0.5)],
    "pearson3": [(0.1,), (0,), (-2,), (1.3,)],
    "skewcauchy": [(0.5,), (-0.3,)],
    "skewnorm": [(4,), (0,), (-1.5,)],
    "trapezoid": [(0.25, 0.6), (0, 1), (0.5, 0.5)],
    "triang": [(0.3,), (0,), (1,)],
    "truncnorm": [(-1, 2.5), (0, np.inf), (-np.inf, -1)],
    "bernoulli": [(0.3,), (0,), (1,)],
    "betabinom": [(7, 1.7, 0.6)],
    "binom": [(12, 0.3), (4, 0), (4, 1), (0, 0.5)],
    "geom": [(0.3,), (1,)],
    "hypergeom": [(20, 7, 12), (20, 15, 12)],
    "nbinom": [(2.5, 0.3), (3, 1)],
    "poisson": [(2.5,), (0,)],
    "randint": [(-2, 5)],
}
MEMBERS = [
    (name, shapes)
    for name, family in FAMILIES.items()
    for shapes in SHAPES.get(name, [(1.7, 2.6)[: len(family.shapes)]])
    if name != "huber"
]


def p0_of(law):
    return load({"problem": "private-test", "p0": law, "p1": law, "alpha": 1}).p0


@pytest.mark.parametrize(("name", "shapes"), [m for m in MEMBERS if not FAMILIES[m[0]].discrete], ids=str)
def test_a_density_is_scipys_up_to_a_constant(name, shapes):
    generator = getattr(stats, SECOND_NAMES.get(name, name))
    reference = generator(*shapes, -0.7, 2.4)
    keys = dict(zip((generator.shapes or "").replace(",", " ").split(), shapes, strict=True))
    density = load({"family": name, "parameters": keys | {"loc": -0.7, "scale": 2.4}}).density
    assert load({"psi": reference}).density == density
    # SciPy's vonmises goes round for ever, and its pearson3 gives the whole line for every skew.
    ends = (stats.vonmises_line(*shapes, -0.7, 2.4) if name == "vonmises" else reference).support()
    if name == "pearson3" and shapes[0]:
        ends = sorted([-0.7 - 4.8 / shapes[0], np.inf * shapes[0]])
    assert [float(end) for end in density.support] == pytest.approx(ends)
    low = max(ends[0], min(ends[1], 0) - 12)
    points = low + (min(ends[1], low + 20) - low) * np.array([0.03, 0.2, 0.45, 0.7, 0.97])
    theirs = reference.logpdf(points)
    ours = np.array([float(density.psi.subs(z, Rational(x))) for x in points])
    assert np.ptp(ours - theirs) < 1e-11 * max(1, abs(theirs).max())


@pytest.mark.parametrize(("name", "shapes"), [m for m in MEMBERS if FAMILIES[m[0]].discrete], ids=str)
def test_a_mass_function_is_scipys_up_to_a_factor(name, shapes):
    reference = getattr(stats, name)(*shapes, -3)
    law, cells = p0_of(reference), np.arange(-10, 20)
    inside = np.array([bool(law.support[0] <= int(cell) <= law.support[1]) for cell in cells])
    assert list(inside) == list(reference.pmf(cells) > 0)
    ours = np.log([float(law.weight.subs(j, int(cell))) for cell in cells[inside]])
    assert np.ptp(ours - reference.logpmf(cells[inside])) < 1e-11
    assert ", ".join(FAMILIES[name].shapes) == reference.dist.shapes


def test_hubers_density_is_minus_hubers_loss():
    psi = load({"family": "huber", "parameters": {"corner": 1.5, "loc": 1, "scale": 2}}).density.psi
    for x in (-9, -2, 0, 3.5, 4.5):
        assert float(psi.subs(z, x)) == pytest.approx(-special.huber(1.5, (x - 1) / 2))


def test_a_shape_may_be_symbolic():
    (df,) = load({"family": "student-t", "parameters": {"df": "positive"}}).density.parameters
    assert (df.name, df.is_positive) == ("df", True)


def test_no_name_of_scipys_is_taken_for_another_law():
    names = [
        name
        for name in dir(stats)
        if isinstance(getattr(stats, name), stats.rv_continuous | stats.rv_discrete)
    ]
    for name in [*sorted({*names} - {*FAMILIES}), "pearson4", "pareto2", "skew-t", "logitnormal", "lognorm3"]:
        with pytest.raises(InputError, match=f"'{name}' is not a known family. Give its formula"):
            load({"family": name})


@pytest.mark.parametrize(
    ("written", "meant"),
    [("Skew-Normal", "skewnorm"), ("gaussian", "normal"), ("logistc", "logistic"), ("stats.t", "t")],
)
def test_another_spelling_is_suggested(written, meant):
    with pytest.raises(InputError, match=f"Did you mean {meant}\\?"):
        load({"family": written})


class Wider(type(stats.norm)):
    def _pdf(self, x):
        return stats.norm.pdf(x, scale=2)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (stats.nct(14, 0.2), "SciPy's nct has no stored formula"),
        (Wider(name="norm")(), "'Wider' is a class of your own"),
        (type(stats.norm)(name="laplace")(), "custom distribution"),
        (type(stats.norm)(a=0, name="norm")(), "custom distribution"),
        (stats.rv_histogram(([1, 2], [0, 1, 2]), name="uniform"), "rv_histogram is a custom"),
        (stats.multivariate_normal([0, 0]), "multivariate_normal has no stored formula"),
        (stats.truncate(stats.Normal(), 0, 1), "has no stored formula"),
        (stats.norm([0, 1]), "2 values of loc"),
        (stats.gamma, "not frozen, and needs its a"),
        (stats.gamma(-1), "The a of gamma must be positive"),
        (stats.norm(np.inf), "must be finite"),
        (stats.truncnorm(2, 1), "truncnorm needs a < b"),
        (stats.poisson(2), "discrete"),
    ],
)
def test_what_is_not_a_stored_density_is_refused(law, message):
    for read in (theory.fisher_information, theory.noise, lambda law: load({"density": law})):
        with pytest.raises(InputError, match=message):
            read(law)


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(np.int64(1), np.float32(0.1)),
        stats.norm(scale=np.array(0.1), loc=1.0),
        stats.Normal(mu=1, sigma=0.1),
    ],
)
def test_parameters_are_read_however_they_are_given(law):
    assert 100 in theory.fisher_information(law)


def test_a_report_stores_the_family_as_text():
    report = theory.verify({"psi": stats.t(5, scale=np.float64(2)), "trials": 0}, only="fisher")
    assert report.input["family"] == "t"
    assert report.input["parameters"] == {"df": "5", "scale": "2.0"}
    assert theory.verify(report.input, only="fisher").quantities == report.quantities


def test_a_survey_is_planned_for_scipys_laws():
    keys = {"problem": "private-test", "alpha": 1}
    formulas = {f"p{i}": {"pmf": f"{mean}^j/j!", "support": [0, "inf"]} for i, mean in enumerate((1, 2))}
    planned = theory.plan_survey(keys | {"p0": stats.poisson(1), "p1": stats.poisson(mu=2)})
    assert planned.users == theory.plan_survey(keys | formulas).users


def test_numerics_takes_scipys_laws_through_noise():
    error = numerics.bayes_error(theory.noise(stats.norm(3, 2)), 1.0, 100)
    assert error.value == pytest.approx(stats.norm.sf(0.5))
    with pytest.raises(TypeError, match=r"theory\.noise"):
        numerics.bayes_error(stats.norm(3, 2), 1.0, 100)


def test_a_support_truncates_a_discrete_family():
    assert p0_of({"pmf": stats.poisson(2), "support": [1, 4]}).support == (1, 4)


def test_two_circles_cut_at_different_points_are_refused():
    with pytest.raises(InputError, match="on the circle"):
        theory.kl_divergence(stats.vonmises(2), stats.vonmises(2, loc=1))


def test_a_family_needs_no_scipy_stats():
    code = "import sys, theory; theory.noise({'family': 'norm'}); sys.exit('scipy.stats' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
