"""Reading a user's claim: comparisons of formulas, joined by `and` and `or`.

A formula becomes a tree of `Operation`s, each a single step such as a*b or sqrt(a) on the terms below it. It
is not built as one SymPy expression, since SymPy would cancel kl/kl to 1 where kl is infinite, or 0.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import sympy
from lark import Token, Tree
from sympy import Dummy, Expr, S, Symbol

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.builder import Evaluation, functions_beside
from theory.inputs.formulas.functions_of_noise import is_condition, read_function
from theory.inputs.formulas.grammar import ON_PARAMETERS, Node, parse, source
from theory.inputs.formulas.latex import without_latex
from theory.inputs.messages import quoted

_EQUALITY = re.compile(r"(?<![<>])(==|!=|=|≠)")
_SPELLINGS = {"≤": "<=", "≥": ">=", "=": "==", "≠": "!="}
_SLIPS = {
    r"=<|=>|<>|[<>]\s+=": "Compare with <, <=, >, >=, == or !=.",
    r"(?<!\w)(E|𝔼|P|Pr)\s*[\[(]": "Write a mean as expect(z^2), and a probability as expect(z > 1).",
}


@dataclass(frozen=True)
class Operation:
    """One step: a formula in the symbols of `operands`, each of which stands for a term."""

    formula: Expr
    operands: tuple[tuple[Dummy, "Term"], ...] = ()


@dataclass(frozen=True)
class Mean:
    """expect(function). `operands` gives the term behind each name in it, but for those of the noise."""

    function: str
    operands: tuple[tuple[str, "Term"], ...]
    text: str


@dataclass(frozen=True)
class Cases:
    """The term of the first condition that holds, or else `otherwise`."""

    cases: tuple[tuple["Term", "Condition"], ...]
    otherwise: "Term"


@dataclass(frozen=True)
class Comparison:
    """A chain such as a < b <= c. Each side comes with its text, and a relation stands between each two."""

    sides: tuple[tuple[str, "Term"], ...]
    relations: tuple[str, ...]


@dataclass(frozen=True)
class Junction:
    word: Literal["and", "or"]
    parts: tuple["Condition", ...]


Term: TypeAlias = str | Operation | Mean | Cases
"""A text is a name."""
Condition: TypeAlias = Comparison | Junction


@dataclass(frozen=True)
class Statement:
    """`names` are those of the numbers that it mentions, in their order."""

    text: str
    condition: Condition
    names: tuple[str, ...]


def read_statement(
    text: str, given: Collection[str], quantities: Collection[str], noise: Collection[str]
) -> Statement:
    """Read a claim about `given` numbers and `quantities`. The names in `noise` count inside expect(...)."""
    names = [*given, *quantities, *noise]
    functions = [*functions_beside(names), "expect"]
    text = " ".join(text.split())
    for pattern, remedy in _SLIPS.items():
        if (slip := re.search(pattern, text)) and slip[0].rstrip("([ ") not in names:
            raise InputError(f"{quoted(slip[0])} has no meaning in a claim.", remedy)
    if not noise and re.search(r"(?<!\w)expect\s*\(", text):
        raise InputError("expect(...) is a mean over the noise, which only an l0 problem has.", "Remove it.")
    # The reader of LaTeX would take != for a factorial and an equals sign.
    compact = re.sub(r"!=|\\neq?(?![A-Za-z])", "≠", text).replace("==", "=")
    if (translated := without_latex(compact, names, functions)) != compact or "\\" in text:
        text = translated
    # The grammar knows only inequalities. One of the same length stands in, and `_comparison` looks it up.
    unequal = _EQUALITY.sub(lambda match: "<="[: len(match[0])], text)
    try:
        tree = parse(unequal, names, functions, variables=names)
    except InputError as error:
        # What is said of an unknown name in the other keys of a file does not hold here.
        remedy = error.remedy.removesuffix(ON_PARAMETERS)
        raise InputError(error.cause.replace(quoted(unequal), quoted(text)), remedy) from None
    if not is_condition(tree):
        raise InputError(f"{quoted(text)} compares nothing.", "Write an inequality, such as tv <= 1/2.")
    assert isinstance(tree, Tree)
    used = [token for token in _tokens(tree) if token.type == "NAME"]
    for token in used:
        if token not in given and token in names and text[token.end_pos :].lstrip().startswith(("(", "[")):
            raise InputError(
                f"{token} takes no argument.",
                f"Write {token} alone, or {token}*(...) for a product. A claim is checked at every point.",
            )
    mentioned = tuple(dict.fromkeys(str(token) for token in used if token in given or token in quantities))
    return Statement(text, _Reader(text, mentioned, noise).condition(tree), mentioned)


def _tokens(node: Node) -> Iterator[Token]:
    """Yield the tokens from left to right, and refuse a tree too deep to walk by recursion."""
    pending = [(node, 0)]
    while pending:
        node, level = pending.pop()
        limits.FORMULA_LEVELS.check(level, "The nesting", "Flatten the formula.")
        if isinstance(node, Token):
            yield node
        else:
            pending += [(child, level + 1) for child in reversed(node.children)]


@dataclass(frozen=True)
class _Reader:
    text: str
    numbers: Collection[str]
    noise: Collection[str]

    def condition(self, node: Node) -> Condition:
        if not is_condition(node):
            cause = f"{quoted(source(node, self.text))} is a value, where a condition belongs."
            raise InputError(cause, "Compare it with something.")
        assert isinstance(node, Tree)
        if node.data == "brackets":
            return self.condition(node.children[0])
        if node.data == "comparison":
            return self._comparison(node.children)
        return Junction("or" if node.data == "either" else "and", tuple(map(self.condition, node.children)))

    def _comparison(self, parts: list[Node]) -> Comparison:
        marks = (source(mark, self.text) for mark in parts[1::2])
        sides = tuple((source(side, self.text), self._term(side)) for side in parts[::2])
        return Comparison(sides, tuple(_SPELLINGS.get(mark, mark) for mark in marks))

    def _term(self, node: Node) -> Term:
        if isinstance(node, Token):
            return self._leaf(node)
        if is_condition(node) and node.data == "brackets":
            return Cases(((Operation(S.One), self.condition(node)),), Operation(S.Zero))
        if is_condition(node):
            cause = f"{quoted(source(node, self.text))} is a condition, where a value belongs."
            raise InputError(cause, "Join conditions with 'and' or 'or'.")
        match node.data, node.children:
            case "brackets" | "adjacent", [inner]:
                return self._term(inner)
            case "call", ["expect", *arguments]:
                return self._mean(node, arguments)
            case "call", ["piecewise", *arguments] if len(arguments) % 2:
                cases = zip(
                    map(self._term, arguments[:-1:2]), map(self.condition, arguments[1::2]), strict=True
                )
                return Cases(tuple(cases), self._term(arguments[-1]))
            case "call", ["piecewise", *_]:
                raise InputError(
                    "piecewise has no last value.", "Write piecewise(value, condition, otherwise)."
                )
            case "call", ["where", condition, value, otherwise]:
                return Cases(((self._term(value), self.condition(condition)),), self._term(otherwise))
            case "call", ["sign", inner]:
                return Operation(sympy.sign(symbol := Dummy(real=True)), ((symbol, self._term(inner)),))
        return self._operation(node)

    def _leaf(self, token: Token) -> Term:
        if token in self.noise:
            cause = f"{token} is a function of the noise, and stands outside expect(...)."
            raise InputError(cause, f"Take a mean, such as expect({token}^2).")
        return str(token) if token in self.numbers else Operation(Evaluation(self.text, {}).value(token))

    def _operation(self, node: Tree[Token]) -> Operation:
        """Let the builder of all formulas make this one step, with a symbol in place of each operand."""
        terms = {
            f"operand {place}": self._term(child)
            for place, child in enumerate(node.children)
            if isinstance(child, Tree) or child.type not in ("SIGN", "TIMES", "OVER", "FUNCTION")
        }
        exact = {n: t.formula for n, t in terms.items() if isinstance(t, Operation) and t.formula.is_Rational}
        exact = {name: value for name, value in exact.items() if terms[name] == Operation(value)}
        # Numbers stay in sight as exponents and orders. As a factor, 0 would hide an infinite operand.
        if len(exact) < len(terms) and node.data not in ("power", "call"):
            exact = {}
        symbols = {name: Dummy(real=True) for name in terms if name not in exact}
        children = [
            Token("NAME", name) if (name := f"operand {place}") in terms else child
            for place, child in enumerate(node.children)
        ]
        formula = Evaluation(self.text, exact | symbols).value(Tree(node.data, children))
        return Operation(formula, tuple((symbol, terms[name]) for name, symbol in symbols.items()))

    def _mean(self, call: Tree[Token], arguments: list[Node]) -> Mean:
        if len(arguments) > 1:
            raise InputError("expect takes one function of z.", "Write expect(z^2), say.")
        function, operands = source(arguments[0], self.text), dict[str, Term]()
        for inner in self._outermost_means(arguments[0]):
            # No name of the claim can be this one, since its text does not hold it.
            name = f"mean_{len(operands)}"
            while name in self.text:
                name += "_"
            operands[name] = self._term(inner)
            function = function.replace(source(inner, self.text), f" {name} ", 1)
        operands |= {str(token): str(token) for token in _tokens(arguments[0]) if token in self.numbers}
        # Its faults are found now, and not after the run.
        unknowns = [*operands, *(name for name in self.noise if name not in ("z", "x"))]
        read_function(function, {name: Symbol(f"{name}′", real=True) for name in unknowns})
        return Mean(function, tuple(operands.items()), source(call, self.text))

    def _outermost_means(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Tree) and node.data == "call" and node.children[0] == "expect":
            yield node
        elif isinstance(node, Tree):
            for child in node.children:
                yield from self._outermost_means(child)
