"""`python -m theory.check FILE`: arguments in, exit status out."""

from pathlib import Path
from typing import Annotated

import typer

from theory.commands.exits import application, clean_exit
from theory.errors import InputError

app = application()


@app.command()
def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Problem files (YAML), or a report.json to render again."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write.  [default: STEM-report/ beside FILE]")
    ] = None,
    formats: Annotated[
        str, typer.Option("--format", metavar="LIST", help="Any of html, json, md, tex, csv and handout.")
    ] = "html,json",
    as_json: Annotated[bool, typer.Option("--json", help="Print the JSON in place of the summary.")] = False,
    only: Annotated[str, typer.Option(metavar="ID,ID", help="Compute just these claims or quantities.")] = "",
    explain: Annotated[
        str | None, typer.Option(metavar="CLAIM", help="Print the lesson of one claim, such as theorem-3.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Cores to use. The numbers do not depend on it.  [default: all]"),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Send simulations and sweep points to a Dask cluster."),
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of a problem file.")
    ] = False,
) -> None:
    """Check the theorems against the distribution in FILE, print a summary and write a report.

    With --json, --only or --explain, files are written only if --out is given. A handout is the exception:
    it has the lessons that --only names, and goes to STEM-handout/.

    Exit status: 2 for bad input; else 1 if a claim is refuted or contradicted; else 3 if one is undecided;
    else 0. A bug in the program exits with 70.
    """
    with clean_exit():
        if schema:
            import json

            from theory.inputs.problems.schema import json_schema

            print(json.dumps(json_schema(), indent=2))
            return
        if not files:
            raise InputError("No file was given.", "Write one line, `psi: -z^4`, to family.yaml and name it.")
        from theory.commands.checking import Request, check_files

        request = Request(out, _split(formats), as_json, _split(only), explain, jobs, scheduler)
        raise typer.Exit(check_files(files, request))


def _split(names: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(",") if name.strip())


def main() -> None:
    app()


if __name__ == "__main__":
    main()
