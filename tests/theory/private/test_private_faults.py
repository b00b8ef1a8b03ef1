"""For every claim of both private catalogues, a fault in the program that must turn its verdict."""

import math
from dataclasses import replace

import pytest
from flint import arb
from sympy import Rational

from numerics.private import channels
from numerics.private.fit import planning, public_coins, statistics
from numerics.private.response import RandomisedResponse
from theory.private.fit import catalogue as fit
from theory.private.fit.claims import level, rate_derivation
from theory.private.simple import bounds
from theory.private.simple import catalogue as simple
from theory.private.simple.scheffe import Scheffe
from theory.running.verification import verify

PAIR = {"problem": "private-test", "p0": [0.9, 0.1], "p1": [0.7, 0.3], "alpha": 1, "trials": 0}
FIT = {"problem": "private-fit", "p0": [0.5, 0.3, 0.2], "alpha": 1, "delta": 0.1, "trials": 2000}
ONE_ROUND, TWO_ROUNDS = FIT | {"method": "k-ary"}, FIT | {"method": "interactive-unary"}
COINS, TWO_FLIPS = (
    FIT | {"p0": [1 / 32] * 32, "method": name} for name in ("public-coins", "optimised-unary")
)
DERIVED = FIT | {"p0": {"pmf": "j^(-2)", "support": [1, "inf"]}, "trials": 0}
DISJOINT = {"p0": [1, 0], "p1": [0, 1]}


def changed(owner, name, change):
    """Return a fault that passes the result of a function through `change`."""
    honest = getattr(owner, name)
    return lambda patch: patch.setattr(owner, name, lambda *args, **keys: change(honest(*args, **keys)))


def scaled(owner, name, factor):
    return changed(owner, name, lambda value: value * factor)


def no_null_mean(patch):
    exact = statistics.d_b_p_value
    patch.setattr(statistics, "d_b_p_value", lambda plus, n, w, *rest: exact(plus, n, 0 * w, *rest))


def no_margin(patch):
    patch.setattr(planning, "MARGIN", 0.75)


def with_other_values(derivation):
    return replace(derivation, tail=replace(derivation.tail, agreement=(2.0, 3.0)))


small_h, no_h = (scaled(bounds, "channel_distance", factor) for factor in (0.75, arb.nan()))
few_flips = changed(RandomisedResponse, "at_level", lambda channel: RandomisedResponse(channel.flip * 0.99))
little_noise = changed(channels.KAry, "at_level", lambda kary: channels.KAry(kary.blur / 2, kary.cells))
own_bit_kept = changed(channels.Unary, "at_level", lambda unary: replace(unary, own=unary.other))
no_risk = changed(Scheffe, "risk", lambda risk: type(risk).of(arb.nan()))

FAULTS = {
    "too few flips": (PAIR, "privacy", few_flips, "refuted"),
    "too large a constant": (PAIR, "upper-bound", scaled(bounds, "upper_constant", 1.01), "refuted"),
    "a risk that is NaN": (PAIR, "upper-bound", no_risk, "undecided"),
    "too small an h": (PAIR, "lower-bound", small_h, "refuted"),
    "an h that is NaN": (PAIR, "lower-bound", no_h, "undecided"),
    "too little noise": (ONE_ROUND, "privacy", little_noise, "refuted"),
    "no null mean": (TWO_ROUNDS, "level", no_null_mean, "contradicted"),
    "a rank that is NaN": (ONE_ROUND, "level", scaled(level, "rank", math.nan), "undecided"),
    "too few users": (FIT | {"method": "unary"}, "power", no_margin, "contradicted"),
    "too few flips of a half": (COINS, "privacy", few_flips, "refuted"),
    "too large a deviance": (COINS, "level", scaled(public_coins, "deviances", 1.5), "contradicted"),
    "too few users for the coins": (COINS, "power", no_margin, "contradicted"),
    "one flip probability for both": (TWO_FLIPS, "privacy", own_bit_kept, "refuted"),
    "too few users for two flips": (TWO_FLIPS, "power", no_margin, "contradicted"),
    "a wrong power of d": (
        DERIVED,
        "rate-noninteractive",
        scaled(rate_derivation, "cell_power", Rational(2, 3)),
        "contradicted",
    ),
    "a limit that the values deny": (
        DERIVED,
        "rate-interactive",
        changed(
            rate_derivation,
            "derive",
            with_other_values,
        ),
        "contradicted",
    ),
}


def verdict(problem, id):
    return verify(problem, only=id, jobs=1).claim(id).verdict


def test_every_claim_has_a_fault():
    planted = {(problem["problem"], id) for problem, id, _, _ in FAULTS.values()}
    kinds = {"private-test": simple.CATALOGUE, "private-fit": fit.CATALOGUE}
    assert planted == {(kind, id) for kind, catalogue in kinds.items() for id in catalogue.claims}


@pytest.mark.parametrize(("problem", "id", "plant", "turned"), FAULTS.values(), ids=FAULTS)
def test_a_fault_turns_its_verdict(monkeypatch, problem, id, plant, turned):
    assert verdict(problem, id) in ("proved", "confirmed")
    plant(monkeypatch)
    assert verdict(problem, id) == turned


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": "1e-200"},
        {"alpha": 0.1, "epsilon": 0.05},
        DISJOINT | {"alpha": 7.4},
        {"p0": [1, 0], "p1": [0.9, 0.1], "alpha": 7.4},
        {"p0": [1, 0], "p1": ["1 - 1e-750^2", "1e-750^2"], "alpha": 7.4},
    ],
    ids=["tiny alpha", "outliers", "the bound in cosh", "the bound in kappa g", "tiny gap"],
)
def test_each_bound_on_one_report_is_held_to_its_formula(monkeypatch, change):
    assert verdict(PAIR | change, "lower-bound") == "proved"
    # Sharper than the claim's other steps could notice.
    scaled(bounds, "distance", 1 - 2**-40)(monkeypatch)
    assert verdict(PAIR | change, "lower-bound") == "refuted"
