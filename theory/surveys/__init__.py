"""Running a locally private test on real answers: the protocol, the client and the analysis."""

from typing import Literal

MAX_ALPHA = 5.0
"""The most privacy loss that the client accepts unless told otherwise. At 5 a flip has the odds 1 to 148."""

DecimalMark = Literal["point", "comma"]
Impossible = Literal["missing", "real"]
"""What an answer is that p0 rules out."""
