"""SymPy expressions as LaTeX and as plain text. A user's parameter is only ever set as a name."""

import re
import unicodedata
from collections.abc import Sequence

from sympy import Add, Basic, Symbol, oo
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|upsilon|phi"
    "|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)
MOST_TERMS = 13
"""A whole polynomial of degree 12, which is about as much as a displayed formula holds."""
MOST_NAMES = 6
"""A longer list would take over its sentence."""


def tex(expression: object) -> str:
    """Return LaTeX for display. A sum of more than `MOST_TERMS` terms shows its two ends."""
    return str(_Latex({"ln_notation": False}).doprint(expression))


def plain(expression: object) -> str:
    """Return the expression as a user would type it."""
    return str(_Plain().doprint(expression)).replace("**", "^")


def sympy_text(expression: object) -> str:
    """Return the text that SymPy would read back, for the `formula` of a row."""
    return str(_Named().doprint(expression))


def brief(text: str, dots: str = "…") -> str:
    """Cut the middle out of each number too long to read, such as the 499! in the density of Gamma(500)."""
    return re.sub(r"(?<![\d.])(\d{6})\d{50,}(\d{3})(?![\d.])", lambda ends: ends[1] + dots + ends[2], text)


def count(number: int) -> str:
    """Write an integer briefly: 1e20 if that is exact, and with ≈ if it is too long to read."""
    figures = str(number)
    leading = figures.rstrip("0")
    if len(figures) <= 4:
        return figures
    if len(figures) == 5 or (len(figures) <= 12 and len(leading) > 2):
        return f"{number:,}"
    mantissa, exponent = f"{number:.3e}".split("e")
    return f"{'≈' * (len(leading) > 4)}{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"


def on_support(lower: Basic, upper: Basic) -> str:
    """Return the words that follow a formula to give its support: none for the whole line."""
    return "" if (lower, upper) == (-oo, oo) else f" on [{plain(lower)}, {plain(upper)}]"


def listed(names: Sequence[str], word: str = "and") -> str:
    """Join names as a sentence does. Of a long list, the end is only counted."""
    if len(names) > MOST_NAMES:
        names = [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1} more"]
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        indexed = re.fullmatch(r"([^\W\d_]+)_?(\d+)", symbol.name)
        return f"{_name(indexed[1])}_{{{indexed[2]}}}" if indexed else _name(symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Add(self, total: Add, order: str | None = None) -> str:
        if len(total.args) <= MOST_TERMS:
            return str(super()._print_Add(total, order))
        terms = total.as_ordered_terms()
        return rf"{self._print(Add(*terms[:3]))} + \cdots + {self._print(Add(*terms[-2:]))}".replace(
            "+ -", "-"
        )

    def _print_Integer(self, number: Basic) -> str:
        round_number = re.fullmatch(r"(-?\d{1,3}?)(0{6,})", str(number))
        if not round_number:
            return str(number)
        power = rf"10^{{{len(round_number[2])}}}"
        return {"1": power, "-1": f"-{power}"}.get(round_number[1], rf"{round_number[1]} \cdot {power}")

    def _print_log(self, logarithm: Basic, exp: str | None = None) -> str:
        return brief(super()._print_log(logarithm, exp), r"\ldots ")

    def _print_Pow(self, power: Basic) -> str:
        base, exponent = power.args
        # 10^6 written short cannot take a second superscript.
        if base.is_Integer and "^" in self._print(base):
            return rf"\left({self._print(base)}\right)^{{{self._print(exponent)}}}"
        return str(super()._print_Pow(power))


class _Named(StrPrinter):
    def _print_Dummy(self, symbol: Symbol) -> str:
        return str(symbol.name)


class _Plain(_Named):
    def _print_Exp1(self, _: Basic) -> str:
        return "exp(1)"

    def _print_Abs(self, absolute: Basic) -> str:
        return f"abs({self._print(absolute.args[0])})"

    def _print_loggamma(self, call: Basic) -> str:
        return f"lgamma({self._print(call.args[0])})"

    def _print_Infinity(self, _: Basic) -> str:
        return "inf"

    def _print_NegativeInfinity(self, _: Basic) -> str:
        return "-inf"

    def _print_And(self, conditions: Basic) -> str:
        return " and ".join(f"({self._print(part)})" for part in conditions.args)

    def _print_Or(self, conditions: Basic) -> str:
        return " or ".join(f"({self._print(part)})" for part in conditions.args)

    def _print_Piecewise(self, pieces: Basic) -> str:
        parts = [self._print(part) for piece in pieces.args for part in piece.args]
        return f"piecewise({', '.join(parts[:-1] if parts[-1] == 'True' else parts)})"


def _name(name: str) -> str:
    if len(name) == 1 and (greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(name, ""))):
        word = greek[2].lower().replace("lamda", "lambda")
        name = word.capitalize() if greek[1] == "CAPITAL" else word
    if _GREEK.fullmatch(name):
        return rf"{{\{name}}}"
    if re.fullmatch("[A-Za-z]", name):
        return name
    return r"\mathit{" + re.sub(r"\W", "", name).replace("_", r"\_") + "}"
