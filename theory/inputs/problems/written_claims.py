"""The names and texts under `claims`. What a text means depends on the kind of problem, and is read later."""

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.problems.kinds import WrittenClaim
from theory.inputs.problems.yaml_file import Document


def written_claims(document: Document) -> tuple[WrittenClaim, ...]:
    texts = document.values.get("claims", {})
    with document.at("claims"):
        limits.CLAIMS.check(len(texts), "The mapping", "Split the file.")
    for name in texts:
        with document.at("claims", name):
            limits.CLAIM_NAME.check(len(name), "The name", "Shorten it.")
            if (
                not name
                or name != name.strip()
                or name.startswith("-")
                or "," in name
                or not name.isprintable()
            ):
                raise InputError(
                    "--only could not take this name.",
                    "Write one line, with no comma, no - in front and no space at either end.",
                )
    return tuple(
        WrittenClaim(name, text, document.lines.get(("claims", name))) for name, text in texts.items()
    )
