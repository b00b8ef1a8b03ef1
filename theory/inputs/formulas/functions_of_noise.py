"""Reading the f of a mean E f(Z): a formula in z or x, or a condition, which stands for its indicator."""

from collections.abc import Mapping

from lark import Tree
from sympy import Expr, floor

from theory.distributions import z
from theory.errors import InputError
from theory.inputs.formulas.builder import FUNCTIONS
from theory.inputs.formulas.grammar import Node
from theory.inputs.formulas.headings import without_heading
from theory.inputs.formulas.reader import parsed, read_formula, refuse_rounding, written


def read_function(source: object, names: Mapping[str, Expr] | None = None) -> Expr:
    """Return a function of z, from its text or from a SymPy expression in one symbol.

    `names` are those of a claim, inside which the function stands.
    """
    if len(symbols := getattr(source, "free_symbols", ())) == 1:
        source = source.xreplace(dict.fromkeys(symbols, z))  # type: ignore[attr-defined]
    if callable(source) and not isinstance(source, Expr):
        raise InputError("A Python function cannot be enclosed.", 'Write it as a formula, such as "z^2".')
    text, variables = written(source), ["z", "x"]
    if names is None:
        text, variables = without_heading(text, variables, (), FUNCTIONS, log=False)
    known = {**dict.fromkeys(variables, z), **(names or {})}
    tree, text = parsed(text, known, variables)
    used = set(tree.scan_values(lambda _: True)) if isinstance(tree, Tree) else {tree}
    if {"z", "x"} <= used and known.get("z") == known.get("x") == z:
        raise InputError("The formula has both z and x.", "Use one of them.")
    function = read_formula(f"({text})" if is_condition(tree) else text, known)
    if any(rounded.has(z) for rounded in function.atoms(floor)):
        refuse_rounding(function)
    return function


def is_condition(node: Node) -> bool:
    """Whether a part of a formula is true or false, and not a number."""
    if isinstance(node, Tree) and node.data == "brackets":
        return is_condition(node.children[0])
    return isinstance(node, Tree) and node.data in ("either", "both", "comparison")
