"""How long `theory.check` takes to refuse input past each limit, start-up included, under a 2 GB cap."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS = 2
_NORMAL = "psi: -z^2\n"
_FIT = "problem: private-fit\nalpha: 1\ndelta: 0.1\n"
_LAUGHS = "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(30))

PAST_A_LIMIT = {
    "file": (_NORMAL + "#" * 2**20, "1 MB"),
    "formula-length": ("psi: " + "z+" * 5000 + "z", "10,000 characters"),
    "brackets": ("psi: " + "(" * 101 + "z" + ")" * 101, "100 levels"),
    "signs": ("psi: " + "-" * 5000 + "z", "100 levels"),
    "tower": ("psi: " + "z^" * 2000 + "z", "100 levels"),
    "degree": ("psi: -z^101", "degree 100"),
    "degree-of-a-product": ("psi: -(z^2 + 1)^50*z^2", "degree 100"),
    "degree-of-a-tower": ("psi: (z+1)^100^100", "degree 100"),
    "degree-through-exp": ("psi: -exp(1e9*log(z))", "degree 100"),
    "degree-of-coefficients": ("coefficients: {1e9: -1}", "degree 100"),
    "literal": ("psi: -1e999999999999*z^2", "1,000 for the exponent"),
    "power": ("psi: 9^9^9", "4,000 digits"),
    "power-through-exp": ("psi: -z^2*exp(10^9*log(2))", "4,000 digits"),
    "power-deep-in-exp": ("density: exp(-2*(z - 10^9*log(2))^2)", "4,000 digits"),
    "exponentials": ("psi: -z^2*exp(exp(exp(exp(10))))", "4,000 digits"),
    "factorial": ("psi: -z^2*(10^9)!", "4,000 digits"),
    "fractions": ("psi: " + "+".join(f"1/(1e999+{i})" for i in range(600)), "4,000 digits"),
    "budget": (_NORMAL + "k: 2^d\nd: 1e100", "4,000 digits"),
    "digits": (_NORMAL + "digits: 1001", "1,000 digits"),
    "d": (_NORMAL + "d: 1e100 + 1", "1e100"),
    "trials": (_NORMAL + "trials: 1e9 + 1", "1e9 trials"),
    "rows": (_NORMAL + f"d: {list(range(10, 211))}\nk: {list(range(50))}", "10,000 table rows"),
    "sweep": (
        _NORMAL + "parameters:\n" + "".join(f"  {p}: {list(range(99))}\n" for p in "abf"),
        "10,000 table",
    ),
    "labels": (_FIT + "p0:\n table:\n" + "".join(f"  a{i}: 1\n" for i in range(20_000)), "10,000 table rows"),
    "alias-bomb": ("a0: &a0 [x]\n" + _LAUGHS, "50,000 entries"),
    "alias-of-text": (f"psi: &f {'z+' * 4000}z\nk: [{'*f, ' * 9000}]", "1 MB"),
    "nested-lists": ("psi: " + "[" * 500_000, "10 levels"),
}
"""A file, and the limit that its message must name."""


def _cap_memory() -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for case, (text, limit) in PAST_A_LIMIT.items():
            path = Path(folder, "problem.yaml")
            path.write_text(text)
            command = [sys.executable, "-m", "theory.check", path]
            start, used = time.perf_counter(), sum(os.times()[2:4])
            run = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap_memory, check=False)
            seconds, busy = time.perf_counter() - start, sum(os.times()[2:4]) - used
            named = limit if run.returncode == 2 and limit in run.stderr else "NOT NAMED"
            print(
                f"{case:24} {seconds:5.2f} s, {busy:.2f} s of processor (target {TARGET_SECONDS} s)  {named}"
            )


if __name__ == "__main__":
    main()
