"""From the totals of the reports to a verdict on p0, by the procedures that `theory.check` verifies.

A test of one round ranks its statistic among draws from the null law. That is a Monte Carlo test (Dwass,
Modified Randomization Tests for Nonparametric Hypotheses, Annals of Mathematical Statistics, 1957; not
consulted). A test of two rounds ends in a binomial tail, as does that of one bit, and that of public coins in
a bound on such tails. Each frequency is estimated by undoing the channel, with the interval of Clopper and
Pearson (Biometrika, 1934; not consulted).

For example, with four cells at alpha = 1, a k-ary report names a cell of probability p with the chance
0.1749 + 0.3005 p. If 385 of 1,000 reports name it, p is estimated as 0.70, with the 99% interval
[0.57, 0.83].
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from numerics.arrays import Ints
from numerics.chunks import stream
from numerics.estimates import CONFIDENCE, Estimate
from numerics.private.channels import Laplace, Unary, debiased
from numerics.private.fit.procedures import OneRound, Procedure, PublicCoins, TwoRounds, procedure
from numerics.private.fit.statistics import pearson
from numerics.private.response import RandomisedResponse
from theory.errors import InputError
from theory.locks import EXACT_ARITHMETIC
from theory.surveys.collected import Batch, Reports, refuse_repeats
from theory.surveys.protocol import (
    BitProtocol,
    FirstRound,
    FitProtocol,
    Protocol,
    ProtocolSource,
    read_protocol,
)
from theory.surveys.randomness import flip_chance
from theory.surveys.results import SMALLEST_P, Analysis, Count, Frequency
from theory.surveys.stored import USE_UNCHANGED, read_blocks

ReportsSource: TypeAlias = Reports | str | PathLike[str]


def analyze_survey(
    protocol: ProtocolSource, reports: ReportsSource | Iterable[ReportsSource], *, encoding: str = "utf-8"
) -> Analysis:
    """Test p0 and estimate the frequencies, from reports, the path of their file, or a list of either.

    After the first of two rounds the result has no p-value, and its `next_protocol` is for the second.
    """
    protocol = read_protocol(protocol)
    sources = (
        reports if isinstance(reports, Iterable) and not isinstance(reports, Reports | str) else [reports]
    )
    if not (batches := [_batch(source, encoding) for source in sources]):
        raise InputError("There is no report.", "Give at least one.")
    refuse_repeats(batches)
    if isinstance(protocol, BitProtocol):
        return one_bit(protocol, *_summed(protocol, batches))
    return _test_of_fit(protocol, batches)


def _batch(source: object, encoding: str) -> Batch:
    if isinstance(source, Reports):
        return source.summed()
    if isinstance(source, str | PathLike):
        return Batch.of(read_blocks(Path(source), encoding), str(Path(source)))
    # Bare integers could as well be answers that nobody has randomised.
    raise TypeError(
        f"`reports` is what respond_all returned, or a path, not a {type(source).__name__}. "
        "For a list of what clients sent, give Reports.received(protocol, sent)."
    )


def _test_of_fit(protocol: FitProtocol, batches: Sequence[Batch]) -> Analysis:
    """Analyse the reports of a survey, given the protocol of either of its rounds."""
    opening = protocol.with_first_round(None)
    firsts = [batch for batch in batches if batch.fingerprint == opening.fingerprint]
    seconds = [batch for batch in batches if batch.fingerprint != opening.fingerprint]
    if protocol.rounds == 1:
        return one_round(protocol, *_summed(protocol, batches))
    if protocol.first_round is None:
        if not firsts:
            raise _foreign(seconds[0], protocol)
        protocol = second_protocol(protocol, *_summed(opening, firsts))
    elif firsts:
        totals, users = _summed(opening, firsts)
        if (tuple(totals), users) != (protocol.first_round.totals, protocol.first_round.users):
            cause = "These are not the first-round reports that the second round was built on."
            raise InputError(cause, "Leave them out: the protocol holds their totals.", firsts[0].file)
    return second_round(protocol, _summed(protocol, seconds) if seconds else None)


def one_round(protocol: FitProtocol, totals: Ints, users: int) -> Analysis:
    test = _procedure(protocol)
    if isinstance(test, PublicCoins):
        halves = enumerate(zip(protocol.halves @ test.p0, test.intervals(totals, CONFIDENCE), strict=True))
        shares = [_frequency(f"half {group}", p0, share) for group, (p0, share) in halves if share]
        return _at_level(protocol, (users,), float(test.p_values(totals, protocol.halves)), shares)
    assert isinstance(test, OneRound)
    if users < 2:
        raise InputError("One report is too few for a test.", f"The plan asks for {protocol.users:,}.")
    # The null draws are fixed by the protocol, so asking again cannot buy a smaller p-value.
    p_value = test.p_value(totals, users, stream(0, protocol.fingerprint), protocol.level)
    return _at_level(protocol, (users,), p_value, _frequencies(protocol, test, totals, users))


def second_protocol(protocol: FitProtocol, totals: Ints, users: int) -> FitProtocol:
    """Return the second round's protocol, from the totals of the first."""
    test = _procedure(protocol)
    assert isinstance(test, TwoRounds)
    weights = tuple(test.weights(totals, users).tolist())
    first = FirstRound(
        protocol=protocol.fingerprint, users=users, totals=tuple(totals.tolist()), weights=weights
    )
    return protocol.with_first_round(first)


def second_round(protocol: FitProtocol, counts: tuple[Ints, int] | None) -> Analysis:
    """Analyse under a second round's protocol, with its totals and users if it has been run."""
    test, first = _procedure(protocol), protocol.first_round
    assert isinstance(test, TwoRounds) and first is not None
    frequencies = _frequencies(protocol, test, np.array(first.totals), first.users)
    if counts is None:
        return Analysis(protocol, (first.users,), None, None, _by_cell(frequencies))
    totals, users = counts
    p_value = float(test.second_p_value(np.clip(first.weights, -1, 1), int(totals[1]), users))
    return _at_level(protocol, (first.users, users), p_value, frequencies)


def one_bit(protocol: BitProtocol, totals: Ints, users: int) -> Analysis:
    """Test p0 against p1. The cutoff is found anew, for the number of reports that came."""
    flip, ones = flip_chance(Fraction(repr(protocol.alpha))), int(totals[1])
    # With a risk, too few reports would reject a true p0 up to half of the time. So the risk is a level too.
    levels = [Decimal(repr(protocol.level))] if protocol.level else [None, Decimal(repr(protocol.risk))]
    with EXACT_ARITHMETIC:
        # It loads SymPy, for which a test of fit need not wait.
        from theory.private.simple.decision import Decision

        null, alternative = Decimal(protocol.null), Decimal(protocol.alternative)
        decisions = (Decision(flip, null, alternative, level) for level in levels)
        decision = max(decisions, key=lambda decision: decision.cutoff(users))
        count = Count(ones, decision.cutoff(users), *decision.errors(users))
        p_value = max(decision.p_value(users, ones), SMALLEST_P)
    debias, shares = RandomisedResponse(float(flip)).debias, []
    for bit in (True, False):
        p0 = math.fsum(compress(protocol.p0, (held == bit for held in protocol.cell_bits)))
        share = debiased(int(totals[int(bit)]), users, debias, CONFIDENCE)
        shares.append(_frequency(", ".join(protocol.side(bit)) or None, p0, share))
    return Analysis(protocol, (users,), p_value, ones > count.cutoff, _by_cell(shares), count)


def _at_level(
    protocol: FitProtocol, users: tuple[int, ...], p_value: float, shares: list[Frequency]
) -> Analysis:
    return Analysis(protocol, users, max(p_value, SMALLEST_P), p_value <= protocol.level, _by_cell(shares))


def _procedure(protocol: FitProtocol) -> Procedure:
    """A test is fixed before anyone answers, so it takes from the protocol what a planner might change."""
    p0 = np.array(protocol.p0)
    p0 /= p0.sum()
    if protocol.own_share is not None:
        return OneRound(p0, False, Unary.at_level(protocol.alpha, protocol.own_share))
    test = procedure(protocol.method, p0, protocol.alpha, tail=True)
    # Version 1 fixed Pearson's statistic for k-ary reports.
    return replace(test, chi_square=pearson) if protocol.version == 1 and isinstance(test, OneRound) else test


def _frequencies(
    protocol: FitProtocol, test: OneRound | TwoRounds, totals: Ints, users: int
) -> list[Frequency]:
    assert not isinstance(test.channel, Laplace)
    shares = test.channel.intervals(totals, users, CONFIDENCE)
    return list(map(_frequency, (*protocol.cell_names, None), protocol.p0, shares))


def _frequency(cell: str | None, p0: float, share: Estimate) -> Frequency:
    return Frequency(cell, float(p0), share.value, share.lower, share.upper)


def _by_cell(shares: Iterable[Frequency]) -> dict[str | None, Frequency]:
    return {share.cell: share for share in shares}


def _summed(protocol: Protocol, batches: Sequence[Batch]) -> tuple[Ints, int]:
    """Return the totals and the users of reports that were all made under this protocol."""
    size = protocol.bits or protocol.values
    for batch in batches:
        if batch.fingerprint != protocol.fingerprint:
            raise _foreign(batch, protocol)
        if batch.bits != protocol.bits or batch.totals[size:].any():
            cause = "The file holds a report that no client of this protocol sends."
            raise InputError(cause, USE_UNCHANGED, batch.file)
    totals = np.sum([batch.totals[:size] for batch in batches], axis=0)
    return totals, sum(batch.users for batch in batches)


def _foreign(batch: Batch, protocol: Protocol) -> InputError:
    rounds = ", and for a second round its own" if protocol.rounds == 2 else ""
    remedy = f"Give the protocol that they answered{rounds}."
    return InputError("These reports were made under another protocol.", remedy, batch.file)
