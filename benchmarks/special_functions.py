"""A default run on densities with special functions, beside one on Student's t. The target is twice its time.

The time is that of the processor, summed over the command and its child processes.

Run from the checkout, on Linux: python -m benchmarks.special_functions [NAME ...]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

STUDENT = "(1 + z^2/3)^-2"
DENSITIES = {
    "norminvgauss": "besselk(1, 1.25*sqrt(1 + z^2))/sqrt(1 + z^2)*exp(z/2)",
    "jf_skew_t": "(1 + z/sqrt(12 + z^2))^8.5*(1 - z/sqrt(12 + z^2))^4.5",
    "genhyperbolic": "besselk(0, 1.5*sqrt(1 + z^2))*exp(-z/2)",
    "exponnorm": "exp(-z/1.5)*erfc((1/1.5 - z)/sqrt(2))",
    "johnsonsu": "exp(-(2.554 + 2.248*asinh(z))^2/2)/sqrt(1 + z^2)",
    "skewnorm": "exp(-z^2/2)*Phi(4*z)",
    "powernorm": "exp(-z^2/2)*Phi(-z)^3.445",
    "skewcauchy": "1/(1 + z^2/(1 + sign(z)/2)^2)",
}


def seconds(density: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder) / "problem.yaml"
        problem.write_text(f"density: {density}\n")
        command = [sys.executable, "-m", "theory.check", str(problem), "--jobs", "1"]
        status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    if status not in (0, 1):
        raise SystemExit(f"{density} ended with status {status}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    student = seconds(STUDENT)
    print(f"{'Student':14} {student:5.1f} s", flush=True)
    for name in sys.argv[1:] or DENSITIES:
        spent = seconds(DENSITIES[name])
        print(f"{name:14} {spent:5.1f} s = {spent / student:.2f} times Student's", flush=True)


if __name__ == "__main__":
    main()
