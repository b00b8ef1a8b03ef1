import itertools
import math
from fractions import Fraction
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest

from theory.surveys import randomness
from theory.surveys.randomness import RANGE, wrong_share

ALPHAS = [Fraction(text) for text in ("1e-6", "0.1", "0.5", "1", "1.09861228866810", "5", "40", "700")]


def level(alpha, values):
    """The log of the largest ratio of the channel's probabilities, from its integer thresholds."""
    wrong = wrong_share(alpha, values)
    return abs(mpmath.log(mpmath.mpf(RANGE - (values - 1) * wrong) / wrong))


@pytest.mark.parametrize("values", [2, 5, 2**16])
@pytest.mark.parametrize("alpha", ALPHAS)
def test_rounding_errs_towards_privacy_and_by_the_least_step(alpha, values):
    with mpmath.workdps(80):
        wanted, one_fewer = mpmath.mpmathify(alpha), wrong_share(alpha, values) - 1
        assert level(alpha, values) <= wanted
        assert RANGE - (values - 1) * one_fewer > one_fewer * mpmath.exp(wanted)


def feed(monkeypatch, data):
    stream = iter(data)
    source = SimpleNamespace(urandom=lambda size: bytes(next(stream) for _ in range(size)))
    monkeypatch.setattr(randomness, "os", source)


def test_a_bit_flips_exactly_below_the_threshold(monkeypatch):
    share = wrong_share(Fraction(1), 2)
    for draw in (0, share - 2**56, share - 1, share, share + 2**56, RANGE - 1):
        head, rest = divmod(draw, 2**56)
        feed(monkeypatch, bytes([head]) + (rest << 8 | 0xFF).to_bytes(8, "little"))
        assert randomness.flipped(np.array([False]), Fraction(1))[0] == (draw < share)


def test_each_value_has_exactly_its_share_of_the_draws(monkeypatch):
    share = wrong_share(Fraction(1), 3)
    draws = [0, share - 1, share, 2 * share, 3 * share - 1, 3 * share, RANGE - 1]
    feed(monkeypatch, b"".join(draw.to_bytes(8, "little") for draw in draws))
    assert randomness.randomised(np.ones(7, np.int64), 3, Fraction(1)).tolist() == [0, 0, 1, 2, 2, 1, 1]


@pytest.mark.parametrize("share", [0, 5e-324, 1 / 32, 0.3, 1 / 2, 1])
@pytest.mark.parametrize("alpha", ALPHAS)
def test_no_report_of_unary_encoding_has_odds_above_alpha(monkeypatch, alpha, share):
    """The law of each bit is worked out in fractions, from the level at which the client flips it."""

    def law(truth):
        def chances(bits, level):
            flip = randomness.flip_chance(level)
            return np.where(bits, 1 - flip, flip)

        monkeypatch.setattr(randomness, "flipped", chances)
        ones = randomness.unary_encoded(np.array([truth]), 3, alpha, Fraction(share))[0]
        return np.array(
            [math.prod(outcome) for outcome in itertools.product(*zip(ones, 1 - ones, strict=True))]
        )

    with mpmath.workdps(80):
        assert mpmath.log(mpmath.mpmathify(max(law(0) / law(2)))) <= mpmath.mpmathify(alpha)


def test_each_group_has_exactly_as_many_draws(monkeypatch):
    share = 2 * (RANGE // 6)
    draws = [0, share - 1, share, 3 * share - 1, 3 * share, RANGE - 1, share]
    feed(monkeypatch, b"".join(draw.to_bytes(8, "little") for draw in draws))
    assert randomness.integers(3, 5).tolist() == [0, 0, 1, 2, 1]


@pytest.mark.parametrize("alpha", [Fraction(1, 10), Fraction(1), Fraction(4)])
def test_opendp_finds_the_same_privacy_levels(alpha):
    dp = pytest.importorskip("opendp.prelude")
    dp.enable_features("contrib")
    one_bit = dp.m.make_randomized_response_bool(1 - wrong_share(alpha, 2) / RANGE)
    k_ary = dp.m.make_randomized_response(list(range(7)), 1 - 6 * wrong_share(alpha, 7) / RANGE)
    space = dp.bitvector_domain(max_weight=1), dp.discrete_distance()
    unary = dp.m.make_randomized_response_bitvec(*space, f=2 * wrong_share(alpha / 2, 2) / RANGE)
    assert [m.map(1) for m in (one_bit, k_ary, unary)] == pytest.approx([float(alpha)] * 3, abs=1e-13)


@pytest.mark.parametrize("alpha", [0.1, 1, 4])
def test_opendp_finds_the_same_levels_for_the_simulated_channels(alpha):
    dp = pytest.importorskip("opendp.prelude")
    dp.enable_features("contrib")
    from numerics.private.channels import KAry, Laplace, Unary

    k_ary = dp.m.make_randomized_response(list(range(7)), KAry.at_level(alpha, 7).mean(1.0))
    space = dp.bitvector_domain(max_weight=1), dp.discrete_distance()
    unary = dp.m.make_randomized_response_bitvec(*space, f=2 * Unary.at_level(alpha).other.flip)
    space = dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.l1_distance(T=float)
    laplace = dp.m.make_laplace(*space, Laplace.at_level(alpha).scale)
    assert [k_ary.map(1), unary.map(1), laplace.map(2.0)] == pytest.approx([alpha] * 3, abs=1e-12)
