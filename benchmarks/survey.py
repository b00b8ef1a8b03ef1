"""`respond` beside OpenDP's randomised response, and the level and power of planned surveys.

`respond` is timed as a whole process, from a CSV of answers to a CSV of reports. OpenDP is timed on its calls
alone. The repetitions put every answer through the real client, on the operating system's randomness.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from numerics.arrays import Floats, Ints
from numerics.estimates import Tally
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.inputs.problems.loading import load
from theory.private.fit.plans import plan
from theory.surveys import analysis
from theory.surveys.client import MISSING, Client
from theory.surveys.protocol import Protocol
from theory.surveys.protocol_planning import plan_survey

METHODS = ("k-ary", "unary", "interactive-unary")
COLOURS = {"table": {"red": 5, "green": 3, "blue": 2}}
ROWS = 10**6
REPETITIONS = 1000


def planned(method: str, p0: object = COLOURS, delta: float = 0.4) -> tuple[Protocol, Floats]:
    """Return a protocol at alpha = 1, and the alternative at which its plan has the least power."""
    problem = load({"problem": "private-fit", "p0": p0, "alpha": 1, "delta": delta, "method": method})
    assert isinstance(problem, PrivateFitProblem)
    found = plan(problem, method, tail=True)
    return plan_survey(problem.given), found.least_favourable


def rejects(protocol: Protocol, cells: Ints, rng: np.random.Generator) -> bool:
    """Run one whole survey on people with these cells."""
    if protocol.rounds == 1:
        reports = Client(protocol).reports(cells)
        totals = reports.sum(axis=0) if protocol.bits else np.bincount(reports[:, 0], None, protocol.cells)
        return bool(analysis.one_round(protocol, totals.astype(np.int64), len(cells)).reject)
    first = rng.random(len(cells)) < 1 / 2
    totals = Client(protocol).reports(cells[first]).sum(axis=0).astype(np.int64)
    second = analysis.second_protocol(protocol, totals, int(first.sum()))
    bits = Client(second).reports(cells[~first])[:, 0]
    return bool(analysis.second_round(second, (np.bincount(bits, minlength=2), len(bits))).reject)


def rejections(protocol: Protocol, p: Floats, repetitions: int, blanks: float = 0) -> Tally:
    """Count how often a survey of the planned size rejects, when answers follow p."""
    rng, hits = np.random.default_rng(0), 0
    for _ in range(repetitions):
        cells = rng.choice(protocol.cells, protocol.users, p=p)
        hits += rejects(protocol, np.where(rng.random(len(cells)) < blanks, MISSING, cells), rng)
    return Tally(hits, repetitions)


def our_rate(protocol: Protocol, folder: Path, ids: bool) -> float:
    """Return the reports for each processor second of the command, start-up included."""
    files = [folder / name for name in ("protocol.json", "answers.csv", "reports.csv")]
    files[0].write_bytes(protocol.to_bytes())
    rows = ["answer", *np.random.default_rng(0).choice(protocol.labels, ROWS)]
    files[1].write_text("\n".join(f"{i or 'id'},{row}" if ids else row for i, row in enumerate(rows)))
    files[2].unlink(missing_ok=True)
    command = [sys.executable, "-m", "theory.survey", "respond", *files[:2], "--column", "answer"]
    start = sum(os.times()[2:4])
    subprocess.run(
        [*command, *["--id-column", "id"] * ids, "--out", files[2]], check=True, stdout=subprocess.DEVNULL
    )
    return ROWS / (sum(os.times()[2:4]) - start)


def opendp_call(protocol: Protocol) -> Callable[[], object]:
    import opendp.prelude as dp

    dp.enable_features("contrib")
    if protocol.method == "k-ary":
        values = list(range(protocol.cells))
        measurement = dp.m.make_randomized_response(values, math.e / (math.e + protocol.cells - 1))
        return lambda: measurement(0)
    domain, flip = dp.bitvector_domain(max_weight=1), 1 / (1 + math.exp(1 / 2))
    measurement = dp.m.make_randomized_response_bitvec(domain, dp.discrete_distance(), f=2 * flip)
    one_hot = np.packbits(np.arange(protocol.cells) == 0).tobytes()
    return lambda: measurement(one_hot)


def opendp_rate(protocol: Protocol, calls: int = 10_000) -> float:
    call, start = opendp_call(protocol), time.process_time()
    for _ in range(calls):
        call()
    return calls / (time.process_time() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for method, labels, ids in (
            ("k-ary", 3, False),
            ("k-ary", 3, True),
            ("unary", 10, False),
            ("unary", 63, False),
        ):
            protocol, _ = planned(method, {"table": {f"label {i}": 1 for i in range(labels)}}, 0.2)
            ours, theirs = our_rate(protocol, Path(folder), ids), opendp_rate(protocol)
            print(
                f"{method:6} {protocol.cells:3} cells{', with ids' * ids:10} {ours:9,.0f} reports/s, "
                f"OpenDP {theirs:6,.0f}: {ours / theirs:.0f}x (target 50x)"
            )
    for method in METHODS:
        protocol, hardest = planned(method)
        null = np.array(protocol.p0)
        for name, p, blanks, target in (
            ("level", null, 0, "at most 0.05"),
            ("level, 10% blank", null, 0.1, "at most 0.05"),
            ("power", hardest, 0, "at least 0.8"),
        ):
            rate = rejections(protocol, p, REPETITIONS, blanks).interval()
            print(
                f"{method:17} {protocol.users:5} users, {name:16} {rate.value:.3f} "
                f"[{rate.lower:.3f}, {rate.upper:.3f}] (target {target})"
            )


if __name__ == "__main__":
    main()
