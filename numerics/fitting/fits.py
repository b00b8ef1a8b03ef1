"""What fitting the noise finds. Nothing here holds a sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from numerics.arrays import Floats
from numerics.estimates import CONFIDENCE, Estimate

LEVEL = round(1 - CONFIDENCE, 9)
"""A model whose p-value is below it does not fit."""
AS_GOOD = 2
"""A difference in BIC up to this stands for odds under 3 to 1, which tell nothing."""
PLAUSIBLE = 10
"""A model is plausible if its BIC is within this of the least. The odds against it are then under 150."""


@dataclass(frozen=True)
class Goodness:
    """Pearson's statistic, and the p-values of the test's three parts, each corrected for the others."""

    statistic: float
    cells: int
    of_cells: float
    of_outliers: float
    of_edges: float

    @property
    def p_value(self) -> float:
        return min(self.of_cells, self.of_outliers, self.of_edges)

    @property
    def passed(self) -> bool:
        return self.p_value >= LEVEL


@dataclass(frozen=True)
class Fitted:
    """One model, with rounded parameters in the samples' own units.

    The parameters of a polynomial exponent are its coefficients in z - centre, named by their powers.
    `excess` is its BIC less the least one, and `fisher` is its I with the interval if this model is true.
    """

    name: str
    parameters: Mapping[str, Decimal]
    excess: float
    fisher: Estimate
    goodness: Goodness

    @property
    def is_plausible(self) -> bool:
        return self.excess <= PLAUSIBLE


@dataclass(frozen=True, eq=False)
class Curve:
    """What was `observed` at some `offsets` from the centre, and on a `grid` the chosen and normal models."""

    offsets: Floats
    observed: Floats
    grid: Floats
    fitted: Floats
    normal: Floats


@dataclass(frozen=True, eq=False)
class NoiseFit:
    """The `models` that could be fitted: the chosen one, and then the others by their BIC.

    fisher:       the chosen model's I, in an interval that holds those of all plausible models
    correlation:  of each sample's side of the median with the next one's
    histogram:    densities
    tails:        the chance of a value further out, on the same side of the median
    """

    size: int
    centre: Decimal
    models: tuple[Fitted, ...]
    fisher: Estimate
    correlation: float
    histogram: Curve
    tails: Curve

    @property
    def chosen(self) -> Fitted:
        return self.models[0]

    @property
    def is_correlated(self) -> bool:
        """Independent samples pass four standard errors once in 16,000 times."""
        return abs(self.correlation) > 4 / self.size**0.5
