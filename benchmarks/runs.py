"""Whole commands, as a user starts them: wall time, and the peak memory of all their processes together.

Run from the checkout, on Linux: python -m benchmarks.runs
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = (
    ("--help", 0.3),
    ("family.yaml --only fisher", 1.5),
    ("family.yaml", 20),
    ("examples/student-t.yaml", 45),
    ("examples/laplace.yaml", 45),
)


def resident_megabytes(pid: int) -> float:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * 4096 / 1e6 + sum(resident_megabytes(int(child)) for child in children)


def measure(arguments: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        writes = [] if "--" in arguments else ["--out", out]
        command = [sys.executable, "-m", "theory.check", *arguments.split(), *writes]
        start, peak = time.perf_counter(), 0.0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, resident_megabytes(process.pid))
                time.sleep(0.01)
        if process.returncode not in (0, 1):
            raise SystemExit(f"{arguments} ended with status {process.returncode}")
        return time.perf_counter() - start, peak


def main() -> None:
    for arguments, target in RUNS:
        seconds, megabytes = zip(*(measure(arguments) for _ in range(3)), strict=True)
        median = statistics.median(seconds)
        print(
            f"{arguments:28} {median:6.2f} s = {median / target:.2f} of {target} s, {max(megabytes):4.0f} MB"
        )


if __name__ == "__main__":
    main()
