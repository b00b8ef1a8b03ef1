"""The numbers of a table as mathematics: 1.5e-7 is 1.5 times a power of ten, and -3 has a minus sign.

Every digit is kept. Only a whole word is taken for a number, so a label such as 18-24 or A4 stays text.
"""

import re

_NUMBER = re.compile(
    r"(?P<before>[\[(]?)(?P<sign>[-−+]?)"
    r"(?:(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?)(?:e(?P<power>[-+]?[0-9]{1,99}))?|inf)"
    r"(?P<after>[\])]?[,.;:]?)"
)


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def typeset(word: str, longest: float) -> str:
    """Set a number with the brackets around it. One wider than `longest` digits may break anywhere."""
    before, sign, digits, power, after = _parts(word)
    joint = r"\allowbreak" if width(word) > longest + 1e-9 else ""
    figures = ["{,}" if digit == "," else digit for digit in digits] or [r"\infty"]
    if power:
        figures = [*figures, r"{\times}"] if digits != "1" else []
        figures.append(f"10^{{{power}}}")
    # A bracket in front is guarded, or it might be read as the option of the command before it.
    return f"{before.replace('[', '{[}')}${sign}{joint.join(figures)}${after}"


def width(word: str) -> float:
    """Return how wide a number is set, in digits."""
    before, sign, digits, power, after = _parts(word)
    marks = sum(digit in ",." for digit in digits)
    mantissa = len(digits or "oo") - 0.4 * marks
    raised = 2.1 + len(power) + 0.6 * power.startswith("-")
    body = mantissa if not power else raised if digits == "1" else mantissa + 1.6 + raised
    return body + 1.6 * len(sign) + 0.6 * len(before + after)


def _parts(word: str) -> tuple[str, str, str, str, str]:
    found = _NUMBER.fullmatch(word)
    assert found is not None
    power = str(int(found["power"])) if found["power"] else ""
    return found["before"], found["sign"].replace("−", "-"), found["digits"] or "", power, found["after"]
