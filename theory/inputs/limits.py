"""How large an input may be. Each limit is checked before the work that it bounds.

Each value is a round number that was chosen, far above what a real problem needs. The line below it says
what it protects.
"""

from dataclasses import dataclass

from theory.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    name: str

    def check(self, size: float, what: str, remedy: str) -> None:
        """Refuse `what`, naming this limit, if its size is past it."""
        if size > self.most:
            raise InputError(f"{what} is past the limit of {self.name}.", remedy)


FILE_SIZE = Limit(2**20, "1 MB for a file")
"""The YAML parser is pure Python, and its time grows with the file."""
FILE_LEVELS = Limit(10, "10 levels in a file")
"""A file is read by recursion, and the deepest key of the schema is at level 4."""
FILE_ENTRIES = Limit(50_000, "50,000 entries in a file")
"""Aliases can multiply a small file. This leaves room for two tables of the most rows."""
FORMULA_LENGTH = Limit(10_000, "10,000 characters in a formula")
"""The time that SymPy takes grows faster than the length."""
FORMULA_LEVELS = Limit(100, "100 levels in a formula")
"""Formulas are walked by recursion, with several of Python's 1,000 frames to a level."""
DEGREE = Limit(100, "degree 100")
"""Exact algebra on a polynomial grows steeply with its degree."""
LITERAL_EXPONENT = Limit(1_000, "1,000 for the exponent in a literal")
"""An exact number is written out, so its exponent is a count of digits."""
NUMBER_LENGTH = Limit(4_000, "4,000 digits in an exact number")
"""Python declines to print an integer of more than 4,300 digits."""
HYPERBOLIC_EXPONENT = Limit(10_000, "4 digits for an exponent inside a hyperbolic function")
"""Inside such a function SymPy takes z^(p/q) for a polynomial of degree p."""
DIGITS = Limit(1_000, "1,000 digits")
"""The cost of an enclosure grows faster than its digits."""
DIMENSION = Limit(10**100, "1e100 for d")
"""Limits in d can need 1e40 to show, and the square of this is still a float."""
USERS = Limit(10**100, "1e100 for n")
"""The same as for d."""
TABLE_ROWS = Limit(10_000, "10,000 table rows")
"""Each row is an exact number to read, or a result to compute."""
CLAIMS = Limit(100, "100 claims in a file")
"""Each has a lesson, and rows at every point."""
CLAIM_NAME = Limit(60, "60 characters in the name of a claim")
"""It shares a line of the terminal with its verdict."""
TRIALS = Limit(10**9, "1e9 trials")
"""The time of a simulation is in proportion to its trials."""
