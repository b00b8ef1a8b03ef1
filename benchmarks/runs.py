"""Whole commands, as a user starts them: wall time, and the peak memory of all their processes together.

Run from the checkout, on an idle Linux machine with two cores or more:

    python -m benchmarks.runs [--against OTHER_CHECKOUT] [--repeats N] [WORD ...]

Each line gives the median time, and its ratio to the other checkout's, which is timed in turn with it. Sweeps
and lists of files are set against this checkout on one core. Words choose the lines that contain them.
Memory is the sum of the proportional set sizes, in which a library that processes share counts once.
"""

import argparse
import os
import pty
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).parent.parent
CHECK = "-m theory.check"
RUNS = (
    f"{CHECK} --help",
    f"{CHECK} family.yaml --only fisher",
    """-c 'import theory; theory.fisher_information("exp(-z^4)")'""",
    "-m theory.classify normal.yaml readings.csv --k 1",
    f"{CHECK} stored/report.json --out out",
    f"{CHECK} family.yaml --out out",
    f"{CHECK} student-t.yaml --out out",
    f"{CHECK} laplace.yaml --out out",
)
SEVERAL = (f"{CHECK} sweep.yaml --out out", f"{CHECK} family.yaml student-t.yaml --out out")
ON_A_TERMINAL = (f"{CHECK} family.yaml", f"{CHECK} student-t.yaml")


class Contender(NamedTuple):
    """A checkout, the cores that it may use, and a folder of inputs that is its own."""

    checkout: Path
    cores: list[int]
    folder: Path

    def start(self, arguments: str, screen: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        # Compiled once, as an installed package is.
        settings = {
            "PYTHONPATH": str(self.checkout),
            "PYTHONPYCACHEPREFIX": str(self.folder.parent / "compiled"),
            "PYTHONDONTWRITEBYTECODE": "",
            "TERM": "xterm",
        }
        return subprocess.Popen(
            [sys.executable, *shlex.split(arguments)],
            cwd=self.folder,
            env=os.environ | settings,
            stdout=screen,
            stderr=screen,
            preexec_fn=lambda: os.sched_setaffinity(0, self.cores),
        )

    def measure(self, arguments: str) -> tuple[float, float]:
        """Return the seconds and the megabytes of one run."""
        start, peak = time.perf_counter(), 0.0
        with self.start(arguments) as process:
            while process.poll() is None:
                peak = max(peak, megabytes(process.pid))
                # Reading the memory takes milliseconds, so it is done seldom.
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05 if time.perf_counter() - start < 2 else 0.25)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{arguments} ended with status {process.returncode} in {self.checkout}")
        return time.perf_counter() - start, peak

    def first_verdict(self, arguments: str) -> float:
        """Return the seconds until a terminal shows a verdict."""
        ours, theirs = pty.openpty()
        start, shown = time.perf_counter(), b""
        with self.start(arguments, theirs) as process, os.fdopen(ours, "rb", buffering=0) as terminal:
            os.close(theirs)
            while b"assumption-1" not in shown:
                shown += terminal.read(4096)
            seconds = time.perf_counter() - start
            process.kill()
        return seconds


def megabytes(pid: int) -> float:
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024 / 1e6
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except (OSError, IndexError):
        return 0
    return own + sum(megabytes(int(child)) for child in " ".join(lists).split())


def prepared(checkout: Path, cores: list[int], folder: Path) -> Contender:
    """Lay out the inputs, and store a report, which also compiles the checkout."""
    shutil.copytree(HERE / "examples", folder)
    shutil.copy(HERE / "family.yaml", folder)
    (folder / "normal.yaml").write_text("psi: -z^2/2\nc: 1\n")
    np.savetxt(folder / "readings.csv", np.random.default_rng(0).normal(0.1, size=(20, 100)), delimiter=",")
    contender = Contender(checkout.resolve(), cores, folder)
    for arguments in (f"{CHECK} family.yaml --out stored", *RUNS[:4]):
        contender.measure(arguments)
    return contender


def compare(arguments: str, ours: Contender, other: Contender | None, repeats: int, name: str) -> None:
    rounds = [[each.measure(arguments) for each in filter(None, (ours, other))] for _ in range(repeats)]
    seconds = statistics.median(each[0][0] for each in rounds)
    line = f"{arguments:66} {seconds:6.2f} s {max(each[0][1] for each in rounds):4.0f} MB"
    if other:
        theirs = statistics.median(each[1][0] for each in rounds)
        line += f"   {seconds / theirs:.2f} of {name} {theirs:.2f} s ({theirs / seconds:.2f} times as fast)"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("words", nargs="*", default=[""])
    options, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))[:2]

    def chosen(runs: tuple[str, ...]) -> list[str]:
        return [run for run in runs if any(word in run for word in options.words)]

    with tempfile.TemporaryDirectory() as scratch:
        ours = prepared(HERE, cores, Path(scratch, "ours"))
        other = options.against and prepared(options.against, cores, Path(scratch, "other"))
        for arguments in chosen(RUNS):
            compare(arguments, ours, other, options.repeats, "the other's")
        for arguments in chosen(ON_A_TERMINAL):
            seconds = statistics.median(ours.first_verdict(arguments) for _ in range(options.repeats))
            print(f"{arguments:66} {seconds:6.2f} s to the first verdict", flush=True)
        for arguments in chosen(SEVERAL):
            compare(arguments, ours, ours._replace(cores=cores[:1]), options.repeats, "one core's")


if __name__ == "__main__":
    main()
