"""From an exact problem to the floating-point cells and plans that `numerics` works with."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

import numpy as np
from sympy import Expr

from numerics.estimates import OutOfReach
from numerics.private.fit import planning
from numerics.private.fit.bins import Bins
from numerics.private.fit.categories import GivenBins, Ranked
from numerics.private.fit.cells import MOST_CELLS
from numerics.private.fit.planning import Goal, Plan
from numerics.private.fit.reproducible import significant
from numerics.private.fit.shapes import Shape
from numerics.sampling import Sampler
from theory.densities.floats.conversion import to_noise
from theory.distributions import Density, MassFunction
from theory.errors import InputError
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.kernel.absence import Missing, NotReached
from theory.private.masses import masses
from theory.private.tails import KEPT_DISTRIBUTIONS

Found = TypeVar("Found")
ALPHA_RANGE = (1e-6, 1e6)
"""Far wider than any survey needs, and narrow enough for the planning to stay within floating point."""


def plan(problem: PrivateFitProblem, method: str, *, tail: bool = False) -> Plan | Missing:
    """Return the cells and the users that `method` needs, or the reason why there is no plan.

    With `tail`, there is a tail cell even if p0 gives it no mass, for answers that are on no list. The plan
    does not depend on the problem's seed or trials.
    """
    return attempt(lambda: planning.plan(layout(problem, tail=tail), method, goal(problem)))


def attempt(compute: Callable[[], Found]) -> Found | NotReached:
    """Return what is computed, or why it is out of reach."""
    try:
        return compute()
    except OutOfReach as cause:
        return NotReached.because(cause)


def goal(problem: PrivateFitProblem) -> Goal:
    if not ALPHA_RANGE[0] <= float(problem.alpha) <= ALPHA_RANGE[1]:
        raise InputError(
            f"alpha = {problem.alpha.evalf(3)} is outside the limits of a test of fit, 1e-6 to 1e6.",
            "Surveys use an alpha between about 0.1 and 10.",
            key="alpha",
        )
    return Goal(float(problem.alpha), float(problem.delta), float(problem.level), float(problem.power))


def layout(problem: PrivateFitProblem, *, tail: bool = False) -> Ranked | Bins | GivenBins:
    """Return the ways to cut p0 into cells. Raises `OutOfReach` if floating point cannot describe it."""
    p0 = problem.p0
    if p0.parameters:
        names = ", ".join(sorted(map(str, p0.parameters)))
        raise InputError(f"A plan needs a number for {names}.", "Give it under `parameters`.", key="p0")
    if isinstance(p0, Density):
        found = _given_bins(problem, shape_of(p0), tail) if problem.edges else free_bins(problem, p0, tail)
        _require_alternatives(problem, found.farthest, attained=bool(problem.edges))
        return found
    summed = masses(p0)
    head = summed.largest(MOST_CELLS)
    whole = summed.size == len(head.labels)
    closed = Ranked(head.labels, head.probabilities, head.tail, whole, problem.norm)
    _require_alternatives(problem, closed.farthest, attained=summed.size is not None)
    if isinstance(p0, MassFunction):
        rounded = np.array([significant(mass) for mass in head.probabilities.tolist()])
        closed = replace(closed, probabilities=rounded, rest=significant(head.tail))
    return replace(closed, open_ended=tail)


def free_bins(problem: PrivateFitProblem, density: Density, tail: bool = False) -> Bins:
    """Return the bins that a plan may choose for a density, whatever edges the file gives."""
    given = problem.lipschitz
    constant = default_lipschitz(density, problem.smoothness)[0] if given is None else float(given)
    return Bins(shape_of(density), float(problem.smoothness), constant, problem.norm, tail)


def _given_bins(problem: PrivateFitProblem, shape: Shape, tail: bool) -> GivenBins:
    if problem.lipschitz is not None:
        raise InputError(
            "With `edges`, delta is the distance between the bins' masses, and lipschitz has no part in it.",
            "Remove lipschitz, or remove edges to detect every density that is so smooth.",
            key="lipschitz",
        )
    edges = np.array([_nearest_float(edge) for edge in problem.edges])
    if len(edges) > MOST_CELLS + 1:
        cause = f"These are {len(edges) - 1:,} bins, and the limit is {MOST_CELLS:,}."
        raise InputError(cause, "Give fewer edges.", key="edges")
    if not (np.isfinite(edges).all() and (edges[1:] > edges[:-1]).all()):
        cause = "Floating point cannot hold these edges, or keep them apart."
        raise InputError(cause, "Give edges below 1e308 that differ within 15 digits.", key="edges")
    found = shape.masses(edges, tail=tail)
    if found.max() == 1:
        where = "outside the edges" if np.argmax(found) == len(edges) - 1 else "in one bin"
        middle = ", ".join(
            f"{x:.4g}" for x in shape.sampler.quantile(np.arange(1, 4) / 4) + shape.noise.centre
        )
        raise InputError(f"All of p0 lies {where}.", f"Give edges near its quartiles, {middle}.", key="edges")
    return GivenBins(edges, found, problem.norm)


def _nearest_float(number: Expr) -> float:
    """Go through 40 digits, so that the last bit does not depend on how SymPy evaluates."""
    return float(str(number.evalf(40))) if number.is_finite else float(number)


@lru_cache(maxsize=KEPT_DISTRIBUTIONS)
def default_lipschitz(density: Density, smoothness: Expr) -> tuple[float, str]:
    """Return the Hölder constant allowed to f - f0 when the file gives none, and where it comes from."""
    shape = shape_of(density)
    own, natural = shape.holder_constant(float(smoothness)), shape.width ** -(1 + float(smoothness))
    if 1e-6 * natural < own < math.inf:
        return _three_digits(2 * own), "twice p0's own"
    fault = "p0 has no such constant" if own == math.inf else "p0 is flat"
    return _three_digits(2 * natural), f"from p0's width, as {fault}"


@lru_cache(maxsize=KEPT_DISTRIBUTIONS)
def shape_of(density: Density) -> Shape:
    """Return a density in floating point. Raises `NotADensity` or `OutOfReach`."""
    from theory.densities.assumptions.decide import examine
    from theory.densities.integrals.single import integrate

    if not examine(density).normalisable:
        raise OutOfReach("it could not be decided whether p0 has a finite integral")
    noise = to_noise(density, integrate(density).landscape)
    start, end = map(_nearest_float, density.support)
    return Shape(noise, Sampler(noise), (start, end))


def _three_digits(value: float) -> float:
    """Rounding to six first keeps noise from deciding a tie, such as 0.03125."""
    return significant(significant(value, 6), 3)


def _require_alternatives(problem: PrivateFitProblem, farthest: float, attained: bool) -> None:
    delta = float(problem.delta)
    if delta > farthest * (1 + 1e-12) if attained else delta >= farthest:
        bound = "at most" if attained else "below"
        raise InputError(
            f"No alternative lies at distance delta = {delta:g} from p0 in L{problem.norm}.",
            f"Choose a delta {bound} {farthest:.6g}." if farthest else "p0 needs at least two categories.",
            key="delta",
        )
