"""The finite-d laws and the simulator whose cost is free of d, beside plain Monte Carlo.

Every time is processor time with empty caches, so it includes tabulating the LLR. The baseline's time for a
standard error of 0.001 is extrapolated from a few trials: at d = 1e6 it would run for over an hour.
"""

import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks import baseline
from benchmarks.simulation import POLYNOMIALS, noise_of
from numerics.l0 import bounds, expansion, laws, planning
from numerics.l0.bulk import simulate_bulk
from numerics.l0.finite_d.ratio import tabulate_labels
from numerics.noise import Noise

C = 0.5
FAMILIES = (*POLYNOMIALS.values(), "-2*log(cosh(z/2))", "-z - exp(-z)", "-log(1 + z^2)", "-abs(z)")
TRIALS = 10**6


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(2):
        for cached in (tabulate_labels, laws.robust_error, bounds.optimal_error_lower):
            cached.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def budget(d: int) -> int:
    return math.isqrt(math.isqrt(d))


def by_dimension(noises: list[Noise]) -> None:
    jobs: dict[str, Callable[[Noise, int], object]] = {
        "truncated": lambda noise, d: laws.truncated_error(noise, C, d, budget(d)),
        "clipped": lambda noise, d: laws.clipped_error(noise, C, d, math.isqrt(d) // 10 or 1),
        "lower bound": lambda noise, d: bounds.optimal_error_lower(noise, C, d, math.isqrt(d) // 10 or 1),
        "expansion": lambda noise, d: expansion.truncated_error(noise, C, d, budget(d)),
        "largest k": lambda noise, d: planning.largest_budget(noise, C, d, 0.45, "truncated"),
    }
    print(f"Milliseconds, median (largest) of {len(noises)} families")
    print(f"{'d':8}" + "".join(f"{name:>16}" for name in jobs))
    truncated = {}
    for exponent in (1, 2, 4, 6, 20, 100):
        rows = [
            [1e3 * seconds(partial(job, noise, 10**exponent)) for noise in noises] for job in jobs.values()
        ]
        print(f"1e{exponent:<6}" + "".join(f"{median(row):9.1f} ({max(row):4.0f})" for row in rows))
        truncated[exponent] = rows[0]
    large = median(each for exponent, row in truncated.items() if exponent >= 4 for each in row)
    print(f"One error from d = 1e4 on: {large / 1e3:.3f} s at the median (target: about 0.3 s)")
    print(f"At 1e100 over at 1e6: {median(truncated[100]) / median(truncated[6]):.2f} (target: about 1)")
    print(f"Slowest at d = 10: {max(truncated[1]) / 1e3:.2f} s (target: a few seconds)")


def against_the_baseline(name: str) -> None:
    noise, d = noise_of(POLYNOMIALS[name]), 10**6
    trial = baseline.seconds_per_trial(baseline.FAMILIES[name], C, d, [budget(d)])
    error = laws.truncated_error(noise, C, d, budget(d)).value
    sampled = trial * error * (1 - error) / 0.001**2
    exact = seconds(lambda: laws.truncated_error(noise, C, d, budget(d)))
    near, far = (seconds(partial(bulk, noise, size, TRIALS)) / TRIALS for size in (d, 10**40))
    print(f"{name}: the computed law is {sampled / exact:,.0f} times as fast, extrapolated (target: 1,000)")
    print(f"    the simulator does {trial / near:,.0f} times its trials a second (target: 1,000)")
    print(f"    and at 1e40 takes {far / near:.2f} of its time at 1e6 (target: at most 1)")


def phase_diagram(noise: Noise) -> None:
    for power in range(2, 43, 2):
        for step in range(25):
            expansion.clipped_error(noise, C, 10**power, int(10 ** (power * (0.1 + step / 40))))


def bulk(noise: Noise, d: int, trials: int) -> None:
    simulate_bulk(noise, C, d, budget(d), "truncated", trials=trials, seed=0)


def peak_megabytes(noise: Noise, trials: int) -> float:
    tracemalloc.start()
    bulk(noise, 10**6, trials)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    noises = [noise_of(psi) for psi in FAMILIES]
    by_dimension(noises)
    diagrams = [seconds(partial(phase_diagram, noise)) for noise in noises]
    print(f"The 525 errors of a phase diagram: {median(diagrams):.2f} s, and at most {max(diagrams):.2f} s")
    for name in ("quartic", "double_well"):
        against_the_baseline(name)
    few, many = (peak_megabytes(noises[0], trials) for trials in (TRIALS, 30 * TRIALS))
    print(f"The simulator's peak memory at 30 times the trials: {many / few:.2f} of {few:.0f} MB (target: 1)")


if __name__ == "__main__":
    main()
