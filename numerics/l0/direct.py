"""The simulator that draws every coordinate, and so assumes nothing about the law of a sum.

LLRs are *oriented*: multiplied by the true label, so that positive ones are right. The worst attack with
budget k then leaves, as the oriented statistic or *margin*,

    truncated:  the sum of the d - 2k smallest,
    clipped:    the sum of the d - k smallest clipped values, plus k times the lower level.

One partial sort of a trial serves every classifier and budget. Neither margin moves faster than any one LLR,
so a trial is first drawn coarsely (see `numerics.coarse_draws`), and completed only if that could change a
label. The errors are those of complete draws. To keep these shortcuts honest, the first trials of each label
are *replayed*: as complete readings x, through the real attack and the real classifier.

For example, with k = 1 the oriented LLRs -1, 1, 2, 3, 4 leave the truncated margin -1 + 1 + 2 = 2. Clipped to
[-2, 2], they leave -1 + 1 + 2 + 2 - 2 = 2.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from numerics.arrays import Bools, Floats, Ints
from numerics.chunks import spread, stream
from numerics.coarse_draws import Draws, Strips
from numerics.cubic_table import Table
from numerics.estimates import OutOfReach, Tally
from numerics.l0 import attacks, classifiers
from numerics.l0.classifiers import Classifier, Levels, label_of, saturated, settled
from numerics.l0.sums import Accumulator, Sums
from numerics.noise import Noise
from numerics.sampling import Sampler

LABELS = (1, -1)
LARGEST_D = 10**7
"""One trial must fit in memory a few times over, and at this d it takes 80 MB."""
_CHUNK = 1 << 22
"""Coordinates in one task, enough to outweigh its overhead. Each chunk has its own random stream, so another
size gives other draws.
"""
_BLOCK = 1 << 18
"""Coordinates in memory at once: 2 MB, so that sorting and summing stay in the cache."""


@dataclass(frozen=True)
class Run:
    """What one simulation found. A replay is one trial under one classifier and budget."""

    tallies: Mapping[tuple[Classifier, int, int], Tally]
    sums: Mapping[int, Sums]
    replayed: int
    disagreed: int

    def error(self, classifier: Classifier, k: int, label: int | None = None) -> Tally:
        """Return the errors under the worst attack, for one label or for both.

        The labels have half of the trials each, which only makes a binomial interval more cautious.
        """
        parts = [self.tallies[classifier, k, y] for y in ((label,) if label else LABELS)]
        return Tally(sum(part.hits for part in parts), sum(part.trials for part in parts))


def simulate(
    noise: Noise,
    c: float,
    d: int,
    *,
    truncated: Iterable[int] = (),
    clipped: Mapping[int, Levels | None] | None = None,
    trials: int,
    seed: int,
    sampler: Sampler | None = None,
) -> Run:
    """Simulate the truncated classifier at some budgets and the clipped one at others, with their levels.

    The likelihood classifier is truncated with k = 0, and always runs. An odd `trials` is rounded up.
    """
    if d > LARGEST_D:
        raise OutOfReach(f"drawing every coordinate is limited to d = {LARGEST_D:,}")
    if trials < 1:
        raise ValueError(f"a simulation needs at least one trial, not {trials}")
    cases = [_Case("truncated", k) for k in sorted({0, *truncated})]
    cases += [_Case("clipped", k, levels or (0.0, 0.0)) for k, levels in (clipped or {}).items()]
    for case in cases:
        if not 0 <= case.dropped <= d - (case.classifier == "truncated"):
            raise ValueError(f"the {case.classifier} classifier cannot have the budget {case.k} at d = {d}")
    sampler, mu = sampler or Sampler(noise), c / math.sqrt(d)
    strips = {label: Strips(_oriented_llrs(sampler, label * 2 * mu)) for label in LABELS}
    each, size = -(-trials // 2), max(_CHUNK // (2 * d), 1)
    job = _Job(strips, tuple(cases), d, each, min(size, 1 << 14), seed, f"direct {d} {c!r}")

    errors = {label: np.zeros(len(cases), dtype=np.int64) for label in LABELS}
    sums = {label: Accumulator() for label in LABELS}
    for chunk in spread(job.run, range(-(-each // job.size))):
        for label, (wrong, totals) in chunk.items():
            errors[label] += wrong
            sums[label].add(totals)
    agreed = np.concatenate([_replay(job, sampler, mu, label).ravel() for label in LABELS])
    tallies = {
        (case.classifier, case.k, label): Tally(int(wrong), each)
        for label in LABELS
        for case, wrong in zip(cases, errors[label], strict=True)
    }
    return Run(tallies, {y: sums[y].result() for y in LABELS}, agreed.size, int((~agreed).sum()))


def untabulated_share(sampler: Sampler, mu: float) -> float:
    """Return about what share of the draws needs the formula itself, because no table follows their LLRs."""
    uniforms = (np.arange(1 << 13) + 0.5) / (1 << 13)
    return _oriented_llrs(sampler, 2 * mu).interpolate(uniforms)[0].size / uniforms.size


class _Case(NamedTuple):
    classifier: Classifier
    k: int
    levels: Levels = (-math.inf, math.inf)

    @property
    def dropped(self) -> int:
        """How many of the largest oriented LLRs the attack takes out of the sum."""
        return 2 * self.k if self.classifier == "truncated" else self.k


@dataclass(frozen=True)
class _Job:
    """`trials` and `size` count the trials of one label, in all and in a chunk."""

    strips: Mapping[int, Strips]
    cases: tuple[_Case, ...]
    d: int
    trials: int
    size: int
    seed: int
    name: str

    def stream(self, label: int, index: int) -> np.random.Generator:
        return stream(self.seed, f"{self.name} {label}", index)

    def run(self, index: int) -> dict[int, tuple[Ints, Floats]]:
        """Return, for each label, one chunk's errors in each case and its sums of LLRs."""
        size, rows = min(self.size, self.trials - index * self.size), max(_BLOCK // self.d, 1)
        found, buffer = {}, np.empty((min(rows, size), self.d))
        for label in LABELS:
            rng = self.stream(label, index)
            parts = (buffer[: size - start] for start in range(0, size, rows))
            blocks = [self.trial_block(rng, part, label)[1:] for part in parts]
            coarse, labels = (np.hstack(each) for each in zip(*blocks, strict=True))
            found[label] = (labels != label).sum(axis=1), coarse[0]
        return found

    def trial_block(self, rng: np.random.Generator, buffer: Floats, label: int) -> tuple[Draws, Floats, Ints]:
        """Draw a trial in each row. Return the draws, and each case's coarse statistics and true answers."""
        strips = self.strips[label]
        draws = strips.draw(rng, buffer)
        coarse = self.statistics(buffer, label)
        answers = label_of(coarse)
        # A classifier that clips everything to one level is not moved at all.
        errors = [[strips.error(self.d) * (case.levels[0] < case.levels[1])] for case in self.cases]
        if (close := np.flatnonzero((abs(coarse) < errors).any(axis=0))).size:
            answers[:, close] = label_of(self.statistics(draws.completed(close), label))
        return draws, coarse, answers

    def statistics(self, llr: Floats, label: int) -> Floats:
        """Return each case's statistic under the worst attack, for rows of oriented LLRs. Reorders them."""
        safe = self.d - max(case.dropped for case in self.cases)
        if safe < self.d:
            llr.partition(safe, axis=1)
            llr[:, safe:].sort(axis=1)
        bulk, least = _row_sums(llr[:, :safe]), min(llr.min(), 0)
        statistics = np.empty((len(self.cases), len(llr)))
        for totals, case in zip(statistics, self.cases, strict=True):
            terms, forged = llr[:, : self.d - case.dropped], 0.0
            if case.classifier == "truncated":
                totals[:] = bulk + _row_sums(terms[:, safe:])
                # Negative terms add up to no more than this in size, and the others to the total more.
                most = abs(totals) - 2 * self.d * least
            else:
                low, high = sorted(label * saturated(case.levels))
                terms, forged = terms.clip(low, high), case.k * low
                totals[:] = _row_sums(terms) + forged
                most = self.d * max(-low, high)
            # Only a sum that would be a tie at the most that its terms' size can be needs their true size.
            if (close := np.flatnonzero(settled(totals, most) != totals)).size:
                totals[close] = settled(totals[close], _row_sums(abs(terms[close])) + abs(forged))
        return label * statistics


def _row_sums(terms: Floats) -> Floats:
    return np.einsum("ij->i", terms)


def _oriented_llrs(sampler: Sampler, h: float) -> Table:
    """Tabulate psi(Z) - psi(Z + h), which is the oriented LLR when h = 2 mu label."""
    noise = sampler.noise
    secant = noise.secant(h)
    rough = (edge - h for edge in (*noise.kinks, *noise.support, *sampler.details))
    return sampler.tabulate(lambda z: saturated(h * secant(z)), rough)


def _replay(job: _Job, sampler: Sampler, mu: float, label: int) -> Bools:
    """Return whether the real attack and classifier give the shortcut's statistic and label."""
    rows = min(job.trials, job.size, 32, max((1 << 16) // job.d, 1))
    strips = job.strips[label]
    draws, coarse, answers = job.trial_block(job.stream(label, 0), np.empty((rows, job.d)), label)
    uniforms = draws.uniforms(np.arange(rows))
    noise = sampler.noise.centred
    log_ratio = partial(noise.log_ratio, mu=mu)
    x, extreme = label * mu + sampler.table(uniforms), attacks.extremes(noise, mu)[label]
    clean = saturated(log_ratio(x))
    slack = 1e-7 * abs(clean[abs(clean) < classifiers.CERTAIN]).sum() / rows
    complete = job.statistics(strips.table(uniforms), label)
    shortcuts = list(zip(job.cases, coarse, complete, answers, strict=True))
    if job.d > _BLOCK:
        # A replay costs several trials, and here trials are few: take one budget of each classifier.
        shortcuts = list({shortcut[0].classifier: shortcut for shortcut in shortcuts}.values())
    agreed = []
    for case, rough, expected, counted in shortcuts:
        with np.errstate(over="ignore"):
            attacked = attacks.worst_attack(x, clean, label, case.k, extreme)
            llr = attacks.ratios_after(log_ratio, x, clean, attacked)
        if case.classifier == "truncated":
            statistic, answer = classifiers.tsum(llr, case.k), classifiers.truncated(llr, case.k)
        else:
            statistic = classifiers.clipped_sum(llr, case.levels)
            answer = classifiers.clipped(llr, case.levels)
        # The tables' own error may tip a statistic that is all but zero. An exact tie must stay one.
        too_close = (expected != 0) & (abs(expected) <= slack)
        same = np.isclose(statistic, expected, rtol=1e-7, atol=slack)
        same &= np.isclose(statistic, rough, rtol=1e-7, atol=slack + strips.error(job.d))
        agreed.append(same & ((answer == counted) | too_close))
    return np.array(agreed)
