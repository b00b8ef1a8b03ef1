"""A density that is constant on unit cells. At mu = 1/2 its LLR is too, which makes a discrete problem."""

import itertools
import math

import numpy as np

from numerics.noise import Noise


class Staircase:
    def __init__(self, heights):
        heights = np.array(heights, dtype=float)
        self.plus, self.minus = (np.pad(heights / heights.sum(), side) for side in ((1, 0), (0, 1)))
        with np.errstate(divide="ignore"):
            self.llr = np.log(self.plus) - np.log(self.minus)
            logs = np.log(np.pad(heights / heights.max(), 1))
        edges = np.arange(heights.size + 1) - heights.argmax() - 0.5

        def psi(z):
            return logs[np.searchsorted(edges, z)]

        def secant(h):
            return lambda z: np.where(psi(z) == psi(z + h), 0, (psi(z) - psi(z + h)) / h)

        self.noise = Noise(psi, np.zeros_like, secant, (0.0,), 1.0, tuple(edges[1:-1]), (edges[0], edges[-1]))

    def samples(self, d):
        """Return every vector of counts of the letters, and its chance under each label."""
        letters = range(self.llr.size)
        draws = itertools.combinations_with_replacement(letters, d)
        counts = np.array([np.bincount(draw, minlength=len(letters)) for draw in draws])
        ways = np.array([math.factorial(d) / math.prod(map(math.factorial, row)) for row in counts])
        return counts, ways * (self.plus**counts).prod(axis=1), ways * (self.minus**counts).prod(axis=1)
