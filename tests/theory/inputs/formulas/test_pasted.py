"""Formulas as people paste them. The expected values are SciPy's, with their constant factors."""

import math
import random

import pytest
import sympy
from scipy import stats
from sympy import Rational, exp

import theory
from theory.distributions import j, z
from theory.errors import InputError
from theory.inputs.formulas.reader import read_number, read_pmf, read_psi
from theory.inputs.problems.loading import load
from theory.typeset import brief, plain, tex

VALUES = {"mu": "1/2", "sigma": 2, "alpha": 3, "beta": "5/2", "gamma": "3/2", "λ": 2, "nu": 5, "a": 2, "b": 3}
PARAMETERS = {name: Rational(value) for name, value in (VALUES | {"x_0": 1, "s1": 3}).items()}
NORMAL, MOVED, WAIT = stats.norm().pdf, stats.norm(0.5, 2).pdf, stats.expon(scale=0.5).pdf

PASTED = {
    "np.exp(-x**2/2)/np.sqrt(2*np.pi)": NORMAL,
    "lambda t: math.e**(-pow(t, 2)/2) / math.sqrt(2*math.pi)": NORMAL,
    "def pdf(u, mu, sigma):\n    return scipy.stats.norm.pdf(u, mu, sigma)": MOVED,
    "f = lambda a, x: np.where(x >= 0, a*np.exp(-a*x), 0)": WAIT,
    "((x > 0) & (x < 2))/2": stats.uniform(0, 2).pdf,
    "special.expit(x)*special.expit(-x)": stats.logistic.pdf,
    "np.power(1 + np.square(x), -1)/M_PI": stats.cauchy.pdf,
    "f = @(x) 1./sqrt(2.*pi).*exp(-x.^2./2);": NORMAL,
    "y = a.*exp(-a.*x).*(x>=0)": WAIT,
    "f <- function(y) { 2*dnorm(y)*pnorm(a*y) }": stats.skewnorm(2).pdf,
    "Exp[-x^2/2]/Sqrt[2 Pi]": NORMAL,
    "f(x; mu, sigma) = exp[-(x - mu)^2/(2 sigma^2)]/(sigma √(2π))": MOVED,
    "p(θ) ∝ 2 φ(θ) Φ(b θ)": stats.skewnorm(3).pdf,
    r"e^{-\frac{x^2}{2}}/\sqrt{2\pi}": NORMAL,
    r"$f_X(x) = \frac1{\sqrt{2\pi}}\mathrm{e}^{-\frac12x^2}.$": NORMAL,
    r"\[ {1 \over \sqrt[2]{2\pi}} \exp\left\{-x^2/2\right\} \]": NORMAL,
    r"{\displaystyle f(x\mid \mu ,\sigma )={\frac {1}{\sigma {\sqrt {2\pi }}}}"
    r"e^{-{\frac {1}{2}}\left({\frac {x-\mu }{\sigma }}\right)^{2}}\,.}": MOVED,
    r"\frac{1}{2b}\exp\!\Big(-\frac{\left|x-\mu\right|}{b}\Big)": stats.laplace(0.5, 3).pdf,
    r"\tfrac12 e^{-\lvert x\rvert}": stats.laplace.pdf,
    r"\frac{1}{\pi\gamma\left[1+\left(\frac{x-x_0}{\gamma}\right)^2\right]}": stats.cauchy(1, 1.5).pdf,
    r"\frac{1}{4s_1}\operatorname{sech}^2\left(\frac{x}{2s_{1}}\right)": stats.logistic(0, 3).pdf,
    r"\frac{1}{\pi\cosh x}": stats.hypsecant.pdf,
    r"\frac14\cosh^2(x/2)^{-1}": stats.logistic.pdf,
    r"e^{-{\left|x\right|}^2/2 \cdot {-1} \cdot {-1e-0}}/\sqrt{2\pi}": NORMAL,
    r"f(t) := \frac{\Gamma\left(\frac{\nu+1}{2}\right)}{\sqrt{\nu\pi}\,\Gamma(\nu/2)}"
    r"\left(1+\frac{t^2}{\nu}\right)^{-\frac{\nu+1}{2}}": stats.t(5).pdf,
    r"\frac{x^{\alpha-1}(1-x)^{\beta-1}}{\mathrm{B}(\alpha,\beta)}"
    r"\mathbb{1}_{\{0<x<1\}}": stats.beta(3, 2.5).pdf,
    r"a^2xe^{-ax} \cdot \mathbf{1}[x \geq 0]": stats.gamma(2, scale=0.5).pdf,
    r"f(x;\lambda) = \begin{cases} \lambda e^{-\lambda x} & x \ge 0, \\ 0 & x < 0. \end{cases}": WAIT,
    r"\begin{cases} 2e^{-2x}, & \text{if } x > 0 \\[4pt] 0, & \text{otherwise.} \\ \end{cases}": WAIT,
    r"2\varphi(x)\Phi(\alpha x)": stats.skewnorm(3).pdf,
    r"\frac{\ln 2}{2}2^{-|x|}\log_{10} 10": stats.laplace(0, 1 / math.log(2)).pdf,
    r"\frac{aK_1(a\sqrt{1+x^2})}{\pi\sqrt{1+x^2}}e^a": stats.norminvgauss(2, 0).pdf,
}  # fmt: skip


@pytest.mark.parametrize("text", PASTED)
def test_a_pasted_density_has_its_values(text):
    psi = read_psi(text, PARAMETERS, log=False)
    for x in (-1.25, 0.25, 0.75, 3):
        assert float(exp(psi.subs(z, Rational(x)))) == pytest.approx(PASTED[text](x), rel=1e-12)


def test_mass_functions_and_numbers_are_pasted_too():
    poisson = read_pmf(r"P(X = k) = \frac{\lambda^k e^{-\lambda}}{k!}", PARAMETERS)
    binomial = read_pmf(r"\binom{10}{j} p^j (1-p)^{10-j}", {"p": Rational(1, 4)})
    assert float(poisson.subs(j, 3)) == pytest.approx(stats.poisson(2).pmf(3))
    assert float(binomial.subs(j, 3)) == pytest.approx(stats.binom(10, 0.25).pmf(3))
    assert read_number(r"2 \times 10^{-3}") == Rational(1, 500)


def test_a_parameter_keeps_its_name_and_a_module_its_constant():
    parameters = {"e": Rational(2), "power": Rational(3), "B": Rational(5), "phi": Rational(7)}
    psi = read_psi("np.e*z + e + power(z) + B(z) + phi(z)", parameters, log=True)
    assert psi == exp(1) * z + 15 * z + 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("e^{-\frac{x^2}{2}}", 'r"..."'),
        (r"e^{-x^2/2\sigma^2}", "/(2*sigma^2)"),
        (r"2\frac{1}{2}x", "2 + 1/2"),
        (r"\cosh^{-1}(x)", "inverse of cosh"),
        (r"\ln 2x", "where the argument of ln ends"),
        (r"2{x^2+1}", "does not print the braces"),
        (r"e^{-{2x}^2}", "does not print the braces"),
        (r"e^{{-x}^2}", "does not print the braces"),
        (r"e^{1{-x^2}}", "does not print the braces"),
        (r"e^{-x}^2", "two readings"),
        (r"e^{-\frac{x^2}{2e-1}}", "2*e - 1"),
        (r"\ln\sigma\sqrt{2\pi}", "where the argument of ln ends"),
        (r"e^{-x", "'}' is missing"),
        (r"\frac{x}", "no argument"),
        (r"e^{-kx}", "'kx' is not known"),
        (r"e^{-\theta x}", "'theta' is not known"),
        (r"\int_0^x e^{-t}", "integral's value"),
        (r"\input{file}", "is not read"),
        (r"e^{-x}, \quad x > 0", "support"),
        (r"\begin{cases} 1 & x < 0 \\ 2 & x > 1 \end{cases}", "otherwise"),
        (r"\log f(x) = -x^2", "log=True"),
        ("x = exp(-x^2)", "formula alone"),
        ("exp(x) = 1 + x", "formula alone"),
        ("f(2x) = exp(-x^2)", "formula alone"),
        ("norm.pdf(x, scale=2)", "by position"),
        ("f(t) = exp(-x^2)", "'x' is not known"),
        ("f(t) = e^-t^2/2", "e^(-t^2/2)"),
        ("2.^-x.^2", "two readings"),
        ("exp(-x) if x > 0 else 0", "piecewise("),
        ("stats.t.pdf(x, 3)", "family: t"),
        ("stats.beta(90, 60)", "family: t"),
        ("Normal(0, 1)", "family: t"),
        ("exp(x)*~(x > 0)", "'~'"),
        (r"\ln{x}^2", "two readings"),
        (r"e^{-x}\mathbb{1}_{x>0}(x)", "support"),
        (r"e^{-x}\mathbb{1}_{[0,\infty)}", "support"),
        ("os.exp(x)", "'os.exp' is not known"),
        ("besselK(2, 1)*exp(-x^2)", "order last"),
        ("Log[2, x]", "round brackets"),
        ("a[0]*exp(-x^2)", "round brackets"),
        ("exp[-x^2)", "round brackets"),
        ("{" * 101 + "x" + "}" * 101, "100 levels"),
    ],
)
def test_what_is_not_read_is_told_how_to_be_written(text, words):
    with pytest.raises(InputError) as caught:
        read_psi(text, PARAMETERS, log=False)
    assert words in str(caught.value)


def test_what_sympy_typesets_is_read_back():
    rng = random.Random(0)
    for _ in range(40):
        formula = random_expression(rng, 3)
        found = read_psi(sympy.latex(formula), {"a": Rational(2), "sigma_1": Rational(3)}, log=True)
        expected = formula.subs({"x": 0.75, "a": 2, "sigma_1": 3})
        assert float(found.subs(z, 0.75)) == pytest.approx(float(expected), rel=1e-9, abs=1e-12)


def random_expression(rng, depth):
    if depth == 0:
        return sympy.sympify(rng.choice(["x", "x", "a", "sigma_1", "pi", "2", "-3/4"]))
    a, b = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    positive = 1 + a**2
    algebraic = [a + b, a - b, a * b, b / positive, positive ** Rational(-2, 3), sympy.sqrt(positive) * b]
    others = [exp(-(a**2)) * b, sympy.log(positive) ** 2, sympy.sin(a) ** 3 * b, sympy.Abs(a, evaluate=False)]
    return rng.choice(algebraic + others)


def test_a_damaged_paste_never_crashes():
    rng, refused = random.Random(0), 0
    for text in [*PASTED] * 8:
        cut = rng.randrange(len(text))
        try:
            read_psi(text[:cut] + rng.choice("{}\\_^&[]()|=.$ ") + text[cut + 1 :], PARAMETERS, log=False)
        except InputError:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize(
    ("keys", "information"),
    [
        ({"density": "x^499*exp(-x)/gamma(500)", "support": [0, "inf"]}, Rational(1, 498)),
        ({"density": "np.exp(499*np.log(x) - x - gammaln(500))*(x > 0)"}, Rational(1, 498)),
        ({"density": "x^89*(1 - x)^59/B(90, 60)", "support": [0, 1]}, Rational(149 * 148 * 146, 88 * 58)),
        ({"density": "(1 + x^2/200)^(-201/2)"}, Rational(201, 203)),
        ({"psi": "log(1/sqrt(pow(1 + x^2/200, 201)))"}, Rational(201, 203)),
    ],
)
def test_a_factor_of_a_density_may_have_any_degree(keys, information):
    """The values are 1/(a - 2), (a + b - 1)(a + b - 2)(a + b - 4)/((a - 2)(b - 2)) and (df + 1)/(df + 3)."""
    found = theory.fisher_information(keys)
    assert abs(Rational(str(found)) / information - 1) < 1e-28


def test_a_long_normalising_constant_is_shown_by_its_ends():
    psi, digits = load({"density": "x^499*exp(-x)/499!"}).density.psi, str(math.factorial(499))
    assert brief(plain(psi)) == f"-z + 499*log(z) - log({digits[:6]}…000)"
    assert len(tex(psi)) < 100


@pytest.mark.parametrize(
    "keys",
    [
        {"density": "1/(1 + x^102)"},
        {"density": "exp(-x^102)"},
        {"density": "sech((1 + x)^1e9)"},
        {"psi": "piecewise(-x^102, x > 0, x)"},
        {"psi": "piecewise(-x, (1 + x)^1e9 > 2, x)"},
    ],
)
def test_a_high_degree_that_the_logarithm_keeps_is_refused(keys):
    with pytest.raises(InputError, match="degree 100"):
        load(keys)
