"""`python -m theory.survey plan | respond | analyze`: arguments in, exit status out."""

from pathlib import Path
from typing import Annotated

import typer

from theory.commands.exits import application, clean_exit
from theory.surveys import MAX_ALPHA, DecimalMark, Impossible

app = application()

ProtocolFile = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="The protocol that `plan` wrote.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="Of the CSV, such as windows-1252 or utf-16.")]


@app.callback()
def survey() -> None:
    """Run a locally private test on your own data: plan, then respond, then analyze.

    Exit status: 2 for bad input; else 0, whether or not the test rejects.
    """


@app.command()
def plan(
    problem: Annotated[
        Path, typer.Argument(metavar="PROBLEM", help="A private-fit or private-test file (YAML).")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")] = Path("protocol.json"),
) -> None:
    """Write the protocol: the method, the cells, alpha and the users needed."""
    with clean_exit():
        from theory.commands.surveying import run_plan

        run_plan(problem, out)


@app.command()
def respond(
    protocol: ProtocolFile,
    answers: Annotated[Path, typer.Argument(metavar="ANSWERS", help="CSV with a header, a row a person.")],
    column: Annotated[str, typer.Option(metavar="NAME", help="The column of answers.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")] = Path("reports.csv"),
    id_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column that names each person. Two rounds need it."),
    ] = None,
    max_alpha: Annotated[float, typer.Option(metavar="A", help="Refuse a protocol above this.")] = MAX_ALPHA,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="It stands for no answer. May be repeated.")
    ] = None,
    impossible: Annotated[
        Impossible | None, typer.Option(help="What answers are that p0 rules out.  [default: stop and ask]")
    ] = None,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The decimal mark in 1,234 and 1.234.")] = None,
    exact_ids: Annotated[bool, typer.Option("--exact-ids", help="aB3 and Ab3 are two people.")] = False,
    no_ids: Annotated[bool, typer.Option("--no-ids", help="No column names the people.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Write one private report for each row, and nothing else from that row.

    The randomness is the operating system's, so there is no seed. Answering twice spends alpha twice.
    """
    with clean_exit():
        from theory.commands.surveying import run_respond
        from theory.surveys.answers import Options

        options = Options(
            column, id_column, encoding, decimal, (*(missing or ()),), impossible, exact_ids, no_ids
        )
        run_respond(protocol, answers, out, options, max_alpha)


@app.command()
def analyze(
    protocol: ProtocolFile,
    reports: Annotated[list[Path], typer.Argument(metavar="REPORTS...", help="What `respond` wrote.")],
    json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the summary.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The second round's protocol.  [default: STEM-round2.json]"),
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Test p0 and estimate the frequencies. After a first round of two, write the second's protocol."""
    with clean_exit():
        from theory.commands.surveying import run_analyze

        run_analyze(protocol, reports, json, out, encoding)


if __name__ == "__main__":
    app()
