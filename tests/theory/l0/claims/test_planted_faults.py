"""Each check can fail: plant a fault, and the verdict must turn."""

from dataclasses import replace
from math import nan

import pytest
from mpmath import inf
from sympy import Rational

import theory
from numerics.estimates import Estimate
from numerics.l0 import classifiers, coupling, laws
from numerics.sampling import Sampler
from theory.densities.assumptions import decide
from theory.densities.assumptions.polynomial_exponent import Exponent
from theory.densities.assumptions.rulings import Fact
from theory.densities.closed_forms import ClosedForms
from theory.densities.integrals.score_moments import ScoreMoments
from theory.densities.integrals.single import Integrals
from theory.kernel.enclosure import Enclosure
from theory.l0 import explicit_bounds, noise_model
from theory.l0.catalogue import CATALOGUE
from theory.l0.claims import theorem_1

QUARTIC = {"psi": "-z^4", "c": "1/2", "d": 100, "k": 2, "trials": 0}
TWO_WELLS = {"psi": "-(z^2 - 9)^2", "c": "1/8", "d": 100, "k": 2, "trials": 1000}


def verdicts(problem, only):
    return {claim.id: claim.verdict for claim in theory.verify(problem, only=only).claims}


def wrap(patch, owner, name, planted):
    """Replace a function by one that is handed the honest function first."""
    honest = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments, **options: planted(honest, *arguments, **options))


def fisher_times(factor):
    def plant(patch):
        honest = Integrals.fisher.__get__
        scaled = property(lambda self: Enclosure(honest(self).lower * factor, honest(self).upper * factor))
        patch.setattr(Integrals, "fisher", scaled)

    return plant


def constants_times(gamma_factor, constant_factor):
    def planted(honest, gamma, least, **options):
        return honest(gamma * gamma_factor, least * constant_factor, **options)

    return lambda patch: wrap(patch, Fact, "power_law", planted)


def halved_envelope(patch):
    wrap(patch, Exponent, "dominating", lambda honest, *arguments: honest(*arguments) / 2)


def threshold_at_the_cube_root(patch):
    patch.setattr(theorem_1, "THRESHOLD", Rational(1, 3))


def no_truncation(patch):
    wrap(patch, classifiers, "tsum", lambda honest, u, k: honest(u, 0))


def label_left_in(patch):
    patch.setattr(coupling, "coupling_attack", lambda x, flagged, k: x)


def larger_budget(patch):
    wrap(patch, laws, "robust_error", lambda honest, q, c, d, k, name: honest(q, c, d, k * 11 // 10, name))


def wrong_closed_form(patch):
    patch.setattr(
        noise_model, "closed_forms", lambda _: ClosedForms(fisher=Rational("4.0558694404037083739"))
    )


def moment_times(name, factor):
    return lambda patch: wrap(patch, ScoreMoments, name, lambda honest, *given: honest(*given) * factor)


def constant_too_small(patch):
    wrap(patch, explicit_bounds, "_constant", lambda honest, *arguments: honest(*arguments) / 10**4)


def attack_too_cheap(patch):
    wrap(patch, explicit_bounds.TruncationBound, "cost", lambda honest, *arguments: honest(*arguments) / 10)


def critical_budget_too_small(patch):
    honest = Integrals.mean_abs_score.__get__
    scaled = property(lambda self: Enclosure.of(honest(self).ball * 0.99))
    patch.setattr(Integrals, "mean_abs_score", scaled)


FAULTS = {
    "a third moment too small": (moment_times("score_norm", 0.7), 0, "theorem-2"),
    "C far too small": (constant_too_small, 0, "theorem-1"),
    "B too small": (attack_too_cheap, 0, "theorem-3"),
    "kappa 1% too small": (critical_budget_too_small, 0, "theorem-4"),
    "I too large": (fisher_times(1.1), 0, "assumption-1,theorem-1,theorem-2,theorem-3"),
    "I too small": (fisher_times(0.9), 0, "assumption-1,theorem-1,theorem-2,theorem-3"),
    "a halved envelope": (halved_envelope, 0, "assumption-2,assumption-3,theorem-5"),
    "gamma 1% too small": (constants_times(Rational(99, 100), 1), 0, "assumption-4,theorem-5"),
    "C4 under its infimum": (constants_times(1, Rational(49, 100)), 0, "assumption-4,theorem-5"),
    "a threshold at the cube root": (threshold_at_the_cube_root, 0, "theorem-1"),
    "a classifier that does not truncate": (no_truncation, 0, "theorem-3"),
    "a coupling that leaves the label": (label_left_in, 1000, "theorem-4"),
    "a clipped classifier that is not optimal": (larger_budget, 0, "window"),
    "a wrong closed form": (wrong_closed_form, 0, "self-check"),
}
"""How to plant each fault, the trials that it takes to see it, and the claims whose verdicts it must turn."""
DECIDED = ("assumption-1", "assumption-2", "assumption-3", "assumption-4", "theorem-5")


def claims_at(trials, ids):
    # Asking for the self-check by name would compute every quantity.
    found = verdicts(QUARTIC | {"trials": trials}, ids.replace("self-check", "fisher"))
    return {id: found[id] for id in ids.split(",")}


def test_every_claim_has_a_planted_fault():
    assert {id for *_, ids in FAULTS.values() for id in ids.split(",")} == {*CATALOGUE.claims, "self-check"}


def test_with_no_fault_every_claim_stands():
    found = claims_at(1000, ",".join((*CATALOGUE.claims, "self-check")))
    assert found == {id: "confirmed" if id in ("window", "self-check") else "proved" for id in found}


@pytest.mark.parametrize(("plant", "trials", "ids"), FAULTS.values(), ids=FAULTS)
def test_a_fault_turns_the_verdict(monkeypatch, plant, trials, ids):
    # A remembered ruling would hide the fault, and a faulty one must not be remembered.
    monkeypatch.setattr(noise_model, "examine", decide.decide)
    plant(monkeypatch)
    found = claims_at(trials, ids)
    assert found == {id: "undecided" if id in DECIDED else "contradicted" for id in found}


def test_the_computed_errors_are_held_to_the_bound(monkeypatch):
    constant_too_small(monkeypatch)
    report = theory.verify(QUARTIC, only="theorem-2")
    assert "The error inherits the rate" in report.claim("theorem-2").reason
    assert "C" not in report.claim("theorem-2").witness and "Proposition" not in report.lessons[0].statement


def test_a_wrong_threshold_fails_the_steps_that_use_it(monkeypatch):
    threshold_at_the_cube_root(monkeypatch)
    report = theory.verify(QUARTIC, only="theorem-1")
    assert [step.check.passed for step in report.lessons[0].steps] == [True] * 4 + [False, False]
    assert report.exit_status == 1


@pytest.mark.parametrize(
    ("plant", "trials", "only"), [(fisher_times(1.1), 0, "fisher"), (no_truncation, 1000, "truncated_error")]
)
def test_the_self_check_sees_the_faults_of_the_theorems(monkeypatch, plant, trials, only):
    plant(monkeypatch)
    assert verdicts(QUARTIC | {"trials": trials}, only) == {"self-check": "contradicted"}


def test_a_sampler_that_loses_a_mode(monkeypatch):
    assert verdicts(TWO_WELLS, "truncated_error") == {"self-check": "confirmed"}
    wrap(monkeypatch, Sampler, "quantile", lambda honest, self, u: honest(self, u / 2))
    assert verdicts(TWO_WELLS, "truncated_error") == {"self-check": "contradicted"}


def test_an_upper_bound_that_is_nan_confirms_nothing(monkeypatch):
    def planted(honest, noise, c, d, k, classifier):
        return Estimate(nan, nan, nan) if k else honest(noise, c, d, k, classifier)

    wrap(monkeypatch, laws, "robust_error", planted)
    assert verdicts(QUARTIC, "theorem-1")["theorem-1"] == "undecided"


def test_a_nan_under_the_second_label_is_not_dropped(monkeypatch):
    def planted(honest, *arguments):
        plus, minus = honest(*arguments)
        return plus, replace(minus, berry_esseen=nan)

    wrap(monkeypatch, laws, "sum_moments", planted)
    assert verdicts(QUARTIC, "theorem-2")["theorem-2"] == "undecided"


def test_an_unbounded_enclosure_agrees_with_nothing(monkeypatch):
    monkeypatch.setattr(Integrals, "fisher", property(lambda _: Enclosure(-inf, inf)))
    assert verdicts(QUARTIC, "fisher")["self-check"] != "confirmed"
