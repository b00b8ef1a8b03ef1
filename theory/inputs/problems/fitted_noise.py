"""From samples of the noise to a formula: what cannot be fitted, how a fit is written, and what to doubt."""

import math
import re
from collections.abc import Iterator
from decimal import MAX_PREC, Context, Decimal

import numpy as np

from numerics.arrays import Floats, Ints
from numerics.fitting.fits import LEVEL, Fitted, NoiseFit
from theory.errors import InputError
from theory.inputs.problems.stored_laws import FAMILIES

FEWEST_SAMPLES = 100
"""With fewer, even a normal and a uniform are hard to tell apart, and I may be anything."""
LARGEST_SHARE = 1 / 8
"""Of the samples, on one value. A normal has it when rounded to a third of its standard deviation."""
SPREADS = (1e-80, 1e80)
"""Inside those that `numerics` can follow, whatever the shape."""
UNSTABLE = 2
"""I is unstable if the ends of its interval differ by more than this factor. The value is a choice."""
LEAST_P_VALUE = "1e-6"
"""The chi-squared law is no guide to the digits of a smaller one."""

_FORMULAS = {name: family.formula for name, family in FAMILIES.items()} | {
    "quartic": "-u^4",
    "mirrored gumbel": "u - exp(u)",
    "gennorm": "-abs(u)^beta",
    "laplace": "-abs(u)",
    "huber": "piecewise(-u^2/2, abs(u) <= corner, corner^2/2 - corner*abs(u))",
    "uniform": "piecewise(0, 0 <= u <= 1, -inf)",
    "exponential": "piecewise(-u, u >= 0, -inf)",
    "half-normal": "piecewise(-u^2/2, u >= 0, -inf)",
    "two normals": "log((1 - weight2)/scale1*exp(-u1^2/2) + weight2/scale2*exp(-u2^2/2))",
}


def fitted(samples: Floats) -> NoiseFit:
    """Return the fit to the samples that are not NaN, or say why there can be none."""
    from numerics.fitting.selection import fit_noise

    samples = samples[~np.isnan(samples)]
    if samples.size < FEWEST_SAMPLES:
        cause = f"Too few samples: a fit needs {FEWEST_SAMPLES} numbers, and this has {samples.size}."
        raise InputError(cause, "Collect more, or give the noise as a formula or a family.")
    _refuse_repeats(*np.unique(samples + 0.0, return_counts=True))
    low, high = np.quantile(samples / 2, [0.1, 0.9])
    if not SPREADS[0] < high - low < SPREADS[1]:
        raise InputError("The samples' spread is below 1e-80 or above 1e80.", "Give them in another unit.")
    return fit_noise(samples)


def _refuse_repeats(values: Floats, repeats: Ints) -> None:
    if len(values) == 1:
        raise InputError(
            f"The samples are constant: all are {values[0]:.15g}.", "Check the column and its digits."
        )
    beside = np.maximum(np.append(repeats[1:], 0), np.append(0, repeats[:-1]))
    # Rounding gives neighbours similar counts, and chance seldom makes one of them five times as large.
    excess = repeats - 5 * beside - 10
    if excess.max() > 0 and len(values) > 1 / LARGEST_SHARE:
        value, count = values[excess.argmax()], repeats[excess.argmax()]
        raise InputError(
            f"The value {value:.15g} occurs {count:,} times, far more often than its neighbours.",
            "No density does that. If it marks a dropout or a saturated sensor, leave those samples out.",
        )
    if (share := repeats.max() / repeats.sum()) > max(LARGEST_SHARE, 20 / repeats.sum()) or len(values) < 10:
        raise InputError(
            f"The samples are too coarsely rounded to show a density: they take {len(values):,} values, "
            f"and {share:.0%} of them are {values[repeats.argmax()]:.15g}.",
            "Record more digits, in steps under a quarter of the noise's width, or give a formula.",
        )


def formula(model: Fitted, centre: Decimal) -> str:
    """Return a model's psi, as a problem file takes it."""
    values = model.parameters
    if model.name not in _FORMULAS:
        terms = (
            f"{decimal_text(a)}*{_shifted(centre)}^{power}" for power, a in reversed([*values.items()]) if a
        )
        return " + ".join(terms).replace("+ -", "- ").removesuffix("^1")
    texts = {name: decimal_text(value) for name, value in values.items()}
    for part in (name.removeprefix("loc") for name in values if name.startswith("loc")):
        shifted, scale = _shifted(values[f"loc{part}"]), values[f"scale{part}"]
        texts[f"u{part}"] = shifted if scale == 1 else f"({shifted}/{decimal_text(scale)})"
    # The brackets of a call are enough for its argument.
    bare = re.sub(
        r"(?<=\w)\(u\)", lambda _: texts["u"] if texts["u"] != "z" else "(z)", _FORMULAS[model.name]
    )
    return re.sub(r"\b[a-z]\w*", lambda name: texts.get(name[0], name[0]), bare)


def _shifted(origin: Decimal) -> str:
    return f"(z {'-' if origin > 0 else '+'} {decimal_text(origin.copy_abs())})" if origin else "z"


def decimal_text(number: Decimal) -> str:
    """Write every digit, with an exponent only in the place of a run of zeros."""
    number = number.normalize(Context(MAX_PREC))
    is_plain = number.adjusted() >= -5 and int(number.as_tuple().exponent) < 5
    return f"{number:f}" if is_plain else f"{number:e}".replace("+", "")


def cautions(fit: NoiseFit) -> Iterator[str]:
    """Yield each reason not to take the fitted density for the noise's."""
    goodness, fisher = fit.chosen.goodness, fit.fisher
    if goodness.of_cells < LEVEL:
        yield (
            f"No model has the shape of the samples ({p_value(goodness.of_cells)}). The real noise's I and "
            "budgets may be far from those of the nearest model, which are given here."
        )
    if goodness.of_outliers < LEVEL:
        yield (
            f"The samples have outliers that the fit does not explain ({p_value(goodness.of_outliers)}). "
            "Remove them if they are faults. If they are noise, its tails are heavier than the fit's."
        )
    if goodness.of_edges < LEVEL:
        yield (
            f"The samples stop short of where the fit goes on ({p_value(goodness.of_edges)}), as one-sided "
            "or bounded values do. If the noise's density jumps there, its I is infinite."
        )
    if math.isinf(fisher.value):
        yield "The fitted density has an edge or a cusp, and so no finite I. No sample can confirm that."
    elif math.isinf(fisher.upper):
        yield "I is unstable: these samples do not rule out an edge or a cusp that makes it infinite."
    elif fisher.upper > UNSTABLE * fisher.lower:
        yield f"I is unstable: these samples do not fix it within a factor of {UNSTABLE}."
    if fit.is_correlated:
        yield (
            f"Each sample is correlated with the next (r = {fit.correlation:.2f}). Unless they were sorted, "
            "they are not independent, and the test of fit and the interval for I claim too much."
        )


def p_value(chance: float) -> str:
    return ("p " if is_tiny(chance) else "p = ") + p_value_cell(chance)


def p_value_cell(chance: float) -> str:
    return f"< {LEAST_P_VALUE}" if is_tiny(chance) else f"{chance:.2g}"


def is_tiny(chance: float) -> bool:
    """Whether a p-value is only bounded, and has no digits to show."""
    return chance < float(LEAST_P_VALUE)
