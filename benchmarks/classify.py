"""`python -m theory.classify` beside a process that only parses the same CSV, at 1e5 and 1e6 rows of 100.

Each side is a whole process, start-up included. Parsing is timed twice: by the product's own reader, and by
`numpy.loadtxt`, which holds the whole table in memory.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

D = 100
FAMILIES = {"quartic": "psi: -z^4\nc: 1\n", "logistic": "family: logistic\nc: 3\n"}
PARSERS = {
    "our reader": "from theory.problems.readings import read_readings as r\nfor _ in r(path).blocks(): pass",
    "loadtxt": "import numpy\nnumpy.loadtxt(path, delimiter=',')",
}


def measure(*arguments: object) -> tuple[float, float]:
    """Return the processor seconds and the peak megabytes of one Python process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def write_readings(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.6, (1000, D)) + rng.choice([-0.1, 0.1], (1000, 1))
    text = "".join(",".join(f"{value:.6f}" for value in row) + "\n" for row in values)
    with path.open("w") as file:
        for _ in range(rows // 1000):
            file.write(text)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        family, readings, labels = (Path(folder, name) for name in ("family.yaml", "in.csv", "out.csv"))
        print("Targets: at most 2 times the parsing, and the same memory at both sizes")
        for rows in (10**5, 10**6):
            write_readings(readings, rows)
            start = "import pathlib, sys\npath = pathlib.Path(sys.argv[1])\n"
            parsing = {name: measure("-c", start + code, readings)[0] for name, code in PARSERS.items()}
            for name, text in FAMILIES.items():
                family.write_text(text)
                seconds, memory = measure("-m", "theory.classify", family, readings, "--k=3", "--out", labels)
                ratios = ", ".join(f"{seconds / time:.2f} times {parser}" for parser, time in parsing.items())
                print(f"  {rows:>9,} rows, {name:9}{seconds:6.1f} s {memory:5.0f} MB   {ratios}")


if __name__ == "__main__":
    main()
