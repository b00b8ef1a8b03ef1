"""What NumPy, SciPy, MATLAB and R call our functions and constants.

These are tables of words, and no module is ever imported or looked into. A word is here only if it means the
same in every language that has it, with its arguments in the same order.
"""

import re

_MODULE = re.compile(
    r"(?:(?:np|numpy|jnp|jax|torch|tf|math|Math|mp|mpmath|sp|sc|ss|st|sym|sympy|scipy|special|stats)\.|std::)+"
)
_FUNCTIONS = {
    "abs": ("absolute", "fabs"),
    "asinh": ("arcsinh", "arsinh"),
    "atan": ("arctan",),
    "besseli": ("iv",),
    "besselk": ("kv",),
    "binomial": ("choose", "comb", "nchoosek"),
    "ceil": ("ceiling",),
    "gamma": ("Γ",),
    "lgamma": ("gammaln",),
    "max": ("fmax", "maximum", "pmax"),
    "min": ("fmin", "minimum", "pmin"),
    "normcdf": ("Φ", "ndtr", "norm.cdf", "pnorm"),
    "normpdf": ("phi", "φ", "ϕ", "dnorm", "norm.pdf"),
    "pow": ("power", "float_power"),
    "sigmoid": ("expit",),
    "sign": ("sgn",),
    "sqrt": ("√",),
    "where": ("ifelse",),
}
_OURS = {word: function for function, words in _FUNCTIONS.items() for word in words}
_PI, _E = "math.pi", "math.e"
_ALONE = {"Pi": _PI, "PI": _PI, "M_PI": _PI, "M_E": _E, "Inf": "inf"}
_IN_A_MODULE = {"pi": _PI, "PI": _PI, "e": _E, "E": _E, "inf": "inf", "oo": "inf"}

PIECES = "Write pieces as piecewise(value, condition, ..., otherwise)."
FAMILY = "Write out the formula, or name the family, as in family: t with parameters: {df: 3}."
RANGE = "Give the range as support: [0, inf], say, or as a factor, as in exp(-z)*(z > 0)."
_REMEDIES = {
    r"if|else": PIECES,
    r"for|in": RANGE,
    r"_": "A subscript belongs to a name. Write a positive part as max(0, ...).",
    r"(?i:heaviside|indicator)": "Write a step as its condition in brackets, as in exp(-z)*(z > 0).",
    r"besselK|besselI": "R puts the order last. Write besselk(order, x) or besseli(order, x).",
    r"(.*\.)?(log)?p[dm]f|d(t|gamma|beta|cauchy|exp|logis|pois|binom)|(t|gam|beta|exp)pdf": FAMILY,
    r"(.*\.)?stats\..*|(?i:norm|normal|gaussian|cauchy|laplace|logistic|uniform|poisson|binom)": FAMILY,
}


def function_name(word: str) -> str:
    """Return our name for a word that is called."""
    word = _without_module(word)
    # Phi keeps its capital, since phi is the normal density, and R's two are not ours.
    return word if word in ("Phi", "besselK", "besselI") else _OURS.get(word, word.lower())


def constant_name(word: str) -> str | None:
    """Return a name for this constant that no parameter hides: np.e stays e beside a parameter e."""
    bare = _without_module(word)
    return (_ALONE if bare == word else _IN_A_MODULE).get(bare)


def remedy_for(word: str) -> str | None:
    """Return how to write what an unknown word does in another language."""
    return next((remedy for pattern, remedy in _REMEDIES.items() if re.fullmatch(pattern, word)), None)


def _without_module(word: str) -> str:
    return word[module.end() :] if (module := _MODULE.match(word)) else word
