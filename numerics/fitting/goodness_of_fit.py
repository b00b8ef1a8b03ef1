"""A test of a fitted model against the samples that it was fitted to.

Pearson's statistic is taken on K cells that the model makes about equally likely, with finer ones in the
tails. With p parameters fitted by maximum likelihood, its limit lies between the chi-squared laws with
K - 1 - p and K - 1 degrees of freedom (Chernoff and Lehmann, 1954; not consulted). The larger one is used, so
fitting makes the p-value too large and never too small.

Cells say little about the very ends, so the least and the greatest sample are tested too: either may lie too
far out, or stop short. Bonferroni's correction gives half the level to the cells and an eighth to each of
these four.
"""

import math

import numpy as np
from scipy import special

from numerics.arrays import Floats
from numerics.fitting.fits import Goodness
from numerics.fitting.grouping import Grouped
from numerics.fitting.likelihood import Model

_FEWEST_EXPECTED = 10
"""In a cell. It is twice the usual rule, since the level is small."""


def goodness(model: Model, samples: Grouped, theta: Floats) -> Goodness:
    edges = _edges(model, samples, theta)
    expected = samples.size * model.chances(edges, theta)
    statistic = float(np.sum((samples.counted(edges) - expected) ** 2 / expected))
    ends, outwards = samples.values[[0, -1]], np.array([-1, 1]) * samples.step / 2
    # A rounded extreme may have been anywhere within half a step.
    beyond_inner = model.chances(ends - outwards, theta)[[0, -1]]
    beyond_outer = model.chances(ends + outwards, theta)[[0, -1]]
    return Goodness(
        statistic=statistic,
        cells=len(expected),
        of_cells=min(2 * float(special.chdtrc(len(expected) - 1, statistic)), 1),
        of_outliers=min(8 * samples.size * float(beyond_inner.min()), 1),
        of_edges=min(8 * float(1 - beyond_outer.max()) ** samples.size, 1),
    )


def _edges(model: Model, samples: Grouped, theta: Floats) -> Floats:
    """Return quantiles of the model. A few cells have the most power against a smooth departure."""
    equal = min(round(1.5 * samples.size**0.3), samples.size // _FEWEST_EXPECTED)
    thirds = int(math.log(samples.size / equal / _FEWEST_EXPECTED, 3))
    tail = 3.0 ** -np.arange(1, thirds + 1) / equal
    shares = np.sort(np.concatenate([tail, np.arange(1, equal) / equal, 1 - tail]))
    # The samples' own edges serve as a grid, with room beyond for a model that reaches further.
    reach = np.geomspace(1e-3, 1e12, 300)
    grid = np.concatenate([samples.edges[0] - reach[::-1], samples.edges, samples.edges[-1] + reach])
    return samples.snapped(np.interp(shares, np.cumsum(model.chances(grid, theta))[:-1], grid))
