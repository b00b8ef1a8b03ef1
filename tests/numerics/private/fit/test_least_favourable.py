"""Search for alternatives that a plan misses, with code that shares nothing with the planner.

A plan gives only its method, cells, users and share of alpha. The tests are written out again from their
definitions, and the alternatives are bred at random among distributions on all the categories, judged by
simulation alone.
"""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, brentq, minimize
from scipy.special import bdtrc, chdtri, xlogy
from sympy import Integer

from numerics.private.channels import best_own_share
from numerics.private.fit.bins import Bins
from numerics.private.fit.categories import Ranked
from numerics.private.fit.least_favourable import Search
from numerics.private.fit.planning import Goal, plan
from numerics.private.fit.procedures import procedure
from numerics.private.fit.simulation import Experiment
from theory.distributions import Density
from theory.private.fit.plans import shape_of


class Survey:
    """The test `method` of the cell probabilities p0, whose last cell is the tail if `tail`."""

    def __init__(self, method, p0, tail, alpha, users, level=0.05, draws=20_000):
        self.method, self.p0, self.alpha, self.users = method, p0, alpha, users
        self.rng = np.random.default_rng(0)
        apart = tail and method.endswith("laplace")
        self.inside, self.level = np.arange(len(p0)) < len(p0) - apart, level / (1 + apart)
        self.first = users - users // 2 if method.startswith("interactive") else users
        null = self.statistics(p0, draws)
        self.critical = [np.quantile(values, 1 - self.level, method="higher") for values in null]
        if method == "public-coins":
            self.critical[0] = chdtri(12, level)

    def power(self, p, trials):
        bulk, tail = self.statistics(p, trials)
        rejects = -bulk <= self.level if self.first < self.users else bulk > self.critical[0] + 1e-9
        return np.mean(rejects | (tail > self.critical[1]) & ~self.inside[-1])

    def statistics(self, p, trials):
        """Return the statistic on B, or for two rounds minus its p-value, and the tail's frequency."""
        rng, n, p0, odds = self.rng, self.first, self.p0, np.exp(self.alpha)
        if self.method == "k-ary":
            q, q0 = ((1 + (odds - 1) * law) / (odds - 1 + len(p)) for law in (p, p0))
            counts = rng.multinomial(n, q, trials)
            return (counts * (counts - 1)) @ (1 / q0) / n, np.zeros(trials)
        if self.method == "public-coins":
            halves = rng.random((trials, 12, len(p))) < 0.5
            q, q0 = ((1 + (odds - 1) * (halves @ law)) / (1 + odds) for law in (p, p0))
            sizes = np.maximum(rng.multinomial(n, [1 / 12] * 12, trials), 1)
            ones, mean = rng.binomial(sizes, np.minimum(q, 1)), sizes * q0
            ones = np.clip(mean, ones - 1, ones + 1)
            deviance = 2 * (xlogy(ones, ones / mean) + xlogy(sizes - ones, (sizes - ones) / (sizes - mean)))
            return deviance.sum(axis=1), np.zeros(trials)
        counts = rng.multinomial(n, p, trials)
        if self.method.endswith("laplace"):
            noise = rng.gamma(n, size=counts.shape) - rng.gamma(n, size=counts.shape)
            estimate, slope = (counts + 2 / self.alpha * noise) / n, 1
        else:
            share = best_own_share(p0, self.alpha) if self.method == "optimised-unary" else 0.5
            keep, flip = 1 / (1 + odds**-share), 1 / (1 + odds ** (1 - share))
            ones = rng.binomial(counts, keep) + rng.binomial(n - counts, flip)
            estimate, slope = (ones / n - flip) / (keep - flip), (1 - 2 * flip) / (keep - flip)
        if n == self.users:
            return (n * (estimate - p0) ** 2 - estimate * (slope - 2 * p0)) @ self.inside, estimate[:, -1]
        weights = np.clip((estimate - p0) * self.alpha * np.sqrt(n), -1, 1) * self.inside
        q, q0 = (np.clip((1 + np.tanh(self.alpha / 2) * weights @ law) / 2, 0, 1) for law in (p, p0))
        return -bdtrc(rng.binomial(self.users - n, q) - 1, self.users - n, q0), estimate[:, -1]


def fresh(rng, p0, size):
    """Return a direction: how fast each category gains or, if negative, loses."""
    ranks = np.arange(len(p0))
    cut = rng.choice([rng.integers(1, size + 1), int(size ** rng.random())])
    patterns = ranks < cut, ranks >= cut, ranks == cut - 1, ranks != cut - 1, rng.random(len(p0)) < 0.5
    gains = patterns[rng.integers(5)] | (ranks == rng.integers(len(p0))) & (rng.random() < 0.3)
    return np.where(gains, 1, -1) * (p0 + 10 ** rng.uniform(-3, 0)) ** rng.choice([0, 0.5, 1])


def mutated(rng, p0, direction, other):
    kind = rng.integers(4)
    if kind == 0:
        return direction / np.abs(direction).sum() + rng.random() * other / np.abs(other).sum()
    if kind == 1:
        return direction * np.exp(rng.normal(0, 0.3, len(p0)))
    if kind == 2:
        return direction * (p0 + 1e-3) ** rng.normal(0, 0.2)
    cell = int(len(p0) ** rng.random()) - 1 if rng.random() < 0.7 else len(p0) - 1
    return np.where(np.arange(len(p0)) == cell, rng.normal(0, 2), 1) * direction


def least_power(found, p0, norm, generations=6, brood=20, trials=300, final=4000, known=()):
    """Return the least power found at distance delta from p0, which is in falling order."""
    rng, size, tail, goal = np.random.default_rng(1), found.cells.size, found.cells.tail, found.goal
    cells = np.append(p0[:size], p0[size:].sum()) if tail else p0
    survey = Survey(found.method, cells, tail, goal.alpha, found.users, goal.level, 3 * final)

    def moved(direction, time):
        losses = np.minimum(np.maximum(-direction, 0) / -direction.min() * np.exp(time), cells)
        gains = np.maximum(direction, 0)
        return cells - losses + gains / gains.sum() * losses.sum()

    def excess(time, direction):
        p = moved(direction, time)
        piled = np.concatenate((p[:size], np.zeros(len(p0) - len(p)), p[size:]))  # on the rarest category
        return np.linalg.norm(piled - p0, norm) - goal.delta

    def bred(make, count):
        made = (make() for _ in range(20 * count))
        far = (d for d in made if d.min() < 0 < d.max() and excess(20, d) > 0)
        return [(d, moved(d, brentq(excess, -30, 20, (d,), 1e-6))) for d in itertools.islice(far, count)]

    def hardest(field, count, trials):
        return sorted(field, key=lambda rival: survey.power(rival[1], trials))[:count]

    best = hardest(bred(lambda: fresh(rng, cells, size), 4 * brood), 6, trials)
    best += [(p - cells, p) for p in known]
    for _ in range(generations):
        parents = [direction for direction, _ in best]
        young = bred(lambda parents=parents: mutated(rng, cells, *rng.choice(parents, 2)), brood)
        best = hardest(best + hardest(young, 4, trials), 4, 3 * trials)
    return survey.power(best[0][1], final)


def ranked(weights, norm=1):
    p0 = np.sort(np.array(weights, float))[::-1] / np.sum(weights)
    return Ranked(tuple(map(str, range(len(p0)))), p0, 0.0, True, norm)


J = np.arange(1.0, 101)


@pytest.mark.parametrize(
    ("weights", "norm", "method", "alpha", "delta"),
    [
        (1 / J, 1, "k-ary", 5, 0.6),
        (1 / J**2, 1, "k-ary", 5, 0.2),
        ([0.96, 0.02, 0.02, 0], 1, "k-ary", 1, 0.06),
        ([0.52, 0.48], 1, "k-ary", 12, 0.52),
        (0.6 ** J[:20], 2, "k-ary", 4, 0.2),
        (1 / J[:20] ** 2, 1, "unary", 5, 0.6),
        ([60, *[1] * 12], 2, "interactive-unary", 3, 0.03),
        ([30, 30, *[1] * 8], 1, "interactive-unary", 5, 0.4),
        (0.5 ** J[:12], 1, "laplace", 2, 0.3),
        (1 / J**2, 1, "interactive-laplace", 1, 0.4),
        (1 / J[:30], 1, "optimised-unary", 4, 0.3),
        (1 / J[:20], 1, "public-coins", 1, 0.3),
        (0.6 ** J[:8], 2, "public-coins", 4, 0.1),
    ],
)
def test_no_alternative_is_found_below_the_power_and_one_is_found_near_it(
    weights, norm, method, alpha, delta
):
    layout = ranked(weights, norm)
    found = plan(layout, method, Goal(alpha, delta))
    assert 0.77 <= least_power(found, layout.probabilities, norm) <= 0.87


def test_the_search_catches_a_plan_with_too_few_users():
    layout = ranked(1 / J**2)
    found = plan(layout, "k-ary", Goal(3, 0.2))
    assert least_power(replace(found, users=found.users * 4 // 5), layout.probabilities, 1) < 0.77


def test_emptying_the_rare_cells_does_not_hide_a_change():
    p0 = ranked(1 / J).probabilities
    p = np.where(J <= 15, 1.469, 0.168) * p0
    experiment = Experiment.prepare(procedure("k-ary", p0, 5, False), 350, 0.05, 2000, 0, "rare")
    assert experiment.rejections(p / p.sum(), 1000, "emptied").rate > 0.77


@pytest.mark.parametrize("method", ["k-ary", "unary"])
def test_the_least_visible_change_is_the_least_over_all_sign_patterns(method):
    rng = np.random.default_rng(0)
    for _ in range(4):
        layout = ranked(rng.dirichlet(np.ones(5)))
        p0, delta = layout.probabilities, rng.uniform(0.1, 0.9)
        scale = 1 + np.expm1(2) * p0 if method == "k-ary" else np.ones(5)
        solved = [
            minimize(
                lambda x, scale=scale: x**2 @ (1 / scale),
                np.zeros(5),
                bounds=[(-mass, 1) for mass in p0],
                constraints=LinearConstraint([np.ones(5), signs], [0, delta], [0, delta]),
                tol=1e-10,
            )
            for signs in itertools.product([-1, 1], repeat=5)
            if 1 in signs and p0 @ np.less(signs, 0) >= delta / 2
        ]
        search = Search(procedure(method, p0, 2, False), layout.cells(5, delta), 0.05)
        lengths = (search.rivals(50 / delta**2, 64) - p0) ** 2 @ (1 / scale)
        assert lengths.min() == pytest.approx(min(best.fun for best in solved if best.success), rel=0.02)


@pytest.mark.parametrize(("method", "alpha"), [("k-ary", 5), ("interactive-unary", 1), ("public-coins", 1)])
def test_no_lipschitz_density_is_found_below_the_power(method, alpha):
    """Each change of the uniform density is a wave as steep as is allowed, with a zigzag in each bin."""
    lipschitz, delta, rng = 8, 0.25, np.random.default_rng(0)
    flat = shape_of(Density(Integer(0), (Integer(0), Integer(1))))
    found = plan(Bins(flat, 1, lipschitz, 1), method, Goal(alpha, delta))
    size = found.cells.size
    x = (np.arange(40 * size) + 0.5) / (40 * size)
    zigzag = lipschitz * (np.abs(x % (2 / size) - 1 / size) - 0.5 / size)
    changes = []
    while len(changes) < 300:
        period, height = rng.uniform(0.1, 2), rng.uniform(0.1, 0.6)
        wave = lipschitz * (np.abs((x + rng.random()) % period - period / 2) - period / 4)
        ripple = zigzag * rng.integers(2)
        g = np.clip(wave, ripple - height, ripple + height)
        g -= g.mean()
        if np.abs(g).mean() >= delta and g.min() >= -1:
            changes.append(g.reshape(size, 40).mean(axis=1) * delta / np.abs(g).mean())
    survey = Survey(method, found.cells.p0, False, alpha, found.users)
    faintest = sorted(changes, key=np.linalg.norm)[:5]
    assert 0.77 <= min(survey.power((1 + g) / size, 2000) for g in faintest) <= 0.92
