"""The enclosed errors: their time and width, and the normal Bayes error beside dp_accounting's bracket.

Every time is processor time for one error, from nothing but the density's normalising constant. In a run the
errors at one d share most of that work. The comparison needs the extra `benchmarks`.
"""

import math
import time
from statistics import median

from theory.inputs.problems.loading import load
from theory.l0.enclosures import robust_errors
from theory.l0.study import Study

FAMILIES = {
    "-z^2/2": 1,
    "-z^4 + 2*z^2": 0.4,
    "-z^6 + z^4 - z^2": 0.4,
    "-2*log(cosh(z/2))": 2,
    "-log(1 + z^2)": 1.5,
    "-z - exp(-z)": 1,
    "-3*log(1 + z^2/5)": 1,
}
DIMENSIONS = (12, 100, 10**4, 10**6, 10**20, 10**100)
GRIDS = {100: (1e-4, 1e-5), 10**4: (1e-4, 1e-5)}
"""The steps of dp_accounting's grid. A finer one takes more than ten seconds."""


def enclosed(psi: str, c: float, classifier: str, d: int, k: int) -> tuple[float, float]:
    """Return the seconds and the width."""
    study = Study(load({"psi": psi, "c": c}))
    assert study.integrals.log_normalizer and study.integrals.landscape
    robust_errors._labels.cache_clear()
    start = time.process_time()
    found = study.given.enclosed_error(classifier, d, k)
    return time.process_time() - start, float(found.upper - found.lower)


def by_dimension() -> None:
    print(f"Seconds, median (largest) of {len(FAMILIES)} families, and the largest width")
    print(f"{'d':8}" + "".join(f"{name:>26}" for name in ("Bayes", "clipped", "truncated")))
    everything: dict[int, list[float]] = {}
    for d in DIMENSIONS:
        k, line = math.isqrt(math.isqrt(d)) if d > 100 else 1, f"{d:<8.3g}"
        for column, question in enumerate((("clipped", d, 0), ("clipped", d, k), ("truncated", d, k))):
            times, widths = zip(*(enclosed(*family, *question) for family in FAMILIES.items()), strict=True)
            everything.setdefault(column, []).extend(times)
            line += f"{f'{median(times):.2f} ({max(times):.2f}) {max(widths):.0e}':>26}"
        print(line, flush=True)
    print(f"{'all':8}" + "".join(f"{median(times):>26.2f}" for times in everything.values()))


def peer(d: int, step: float) -> tuple[float, float]:
    """The Bayes error is (1 - TV)/2 for the whole sample, and that TV is the privacy profile at 0."""
    from dp_accounting.pld.privacy_loss_distribution import from_gaussian_mechanism

    start, ends = time.process_time(), []
    for is_upper in (False, True):
        one = from_gaussian_mechanism(
            1.0, 2 / math.sqrt(d), is_upper, value_discretization_interval=step, use_connect_dots=is_upper
        )
        ends.append((1 - one.self_compose(d).get_delta_for_epsilon(0.0)) / 2)
    assert ends[1] <= math.erfc(0.5**0.5) / 2 + 1e-9 <= ends[0] + 2e-9
    return time.process_time() - start, ends[0] - ends[1]


def against_the_peer() -> None:
    print("The normal Bayes error at c = 1")
    for d, steps in GRIDS.items():
        seconds, width = enclosed("-z^2/2", 1, "clipped", d, 0)
        print(f"d = {d}: ours is {width:.0e} wide in {seconds:.3f} s")
        for step in steps:
            theirs = peer(d, step)
            print(
                f"  dp_accounting, step {step:.0e}: {theirs[1]:.0e} wide in {theirs[0]:.2f} s. "
                f"Ours is {theirs[1] / width:,.0f} times narrower and {theirs[0] / seconds:.0f} times faster"
            )


if __name__ == "__main__":
    by_dimension()
    try:
        against_the_peer()
    except ImportError:
        print("dp_accounting is not installed, so there is no comparison.")
