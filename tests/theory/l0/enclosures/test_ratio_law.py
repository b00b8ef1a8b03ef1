"""For normal noise L is normal, with mean v/2 and variance v = 4 mu^2. mpmath gives the closed forms."""

import mpmath
import numpy as np
import pytest
from flint import arb

from theory.kernel.enclosure import Enclosure
from theory.kernel.intervals import Interval
from theory.l0.enclosures.envelope import Envelope
from theory.l0.enclosures.weights import Power, Waves


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(150):
        yield


def holds(ball, value, width):
    return value in Enclosure.of(ball) and ball.rad() <= width * abs(float(value))


def excess(level, deviation):
    score = level / deviation
    return mpmath.ncdf(deviation / 2 - score) - mpmath.exp(level) * mpmath.ncdf(-deviation / 2 - score)


@pytest.mark.parametrize("d", [4, 10**4, 10**100])
def test_tails_excesses_and_levels(setting_of, d):
    labels, deviation = setting_of("-(z - 700)^2/2", 1).enclosures(d)._labels, 2 / mpmath.sqrt(d)
    law = labels.each[0].law
    with labels.question():
        for score in (-1.5, 0.3, 9):
            level = float(score * deviation)
            tail, beyond = (
                mpmath.ncdf(deviation / 2 - level / deviation),
                excess(mpmath.mpf(level), deviation),
            )
            assert holds(law.tail(arb(level), arb(float(tail)) / 1e12), tail, 1e-10)
            assert holds(law.excess(arb(level), arb(float(beyond)) / 1e12), beyond, 1e-10)
        rate = float(deviation) / 50
        huber = Enclosure.of(law.level(arb(rate), moved=True))
        gaps = [excess(end, deviation) - rate * (1 + mpmath.exp(end)) for end in (huber.lower, huber.upper)]
        assert gaps[0] > 0 > gaps[1] and huber.upper - huber.lower < 1e-11 * huber.lower
        assert law.level(arb(float(deviation)), moved=True) is None


def test_an_atom_counts_above_a_level_under_it_and_not_above_one_over_it(setting_of):
    labels = setting_of("-|z|", 1).enclosures(16)._labels
    law = labels.each[0].law
    with labels.question():
        # L is 1/2 wherever z > 0, and uniform in z before that.
        assert holds(
            law.tail(arb(0.5 - 2**-30), arb(1e-14)), 1 - mpmath.exp(-(mpmath.mpf(2) ** -31)) / 2, 1e-11
        )
        assert law.tail(arb(0.5 + 2**-30), arb(1e-14)) < 1e-13


def test_a_clipped_mean_with_two_turns_and_an_infinite_part(setting_of):
    labels = setting_of({"density": "1/(1 + z^2)", "support": [-5, 3]}, 1).enclosures(16)._labels

    def clipped(z):
        return 0.25 if z > 2.5 else min(max(mpmath.log((1 + (z + 0.5) ** 2) / (1 + z**2)), -0.375), 0.25)

    with mpmath.workdps(25):
        roots = [
            root.real
            for level in (-0.375, 0.25)
            for root in mpmath.polyroots([1 - mpmath.exp(level), 1, 1.25 - mpmath.exp(level)])
        ]
        edges = sorted([-5, 0, 2.5, 3, *(root for root in roots if -5 < root < 2.5)])
        mean = mpmath.quad(lambda z: clipped(z) ** 2 / (1 + z**2), edges) / (mpmath.atan(3) + mpmath.atan(5))
    with labels.question():
        found = labels.each[0].law.clipped(Power(2), arb(-0.375), arb(0.25), arb(1e-13))
        assert holds(found.ball, mean, 1e-10)


@pytest.mark.parametrize("d", [10, 10**40])
def test_the_spectrum(setting_of, d):
    labels, waves = setting_of("-z^2/2", 1).enclosures(d)._labels, Waves(0.5, 0.75, 12)
    with labels.question():
        spectrum = labels.window(labels.each[0], 1e-20).summand.spectrum(waves, arb(1e-12) / d)
        for j, found in enumerate(spectrum):
            # Along this line the transform is real.
            assert holds(
                found.real, mpmath.exp(-2 * (0.25 + (0.75 * (j + 0.5)) ** 2) / mpmath.mpf(d)), 1e-7 / d**0.9
            )
            assert found.imag.contains(0)


@pytest.mark.parametrize(
    ("psi", "function", "tilt"),
    [
        ("-z^4 + 2*z^2", lambda z: -(z**4) + 2 * z**2, 0.0),
        ("-3*log(1 + z^2)", lambda z: -3 * np.log1p(z**2), 0.5),
    ],
)
def test_the_envelope_lies_over_the_transform_and_holds_most_of_the_mass(setting_of, psi, function, tilt):
    labels, z = setting_of(psi, 1).enclosures(25)._labels, np.linspace(-12, 12, 200_001)
    ratios, masses = function(z) - function(z + 0.4), np.exp(function(z))
    masses = masses / masses.sum() * np.exp(-tilt * ratios.clip(-30, 30))
    with labels.question():
        envelope = Envelope(labels.each[0].law, Interval(arb(-9), arb(9)), tilt, arb(2) ** -11)
        assert 0.85 * masses.sum() < envelope.mass < masses.sum()
        for frequency in (0.3, 1, 3, 10, 30):
            modulus = abs(masses @ np.exp(1j * frequency * ratios))
            assert (masses.sum() - modulus) / 12 < envelope.loss(frequency) < masses.sum() - modulus
