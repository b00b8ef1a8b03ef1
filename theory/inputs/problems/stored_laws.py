"""The formulas of the named families, under SciPy's names and with SciPy's parameters.

Each is written in the grammar of problem files, in u = (z - loc)/scale or, on the integers, in u = j - loc.
The tests hold every one to SciPy's `logpdf` or `logpmf`, and to its support.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    """`formula` is the log-density up to a constant or, if `discrete`, the mass up to a factor.

    `shapes` are in SciPy's order. Each is positive, unless it is one of `signed`. Those in `whole` are
    integers, and all must meet the conditions in `needs`. `support` is that of u.
    """

    formula: str
    shapes: tuple[str, ...] = ()
    support: tuple[str, str] = ("-inf", "inf")
    signed: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    discrete: bool = False

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*self.shapes, "loc") if self.discrete else (*self.shapes, "loc", "scale")


_HALF, _UNIT, _CIRCLE = ("0", "inf"), ("0", "1"), ("-pi", "pi")

_ON_THE_LINE = {
    "cauchy": Family("-log(1 + u^2)"),
    "crystalball": Family(
        "piecewise(-u^2/2, u > -beta, -beta^2/2 - m*log(1 - beta*(beta + u)/m))",
        ("beta", "m"),
        needs=("m > 1",),
    ),
    "dgamma": Family("(a - 1)*log(|u|) - |u|", ("a",)),
    "dweibull": Family("(c - 1)*log(|u|) - |u|^c", ("c",)),
    "exponnorm": Family("log(erfc((1/K - u)/sqrt(2))) - u/K", ("K",)),
    "genhyperbolic": Family(
        "b*u + (p - 1/2)/2*log(1 + u^2) + log(besselk(p - 1/2, a*sqrt(1 + u^2)))",
        ("p", "a", "b"),
        signed=("p", "b"),
        needs=("|b| < a or (p < 0 and |b| <= a)",),
    ),
    "genlogistic": Family("-u - (c + 1)*log(1 + exp(-u))", ("c",)),
    "gennorm": Family("-|u|^beta", ("beta",)),
    "gumbel_l": Family("u - exp(u)"),
    "gumbel_r": Family("-u - exp(-u)"),
    "huber": Family("piecewise(-u^2/2, |u| <= corner, corner^2/2 - corner*|u|)", ("corner",)),
    "hypsecant": Family("-log(cosh(u))"),
    "jf_skew_t": Family(
        "(a + 1/2)*log(1 + u/sqrt(a + b + u^2)) + (b + 1/2)*log(1 - u/sqrt(a + b + u^2))", ("a", "b")
    ),
    "johnsonsu": Family("-log(1 + u^2)/2 - (a + b*asinh(u))^2/2", ("a", "b"), signed=("a",)),
    "laplace": Family("-|u|"),
    "laplace_asymmetric": Family("piecewise(-kappa*u, u >= 0, u/kappa)", ("kappa",)),
    "loggamma": Family("c*u - exp(u)", ("c",)),
    "logistic": Family("-2*log(cosh(u/2))"),
    "moyal": Family("-(u + exp(-u))/2"),
    "norm": Family("-u^2/2"),
    "norminvgauss": Family(
        "b*u - log(1 + u^2)/2 + log(besselk(1, a*sqrt(1 + u^2)))",
        ("a", "b"),
        signed=("b",),
        needs=("|b| < a",),
    ),
    "powernorm": Family("-u^2/2 + (c - 1)*log(Phi(-u))", ("c",)),
    "skewcauchy": Family(
        "piecewise(-log(1 + u^2/(1 + a)^2), u >= 0, -log(1 + u^2/(1 - a)^2))",
        ("a",),
        signed=("a",),
        needs=("|a| < 1",),
    ),
    "skewnorm": Family("-u^2/2 + log(Phi(a*u))", ("a",), signed=("a",)),
    "t": Family("-(df + 1)/2*log(1 + u^2/df)", ("df",)),
}

_ON_A_HALF_LINE = {
    "betaprime": Family("(a - 1)*log(u) - (a + b)*log(1 + u)", ("a", "b"), _HALF),
    "burr": Family("(c*d - 1)*log(u) - (d + 1)*log(1 + u^c)", ("c", "d"), _HALF),
    "burr12": Family("(c - 1)*log(u) - (d + 1)*log(1 + u^c)", ("c", "d"), _HALF),
    "chi": Family("(df - 1)*log(u) - u^2/2", ("df",), _HALF),
    "chi2": Family("(df/2 - 1)*log(u) - u/2", ("df",), _HALF),
    "erlang": Family("(a - 1)*log(u) - u", ("a",), _HALF),
    "expon": Family("-u", (), _HALF),
    "f": Family("(dfn/2 - 1)*log(u) - (dfn + dfd)/2*log(dfd + dfn*u)", ("dfn", "dfd"), _HALF),
    "fatiguelife": Family("log(1 + u) - 3/2*log(u) - (u + 1/u)/(2*c^2)", ("c",), _HALF),
    "fisk": Family("(c - 1)*log(u) - 2*log(1 + u^c)", ("c",), _HALF),
    "foldnorm": Family("-u^2/2 + log(cosh(c*u))", ("c",), _HALF, signed=("c",), needs=("c >= 0",)),
    "gamma": Family("(a - 1)*log(u) - u", ("a",), _HALF),
    "gengamma": Family("(c*a - 1)*log(u) - u^c", ("a", "c"), _HALF, signed=("c",), needs=("|c| > 0",)),
    "geninvgauss": Family("(p - 1)*log(u) - b*(u + 1/u)/2", ("p", "b"), _HALF, signed=("p",)),
    "gompertz": Family("u - c*exp(u)", ("c",), _HALF),
    "halfcauchy": Family("-log(1 + u^2)", (), _HALF),
    "halflogistic": Family("-2*log(cosh(u/2))", (), _HALF),
    "halfnorm": Family("-u^2/2", (), _HALF),
    "invgamma": Family("-(a + 1)*log(u) - 1/u", ("a",), _HALF),
    "invgauss": Family("-3/2*log(u) - u/(2*mu^2) - 1/(2*u)", ("mu",), _HALF),
    "invweibull": Family("-(c + 1)*log(u) - u^(-c)", ("c",), _HALF),
    "levy": Family("-3/2*log(u) - 1/(2*u)", (), _HALF),
    "loglaplace": Family("piecewise((c - 1)*log(u), u < 1, -(c + 1)*log(u))", ("c",), _HALF),
    "lognorm": Family("-log(u) - log(u)^2/(2*s^2)", ("s",), _HALF),
    "lomax": Family("-(c + 1)*log(1 + u)", ("c",), _HALF),
    "maxwell": Family("2*log(u) - u^2/2", (), _HALF),
    "nakagami": Family("(2*nu - 1)*log(u) - nu*u^2", ("nu",), _HALF),
    "pareto": Family("-(b + 1)*log(u)", ("b",), ("1", "inf")),
    "rayleigh": Family("log(u) - u^2/2", (), _HALF),
    "wald": Family("-3/2*log(u) - u/2 - 1/(2*u)", (), _HALF),
    "weibull_max": Family("(c - 1)*log(-u) - (-u)^c", ("c",), ("-inf", "0")),
    "weibull_min": Family("(c - 1)*log(u) - u^c", ("c",), _HALF),
}

_ON_AN_INTERVAL = {
    "arcsine": Family("-log(u)/2 - log(1 - u)/2", (), _UNIT),
    "beta": Family("(a - 1)*log(u) + (b - 1)*log(1 - u)", ("a", "b"), _UNIT),
    "cosine": Family("log(1 + cos(u))", (), _CIRCLE),
    "loguniform": Family("-log(u)", ("a", "b"), ("a", "b"), needs=("a < b",)),
    "powerlaw": Family("(a - 1)*log(u)", ("a",), _UNIT),
    "semicircular": Family("log(1 - u^2)/2", (), ("-1", "1")),
    "trapezoid": Family(
        "piecewise(log(u/c), 0 < c and u < c, log((1 - u)/(1 - d)), d < 1 and d < u, 0)",
        ("c", "d"),
        _UNIT,
        signed=("c", "d"),
        needs=("0 <= c <= d <= 1",),
    ),
    "triang": Family(
        "piecewise(log(u/c), (0 < c and u < c) or c >= 1, log((1 - u)/(1 - c)))",
        ("c",),
        _UNIT,
        signed=("c",),
        needs=("0 <= c <= 1",),
    ),
    "truncexpon": Family("-u", ("b",), ("0", "b")),
    "truncnorm": Family("-u^2/2", ("a", "b"), ("a", "b"), signed=("a", "b"), needs=("a < b",)),
    "uniform": Family("0", (), _UNIT),
    "vonmises": Family("kappa*cos(u)", ("kappa",), _CIRCLE, signed=("kappa",), needs=("kappa >= 0",)),
}

_SUPPORT_BY_SHAPE = {
    "genextreme": Family(
        "piecewise((1/c - 1)*log(1 - c*u) - (1 - c*u)^(1/c), |c| > 0, -u - exp(-u))",
        ("c",),
        ("piecewise(1/c, c < 0, -inf)", "piecewise(1/c, c > 0, inf)"),
        signed=("c",),
    ),
    "genpareto": Family(
        "piecewise(-(1/c + 1)*log(1 + c*u), |c| > 0, -u)",
        ("c",),
        ("0", "piecewise(-1/c, c < 0, inf)"),
        signed=("c",),
    ),
    "kappa4": Family(
        "piecewise((1/k - 1)*log(1 - k*u) + (1/h - 1)*log(1 - h*(1 - k*u)^(1/k)), |h| > 0 and |k| > 0,"
        " (1/k - 1)*log(1 - k*u) - (1 - k*u)^(1/k), |k| > 0,"
        " -u + (1/h - 1)*log(1 - h*exp(-u)), |h| > 0, -u - exp(-u))",
        ("h", "k"),
        (
            "piecewise((1 - h^(-k))/k, h > 0 and |k| > 0, log(h), h > 0, 1/k, k < 0, -inf)",
            "piecewise(1/k, k > 0, inf)",
        ),
        signed=("h", "k"),
    ),
    "pearson3": Family(
        "piecewise((4/skew^2 - 1)*log(1 + skew*u/2) - 2*u/skew, |skew| > 0, -u^2/2)",
        ("skew",),
        ("piecewise(-2/skew, skew > 0, -inf)", "piecewise(-2/skew, skew < 0, inf)"),
        signed=("skew",),
    ),
}


def _counts(
    mass: str,
    shapes: tuple[str, ...],
    support: tuple[str, str],
    *needs: str,
    whole: tuple[str, ...] = (),
) -> Family:
    """Return a law on the integers. Its `needs` give the whole range of each shape."""
    return Family(mass, shapes, support, signed=shapes, whole=whole, needs=needs, discrete=True)


# A power is written in j, since in u its constant factor could be too long a number.
_ON_THE_INTEGERS = {
    "bernoulli": _counts("(p/(1 - p))^j", ("p",), ("floor(p)", "ceil(p)"), "0 <= p <= 1"),
    "betabinom": _counts(
        "gamma(u + a)*gamma(n - u + b)/(u!*(n - u)!)",
        ("n", "a", "b"),
        ("0", "n"),
        *("n >= 0", "a > 0", "b > 0"),
        whole=("n",),
    ),
    "binom": _counts(
        "(p/(1 - p))^j/(u!*(n - u)!)",
        ("n", "p"),
        ("n*floor(p)", "n*ceil(p)"),
        *("n >= 0", "0 <= p <= 1"),
        whole=("n",),
    ),
    "geom": _counts("(1 - p)^j", ("p",), ("1", "piecewise(inf, p < 1, 1)"), "0 < p <= 1"),
    "hypergeom": _counts(
        "1/(u!*(n - u)!*(N - u)!*(M - n - N + u)!)",
        ("M", "n", "N"),
        ("max(0, n + N - M)", "min(n, N)"),
        *("M > 0", "0 <= n <= M", "0 <= N <= M"),
        whole=("M", "n", "N"),
    ),
    "nbinom": _counts(
        "(1 - p)^j*gamma(u + n)/u!", ("n", "p"), ("0", "piecewise(inf, p < 1, 0)"), "n > 0", "0 < p <= 1"
    ),
    "poisson": _counts("mu^j/u!", ("mu",), ("0", "piecewise(inf, mu > 0, 0)"), "mu >= 0"),
    "randint": _counts("1", ("low", "high"), ("low", "high - 1"), "low < high", whole=("low", "high")),
    "zipf": _counts("u^(-a)", ("a",), ("1", "inf"), "a > 1"),
}

_LAWS = _ON_THE_LINE | _ON_A_HALF_LINE | _ON_AN_INTERVAL | _SUPPORT_BY_SHAPE | _ON_THE_INTEGERS
_SECOND_NAMES = {
    "normal": "norm",
    "student-t": "t",
    "gumbel": "gumbel_r",
    "reciprocal": "loguniform",
    "vonmises_line": "vonmises",
}
FAMILIES = _LAWS | {second: _LAWS[name] for second, name in _SECOND_NAMES.items()}
