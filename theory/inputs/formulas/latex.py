r"""Plain LaTeX, written out in the grammar of problem files.

e^{-\frac{x^2}{2}} becomes e^(-((x^2)/(2))), which is then read like any other formula. Factors stay side by
side, so the grammar still refuses what has two readings, such as x/2\pi. No macro is ever expanded: a command
is one of those in the tables here, or it is refused.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Collection
from itertools import islice

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.spellings import PIECES, RANGE, function_name
from theory.inputs.messages import quoted

_GREEK = {
    "\\" + (word.title() if case == "CAPITAL" else word): unicodedata.lookup(
        f"GREEK {case} LETTER {word.replace('lambda', 'lamda')}"
    )
    for word in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
        "phi chi psi omega",
    )
    for case in ("SMALL", "CAPITAL")
}
_SAME = {
    "*": (r"\cdot", r"\times", r"\ast"),
    "/": (r"\div",),
    "<": (r"\lt",),
    ">": (r"\gt",),
    "<=": (r"\le", r"\leq", r"\leqslant"),
    ">=": (r"\ge", r"\geq", r"\geqslant"),
    "and": (r"\land", r"\wedge"),
    "or": (r"\lor", r"\vee"),
    "∞": (r"\infty",),
    "^": ("**",),
    "|": (r"\vert",),
    "(": (r"\lparen",),
    ")": (r"\rparen",),
    r"\frac": (r"\dfrac", r"\tfrac", r"\cfrac"),
    r"\binom": (r"\dbinom", r"\tbinom"),
    r"\epsilon": (r"\varepsilon",),
    r"\phi": (r"\varphi",),
    r"\theta": (r"\vartheta",),
}
_USUAL = {other: usual for usual, others in _SAME.items() for other in others}
_BRACKETS = {
    "(": ("(", ")"),
    "[": ("(", "]"),
    r"\{": ("(", r"\}"),
    r"\lvert": ("abs(", r"\rvert"),
    r"\lfloor": ("floor(", r"\rfloor"),
    r"\lceil": ("ceil(", r"\rceil"),
}
_OPENING = ("{", "(", "[", r"\{")
_CLOSING = {"", "}", "&", "\\\\", r"\end{cases}", *(closing for _, closing in _BRACKETS.values())}
_AFTER_A_TERM = {*_CLOSING, "+", "-", "−", ",", "*", "<", ">", "<=", ">=", "and", "or", r"\over"}
_INDICATOR = r"\indicator"

_RELATION = re.compile("[<>≤≥]")
_WRAPPERS = (
    r"\$\$?([^$]*)\$\$?",
    r"\\\[(.*)\\\]",
    r"\\\((.*)\\\)",
    r"\\begin\{equation\*?\}(.*)\\end\{equation\*?\}",
    r"\{\s*\\(?:display|text)style\b(.*)\}",
)
_SPACING = re.compile(
    r"(\\\\)(?:\[[0-9.]+[a-z]{2}\])?|\\[,;:! ]|~"
    r"|\\(?:q?quad|left|right|[bB]igg?[lr]?|(?:display|text)style)(?![A-Za-z])"
)
_ONE = re.compile(r"\\math(?:bb|bf|ds|bbm)\s*(?:\{\s*[1I]\s*\}|[1I])\s*_?")
_FONT = re.compile(r"\\(?:mathrm|mathit|operatorname|text|textrm|mbox)\s*\{([^{}]*)\}")
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_E_OR_TEN = re.compile(r"([2-9])e([-+])([0-9])")
"""LaTeX prints 2e-1 as 2e − 1. Nobody writes 1e-3 or 2.5e-3 for such a sum."""
_TOKEN = re.compile(
    rf"\\(?:begin|end)\{{\w+\*?\}}|\\[A-Za-z]+|\\.|{_NUMBER}|[^\W\d⁰¹²³⁴-⁹][^\W⁰¹²³⁴-⁹]*|[⁺⁻⁰¹²³⁴-⁹]+"
    r"|[<>]=|\*\*|\S"
)
_ESCAPED = re.compile(
    r"[\a\x08\f\v][a-z]+|\x1b(?:xp|ta)|\t(?:anh?|imes|heta|au|ext|frac)\b|\r(?:ight|ho|vert)\b"
)
"""What Python and YAML make of a command in ordinary quotes."""


def unwrapped(text: str) -> str:
    r"""Return a formula without the $...$ or {\displaystyle ...} around it, and the full stop inside that."""
    if lost := _ESCAPED.search(text):
        command = "\\" + "abefvtr"["\a\b\x1b\f\v\t\r".index(lost[0][0])] + lost[0][1:]
        raise InputError(
            f"The backslash of {quoted(command)} was taken for an escape, before the formula got here.",
            'In Python write r"...". In YAML use single quotes, or none.',
        )
    for wrapper in _WRAPPERS:
        if inside := re.fullmatch(wrapper, text.strip(), re.DOTALL):
            text = inside[1].rstrip().removesuffix(".")
    return text


def without_spacing(text: str) -> str:
    """Return a formula without the commands that only space it or size its brackets."""
    # Outside LaTeX, ~ is a negation.
    return _SPACING.sub(lambda match: match[1] or " ", text) if "\\" in text else text


def name_of(written: str, names: Collection[str]) -> str:
    r"""Return the name that \sigma_{1} or the like stands for: sigma_1, sigma1, σ_1 or σ1, as declared."""
    letter, _, index = (part.strip() for part in re.sub("[{}]", "", written).partition("_"))
    word = letter.lstrip("\\")
    stems = (word, _GREEK.get(letter := _USUAL.get(letter, letter), word), letter.lstrip("\\"))
    joints = ("_", "") if index else ("",)
    spellings = [stem + joint + index.lstrip("\\") for stem in stems for joint in joints]
    return next((name for name in spellings if name in names), spellings[-len(joints)])


def without_latex(text: str, names: Collection[str], functions: Collection[str]) -> str:
    """Return a formula in our own grammar. One without a backslash or a brace is that already."""
    limits.FORMULA_LENGTH.check(len(text), "The formula", "Shorten it.")
    text = unwrapped(text)
    if not re.search(r"[\\{}]", text):
        return text
    text = without_spacing(text).replace("{,}", ",").strip().rstrip(".,")
    text = _FONT.sub(r" \1 ", _ONE.sub(lambda _: f"{_INDICATOR} ", text))
    return _Translation(text, names, functions).whole()


class _Translation:
    """A recursive descent. Each method takes its tokens, and returns their text in our grammar."""

    def __init__(self, text: str, names: Collection[str], functions: Collection[str]) -> None:
        self._names, self._functions, self._level = names, functions, 0
        words = (_USUAL.get(word, word) for word in _TOKEN.findall(text))
        self._tokens = deque(token for word in words for token in self._split(word))

    def _split(self, word: str) -> list[str]:
        """Letters side by side are a product, unless together they are a name."""
        if word in self._names or self._is_function(word) or not word[0].isalpha():
            return [word] if word[0] != "_" or word in self._names else self._subscript(word)
        stem = re.split("_", word)[0]
        letters = {*self._names, "e", "π"}
        # A last letter may be known only with its subscript, as in ax_0.
        known = all(letter in letters for letter in (stem if stem == word else stem[:-1]))
        parts = [*stem] if known and stem not in self._names and not self._is_function(stem) else [stem]
        return [*parts, *self._subscript(word[len(stem) :])]

    def _subscript(self, rest: str) -> list[str]:
        """In TeX a bare subscript is one character, but people who write log_10 mean both digits."""
        if not (index := re.match(r"_([0-9]+|.|$)", rest)):
            return []
        after = (token for word in _TOKEN.findall(rest[index.end() :]) for token in self._split(word))
        return ["_", *filter(None, [index[1]]), *after] if rest.count("_") == 1 else [rest]

    def _is_function(self, word: str) -> bool:
        return word not in _GREEK and function_name(word.lstrip("\\")) in self._functions

    @property
    def _next(self) -> str:
        return self._tokens[0] if self._tokens else ""

    def _took(self, token: str) -> bool:
        if found := self._next == token:
            self._tokens.popleft()
        return found

    def whole(self) -> str:
        return self._until("")

    def _until(self, closing: str) -> str:
        inside = self._sequence()
        if self._next != closing:
            cause = f"{quoted(self._next)} is out of place" if self._next else f"{quoted(closing)} is missing"
            raise InputError(f"In the LaTeX, {cause}.", "Match each bracket and brace with its own kind.")
        if closing:
            self._tokens.popleft()
        return inside

    def _sequence(self) -> str:
        """Take all up to the next closing bracket."""
        parts: list[str] = []
        above, hidden = None, None
        while (token := self._next) not in _CLOSING:
            last = parts[-1] if parts else ""
            if token == r"\over" and above is None:
                self._tokens.popleft()
                above, parts = " ".join(parts), []
            elif self._took("^"):
                parts.append("^" + self._exponent())
                if last.startswith("^"):
                    raise _two_readings(f"(...{last}){parts[-1]}", f"...^({last[1:]}{parts[-1]})")
            else:
                part = self._atom()
                if last.isdigit() and re.fullmatch(r"\(\([0-9]+\)/\([0-9]+\)\)", part):
                    fraction = re.sub("[()]", "", part)
                    raise _two_readings(f"{last}*{fraction}", f"{last} + {fraction}")
                if token == "{" and _needs_brackets(part[1:-1], last, self._next):
                    hidden = part
                # The grammar takes no number for a factor without its *, but braces have ended the last one.
                parts.append(f"({part})" if part[0].isdigit() and last.endswith(")") else part)
        if hidden and len(parts) > 1:
            cause = f"LaTeX does not print the braces around {quoted(hidden[1:-1])}."
            raise InputError(cause, "Put round brackets in their place, or remove them.")
        text = " ".join(parts).replace(" ^", "^")
        return text if above is None else f"({above})/({text})"

    def _exponent(self) -> str:
        return "-" + self._atom() if self._took("-") else self._atom()

    def _argument(self) -> str:
        r"""Take one argument of \frac, which is a single digit if it has no braces."""
        if len(self._next) > 1 and self._next.isdigit():
            digits = self._tokens.popleft()
            self._tokens.extendleft([digits[1:], digits[0]])
        return self._bracketed()

    def _bracketed(self) -> str:
        return self._atom() if self._next in _OPENING else f"({self._atom()})"

    def _atom(self) -> str:
        if self._next in _CLOSING:
            raise InputError("In the LaTeX, a command or a ^ has no argument.", "Give it one, in braces.")
        self._level += 1
        limits.FORMULA_LEVELS.check(self._level, "The nesting", "Flatten the formula.")
        text = self._translated(self._tokens.popleft())
        self._level -= 1
        return text

    def _translated(self, token: str) -> str:
        if token == "{" or token in _BRACKETS:
            opening, closing = _BRACKETS.get(token, ("(", "}"))
            return f"{opening}{self._until(closing)})"
        if token == r"\frac":
            return f"({self._argument()}/{self._argument()})"
        if token == r"\binom":
            return f"binomial({self._argument()}, {self._argument()})"
        if token == r"\sqrt":
            index = self._until("]") if self._took("[") else None
            return f"({self._bracketed()}^(1/({index})))" if index else f"√{self._bracketed()}"
        if token == _INDICATOR:
            return self._indicator()
        if token == r"\begin{cases}":
            return self._cases()
        if token not in self._names and self._is_function(token):
            return self._call(token.lstrip("\\"))
        if token in _GREEK or token[0].isalpha():
            return self._name(token)
        if token.startswith("\\"):
            raise _not_read(token)
        if number := _E_OR_TEN.fullmatch(token):
            factor, sign, term = number.groups()
            raise _two_readings(f"{factor}*e {sign} {term}", f"{factor}*10^({sign}{term})")
        return token

    def _name(self, letter: str) -> str:
        if self._took("_"):
            index = self._index()
            if letter == "K" and self._next == "(" and name_of(f"K_{index}", self._names) not in self._names:
                self._tokens.extendleft(reversed([*_TOKEN.findall(index), "}"]))
                return f"besselk({self._until('}')}, {self._atom()})"
            letter += "_" + index
        name = name_of(letter, self._names)
        if name in self._names:
            # So that \gamma(1 + x) is a product, and \Gamma(a) is free to be the function.
            return f"({name})" if name in self._functions else name
        return self._call(name) if name in ("Gamma", "Phi", "phi") else name

    def _index(self) -> str:
        """Take a subscript as it is written."""
        taken: list[str] = []
        depth = 0
        while self._tokens and (depth or not taken):
            taken.append(self._tokens.popleft())
            depth += (taken[-1] == "{") - (taken[-1] == "}")
        return "".join(taken)

    def _call(self, name: str) -> str:
        base = self._atom() if name == "log" and self._took("_") else None
        exponent = self._exponent() if self._took("^") else None
        if exponent and exponent.replace(" ", "").strip("()") == "-1":
            raise _two_readings(f"1/{name}(...)", f"the inverse of {name}")
        unseen = self._next == "{" and not {*islice(self._tokens, 1, 2)} & {*_OPENING, "|"}
        argument = self._atom() if self._next in _OPENING else f"({self._bare(name)})"
        if unseen and self._next == "^":
            raise _two_readings(f"{name}{argument}^...", f"{name}({argument}^...)")
        call = f"log({argument}, {base})" if base else name + argument
        if not exponent:
            return call
        return f"({call}^{exponent})" if self._next == "^" else f"{call}^{exponent}"

    def _bare(self, function: str) -> str:
        r"""Take an argument without brackets, as in \log x. It is clear only if no factor follows."""
        if self._took("|"):
            inside = []
            while not self._took("|"):
                inside.append("^" + self._exponent() if self._took("^") else self._atom())
            argument = f"|{' '.join(inside)}|"
        else:
            argument = self._atom()
        if self._took("^"):
            argument += "^" + self._exponent()
        # Another function starts a new factor, but \ln\sigma\sqrt{2\pi} is often one logarithm.
        ends = self._next in _AFTER_A_TERM or (self._is_function(self._next) and self._next != r"\sqrt")
        if argument in _AFTER_A_TERM or not ends:
            cause = f"In the LaTeX, it is not clear where the argument of {function} ends."
            raise InputError(cause, f"Put it in brackets, as in {function}(2x).")
        return argument

    def _indicator(self) -> str:
        condition = self._bracketed() if _RELATION.search("".join(self._tokens)) else ""
        # The (x) after an indicator would be read as a factor.
        if not _RELATION.search(condition) or [*islice(self._tokens, 0, 3, 2)] == ["(", ")"]:
            raise InputError("In the LaTeX, an indicator is more than an inequality.", RANGE)
        return condition

    def _cases(self) -> str:
        pieces = []
        while not self._took(r"\end{cases}"):
            pieces.append(self._until("&").rstrip(" ,.;"))
            condition = re.sub(r"^(, )?(if|for|when)\b", "", self._sequence().rstrip(" ,.;"))
            if condition.strip() not in ("otherwise", "else", "elsewhere", "o . w"):
                pieces.append(condition)
            elif self._next != r"\end{cases}" and list(self._tokens)[1:2] != [r"\end{cases}"]:
                raise InputError("In the LaTeX, 'otherwise' is not the last case.", PIECES)
            self._took("\\\\")
        return f"piecewise({', '.join(pieces)})"


def _needs_brackets(group: str, before: str, after: str) -> bool:
    """Whether a group in braces means something else as printed: 2{x + 1}, a{-x} or {2x}^2."""
    if before == after == "|":
        return False
    follows_a_value = before not in (*_AFTER_A_TERM, "/", "|")
    return (
        _outside_brackets(r"(?<=[^-+*/] )[-+−]", group)
        or (follows_a_value and group.startswith(("-", "+", "−")))
        or (after == "^" and _outside_brackets(" ", re.sub(r"^\|[^|]*\|$", "", group)))
    )


def _outside_brackets(pattern: str, text: str) -> bool:
    depth = 0
    for mark in re.findall(f"[()]|{pattern}", text):
        depth += (mark == "(") - (mark == ")")
        if depth == 0 and mark != ")":
            return True
    return False


def _two_readings(first: str, second: str) -> InputError:
    cause = f"The LaTeX has two readings: {quoted(first)} and {quoted(second)}."
    return InputError(cause, "Write the one that you mean.")


def _not_read(command: str) -> InputError:
    remedies = {
        r"\in": RANGE,
        r"\int": "Write the integral's value, with erf or Phi, say. A constant factor can be left out.",
        r"\sum": "Write out the terms. A constant factor can be left out.",
    }
    usual = r"Write that part as plain text, as in exp(-z^2/2), or with \frac, \sqrt, \exp and the like."
    remedy = PIECES if command.startswith(r"\begin") else remedies.get(command, usual)
    return InputError(f"The LaTeX command {quoted(command)} is not read.", remedy)
