"""Separation rates, by balancing the cost of a region against the mass outside it.

A test that looks at R cells, or at an interval of length R, sees a distance of R^P nu^-Q inside it and
nothing of the mass G(R) outside. The effective support is the R at which the two meet, and the rate is their
common value. Each setting fixes P and Q, and the tail fixes G. These are the rates of the procedures, so they
are upper bounds: that no other test does better is never derived here.

For p0 proportional to 1/j^2, in L1 and with one round, P = 3/4, Q = 1/2 and G(R) = 1/R. The two meet at
R = nu^(2/7), so the rate is nu^(-2/7).

The balance is that of Berrett and Butucea (see `theory.private.fit`) and, for densities, of Dubois, Berrett
and Butucea, "Goodness-of-fit testing for Hölder continuous densities under local differential privacy", 2021
(abstract consulted). The non-private cost of cells is from Valiant and Valiant, "An automatic inequality
prover and instance optimal identity testing", 2017, and that of densities from Balakrishnan and Wasserman,
"Hypothesis testing for densities and high-dimensional multinomials", 2019 (neither consulted).
"""

from dataclasses import dataclass
from functools import lru_cache

from sympy import Dummy, Eq, Expr, Max, Min, Piecewise, Rational, S, factor, log, oo, solve_linear, sqrt

from theory.distributions import Density, Distribution
from theory.kernel.absence import Missing, NotReached
from theory.private.tails import Tail, tail_of
from theory.typeset import plain

NU = Dummy("nu", positive=True)
"""n alpha^2 under privacy, and n without."""
CELLS = Dummy("d", positive=True)

SETTINGS = ("noninteractive", "interactive", "nonprivate")
_KEPT = 64
"""How many costs and rates are remembered. A report asks for a few dozen, some of them many times."""


@dataclass(frozen=True)
class Cost:
    """The distance R^P nu^-Q that a test detects within a region of size R.

    Without privacy the region is measured by (sum of p0^w)^(1/w) over it, which is R^(P/Q) only if p0 is
    flat.
    """

    P: Expr
    Q: Expr
    w: Expr | None = None


@dataclass(frozen=True)
class Rate:
    """The separation d^size_power nu^-exponent (log nu)^log_power, and the effective support that gives it.

    `support` is None where it has no formula, and `caveat` says what the formulas leave out or assume.
    """

    exponent: Expr
    log_power: Expr = S.Zero
    size_power: Expr = S.Zero
    support: Expr | None = None
    caveat: str = ""

    @property
    def formula(self) -> Expr:
        return CELLS**self.size_power * NU**-self.exponent * log(NU) ** self.log_power


@dataclass(frozen=True)
class Derivation:
    """The rates of one p0. `smoothness` is the Hölder exponent for a density, and None for cells."""

    tail: Tail | Missing
    smoothness: Expr | None

    def rate(self, setting: str, norm: int) -> Rate | Missing:
        price = cost(setting, norm, self.smoothness)
        if isinstance(price, Missing):
            return price
        if isinstance(self.tail, Missing):
            return self.tail
        return balance(price, self.tail, self.smoothness is None)


def derive(p0: Distribution, smoothness: Expr = S.One) -> Derivation:
    """Return the rates of a user's p0. Raises `NotADensity` if its mass is infinite."""
    return Derivation(tail_of(p0), smoothness if isinstance(p0, Density) else None)


def null_variance(setting: str) -> Expr:
    """Return the variance of the test's estimate of the squared L2 distance on d cells, for small alpha.

    S_B adds d products of Laplace noises of variance 8/alpha^2. Each round of D_B has n/2 users, so
    it is a mean of n/2 reports of size tau/kappa, about sqrt(8/nu)/alpha, whatever d is. Without privacy the
    counts have a variance below 1.
    """
    return {"noninteractive": 2 * CELLS * (8 / NU) ** 2, "interactive": 16 / NU**2, "nonprivate": 2 / NU**2}[
        setting
    ]


def cell_power(setting: str, norm: int) -> Expr:
    """Return the a for which a test on d cells detects a distance of d^a/sqrt(nu).

    The squared L2 distance must exceed the statistic's standard deviation, and Cauchy-Schwarz turns L2 into
    L1.
    """
    distance = null_variance(setting) ** Rational(1, 4) * (sqrt(CELLS) if norm == 1 else 1)
    return CELLS * distance.diff(CELLS) / distance


@lru_cache(maxsize=_KEPT)
def cost(setting: str, norm: int, smoothness: Expr | None) -> Cost | Missing:
    """Return the cost of a region. The non-private ones are results of the literature."""
    s = smoothness
    if s is not None and norm == 2:
        return NotReached("Rates for densities are stated in L1 only.")
    if setting == "nonprivate" and norm == 1:
        w, q = (Rational(2, 3), S.Half) if s is None else (2 * s / (3 * s + 1), 2 * s / (4 * s + 1))
        return Cost(factor(q * (1 / w - 1)), q, w)
    a = cell_power(setting, norm)
    if s is None:
        return Cost(a, S.Half)
    # In logarithms: R/h bins of width h detect (R/h)^a/sqrt(nu), and hide R h^s.
    length, width, nu = Dummy(), Dummy(), Dummy()
    hidden = length + s * width
    distance = hidden.subs(*solve_linear(a * (length - width) - nu / 2, hidden, [width]))
    return Cost(factor(distance.diff(length)), factor(-distance.diff(nu)))


@lru_cache(maxsize=_KEPT)
def balance(price: Cost, tail: Tail, discrete: bool) -> Rate:
    """Return the rate at which the cost of a region meets the mass outside it."""
    if tail.kind == "power":
        return _power_rate(price, tail)
    if tail.kind == "bounded":
        if not discrete:
            return Rate(price.Q, support=S.One)
        return Rate(price.Q, size_power=price.P, support=CELLS if tail.size is None else tail.size)
    # Without privacy a light tail adds only a constant to the sum of p0^w.
    growth = price.P if price.w is None else S.Zero
    if tail.kind == "between":
        return Rate(price.Q, caveat="The rate holds up to a factor below every power of ν.")
    if tail.index == oo:
        return Rate(price.Q, caveat="The rate holds up to a factor below every power of log ν.")
    caveat = ""
    if tail.refinement in (None, 0, oo):
        caveat = "The power of the logarithm holds up to a factor below every power of log ν."
    elif tail.refinement is not None and not tail.refinement.is_positive and tail.refinement.free_symbols:
        caveat = f"The rate needs {plain(tail.refinement)} > 0, without which the mass is infinite."
    return Rate(price.Q, factor(growth / tail.index), support=log(NU) ** (1 / tail.index), caveat=caveat)


def _power_rate(price: Cost, tail: Tail) -> Rate:
    k, m, mass_log = tail.index, tail.refinement or S.Zero, tail.mass_log
    caveat = (
        "" if k.is_nonnegative else f"The rate needs {plain(k)} > 0, without which the mass is infinite. "
    )
    if tail.refinement is None:
        caveat += "The rate holds up to a factor below every power of ν."
    if price.w is None:
        exponent, log_power = _meet(price.P, price.Q, S.Zero, k, mass_log)
    else:
        exponent, log_power = _nonprivate(price.Q, factor(1 / price.w - 1), k, m, mass_log)
    if k == 0:
        support = NU ** (price.Q / price.P) if price.P else None
    else:
        logarithm = S.One if log_power.has(Piecewise) else log(NU) ** factor((mass_log - log_power) / k)
        support = NU ** (exponent / k if exponent.has(Min) else factor(exponent / k)) * logarithm
    return Rate(exponent, log_power, support=support, caveat=caveat.strip())


def _meet(P: Expr, Q: Expr, cost_log: Expr, k: Expr, m: Expr) -> tuple[Expr, Expr]:
    """Solve R^P nu^-Q (log R)^cost_log = R^-k (log R)^m, for the exponent and the logarithm's power."""
    if P == 0:
        return Q, cost_log
    return factor(Q * k / (P + k)), factor((m * P + cost_log * k) / (P + k))


def _nonprivate(Q: Expr, critical: Expr, k: Expr, m: Expr, mass_log: Expr) -> tuple[Expr, Expr]:
    """The sum of p0^w converges for k above `critical`, grows like log R at it, and like a power below."""
    # The formula for the heavy side reaches Q at the critical index, and passes it beyond.
    heavy, heavy_log = _meet(Q * (critical - k), Q, Q * m, k, mass_log)
    at_critical = Q * Max(m + critical + 1, 0)
    log_power = Piecewise((at_critical, Eq(k, critical)), (heavy_log, k < critical), (0, True))
    if k.is_number and critical.is_number:
        return (heavy if k < critical else Q), log_power
    return Min(heavy, Q), log_power
