"""`respond` beside OpenDP's randomised response, `analyze`, and the level and power of planned surveys.

The commands are timed as whole processes, from file to file. OpenDP is timed on its calls alone. The
repetitions put every answer through the real client, on the operating system's randomness.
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

from numerics.arrays import Floats
from numerics.estimates import Tally
from theory.inputs.problems.kinds import PrivateFitProblem
from theory.inputs.problems.loading import load
from theory.private.fit.plans import plan
from theory.surveys.analysis import analyze_survey
from theory.surveys.answers import private_blocks
from theory.surveys.client import MISSING, Client
from theory.surveys.collected import Reports, save_blocks
from theory.surveys.protocol import Protocol, read_protocol
from theory.surveys.protocol_planning import plan_survey

METHODS = ("k-ary", "optimised-unary", "public-coins", "interactive-unary", "one-bit")
COLOURS = {"table": {"red": 5, "green": 3, "blue": 2}}
YES_OR_NO = {"p0": [0.9, 0.1], "p1": [0.7, 0.3], "alpha": 1, "level": 0.05, "power": 0.8}
ROWS = 10**6
ANALYSED = 10**7
REPETITIONS = 400


def planned(method: str, p0: object = COLOURS, delta: float = 0.4) -> tuple[Protocol, Floats]:
    """Return a protocol at alpha = 1, and the alternative at which its plan has the least power."""
    if method == "one-bit":
        return plan_survey({"problem": "private-test", **YES_OR_NO}), np.append(YES_OR_NO["p1"], 0)
    problem = load({"problem": "private-fit", "p0": p0, "alpha": 1, "delta": delta, "method": method})
    assert isinstance(problem, PrivateFitProblem)
    return plan_survey(problem.given), plan(problem, method, tail=True).least_favourable


def rejects(protocol: Protocol, cells: np.ndarray, rng: np.random.Generator) -> bool:
    """Run one whole survey on people with these cells. The power of public coins is an average over them."""
    if protocol.method == "public-coins":
        coins = ["".join(rng.choice(["0", "1"], protocol.cells)) for _ in protocol.coins]
        protocol = read_protocol(protocol.model_dump() | {"coins": coins})
    first = rng.random(len(cells)) < 1 / protocol.rounds
    result = analyze_survey(protocol, Reports(private_blocks(Client(protocol), cells[first])))
    if second := result.next_protocol:
        result = analyze_survey(second, Reports(private_blocks(Client(second), cells[~first])))
    return bool(result.reject)


def rejections(protocol: Protocol, p: Floats, repetitions: int, blanks: float = 0) -> Tally:
    """Count how often a survey of the planned size rejects, when answers follow p."""
    rng, hits = np.random.default_rng(0), 0
    for _ in range(repetitions):
        cells = rng.choice(protocol.cells, protocol.users, p=p)
        hits += rejects(protocol, np.where(rng.random(len(cells)) < blanks, MISSING, cells), rng)
    return Tally(hits, repetitions)


def seconds(*arguments: object) -> float:
    """Return the processor time of a command, start-up included."""
    start = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", "theory.survey", *arguments], check=True, stdout=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - start


def analysis_seconds(protocol: Protocol, folder: Path) -> float:
    files = [folder / f"{protocol.fingerprint}.{suffix}" for suffix in ("json", "csv")]
    protocol.save(files[0])
    save_blocks(files[1], protocol.bits, private_blocks(Client(protocol), np.full(ANALYSED, MISSING)))
    taken = seconds("analyze", *files)
    files[1].unlink()
    return taken


def our_rate(protocol: Protocol, folder: Path, ids: bool) -> float:
    """Return the reports for each processor second of the command, start-up included."""
    files = [folder / name for name in ("protocol.json", "answers.csv", "reports.csv")]
    files[0].write_bytes(protocol.to_bytes())
    rows = ["answer", *np.random.default_rng(0).choice(protocol.labels, ROWS)]
    files[1].write_text("\n".join(f"{i or 'id'},{row}" if ids else row for i, row in enumerate(rows)))
    files[2].unlink(missing_ok=True)
    options = ["--column", "answer", *["--id-column", "id"] * ids, "--out", files[2]]
    return ROWS / seconds("respond", *files[:2], *options)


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
        for method in ("k-ary", "unary"):
            protocol, _ = planned(method)
            taken = analysis_seconds(protocol, Path(folder))
            print(f"analyze {method:6} {protocol.cells:3} cells, {ANALYSED:,} reports: {taken:.1f} s")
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
