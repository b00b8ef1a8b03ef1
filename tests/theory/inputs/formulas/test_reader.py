import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Abs, E, Max, Piecewise, Rational, Symbol, cosh, exp, log, oo, pi, sqrt

from theory.distributions import z
from theory.errors import InputError, NotADensity
from theory.inputs.formulas import reader
from theory.inputs.formulas.reader import read_density, read_number, read_psi


def psi(text, **parameters):
    return read_psi(text, {name: Rational(value) for name, value in parameters.items()}, log=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-z^4+z^2", -(z**4) + z**2),
        ("-z**4 + 2z^2", -(z**4) + 2 * z**2),
        ("−x⁴ + 2·x²", -(z**4) + 2 * z**2),
        ("-z^2^2", -(z**4)),
        ("-2^-1 z^2", -(z**2) / 2),
        ("-z⁻² - z¹⁰", -(z**-2) - z**10),
        ("-z^2/2/3", -(z**2) / 6),
        ("1 - 2 - z", -1 - z),
        ("-(z - 1)(z + 1)z", -(z - 1) * (z + 1) * z),
        ("-z(z + 1)^2", -z * (z + 1) ** 2),
        ("-2|z|", -2 * Abs(z)),
        ("-|z||z - 1|", -Abs(z) * Abs(z - 1)),
        ("-||z| - 1|", -Abs(Abs(z) - 1)),
        ("-2e-3z^2", -(z**2) / 500),
        ("-2e - 3z^2", -2 * E - 3 * z**2),
        ("-e^z + π z", -exp(z) + pi * z),
        ("-√(1 + z^2)", -sqrt(1 + z**2)),
        ("Log(sech(z))", log(1 / cosh(z))),
        ("-max(z^2, 1, 2)", -Max(z**2, 2)),
        ("piecewise(z, 1 < z <= 2 or z ≥ 5, 0)", Piecewise((z, (z > 1) & (z <= 2) | (z >= 5)), (0, True))),
        ("z - piecewise(z^2, z > 0, inf)", Piecewise((z - z**2, z > 0), (-oo, True))),
    ],
)  # fmt: skip
def test_formulas_read_as_a_mathematician_reads_them(text, expected):
    assert psi(text) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("0.1", Rational(1, 10)),
        (0.1, Rational(1, 10)),
        (np.float64(1e40), 10**40),
        ("1e40", 10**40),
        ("010", 10),
        ("1_000", 1000),
        (Fraction(1, 3), Rational(1, 3)),
        ("10^6", 10**6),
        ("sqrt(2)", sqrt(2)),
        (sqrt(2) * E, sqrt(2) * E),
        ("binomial(5, 2) + 3!", 16),
        ("ceil(log(1000, 10))", 3),
    ],
)
def test_numbers_are_exact(source, expected):
    assert read_number(source) == expected


@pytest.mark.parametrize(
    "name", ["gamma", "beta", "lambda", "N", "S", "E", "I", "e", "d", "pi", "x", "or", "σ"]
)
def test_a_parameter_may_have_any_name(name):
    assert psi(f"-{name}*z^4 - 2e-3", **{name: 3}) == -3 * z**4 - Rational(1, 500)


def test_a_parameter_may_be_z_when_the_variable_is_x():
    assert psi("-z*x^2", z=3) == -3 * z**2
    assert read_psi("-z*x^2", {"z": reader.parameter_symbol("z", "real")}, log=True).free_symbols > {z}
    with pytest.raises(InputError, match="the formula's variable"):
        psi("-z^2", z=3)


def test_a_piece_that_the_parameters_rule_out_is_not_evaluated():
    assert psi("piecewise(-z^2/a, a > 0, -z^4)", a=0) == -(z**4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("-len('ab')*z^2", ["'len'"]),
        ("__import__('os')", ["'__import__'"]),
        ("z.real", ["'z.real'"]),
        ("-1/2z^2", ["(-1/2)*z^2", "-1/(2*z^2)"]),
        ("-z^2/2 pi", ["(-z^2/2)*pi", "-z^2/(2*pi)"]),
        ("e^-2z", ["e^-2*z", "e^(-2*z)"]),
        ("e^-z^2/2", ["e^(-z^2)/2", "e^(-z^2/2)"]),
        ("3e^-(z - 1)^2/2", ["e^(-(z - 1)^2)/2", "e^(-(z - 1)^2/2)"]),
        ("-|2|z| - 1|", ["abs(2*abs(z)- 1)", "abs(2)*z*abs(- 1)"]),
        ("-1,000z^2", ["1000", "1, 0"]),
        ("-1 000 z^2", ["1000", "1, 0"]),
        ("-0,5z^2", ["0.5", "[0, 5]"]),
        ("-gamma(z^2)", ["two readings", "gamma*("]),
        ("-gammaz^2", ["gamma*z"]),
        ("-E*z^2", ["'E'"]),
        ("-z^2 - x", ["both z and x"]),
        ("log z", ["brackets"]),
        ("-(z^2", ["ends too soon"]),
        ("-z 2", ["operator"]),
        ("-z[0]", ["round brackets"]),
        ("z > 0", ["condition"]),
        ("piecewise(z, z > 0)", ["otherwise"]),
        ("piecewise(z > 0, z, 0)", ["condition"]),
        ("exp(z, 2)", ["takes 1"]),
        ("-z^2/0", ["divides by zero"]),
        ("-z^2*sqrt(-2)", ["not real"]),
        ("-z^2*(-8)^(1/3)", ["not real"]),
        ("-z^2 + log(0)", ["log(0)"]),
        ("-z^2*inf", ["inf"]),
        ("piecewise(inf, z > 0, 0)", ["infinite"]),
        ("-z!", ["factorial"]),
        ("-floor(z)", ["floor"]),
        ("z\x1b[2J", ["\\x1b"]),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    with pytest.raises(InputError) as caught:
        psi(text, gamma=3)
    assert all(word in str(caught.value) for word in words)
    assert caught.value.remedy


@pytest.mark.parametrize(
    ("text", "density"),
    [
        ("exp(-z^2/2)/sqrt(2pi)", lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi)),
        ("z^2*exp(-|z|)", lambda x: x * x * math.exp(-abs(x))),
        ("(z - 3)*(z - 4)*exp(-z^2)", lambda x: (x - 3) * (x - 4) * math.exp(-x * x)),
        ("-(z - 3)/(1 + z^2)^2", lambda x: (3 - x) / (1 + x * x) ** 2),
        ("max(0, 1 - z^2)^2", lambda x: max(0, 1 - x * x) ** 2),
        ("1/max(1, z^2)", lambda x: 1 / max(1, x * x)),
        ("e^-z/(1 + e^-z)^2", lambda x: math.exp(-x) / (1 + math.exp(-x)) ** 2),
        ("|z|exp(-|z|)", lambda x: abs(x) * math.exp(-abs(x))),
        ("z*exp(-z)*piecewise(1, z > 0, 0)", lambda x: x * math.exp(-x) * (x > 0)),
        ("(z - 1)*piecewise(-1, z < 1, 0)", lambda x: (1 - x) * (x < 1)),
        ("2^-|z| + sech(z)", lambda x: 2 ** -abs(x) + 1 / math.cosh(x)),
    ],
)
def test_a_density_becomes_a_real_logarithm(text, density):
    result = read_density(text, log=False).psi
    for x in (-1.5, -0.25, 0.5, 2):
        value = result.subs(z, Rational(x))
        assert value.is_extended_real
        assert float(exp(value)) == pytest.approx(density(x), rel=1e-12)


@pytest.mark.parametrize("text", ["0", "-exp(-z^2)", "piecewise(-1, z > 0, 0)"])
def test_what_is_plainly_no_density_is_refused(text):
    with pytest.raises(NotADensity):
        read_density(text, log=False)


def test_a_sympy_expression_has_its_one_symbol_for_the_variable():
    t = Symbol("t")
    huber = Piecewise((-0.5 * t**2, (t > -1) & (t < 1)), (Rational(1, 2) - Abs(t), True))
    assert read_density(huber, log=True) == read_density("piecewise(-z^2/2, -1 < z < 1, 1/2 - |z|)", log=True)
    with pytest.raises(InputError, match="a, t"):
        read_density(-Symbol("a") * t**2, log=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.5^(sech(z^0.123456789))", "hyperbolic"),
        ("piecewise(z, piecewise(z, z < 7, 3) < 3, 1)", "piecewise of its own"),
    ],
)
def test_refusals_found_by_fuzzing(text, words):
    with pytest.raises(InputError, match=words):
        read_density(text, log=False)


def test_a_long_root_of_a_composite_number_is_not_written_out():
    assert float(read_number("24^0.999999999")) == pytest.approx(24**0.999999999, rel=1e-14)


def test_a_formula_that_sympy_cannot_build_is_stopped(monkeypatch):
    monkeypatch.setattr(reader, "SECONDS", 0.5)
    with pytest.raises(InputError, match="seconds"):
        read_density("sinh(z^(1e1000 + 2 + exp(z)))", log=False)


def random_formula(rng, depth):
    """Return a formula and, built apart from the reader, its value at z = 3/4."""
    if depth == 0:
        return rng.choice([("z", 0.75), ("2", 2.0), ("0.3", 0.3), ("pi", math.pi)])
    (a, x), (b, y) = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    name = rng.choice(["+", "-", "*", "max", "sin", "abs", "^"])
    if name == "max":
        return f"max({a}, {b})", max(x, y)
    if name in ("sin", "abs"):
        return (f"sin({a})", math.sin(x)) if name == "sin" else (f"|({a})|", abs(x))
    if name == "^":
        return f"-({a})^2", -(x**2)
    return f"({a}) {name} ({b})", {"+": operator.add, "-": operator.sub, "*": operator.mul}[name](x, y)


def test_random_formulas_have_their_value_and_damaged_ones_never_crash():
    rng = random.Random(0)
    refused = 0
    for _ in range(150):
        text, value = random_formula(rng, 3)
        assert float(psi(text).xreplace({z: sympy.Float(0.75, 30)})) == pytest.approx(value, abs=1e-9)
        cut = rng.randrange(len(text))
        try:
            psi(text[:cut] + rng.choice("|(),!²<_.e^/") + text[cut + 1 :])
        except InputError:
            refused += 1
    assert refused > 75
