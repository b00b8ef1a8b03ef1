"""Assumption 2: the third derivative of psi has an integrable supremum over short intervals.

Setting: Z has the density q = exp(psi)/A.
Method:  dominate the supremum by one function of Z, and integrate that.
Claim:   E sup |psi'''(t)| over t in [Z, Z + zeta] is finite for some zeta > 0.
Check:   exact, for this interval and its mirror image.

For psi = -z^4 and zeta = 1 the supremum is at most 24 (|Z| + 1), whose mean is 35.73.
"""

from theory.claims.findings import Finding
from theory.l0.claims.domination import check_supremum
from theory.l0.exercises.on_assumptions import on_assumption_2
from theory.l0.study import Study


def check(study: Study) -> Finding:
    return check_supremum(
        study,
        "assumption-2",
        title="The cubic remainder is integrable",
        statement=(
            r"For some $\zeta > 0$, the supremum of $|\psi'''|$ over the interval $[Z, Z + \zeta]$ has a "
            "finite expectation."
        ),
        idea=(
            r"Theorem 2 expands each log-likelihood ratio by Taylor's formula. That leaves a remainder of "
            r"the order $\mu^3 \psi'''(t)$, at an unknown point $t$ between $Z$ and $Z + 2\mu$. Once "
            r"$2\mu \le \zeta$, the supremum covers that point. The mean size of all $d$ remainders together "
            r"is then $O(d\mu^3) = O(1/\sqrt{d})$, so their sum tends to 0 in probability."
        ),
        exercises=on_assumption_2(study),
        failure=(
            r"For $\psi = -|z|^{5/2}$ the third derivative is like $|z|^{-1/2}$. That is integrable, but its "
            r"supremum on an interval around 0 is infinite. For $\psi = \sin(z^3)/(1 + z^2)^2 - "
            r"\log(1 + z^2)$ the trouble is in the tails, where $|\psi'''|\, q$ does not even tend to 0."
        ),
    )
