"""From samples to the model of the noise that they support.

Every model is fitted by maximum likelihood, and they are compared by Schwarz's criterion,
BIC = p log n - 2 log L for p parameters. Of those that are as good as the best, the simplest is chosen. No
step is random, and the order of the samples changes no model.

The choice is itself uncertain, so the interval for I holds the intervals of all plausible models.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from numerics.arrays import Floats
from numerics.estimates import Estimate
from numerics.fitting.fits import AS_GOOD, Curve, Fitted, NoiseFit
from numerics.fitting.goodness_of_fit import goodness
from numerics.fitting.grouping import Grouped
from numerics.fitting.likelihood import Model, information_interval, rounded
from numerics.fitting.named_models import NAMED_MODELS
from numerics.fitting.polynomial_models import DEGREES, PolynomialExponent

Member: TypeAlias = tuple[Model, Floats]


def fit_noise(values: Floats) -> NoiseFit:
    """Fit finite samples: a hundred or more, with no value that holds a large share of them."""
    samples = Grouped.of(values)
    models = [*NAMED_MODELS, *(PolynomialExponent(degree, samples) for degree in DEGREES)]
    models.sort(key=lambda model: len(model.parameters))
    found = [(m, theta) for m in models if (theta := m.fit(samples)) is not None and m.is_member(theta)]
    criteria = [len(at) * math.log(samples.size) - 2 * m.log_likelihood(samples, at) for m, at in found]
    fits, members = [], {}
    for (model, theta), criterion in zip(found, criteria, strict=True):
        decimals, short = rounded(model, samples, theta)
        interval, square = information_interval(model, samples, theta), samples.unit**2
        fisher = _hull(model.information(short) / square, [interval.lower / square, interval.upper / square])
        excess = criterion - min(criteria)
        fits.append(Fitted(model.name, decimals, excess, fisher, goodness(model, samples, short)))
        members[model.name] = model, short
    chosen = _simplest(fits)
    others = sorted((fit for fit in fits if fit is not chosen), key=lambda fit: fit.excess)
    ends = [end for fit in fits if fit.is_plausible for end in (fit.fisher.lower, fit.fisher.upper)]
    drawn = members[chosen.name], members["normal"]
    return NoiseFit(
        size=samples.size,
        centre=samples.centre,
        models=(chosen, *others),
        fisher=_hull(chosen.fisher.value, ends),
        correlation=_correlation(values),
        histogram=_histogram(samples, drawn),
        tails=_tails(samples, drawn),
    )


def _simplest(fits: Sequence[Fitted]) -> Fitted:
    """Return the first model that is as good as the best, of the plausible ones that pass the test if any."""
    fits = [fit for fit in fits if fit.is_plausible and fit.goodness.passed] or fits
    least = min(fit.excess for fit in fits)
    return next(fit for fit in fits if fit.excess <= least + AS_GOOD)


def _hull(value: float, ends: Sequence[float]) -> Estimate:
    return Estimate(value, min(value, *ends), max(value, *ends))


def _correlation(values: Floats) -> float:
    sides = np.sign(values - np.median(values))
    sides -= sides.mean()
    return float(np.mean(sides[1:] * sides[:-1]) / np.mean(sides**2))


def _histogram(samples: Grouped, members: Sequence[Member]) -> Curve:
    """Count in equal bins of whole rounding steps. Heavy tails are left to the other plot."""
    low, high = samples.quantile(np.array([0.001, 0.999])).clip(-5, 5)
    bins = min(max(round(2.5 * samples.size ** (1 / 3)), 16), 80)
    width = math.ceil((high - low) / bins / samples.step) * samples.step
    middle = samples.quantile(np.array([0.5]))[0] + samples.step / 2
    edges = middle + width * np.arange((low - middle) // width - 1, (high - middle) // width + 3)
    observed = samples.counted(edges)[1:-1] / (samples.size * width * samples.unit)
    # A bin slides along in quarters of its width.
    quarters = np.linspace(edges[0], edges[-1], 4 * len(edges) - 3)
    shares = (np.convolve(model.chances(quarters, at)[1:-1], np.ones(4), "valid") for model, at in members)
    centres, grid = (edges[:-1] + width / 2) * samples.unit, quarters[2:-2] * samples.unit
    return Curve(centres, observed, grid, *(share / (width * samples.unit) for share in shares))


def _tails(samples: Grouped, members: Sequence[Member]) -> Curve:
    """Look at evenly spaced points, which tell of no single sample, as far out as the open cells."""
    low, high = np.round(samples.edges[[0, -1]], 1)
    points = samples.snapped(np.linspace(low, high, 61))
    below = samples.below(points) / samples.size
    with np.errstate(over="ignore"):
        modelled = [np.where(below < 0.5, *model.tails(points, at)) for model, at in members]
    offsets = points * samples.unit
    return Curve(offsets, np.minimum(below, 1 - below), offsets, *modelled)
