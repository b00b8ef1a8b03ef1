"""A limit on work that is counted and not timed, so that a result does not depend on the machine."""

from numerics.estimates import OutOfReach

TOO_INTRICATE = "The log-likelihood ratio has more detail than the limit on work allows to enclose."


class Allowance:
    """So many units for each question."""

    def __init__(self, units: int) -> None:
        self._left = self._units = units

    def spend(self, cost: int) -> None:
        self._left -= cost
        if self._left < 0:
            raise OutOfReach(TOO_INTRICATE)

    def renew(self) -> None:
        """Allow the work afresh, unless it has run out: then it would do so again at every question."""
        if self._left >= 0:
            self._left = self._units
