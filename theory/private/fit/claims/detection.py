"""The first steps of a rate's proof: the length of change that S_B and D_B detect, on Laplace reports.

Both rest on Chebyshev's inequality, so they hold at every n and for every p. The constants are left open.
"""

from reports.record import Step, Tex
from theory.claims.terms import term
from theory.claims.verdicts import cited

TERMS = {
    "noninteractive": (
        term(
            "covariance",
            r"\Sigma; \mathrm{tr}",
            r"$\Sigma$ is the covariance matrix of one user's noisy indicators on $B$. The trace "
            r"$\mathrm{tr}$ sums a diagonal.",
        ),
    ),
    "interactive": (
        term("signal", "A", r"The sum $A = \sum_{j \in B} \min(\Delta_j^2, \tau|\Delta_j|)$."),
        term(
            "mean of a clipped guess",
            r"\mu; v",
            r"Add a cell's average Laplace noise to a number $v$, and clip the sum to $[-\tau, \tau]$. The "
            r"result has the mean $\mu(v)$.",
        ),
        term("frequency", r"\omega", "The argument of a characteristic function."),
    ),
}
_ARGUMENT = cited("The argument in the step, and Chebyshev's inequality.")


def steps(setting: str, nu: Tex) -> tuple[Step, ...]:
    """`nu` is the symbol for n alpha^2."""
    return _one_round(nu) if setting == "noninteractive" else _two_rounds(nu)


def _one_round(nu: Tex) -> tuple[Step, ...]:
    return (
        Step(
            title="What one round detects",
            text=r"$S_B$ has the mean $\|\Delta_B\|_2^2$. Expanding it into uncorrelated terms, as in "
            r"the lesson on power, gives the variance $4\Delta_B \cdot \Sigma\Delta_B/n + "
            r"2\,\mathrm{tr}\,\Sigma^2/(n(n - 1))$, up to a term of smaller order. The noise adds "
            r"$8/\alpha^2$ to each eigenvalue of $\Sigma$, and the indicators at most 1. For $\alpha \le 1$ "
            r"each of the $d$ eigenvalues is therefore at most $9/\alpha^2$, which gives the bound below. "
            rf"By Chebyshev's inequality, null draws of $S_B$ seldom exceed a multiple of $\sqrt{{d}}/{nu}$. "
            r"If $\|\Delta_B\|_2^2$ is a much larger multiple, the standard deviation is a small share of "
            "the mean, so $S_B$ seldom falls below half of it, and the test rejects. So it detects a "
            f"length of the order of $d^{{1/4}} {nu}^{{-1/2}}$.",
            general=rf"\operatorname{{Var}} S_B \lesssim \frac{{\|\Delta_B\|_2^2}}{{{nu}}} + "
            rf"\frac{{d}}{{{nu}^2}}",
            uses=("level",),
            check=_ARGUMENT,
        ),
    )


def _two_rounds(nu: Tex) -> tuple[Step, ...]:
    return (
        Step(
            title="A large change gets its sign right",
            text=r"The guess $u_j$ is $\Delta_j$ plus a sampling error plus the average Laplace noise, "
            r"clipped to $[-\tau, \tau]$. The two errors are independent and have the mean 0. For $\alpha "
            r"\le 1$ their variances are at most $p(j)\tau^2$ and $8\tau^2$. Let $|\Delta_j| \ge 7\tau$. "
            r"Unless the errors add up to more than $|\Delta_j| - \tau$ in size, $u_j$ is $\tau$ with the "
            r"sign of $\Delta_j$. By Chebyshev's inequality that exception has a probability of at most "
            r"$9\tau^2/(|\Delta_j| - \tau)^2 \le 1/4$.",
            general=r"\Delta_j\,\mathbb{E}\,u_j \ge \tau|\Delta_j|/2",
            check=_ARGUMENT,
        ),
        Step(
            title="A small change tilts the guess",
            text=r"Now let $|\Delta_j| < 7\tau$. With no sampling error, $u_j$ would have the mean "
            r"$\mu(\Delta_j)$. The noise is symmetric, so $\mu(0) = 0$. The slope of $\mu$ is the chance of "
            "not being clipped. On this range that stays above a positive constant: it is positive at each "
            r"$n$, and the noise divided by $\tau$ converges in distribution to a normal law. So "
            r"$\Delta_j\mu(\Delta_j) \gtrsim \Delta_j^2$. Next, $\mu''$ is a difference of two values of "
            r"the noise's density. That density is at most $1/(4\tau)$, by Fourier inversion: the noise "
            r"divided by $\tau$ has the characteristic function $(1 + 4\omega^2/n_1)^{-n_1} \le 1/(1 + "
            r"4\omega^2)$. By Taylor's theorem the sampling error, of mean 0, therefore moves "
            r"$\mathbb{E}\,u_j$ by $\lesssim p(j)\tau$, and $\Delta_j\,\mathbb{E}\,u_j$ by $\lesssim "
            r"p(j)\tau^2$. Sum over the cells of both kinds, whose $p(j)$ add up to at most 1.",
            general=r"A \lesssim \mathbb{E}(\Delta \cdot u) + \tau^2",
            check=cited("The argument in the step, Taylor's theorem and the central limit theorem."),
        ),
        Step(
            title="The guess varies little",
            text=r"Always $\operatorname{Var} u_j \le \tau^2$. If $|\Delta_j| \ge 7\tau$, the chance of the "
            r"exception above gives $\operatorname{Var} u_j \lesssim \tau^4/\Delta_j^2$. Either way "
            r"$\Delta_j^2 \operatorname{Var} u_j$ is $\lesssim \tau^2$ times the cell's term in $A$. "
            "Multinomial counts are negatively associated, which means that rising functions of different "
            "counts are never positively correlated. Each $u_j$ rises with its cell's count, and the "
            r"cells' noises are independent. So over the cells with $\Delta_j > 0$ the variance of the sum "
            "is at most the sum of the variances, and likewise over the rest. Adding these two sums costs "
            "at most a factor 2.",
            general=r"\operatorname{Var}(\Delta \cdot u) \lesssim \tau^2 A",
            check=cited("The argument in the step, and the negative association of multinomial counts."),
        ),
        Step(
            title="What two rounds detect",
            text=r"Given $u$, $D_B$ has the mean $\Delta \cdot u$, and a variance of at most "
            r"$\tau^2/(\kappa^2 n_2) \lesssim \tau^4$, because each $Y_i$ is $\pm\tau/\kappa$ and $\kappa "
            r"\asymp \alpha$. By Chebyshev's inequality under $p_0$, the test rejects once $D_B$ exceeds a "
            r"multiple of $\tau^2$. Let $A$ be a much larger multiple. By the last two steps $D_B$ then has "
            r"a mean $\gtrsim A$ and a standard deviation $\lesssim \tau\sqrt{A}$, a small share of that, "
            r"so the test seldom fails to reject. Finally $|\Delta_j| \le \|\Delta_B\|_2$, so each term of "
            r"$A$ is at least $\Delta_j^2 \min(1, \tau/\|\Delta_B\|_2)$, which sums to the bound below. So "
            rf"the test detects a length of the order of $\tau \asymp {nu}^{{-1/2}}$, whatever $d$ is.",
            general=r"A \ge \min(\|\Delta_B\|_2^2,\ \tau\|\Delta_B\|_2)",
            uses=("level",),
            check=_ARGUMENT,
        ),
    )
