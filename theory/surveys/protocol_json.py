"""A protocol as plain JSON, before its keys have a meaning: its parsing and its digest."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from theory.errors import InputError

MOST_BYTES = 2**24
"""256 bytes for each of the most cells. A larger file is refused before it is parsed."""


def parsed(path: Path) -> object:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError("The file is past the limit of 16 MB for a protocol.", "Check its path.", str(path))
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        remedy = "Give the protocol that `plan` or `analyze` wrote."
        raise InputError("The file is not JSON.", remedy, str(path), getattr(error, "lineno", None)) from None


def digest(content: Mapping[str, Any]) -> str:
    """A digest of what the file holds, whatever its layout. The letter keeps it text in a spreadsheet.

    Keys that are left out do not count, so a later release that knows more of them finds the same digest.
    """
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return "p" + hashlib.sha256(canonical.encode()).hexdigest()[:16]
