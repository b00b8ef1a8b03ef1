"""The checks of Theorem 2: the mean, variance, shape and error of the sum S, against their limits."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr

from numerics.l0 import laws
from reports.record import Step
from theory.claims.numbers import phrase
from theory.claims.verdicts import FALSE_ALARM, Computed, Simulated
from theory.kernel.absence import Missing
from theory.l0.ladder import LADDER, TOP, TOP_TWO
from theory.l0.limit_rule import TOLERANCE, Value, limit_check, simulation_steps
from theory.l0.setting import FULL_DIRECT_DIMENSION, Setting
from theory.typeset import count

NEARLY_NORMAL = 0.05
"""Samples are tested at the first d whose Berry-Esseen bound is under this. It was only found to work."""


def checks(setting: Setting, errors: Mapping[int, Value]) -> tuple[Step, ...]:
    """`errors` holds the Bayes error on each rung of the ladder."""
    return (
        _first_term(setting),
        _second_term(setting),
        _normal_shape(setting),
        *_sampled_law(setting),
        _error(setting, errors),
        *simulation_steps(setting, [(d, 0) for d in (LADDER[0], TOP)]),
    )


def _moments(setting: Setting, name: str, signs: tuple[int, int]) -> dict[str, dict[int, float | Missing]]:
    """One moment of S at the top rungs under each label, by quadrature of the ratio itself."""
    series: dict[str, dict[int, float | Missing]] = {}
    for index, (label, sign) in enumerate(zip(("+1", "-1"), signs, strict=True)):
        found = {d: setting.numeric(laws.sum_moments, d) for d in TOP_TWO}
        series[f"{'minus ' * (sign < 0)}the {name} of $S$ under $y = {label}$"] = {
            d: both if isinstance(both, Missing) else sign * getattr(both[index], name)
            for d, both in found.items()
        }
    return series


def _times_squared_signal(setting: Setting, factor: int) -> float | Missing:
    return setting.signal if isinstance(setting.signal, Missing) else factor * float(setting.signal) ** 2


def _first_term(setting: Setting) -> Step:
    variance = _times_squared_signal(setting, 4)
    return Step(
        title="T₁ carries the variance",
        role="check",
        text=r"The variance of $S$ is followed up the ladder, by quadrature of the ratio itself.",
        general=r"T_1 \to \mathcal{N}(0,\ 4c^2 I)",
        specific=None if isinstance(variance, Missing) else rf"T_1 \to \mathcal{{N}}(0,\ {variance:.6g})",
        uses=("assumption-1",),
        check=limit_check(_moments(setting, "variance", (1, 1)), variance, setting),
    )


def _second_term(setting: Setting) -> Step:
    mean = _times_squared_signal(setting, 2)
    exact = {r"$d\,\mathrm{KL}$": {d: setting.total("kl", d) for d in TOP_TWO}}
    return Step(
        title="T₂ carries the mean",
        role="check",
        text=r"The mean of $S$, which is $d$ times the Kullback–Leibler divergence, is followed likewise.",
        general=r"T_2 \to -2c^2\, \mathbb{E}\,\psi''(Z) = 2c^2 I",
        specific=None if isinstance(mean, Missing) else rf"T_2 \to {mean:.6g}",
        uses=("assumption-1",),
        check=limit_check({**exact, **_moments(setting, "mean", (1, -1))}, mean, setting),
    )


def _distance_from_normal(setting: Setting, d: int) -> float:
    both = setting.numeric(laws.sum_moments, d)
    if isinstance(both, Missing) or not all(0 < moments.variance < math.inf for moments in both):
        return math.inf
    return float(np.max([moments.berry_esseen for moments in both]))


def _normal_shape(setting: Setting) -> Step:
    bound = _distance_from_normal(setting, TOP)
    return Step(
        title="The shape is normal",
        role="check",
        text="The Berry–Esseen bound is worked out from the computed moments of one ratio.",
        check=Computed(
            kind="inequality",
            passed=True if bound <= TOLERANCE else None,
            detail=f"At $d = 10^{{100}}$ the bound is {bound:.2g} for both labels, and must be under 0.001.",
        ),
    )


def _sampled_law(setting: Setting) -> tuple[Step, ...]:
    """Test direct samples of S, if there is a d that can be drawn and at which S must be nearly normal."""
    dimensions = (FULL_DIRECT_DIMENSION * factor for factor in (1, 4, 20, 100, 1000))
    d = next((d for d in dimensions if _distance_from_normal(setting, d) <= NEARLY_NORMAL), None)
    run = setting.direct(d) if d else None
    if not d or not run or min(sums.count for sums in run.sums.values()) < 200:
        return ()
    passed, details = True, []
    for label, moments in zip((1, -1), setting.numeric(laws.sum_moments, d), strict=True):
        sums = run.sums[label]
        mean_score = (sums.mean - moments.mean) / math.sqrt(moments.variance / sums.count)
        variance_score = math.log(sums.variance / moments.variance) / math.sqrt(
            (max(sums.kurtosis, 0) + 2) / sums.count
        )
        fitted = ndtr((np.sort(sums.sample) - moments.mean) / math.sqrt(moments.variance))
        steps = np.arange(fitted.size + 1) / fitted.size
        distance = max((steps[1:] - fitted).max(), (fitted - steps[:-1]).max())
        # The Dvoretzky-Kiefer-Wolfowitz band, for an eighth of the false alarms on each label.
        allowed = math.sqrt(math.log(16 / FALSE_ALARM) / (2 * fitted.size)) + moments.berry_esseen
        passed &= bool(abs(mean_score) < 5 and abs(variance_score) < 5 and distance <= allowed)
        details.append(
            f"Under $y = {label:+d}$ the mean is {sums.mean:.3f} against {moments.mean:.3f}, the variance "
            f"{sums.variance:.3f} against {moments.variance:.3f}, and the distribution function is at most "
            f"{distance:.3f} from the normal one, where {allowed:.3f} is allowed."
        )
    step = Step(
        title="Samples of S have that law",
        role="check",
        text=(
            f"These samples draw all {count(d)} readings, so nothing normal is built into them. Their mean "
            f"and variance must be within 5 standard errors of the law's, and their shape within the "
            "Dvoretzky–Kiefer–Wolfowitz band, widened by the Berry–Esseen bound."
        ),
        check=Simulated(passed=passed, detail=" ".join(details)),
    )
    return (step,)


def _error(setting: Setting, errors: Mapping[int, Value]) -> Step:
    known = not isinstance(setting.limit, Missing)
    return Step(
        title="The error reaches its limit",
        role="check",
        text="The Bayes error is computed along the ladder.",
        specific=rf"Q({phrase(setting.signal)}) = {phrase(setting.limit)}" if known else None,
        check=limit_check({"the Bayes error": errors}, setting.limit, setting),
    )
