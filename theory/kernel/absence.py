"""The two ways in which a quantity can lack a value.

The Fisher information of the uniform density *does not exist*: that is a fact about the density. An integral
that no method here can bound is *not reached*: that is a fact about the program, and says nothing of the
density. Only the first may support a sentence such as "there is no limit".
"""

from dataclasses import dataclass
from typing import Self, TypeAlias


@dataclass(frozen=True)
class DoesNotExist:
    """It is shown that there is no such number, and perhaps that this is because it is infinite."""

    reason: str
    is_infinite: bool = False


@dataclass(frozen=True)
class NotReached:
    """There may be such a number, and this run did not find it."""

    reason: str

    @classmethod
    def because(cls, error: Exception) -> Self:
        """Return what an error's message says, as a sentence."""
        message = str(error).rstrip(".")
        return cls(f"{message[:1].upper()}{message[1:]}.")


Missing: TypeAlias = DoesNotExist | NotReached
