"""Huber's levels for unequal features: bands [A_i, B_i] of one width W, each at its own place.

The clipped LLRs f_i minimise the convex function

    sum_i [E+ log(1 + exp(-f_i)) + E- log(1 + exp(f_i))] + k max_i (max f_i - min f_i),

whose last term is the most that k changed readings can move their sum. Within a band the least loss is that
of the clipped LLR. Raising B_i or lowering A_i then saves, at the margin,

    sum (p+ - e^B p-)+ / (1 + e^B)   and   sum (p- - e^-A p+)+ / (1 + e^-A).

At the best place the two are equal, and this is the feature's share of the budget. At the best width the
shares add up to k. For equal features each is k/d, which gives the levels of `numerics.l0.levels`.
"""

import numpy as np
from scipy.special import expit

from numerics.arrays import Floats
from numerics.l0.fitted.marginals import Marginals

_HALVINGS = 30
"""These place a band to a billionth of its width."""


def huber_width(laws: Marginals, k: float) -> float:
    """Return W. It is 0 if the total variations add up to 2k or less, and clips nothing if k is 0."""
    widest = float(np.ptp(laws.llr, axis=0).max())

    def unspent(width: float) -> float:
        return k - float(_share(laws.plus, laws.minus, lower_levels(laws, width) + width).sum())

    if k == 0:
        return widest
    from scipy.optimize import brentq

    return 0.0 if unspent(0.0) >= 0 else brentq(unspent, 0.0, widest)


def lower_levels(laws: Marginals, width: float) -> Floats:
    """Return each A_i, between -W and 0."""
    lower = np.full(laws.plus.shape[1], -width / 2)
    for step in width / 4 * 0.5 ** np.arange(_HALVINGS):
        pull = _share(laws.plus, laws.minus, lower + width) - _share(laws.minus, laws.plus, -lower)
        lower += step * np.sign(pull)
    return lower


def _share(own: Floats, other: Floats, level: Floats) -> Floats:
    return np.maximum(own * expit(-level) - other * expit(level), 0).sum(axis=0)
