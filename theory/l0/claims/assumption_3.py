"""Assumption 3: the second derivative of psi has a square-integrable supremum over short intervals.

Setting: Z has the density q = exp(psi)/A.
Method:  dominate the supremum by one function of Z, and integrate that.
Claim:   E sup |psi''(t)|^2 over t in [Z, Z + zeta] is finite for some zeta > 0.
Check:   exact, for this interval and its mirror image.

For psi = -z^4 and zeta = 1 the supremum is at most 144 (|Z| + 1)^4.
"""

from theory.claims.findings import Finding
from theory.l0.claims.domination import check_supremum
from theory.l0.exercises.on_assumptions import on_assumption_3
from theory.l0.study import Study


def check(study: Study) -> Finding:
    return check_supremum(
        study,
        "assumption-3",
        title="The curvature is square-integrable",
        statement=(
            r"For some $\zeta > 0$, the supremum of $|\psi''|^2$ over the interval $[Z, Z + \zeta]$ has a "
            "finite expectation."
        ),
        idea=(
            "What an attack can do to the truncated classifier depends on the largest log-likelihood ratio. "
            r"A ratio is $2\mu\,s(Z) - 2\mu^2 \psi''(t)$ for some $t$ between $Z$ and $Z + 2\mu$, and this "
            "assumption controls the second part. The largest of $d$ copies of a variable with a finite "
            r"second moment is $o(\sqrt{d})$ in probability, as Theorem 3's proof shows. Since "
            r"$\mu^2 = c^2/d$, even $\sqrt{d}$ times the largest second part tends to 0 in probability."
        ),
        exercises=on_assumption_3(study),
        failure=(
            r"For $\psi = -|z|^{3/2}$ the second derivative is like $|z|^{-1/2}$, so its supremum is "
            "infinite on every interval around 0."
        ),
    )
