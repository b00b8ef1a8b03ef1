import math

import numpy as np
import pytest
from scipy.stats import norm

import theory
from reports import outline

NORMAL = {"psi": "-z^2/2", "c": 1, "d": 100, "k": 1}


def layers(report, id):
    return {layer.label: layer for layer in outline.figure(report, id).frames[0].layers}


def test_the_simulated_transition_follows_the_computed_one():
    drawn = layers(theory.verify(NORMAL, only="clipped_error"), "error-against-k")
    for name in ("truncated", "clipped"):
        computed, seen = drawn[f"{name}, computed"], drawn[f"{name}, simulated"]
        assert len(seen.x) > 5
        assert seen.y == pytest.approx(np.interp(seen.x, computed.x, computed.y), abs=0.03)
    clipped = drawn["clipped, computed"].y
    assert (clipped[0], clipped[-1]) == pytest.approx((norm.sf(1), 0.5), abs=1e-5)
    assert drawn["k = d TV/2"].x[0] == pytest.approx(1000 * (norm.cdf(1 / math.sqrt(1000)) - 0.5))


def test_with_no_trials_the_transition_is_only_computed():
    report = theory.verify(NORMAL | {"trials": 0}, only="truncated_error")
    assert not any(layer.kind == "points" for layer in layers(report, "error-against-k").values())


def test_the_overlap_labels_each_area_with_its_own_size():
    drawn, tv = layers(theory.verify(NORMAL, only="tv"), "overlap"), 2 * norm.cdf(1 / 2) - 1
    for label, area in (("shared, of area 1 − TV", 1 - tv), (f"label +1 alone, of area TV = {tv:.3f}", tv)):
        heights = np.subtract(drawn[label].upper, drawn[label].lower)
        assert np.diff(drawn[label].x) @ (heights[1:] + heights[:-1]) / 2 == pytest.approx(area, abs=0.005)


def test_the_cuts_are_marked_on_the_phase_diagram(l0_report):
    diagram = layers(l0_report, "phase-diagram")
    cuts = [int(label.split()[-1]) for label in layers(l0_report, "transition") if "d = " in label]
    assert cuts == list(diagram["three cuts"].x)
    assert set(cuts) <= set(diagram["robust error"].x)


def test_only_keeps_the_figures_of_a_claim():
    report = theory.verify(NORMAL | {"trials": 200}, only="theorem-1")
    assert {"error-against-k", "phase-diagram", "transition"} <= {figure.id for figure in report.figures}
