"""From the text of a formula to its tree. Nothing is evaluated here, and no text is ever run as code.

The grammar is in `formula.lark`. Lark parses it by the LALR(1) method (DeRemer, Practical Translators for
LR(k) Languages, thesis, MIT, 1969; not consulted). Powers bind first, then signs, products and sums, so
-2z^2 + 1 is ((-2) * (z^2)) + 1. But 1/2z is refused, since it is written for both (1/2)*z and 1/(2*z).

Two things depend on context, and are settled on the tokens before the parser sees them: whether a name is a
function (a parameter may be called `gamma`), and whether a bar opens or closes. What has two readings is
refused with both spelled out.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.spellings import PIECES, RANGE, constant_name, function_name, remedy_for
from theory.inputs.messages import nearest, quoted

Node = Tree[Token] | Token

CONSTANTS = ("pi", "π", "e", "inf", "oo", "∞")
_CONNECTIVES = {"and": "_AND", "or": "_OR"}
ON_PARAMETERS = " A name declared under parameters counts in the distribution."
"""Ends the remedy for an unknown name."""
_ALSO_PARAMETERS = ("B", "beta", "gamma")
"""Without a bracket, these are far more often a parameter that was not declared than a function."""
_STARTS_A_VALUE = {"NAME", "FUNCTION", "_OPEN"}
_ENDS_A_VALUE = {"NUMBER", "NAME", "SUPERSCRIPT", "_CLOSE", "_CLOSE_BAR", "_BANG"}
_BRACKET_NEXT = re.compile(r"\s*[(\[]")
_BARE_EXPONENT = re.compile(r"(-?)\s*e\s*(?:\.?\^|\*\*)\s*([^(\[\s].*)")
_GROUPED = re.compile(r"(?<![\w.,])[1-9][0-9]{0,2}(?:[, \xa0\u202f'][0-9]{3})+(?![0-9])")
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])[0-9]+,[0-9]+")


def parse(
    text: str, names: Collection[str], functions: Collection[str], variables: Collection[str] = ()
) -> Node:
    """Return the tree of a formula over these names and functions. `variables` count beside z, x and j."""
    limits.FORMULA_LENGTH.check(len(text), "The formula", "Shorten it.")
    if not text.strip():
        raise InputError("The formula is empty.", "Write one.")
    parser = _grammar().parse_interactive()
    try:
        tokens = list(_sided(_named(text, names, functions)))
        for token in tokens:
            parser.feed_token(token)
        tree = parser.feed_eof()
    except UnexpectedCharacters as error:
        raise _stray_character(text, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        raise _out_of_place(text, error.token) from None
    _check_levels(tree)
    _check_bars(tokens, text)
    _check_square_brackets(tokens, text)
    _check_towers(tree, text)
    _check_readings(tree, text, {"z", "x", "j", *variables}, euler="e" not in names)
    return tree


def source(node: Node, text: str) -> str:
    """Return the part of the text that a node was read from."""
    return text[slice(*_span(node))]


def _span(node: Node) -> tuple[int, int]:
    place = node if isinstance(node, Token) else node.meta
    return place.start_pos or 0, place.end_pos or 0


@cache
def _grammar() -> Lark:
    return Lark.open("formula.lark", rel_to=__file__, parser="lalr", lexer="basic", propagate_positions=True)


def _named(text: str, names: Collection[str], functions: Collection[str]) -> Iterator[Token]:
    """Yield the tokens, each name as what it stands for. The first unknown one is refused."""
    for token in _grammar().lex(text):
        if token.type != "NAME":
            yield token
            continue
        called = _BRACKET_NEXT.match(text, token.end_pos or 0) is not None
        function = str(token) if token in functions else function_name(token)
        if token in names and token in functions and called:
            raise InputError(
                f"{token}(...) has two readings: the function {token}, or the parameter times the bracket.",
                f"Write {token}*(...) for the product, or rename the parameter.",
            )
        if token in names or token in CONSTANTS:
            yield token
        elif constant := constant_name(token):
            yield token.update(value=constant)
        elif token in _CONNECTIVES:
            yield token.update(_CONNECTIVES[token])
        elif function in functions and called:
            yield token.update("FUNCTION", function)
        else:
            raise _unknown(token, called, names, functions)


def _unknown(name: str, called: bool, names: Collection[str], functions: Collection[str]) -> InputError:
    known = sorted({*names, "pi", "e"}, key=lambda word: (-len(word), word))
    factors = re.findall("|".join(map(re.escape, known)), name)
    cause = f"The {'function' if called else 'name'} {quoted(name)} is not known."
    if remedy := remedy_for(name):
        return InputError(cause, remedy)
    if "".join(factors) == name:
        return InputError(cause, f"For a product, write {'*'.join(factors)}.")
    if called:
        return InputError(cause, f"The functions here are {', '.join(functions)}.")
    close = nearest(name, known, cutoff=0.7)
    remedy = f"Did you mean {close}?" if close else f"The names here are {', '.join(sorted(known))}."
    if name in (*functions, "√") and name not in _ALSO_PARAMETERS:
        return InputError(f"The function {name} has no argument.", f"Give it brackets, as in {name}(...).")
    return InputError(cause, f"{remedy}{ON_PARAMETERS}")


def _sided(tokens: Iterator[Token]) -> Iterator[Token]:
    """Tell closing bars from opening ones: a bar closes if it follows a value and one is open."""
    opened: list[str] = []
    after_value = False
    for token in tokens:
        if token.type == "_OPEN_BAR" and after_value and opened[-1:] == ["_OPEN_BAR"]:
            token = token.update("_CLOSE_BAR")
        if token.type in ("_OPEN", "_OPEN_BAR"):
            opened.append(token.type)
            limits.FORMULA_LEVELS.check(len(opened), "The nesting", "Flatten the formula.")
        elif token.type in ("_CLOSE", "_CLOSE_BAR") and opened:
            opened.pop()
        after_value = token.type in _ENDS_A_VALUE
        yield token


def _check_bars(tokens: Sequence[Token], text: str) -> None:
    """In |2|z| - 1| the two middle bars may close and open, or open and close."""
    bars = [index for index, token in enumerate(tokens) if token.type in ("_OPEN_BAR", "_CLOSE_BAR")]
    for a, b, c, d in zip(bars, bars[1:], bars[2:], bars[3:], strict=False):
        sides = [tokens[index].type for index in (a, b, c, d)]
        inside = [token.type for token in tokens[b + 1 : c]]
        if (
            sides == ["_OPEN_BAR", "_CLOSE_BAR"] * 2
            and inside
            and inside[0] in _STARTS_A_VALUE
            and inside[-1] in _ENDS_A_VALUE
            and inside.count("_OPEN") == inside.count("_CLOSE")
            and not {"_COMMA", "RELATION"} & {*inside}
        ):
            written = text[tokens[a].start_pos : tokens[d].end_pos]
            left, middle, right = (part.strip() for part in written.split("|")[1:4])
            raise _two_readings(
                written, f"abs({left}*abs({middle}){right})", f"abs({left})*{middle}*abs({right})"
            )


def _check_square_brackets(tokens: Sequence[Token], text: str) -> None:
    """They only group. p[0] is an index, and Mathematica's Log[2, x] has its base first."""
    opened: list[Token] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        opened += [token] if token.type == "_OPEN" else []
        inner = opened.pop() if token.type == "_CLOSE" else opened[-1] if opened else ""
        after_name = before is not None and before.type == "NAME"
        indexes = after_name and re.match(r"\[\s*-?\w+\s*\]", text[token.start_pos :])
        if indexes or f"{inner}{token}" in ("(]", "[)", "[,"):
            cause = f"The square bracket in {quoted(text)} does not simply group, as in exp[-z^2]."
            raise InputError(cause, "Use round brackets, and a parameter for each entry of a list.")


def _check_towers(tree: Node, text: str) -> None:
    """MATLAB groups a.^b.^c from the left, and mathematics from the right."""
    for power in tree.find_data("power") if isinstance(tree, Tree) and ".^" in text else ():
        base, exponent = power.children
        top = exponent
        while isinstance(top, Tree) and top.data == "signed":
            top = top.children[1]
        if isinstance(top, Tree) and top.data == "power":
            middle, last = top.children
            left = text[_span(base)[0] : _span(middle)[1]]
            readings = f"({left})^{source(last, text)}", f"{source(base, text)}^({source(exponent, text)})"
            raise _two_readings(source(power, text), *readings)


def _check_levels(tree: Node) -> None:
    """Count what nests without end: brackets, bars, calls, exponents and repeated signs."""
    pending = [(tree, 0, "")]
    while pending:
        node, level, parent = pending.pop()
        if isinstance(node, Tree):
            tower = node.data in ("power", "signed") and parent in ("power", "signed")
            level += node.data in ("brackets", "bars", "call") or (tower and _holds_more(node))
            limits.FORMULA_LEVELS.check(level, "The nesting", "Flatten the formula.")
            pending += [(child, level, node.data) for child in node.children]


def _holds_more(node: Tree[Token]) -> bool:
    last = node.children[-1]
    return isinstance(last, Tree) and last.data in ("power", "signed")


def _check_readings(tree: Node, text: str, variables: Collection[str], euler: bool) -> None:
    if isinstance(tree, Token):
        return
    for product in tree.find_data("product"):
        parts = product.children
        if euler:
            _check_divided_exponent(parts, text, variables)
        for before, (left, right) in zip([None, *parts], pairwise(parts), strict=False):
            if not (isinstance(right, Tree) and right.data == "adjacent"):
                continue
            first, second = source(left, text), source(right, text)
            if isinstance(before, Token) and before.type == "OVER":
                above = text[_span(product)[0] : before.start_pos].strip()
                raise _two_readings(
                    source(product, text), f"({above}/{first})*{second}", f"{above}/({first}*{second})"
                )
            if euler and (power := _BARE_EXPONENT.fullmatch(first)):
                sign, exponent = power.groups()
                readings = f"{first}*{second}", f"{sign}e^({exponent}*{second})"
                raise _two_readings(source(product, text), *readings)


def _check_divided_exponent(parts: Sequence[Node], text: str, variables: Collection[str]) -> None:
    """Many write e^-z^2/2 for the normal density, and the usual precedence would change its width."""
    variable = re.compile(rf"(?<![A-Za-z_])(?:{'|'.join(variables)})(?![A-Za-z_0-9])")
    for left, mark, right in zip(parts, parts[1:], parts[2:], strict=False):
        above, below = source(left, text), source(right, text)
        power = isinstance(mark, Token) and mark.type == "OVER" and _BARE_EXPONENT.fullmatch(above)
        if power and variable.search(above) and not variable.search(below):
            sign, exponent = power.groups()
            readings = f"{sign}e^({exponent})/{below}", f"{sign}e^({exponent}/{below})"
            raise _two_readings(f"{above}/{below}", *readings)


def _two_readings(written: str, first: str, second: str) -> InputError:
    return InputError(
        f"{quoted(written)} has two readings: {quoted(first)} and {quoted(second)}.",
        "Write the one that you mean.",
    )


def _stray_character(text: str, position: int) -> InputError:
    character = text[position]
    if character == "'" and (grouped := _grouped(text, position)):
        return grouped
    remedies = {
        "?:": PIECES,
        "=": "Write the formula alone; a condition compares with <, <=, > or >=.",
        "%": "Write a share as a number: 5% is 0.05.",
        "∈": RANGE,
        "∫∑": "Write out its value. A constant factor can be left out.",
    }
    remedy = next((remedies[key] for key in remedies if character in key), "Remove it.")
    place = f"at character {position + 1} of {quoted(text)}"
    return InputError(f"{quoted(character)}, {place}, has no meaning in a formula.", remedy)


def _out_of_place(text: str, token: Token) -> InputError:
    if token.type == "$END":
        return InputError(
            f"The formula {quoted(text)} ends too soon.", "Close every bracket and bar, and end on a value."
        )
    position = token.start_pos or 0
    if grouped := _grouped(text, position):
        return grouped
    for match in _DECIMAL_COMMA.finditer(text):
        if match.start() < position < match.end():
            decimal, pair = match[0].replace(",", "."), match[0].replace(",", ", ")
            return InputError(
                f"{quoted(match[0])} has two readings: the decimal {decimal} and the list [{pair}].",
                "Write the one that you mean.",
            )
    remedies = {"NUMBER": "Put an operator before it.", "_COMMA": "A list needs brackets, as in [1, 2]."}
    if re.search("[<>≤≥]", text[position:]):
        remedies["_COMMA"] = RANGE
    remedy = remedies.get(token.type, "Check the operators and brackets.")
    cause = f"{quoted(token)}, at character {position + 1} of {quoted(text)}, is out of place."
    return InputError(cause, remedy)


def _grouped(text: str, position: int) -> InputError | None:
    matches = (match for match in _GROUPED.finditer(text) if match.start() < position < match.end())
    return next((grouped_number(match[0]) for match in matches), None)


def grouped_number(text: str) -> InputError:
    """Return the error for digits in groups, such as 1,000."""
    groups = re.findall("[0-9]+", text)
    return InputError(
        f"{quoted(text)} has two readings: the number {''.join(groups)}, "
        f"and the separate numbers {', '.join(str(int(group)) for group in groups)}.",
        "Write a number without separators, and a space after each comma of a list.",
    )
