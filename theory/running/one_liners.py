"""One-line questions about densities, answered with enclosures.

A density is a formula in z or x, as a string in the grammar of problem files or as a SymPy expression with
one free symbol. It need not be normalised. With `log=True` the formula is the log-density. A dict with the
keys of a problem file, such as `{"family": "student-t", "parameters": {"df": 3}}`, works too. An array holds
samples, as `{"data": samples}` does: the density is fitted to them, with a warning for each doubt on the fit.
A frozen `scipy.stats` distribution stands for its stored formula.

The three distances also take two discrete laws: lists of probabilities, dicts or Series from label to weight,
`{"pmf": ...}`, or SciPy's.
"""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from numpy.typing import ArrayLike
from sympy import Expr

from numerics.estimates import OutOfReach
from numerics.noise import Noise
from theory.densities.assumptions.decide import examine
from theory.densities.integrals.pair import compare
from theory.densities.integrals.single import integrate
from theory.densities.integrals.weights import NO_EXPECTATION
from theory.distributions import Density
from theory.errors import InputError, NotADensity
from theory.inputs.formulas.functions_of_noise import read_function
from theory.inputs.formulas.reader import read_density
from theory.inputs.limits import DIGITS
from theory.inputs.problems.discrete_laws import discrete_pair, is_array, is_discrete, written_out
from theory.inputs.problems.families import require_one_period
from theory.inputs.problems.fitted_noise import cautions
from theory.inputs.problems.kinds import L0Problem, PrivateTestProblem
from theory.inputs.problems.loading import load
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.locks import EXACT_ARITHMETIC

if TYPE_CHECKING:
    from theory.private.simple.discrete_distances import Distance


class SciPyLaw(Protocol):
    """A distribution of `scipy.stats`."""

    def support(self) -> Any: ...


Described: TypeAlias = str | Expr | Mapping[Any, Any] | ArrayLike | SciPyLaw


def fisher_information(density: Described, *, log: bool = False, digits: int = 30) -> Enclosure:
    """Return the Fisher information of the location family, the integral of q'^2/q.

    >>> print(fisher_information("exp(-z^4)", digits=15))
    4.05586944040371
    """
    with EXACT_ARITHMETIC:
        return _existing(integrate(_density(density, log), _checked(digits)).fisher)


def expectation(f: str | Expr, q: Described, *, log: bool = False, digits: int = 30) -> Enclosure:
    """Return E f(Z) for Z with the density q. A condition such as "z > 1" gives its probability.

    >>> print(expectation("cos(z)", "exp(-z^2/2)", digits=15))
    0.606530659712633
    """
    with EXACT_ARITHMETIC:
        weight = read_function(f)
        found = _existing(integrate(_density(q, log), _checked(digits)).expectation(weight))
        if found.lower == found.upper and not found.is_finite:
            raise OutOfReach(f"{NO_EXPECTATION}: the integral is {'+' * (found.lower > 0)}{found}.")
        return found


def total_variation(p: Described, q: Described, *, log: bool = False, digits: int = 30) -> Enclosure:
    """Return half the integral, or the sum, of |p - q|."""
    return _between("tv", p, q, log, digits)


def kl_divergence(p: Described, q: Described, *, log: bool = False, digits: int = 30) -> Enclosure:
    """Return the integral, or the sum, of p log(p/q), which may be infinite."""
    return _between("kl", p, q, log, digits)


def hellinger2(p: Described, q: Described, *, log: bool = False, digits: int = 30) -> Enclosure:
    """Return the squared Hellinger distance, 1 minus the integral of sqrt(p q). It lies in [0, 1]."""
    return _between("hellinger2", p, q, log, digits)


def noise(density: Described, *, log: bool = False) -> Noise:
    """Return the density in the floating-point form that the functions of `numerics` take."""
    with EXACT_ARITHMETIC:
        from theory.densities.floats.conversion import to_noise

        exact = _density(density, log)
        return to_noise(exact, integrate(exact).landscape)


def _between(name: "Distance", p: Described, q: Described, log: bool, digits: int) -> Enclosure:
    with EXACT_ARITHMETIC:
        p, q = written_out(p), written_out(q)
        if hypotheses := discrete_pair(p, q):
            return _existing(_discrete_distance(name, hypotheses, log, _checked(digits)))
        first, second = _density(p, log), _density(q, log)
        if all(isinstance(law, Mapping) and law.get("family") == "vonmises" for law in (p, q)):
            require_one_period(first, second)
        return _existing(getattr(compare(first, second, _checked(digits)), name))


def _discrete_distance(
    name: "Distance", keys: Mapping[str, Any], log: bool, digits: int
) -> Enclosure | Missing:
    from theory.private.simple.discrete_distances import distance

    if log:
        raise InputError("log=True is for the formula of a density.", "Give the probabilities themselves.")
    problem = load({"problem": "private-test", "alpha": 1, **keys})
    assert isinstance(problem, PrivateTestProblem)
    assert not isinstance(problem.p0, Density) and not isinstance(problem.p1, Density)
    return distance(name, problem.p0, problem.p1, digits)


def _density(described: Described, log: bool) -> Density:
    described = {"data": described} if is_array(described) else written_out(described)
    if is_discrete(described):
        raise InputError("This law is discrete, and a density is needed.", "Give a continuous distribution.")
    try:
        density = _named(described) if isinstance(described, Mapping) else read_density(described, log=log)
        regularity = examine(density)
    except NotADensity as error:
        if log or isinstance(described, Mapping):
            raise
        raise NotADensity(error.cause, "If this is the log-density, pass log=True.") from None
    if not regularity.normalisable:
        raise OutOfReach("It is not known whether this formula has a finite integral.")
    return density


def _named(keys: Mapping[str, Any]) -> Density:
    problem = load(keys)
    if not isinstance(problem, L0Problem) or problem.density.parameters:
        raise InputError("This does not describe one density.", "Give each parameter one value.")
    for caution in cautions(problem.fit) if problem.fit else ():
        warnings.warn(caution, stacklevel=4)
    return problem.density


def _checked(digits: int) -> int:
    if not (isinstance(digits, int) and 1 <= digits <= DIGITS.most):
        raise InputError(f"digits cannot be {digits!r}.", f"Give a whole number from 1 to {DIGITS.most}.")
    return digits


def _existing(result: Enclosure | Missing) -> Enclosure:
    if isinstance(result, Missing):
        raise OutOfReach(result.reason)
    return result
