"""The statistics of the slides, as functions on arrays of reports.

B is a set of cells and p0 holds their null probabilities. A first-round report is a row of unbiased estimates
of the indicators of the cells. A second-round report is one bit.

    s_b   estimates the squared L2 distance from p0 on B, without bias
    t_b   estimates the excess mass outside B
    d_b   estimates (p - p0) . u, where u is the first round's estimate of p - p0, clipped to [-tau, tau]

The functions of frequencies and counts take any number of experiments, with the cells on the last axis.

The slides are Berrett's slides (Hypothesis testing under local differential privacy, 2022). For k-ary reports
there is the statistic of Zelterman (Goodness-of-fit tests for large sparse multinomial distributions, Journal
of the American Statistical Association, 1987; not consulted). With the counts 7, 2, 1 where 5, 3, 2 are
expected, Pearson's statistic is 1.63. The counts over their means add up to 2.57, so Zelterman's is -0.93.
"""

import math

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.binomial import at_least
from numerics.private.channels import Laplace, Totals, Unary
from numerics.private.response import RandomisedResponse


def s_b(reports: Floats, p0: Floats) -> float:
    """Return the mean of (Z_i - p0) . (Z_k - p0) over pairs of different users, who are the rows."""
    users, centred = len(reports), reports - p0
    return float(np.sum(centred.sum(axis=0) ** 2) - np.sum(centred**2)) / (users * (users - 1))


def s_b_from_frequencies(frequencies: Floats, users: int, p0: Floats, channel: Laplace | Unary) -> Floats:
    """Return S_B with each squared report Z^2 replaced by noise + slope Z, which has the same mean.

    For a debiased bit the two are equal, so for unary encoding this is S_B itself. For Laplace noise it is
    the version whose null law can be drawn exactly without drawing every report.
    """
    error = frequencies - p0
    diagonal = frequencies @ (channel.slope - 2 * p0) + p0 @ p0 + len(p0) * channel.noise
    return (users * np.einsum("...j,...j", error, error) - diagonal) / max(users - 1, 1)


def t_b(reports: Floats, tail_mass: float) -> float:
    """Return the mean of the users' noisy indicators of lying outside B, less its null value."""
    return float(reports.mean()) - tail_mass


def pearson(counts: Totals, expected: Floats) -> Floats:
    return np.sum((counts - expected) ** 2 / expected, axis=-1)


def zelterman(counts: Totals, expected: Floats) -> Floats:
    """Return Pearson's statistic less the sum of counts/expected, which is each cell's own variance.

    With n users whose reports have the law q, its mean is (n - 1) chi^2(q, q0) - 1, and so least at q0.
    Pearson's mean also holds the sum of q/q0, which falls when rare cells empty and so hides the change.
    """
    return np.sum(((counts - expected) ** 2 - counts) / expected, axis=-1)


def clipping_level(users: float, alpha: float) -> float:
    """Return tau, for a first round of this many users."""
    return 1 / (alpha * math.sqrt(users))


def weights(frequencies: Floats, p0: Floats, tau: float) -> Floats:
    """Return u/tau, which is all that the second round is told of the first."""
    return np.clip((frequencies - p0) / tau, -1, 1)


def second_round(rng: np.random.Generator, values: Ints, w: Floats, channel: RandomisedResponse) -> Bools:
    """Return each user's bit, given the weights w of all cells. A cell outside B has the weight 0."""
    return channel.respond(rng, rng.random(len(values)) < (1 + w[values]) / 2)


def plus_probability(w: Floats, p: Floats, channel: RandomisedResponse) -> Floats:
    """Return the chance that a second-round bit is 1 when the user's cell has the law p."""
    return channel.mean(np.clip((1 + w @ p) / 2, 0, 1))


def d_b(bits: Bools, w: Floats, p0: Floats, tau: float, channel: RandomisedResponse) -> float:
    """Return D_B. The slides write a bit as ±c_alpha tau, where c_alpha is 1/contraction."""
    return 2 * tau / channel.contraction * float(bits.mean() - plus_probability(w, p0, channel))


def d_b_p_value(plus: Ints | int, users: int, w: Floats, p0: Floats, channel: RandomisedResponse) -> Floats:
    """Return the exact p-value of D_B: given the weights, the number of ones is binomial."""
    return at_least(plus, users, plus_probability(w, p0, channel))
