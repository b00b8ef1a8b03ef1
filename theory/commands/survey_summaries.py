"""What `plan` prints."""

from collections.abc import Iterator, Mapping

from theory.surveys import MAX_ALPHA
from theory.surveys.protocol import FitProtocol, Protocol


def plan_lines(protocol: Protocol, users: Mapping[str, int]) -> Iterator[str]:
    """Describe a plan, given the users that each method considered would need."""
    yield from protocol.lines()
    if isinstance(protocol, FitProtocol) and not protocol.p0[-1]:
        yield "The tail cell takes unknown labels, and costs some more users than theory.check reports."
    for method, needed in users.items():
        if method == protocol.method:
            continue
        if method != "interactive-unary":
            yield f"{method} would need {needed:,} users."
        elif needed < protocol.users:
            saved = protocol.users - needed
            yield (
                f"Two rounds (method: {method}) would need {needed:,}, "
                f"and save {saved:,} users ({saved / protocol.users:.0%})."
            )
        else:
            yield f"Two rounds would save nothing: {method} needs {needed:,}."
    if protocol.alpha > MAX_ALPHA:
        yield f"A client refuses an alpha above {MAX_ALPHA:g} unless its cap is raised."
