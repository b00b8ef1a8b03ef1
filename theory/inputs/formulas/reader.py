"""Reading formulas: numbers, densities, and formulas in one variable.

Text loses its `headings` and its `latex`, and goes through `grammar` to a tree and through `builder` to
SymPy. A SymPy expression is first written out as text, so that it meets the same rules and limits.
"""

import numbers
import re
from collections.abc import Collection, Mapping
from decimal import Decimal

import sympy
from lark import Token, Tree
from sympy import Add, Basic, Expr, Piecewise, Pow, Symbol, oo

from theory.distributions import Density, j, z
from theory.errors import InputError, NotADensity
from theory.inputs import limits
from theory.inputs.formulas.arithmetic import of_low_degree
from theory.inputs.formulas.builder import FUNCTIONS, Evaluation, functions_beside, literal
from theory.inputs.formulas.grammar import Node, parse
from theory.inputs.formulas.headings import without_heading
from theory.inputs.formulas.latex import without_latex
from theory.inputs.formulas.logarithms import logarithm
from theory.inputs.formulas.special_functions import with_normal_tails
from theory.inputs.formulas.spellings import FAMILY
from theory.inputs.messages import quoted
from theory.timelimit import TimeUp, limited
from theory.typeset import plain

SECONDS = 10
"""How long SymPy may take over a formula that is too intricate to trust it with. The value is a choice."""

_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def written(value: object) -> str:
    """Return a number or a SymPy expression as a user would write it. The float 0.1 is 1/10."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        size = max(abs(int(value.numerator)), int(value.denominator))
        limits.NUMBER_LENGTH.check(size.bit_length() * 0.301, "A number", "Use a smaller one.")
        return str(value)
    if isinstance(value, Basic):
        return plain(value)
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        return str(value)
    remedy = 'Give its formula as text, as in "np.exp(-x**2/2)".' if callable(value) else "Give one of those."
    raise InputError(f"A {type(value).__name__} is neither a number nor a formula.", remedy)


def read_number(source: object) -> Expr:
    """Return the exact value of a number, or of a formula with no variable such as sqrt(2)."""
    text = written(source).strip()
    return literal(text) if _DECIMAL.fullmatch(text) else read_formula(text, {})


def read_formula(text: str, names: Mapping[str, Expr], *, infinite: bool = False) -> Expr:
    """Return the value of a formula, given those of its names. It may be ±inf only if `infinite`."""
    value = _evaluated(*parsed(text, names), names, False)
    if value.has(oo, -oo) and not (infinite and value in (oo, -oo)):
        raise InputError(f"{quoted(text)} is not finite.", "Give a finite value.")
    return value


def parsed(text: str, names: Collection[str], variables: Collection[str] = ()) -> tuple[Node, str]:
    """Return the tree of a formula, and the text to which its positions refer."""
    functions = functions_beside(names)
    text = without_latex(text, names, functions)
    return parse(text, names, functions, variables), text


def read_pmf(text: str, parameters: Mapping[str, Expr]) -> Expr:
    """Return a mass function in j."""
    text, variables = without_heading(text, ["j"], parameters, FUNCTIONS, log=False)
    names = {**dict.fromkeys(variables, j), **parameters}
    tree, text = parsed(text, names, variables)
    _refuse_a_family(tree, text, variables)
    weight = _evaluated(tree, text, names, False)
    if weight.has(oo, -oo):
        raise InputError(f"{quoted(text)} is not finite.", "Give a finite value.")
    refuse_rounding(weight)
    return weight


def read_density(source: str | Expr, *, log: bool) -> Density:
    """Return the density with this formula, or with this log-density if `log`."""
    if isinstance(source, Expr):
        if len(source.free_symbols) > 1:
            names = ", ".join(sorted(map(plain, source.free_symbols)))
            raise InputError(f"The expression has several symbols: {names}.", "Give all but one a value.")
        source = source.xreplace(dict.fromkeys(source.free_symbols, z))
    return Density(read_psi(written(source), {}, log=log))


def read_psi(text: str, parameters: Mapping[str, Expr], *, log: bool) -> Expr:
    """Return the log-density in z, from the log-density if `log` and else from the density."""
    usual = [name for name in ("z", "x") if name not in parameters]
    text, variables = without_heading(text, usual, parameters, FUNCTIONS, log)
    names = {**dict.fromkeys(variables, z), **parameters}
    tree, text = parsed(text, names, variables)
    _check_variable(tree, variables)
    _refuse_a_family(tree, text, variables)
    psi = _evaluated(tree, text, names, not log)
    refuse_rounding(psi)
    if any(call.has(z) for call in psi.atoms(sympy.gamma)):
        raise InputError("A density cannot take gamma or a factorial of its variable.", "Write it without.")
    if any(part.exp.has(z) and part.base.is_nonpositive for part in psi.atoms(Pow)):
        raise NotADensity("The formula raises 0 or a negative number to a varying power.", "Check the base.")
    pieces = [value for value, _ in psi.args] if isinstance(psi, Piecewise) else [psi]
    if any(value.has(oo, -oo) and value != -oo for value in pieces):
        raise NotADensity(
            "The density is infinite on one of its pieces.", "Only psi may be -inf, on a piece."
        )
    if psi == -oo:
        raise NotADensity("The density is 0 everywhere.", "Write one that has some mass.")
    return psi


def refuse_rounding(formula: Expr) -> None:
    if formula.has(sympy.floor):
        cause = "floor and ceil count only in a number or a budget."
        raise InputError(cause, "Write the formula without them.")


def _check_variable(tree: Node, variables: Collection[str]) -> None:
    tokens = set(tree.scan_values(lambda _: True)) if isinstance(tree, Tree) else {tree}
    if {"z", "x"} <= tokens and len(variables) == 2:
        raise InputError("The formula has both z and x.", "Use one, or declare the other under parameters.")
    if (taken := sorted(tokens & {"z", "x"} - {*variables})) and not tokens & {*variables}:
        raise InputError(
            f"{taken[-1]} is declared as a parameter, and is the formula's variable.", "Rename the parameter."
        )


def _refuse_a_family(tree: Node, text: str, variables: Collection[str]) -> None:
    """Beta(90, 60) is a number, and on [0, 1] it would pass for the uniform density."""
    match tree:
        case Tree(data="call", children=["gamma" | "beta" | "B" | "binomial", *_]) if not any(
            tree.scan_values(variables.__contains__)
        ):
            raise InputError(f"{quoted(text)} is a number here, and not a distribution.", FAMILY)


def _evaluated(tree: Node, text: str, names: Mapping[str, Expr], as_logarithm: bool) -> Expr:
    """Evaluate a tree. An intricate one is first tried in a child process, where it can be stopped."""
    if _is_intricate(tree):
        try:
            limited(rehearse, text, dict(names), as_logarithm, seconds=SECONDS)
        except (TimeUp, MemoryError):
            raise InputError(
                f"The formula is past the limit of {SECONDS} seconds for building it.", "Simplify it."
            ) from None
    return _built(tree, text, names, as_logarithm)


def rehearse(text: str, names: Mapping[str, Expr], as_logarithm: bool) -> None:
    """Build a formula and drop it."""
    _built(parse(text, names, functions_beside(names)), text, names, as_logarithm)


def _built(tree: Node, text: str, names: Mapping[str, Expr], as_logarithm: bool) -> Expr:
    try:
        value = with_normal_tails(Evaluation(text, names).value(tree))
        value = logarithm(value) if as_logarithm else value
        return of_low_degree(_with_empty_pieces(value) if value.has(oo, -oo) else value)
    except RecursionError:
        raise InputError("The formula nests too deeply to be built.", "Flatten it.") from None


def _with_empty_pieces(psi: Expr) -> Expr:
    """Bring each -oo to the top, where it marks a piece without mass."""
    psi = sympy.piecewise_fold(psi)
    if not isinstance(psi, Piecewise):
        return psi
    return Piecewise(*[(-oo if -oo in Add.make_args(value) else value, where) for value, where in psi.args])


def _is_intricate(tree: Node) -> bool:
    """SymPy asks what is real, positive or zero at every level, at a cost that can double with each."""
    if not isinstance(tree, Tree):
        return False
    depth: dict[int, int] = {}
    calls = 0
    for node in tree.iter_subtrees():
        depth[id(node)] = _cost(node) + max(depth.get(id(child), 0) for child in node.children)
        calls += len(node.children) if node.data in ("call", "bars") else 0
    return depth[id(tree)] > 6 or calls > 40


def _cost(node: Tree[Token]) -> int:
    """Count as three levels what makes SymPy split into cases, or into real and imaginary parts."""
    match node.data, node.children:
        case "call", ["sinh" | "cosh" | "tanh" | "sech" | "csch" | "coth" | "piecewise" | "where", *_]:
            return 3
        case ("power", [base, Tree()]) | ("call", ["pow", base, Tree()]) if base not in ("e", "math.e"):
            return 3
        case "brackets", [Token() | Tree(data="brackets" | "product" | "power")]:
            return 0
    return node.data in ("call", "bars", "power", "factorial", "brackets")


def parameter_symbol(name: str, kind: str) -> Symbol:
    """Return the symbol of a parameter that is `positive`, `real` and so on."""
    # A parameter called z or j must stay apart from the variable, and no user's name holds a prime.
    return Symbol(f"{name}′" if name in ("z", "j") else name, **{kind: True})
