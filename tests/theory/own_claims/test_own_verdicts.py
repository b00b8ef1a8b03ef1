"""The verdicts on a user's own claims. The truths are those of the normal, Laplace and Student laws."""

import random
from dataclasses import replace

import mpmath
import pytest

import theory
from theory.densities.integrals.single import Integrals
from theory.kernel.enclosure import Enclosure

NORMAL = {"psi": "-z^2/2", "d": [100, "1e20"], "k": [0, 3], "trials": 0}
QUARTIC = {"psi": "-z^4", "d": 100, "k": [0, 2], "trials": 0}
SURVEY = {
    "problem": "private-test",
    "p0": [0.9, 0.1],
    "p1": [0.7, 0.3],
    "alpha": 1,
    "n": [100, 1000],
    "trials": 0,
}


def student(df):
    return {"family": "student-t", "parameters": {"df": df}, "d": 100}


def checked(problem, text):
    return theory.verify(problem | {"claims": {"mine": text}}, only="mine").claim("mine")


def test_the_example_is_proved(pytestconfig):
    names = ["cramer-rao", "light-tails", "pinsker"]
    report = theory.verify(pytestconfig.rootpath / "examples" / "own-claims.yaml", only=names)
    assert [report.claim(name).verdict for name in names] == ["proved"] * 3 and report.exit_status == 0
    assert report.claim("pinsker").witness["covers"] == "at the file's 2 values of d only"
    assert report.claim("self-check").verdict == "confirmed"
    mass, fourth = (mpmath.quad(lambda z, n=n: z**n * mpmath.exp(z**2 - z**6), [0, 1, 3]) for n in (0, 4))
    assert float(report.quantity("light-tails", side="expect(z^4)").value) == pytest.approx(fourth / mass)


@pytest.mark.parametrize(
    ("problem", "text", "verdict"),
    [
        (NORMAL, "0 < hellinger2 ≤ tv <= sqrt(kl/2) < 1", "proved"),
        (NORMAL, "0 < tv < hellinger2 < 1", "refuted"),
        (NORMAL, "fisher*variance >= 1", "undecided"),
        (NORMAL, "fisher*variance > 1", "undecided"),
        (NORMAL, "fisher*variance == 1", "undecided"),
        (NORMAL, "fisher*variance ≥ 1 - 1e-20", "proved"),
        (NORMAL, "fisher*variance >= 1 + 1e-100", "refuted"),
        (NORMAL | {"digits": 3}, "fisher != 1.0000001", "proved"),
        (NORMAL | {"d": "1e100"}, "tv < sqrt(2/pi)*mu", "proved"),
        (NORMAL, r"tv \le \sqrt{\frac{kl}{2}}", "proved"),
        (NORMAL, "np.where(k > 0, k, 1) >= 1 && (k > 0)*k == k", "proved"),
        (NORMAL, r"\sqrt{d} != c and d \ne c and \sqrt{d} \mu == c", "proved"),
        (NORMAL, "mean = 0", "proved"),
        (NORMAL, "mean < 0", "refuted"),
        (NORMAL, "sqrt(d)*mu == c and tv <= tv", "proved"),
        (NORMAL, "tv < tv", "refuted"),
        (NORMAL, "k/k == 1", "undecided"),
        (NORMAL, "k == 0 or k/k == 1", "proved"),
        (NORMAL, "sqrt(tv - 1)^2 < 0", "undecided"),
        (NORMAL, "exp(-d) > 0 and (-1)^d == 1", "proved"),
        (NORMAL, "piecewise(1, d > 100, 2) > 1", "refuted"),
        (NORMAL, "0.158 < expect(z > 1) < 0.159", "proved"),
        (NORMAL, "1.99 < expect((z - expect(z^2))^2) < 2.01", "proved"),
        (NORMAL, "1 < expect(exp(mu*z)) < 1 + mu^2", "proved"),
        (NORMAL, "expect(|z - variance|) > 0", "undecided"),
        ({"psi": "-(z - 5)^2/8"}, "2.99 < expect((z - mean)^4/variance^2) < 3.01", "proved"),
        ({"family": "laplace"}, "0.99 < expect(score^2) < 1.01", "proved"),
        ({"density": "piecewise(1 - |z|, |z| < 1, 0)"}, "-0.51 < expect(psi) < -0.49", "proved"),
        (student(3), "expect(z^4) < 3*variance^2", "refuted"),
        (student(3), "mean == 0 and expect(-z^4) < -1e100", "proved"),
        (student(2), "fisher*variance >= 1 and 1/variance == 0", "proved"),
        (student(2), "variance - variance >= 0", "undecided"),
        (student(2), "variance/variance == 1", "undecided"),
        (student(2), "0*variance == 0", "undecided"),
        (student(2), "log(-variance) > 0", "undecided"),
        (student(2), "(-variance)^(-1/2) == 0", "undecided"),
        (student(2), "(-variance)^3 == -inf", "proved"),
        (student(1), "mean == mean", "undecided"),
        (student(1), "variance > 0", "undecided"),
        ({"density": "z*(1 - z)", "support": [0, 1]}, "fisher < inf", "refuted"),
        ({"family": "arcsine"}, "fisher == inf and mean_abs_score == inf", "proved"),
        ({"family": "uniform"}, "fisher > 0", "undecided"),
        ({"family": "uniform", "d": 100}, "tv <= sqrt(kl/2)", "proved"),
        ({"psi": "-(z - a)^2", "parameters": {"a": "real"}}, "fisher > 0", "undecided"),
        ({"psi": "-c*z^2", "parameters": {"c": 2}, "c": 3}, "parameter_c + 1 == problem_c", "proved"),
        ({"psi": "-(z - mu)^2", "parameters": {"mu": 2}}, "|mean - mu| < 1e-20", "proved"),
        (QUARTIC, "bayes_error <= truncated_error", "proved"),
        (QUARTIC, "bayes_error < clipped_error", "refuted"),
        (QUARTIC, "window_error > limit_error", "confirmed"),
        (QUARTIC, "window_error < 0.3", "contradicted"),
        (SURVEY, "tv == 0.2 and risk_lower <= risk <= 2*exp(-n*alpha^2/1000)", "proved"),
        (SURVEY, "risk < 0.1", "refuted"),
    ],
)
def test_verdicts(problem, text, verdict):
    assert checked(problem, text).verdict == verdict


def test_a_refutation_names_the_failing_point_and_both_sides():
    claim = checked(NORMAL, "k*tv <= sqrt(d)*kl")
    assert claim.verdict == "refuted" and claim.witness["at"] == "d = 100, k = 3"
    assert float(claim.witness["k*tv"]) == pytest.approx(3 * mpmath.erf(0.1 / 2**0.5), rel=1e-5)
    assert float(claim.witness["sqrt(d)*kl"]) == pytest.approx(0.2)


def test_a_wide_side_is_shown_by_the_ends_that_decide():
    claim = checked({"family": "laplace"}, "floor(variance) > 1/2")
    assert (claim.verdict, claim.witness["floor(variance)"]) == ("proved", "[1.00000, 2.00000]")


def test_a_computed_error_decides_what_its_wide_enclosure_cannot():
    report = theory.verify(QUARTIC | {"k": 2}, only="truncated_error")
    proved, computed = (
        report.quantity("truncated_error", d=100, k=2, route=route) for route in ("arb", "law")
    )
    bound = (float(proved.upper) + float(computed.upper)) / 2
    assert checked(QUARTIC, f"truncated_error < {bound}").verdict == "confirmed"
    assert checked(QUARTIC, f"k == 0 or truncated_error > {bound}").verdict == "contradicted"
    assert checked(QUARTIC, f"truncated_error > {bound}").verdict == "refuted"


def test_a_sweep_of_c_is_checked_at_each_point():
    claims = {"small": "tv < 0.1", "positive": "tv > 0"}
    report = theory.verify(NORMAL | {"c": [1, 2], "claims": claims}, only=list(claims))
    assert [point.claim("small").verdict for point in report.points] == ["proved", "refuted"]
    small = report.claim("small")
    assert (small.verdict, small.witness["shown for"], small.witness["at"]) == ("refuted", "c = 2", "d = 100")
    assert "2 points only" in report.claim("positive").reason
    assert float(report.quantity("tv", c=2, d=100).value) == pytest.approx(mpmath.erf(0.2 / 2**0.5))


def test_c_is_swept_beside_a_parameter_of_that_name():
    report = theory.verify({"psi": "-c*z^2", "parameters": {"c": [1, 2]}, "c": [1, 3]}, only="critical_kappa")
    found = float(report.quantity("critical_kappa", c=3, **{"parameter c": 2}).value)
    assert len(report.points) == 4 and found == pytest.approx(3 * (2 / mpmath.pi) ** 0.5)


@pytest.mark.parametrize(
    ("planted", "verdict"),
    [
        (lambda honest: honest, "proved"),
        (lambda honest: Enclosure(honest.lower / 4, honest.upper / 4), "refuted"),
        # Too wide to decide, which leaves it to mpmath's value.
        (lambda honest: Enclosure(honest.lower / 4, honest.upper), "confirmed"),
        (lambda honest: replace(honest, basis="computed"), "confirmed"),
        (lambda honest: Enclosure(mpmath.nan, mpmath.nan), "undecided"),
    ],
)
def test_a_planted_fault_in_the_fisher_information_turns_the_verdict(monkeypatch, planted, verdict):
    honest = Integrals.fisher.func
    monkeypatch.setattr(Integrals, "fisher", property(lambda self: planted(honest(self))))
    assert checked({"psi": "-z^6 + z^2"}, "fisher*variance >= 1").verdict == verdict


def random_term(rng, depth, values):
    """Return a formula and its value, which is None if it has no real one."""
    if not depth:
        name = rng.choice(list(values))
        return name, values[name]
    (a, x), (b, y) = (random_term(rng, rng.randrange(depth), values) for _ in range(2))
    text, operands, function = rng.choice(
        [
            (f"({a} + {b})", (x, y), lambda: x + y),
            (f"({a} - {b})", (x, y), lambda: x - y),
            (f"({a}*{b})", (x, y), lambda: x * y),
            (f"({a}/{b})", (x, y), lambda: x / y),
            (f"max({a}, {b})", (x, y), lambda: max(x, y)),
            (f"({a})^3", (x,), lambda: x**3),
            (f"sqrt({a})", (x,), lambda: mpmath.sqrt(x)),
            (f"log({a})", (x,), lambda: mpmath.log(x)),
            (f"cos({a})", (x,), lambda: mpmath.cos(x)),
            (f"Phi({a})", (x,), lambda: mpmath.ncdf(x)),
            (f"abs({a})", (x,), lambda: abs(x)),
        ]
    )
    try:
        value = None if None in operands else function()
    except ZeroDivisionError:
        value = None
    return text, value if isinstance(value, mpmath.mpf) and mpmath.isfinite(value) else None


def test_random_claims_agree_with_mpmath():
    rng, claims, truths = random.Random(16), {}, {}
    with mpmath.workdps(60):
        mu = mpmath.mpf(1) / 10
        values = {
            "tv": mpmath.erf(mu / mpmath.sqrt(2)),
            "kl": 2 * mu**2,
            "mu": mu,
            "k": 3 + 0 * mu,
            "mean": 0 * mu,
        }
        for name in map(str, range(100)):
            (a, x), (b, y) = (random_term(rng, 3, values) for _ in range(2))
            if None in (x, y) or abs(x - y) > 1e-40:
                claims[name], truths[name] = f"{a} < {b}", None if None in (x, y) else bool(x < y)
    report = theory.verify(NORMAL | {"d": 100, "k": 3, "claims": claims}, only=list(claims))
    words = {True: "proved", False: "refuted", None: "undecided"}
    wrong = [name for name in claims if report.claim(name).verdict not in (words[truths[name]], "undecided")]
    missed = [name for name in claims if report.claim(name).verdict != words[truths[name]]]
    assert [claims[name] for name in wrong] == [] and len(missed) < 5 and set(truths.values()) == set(words)
