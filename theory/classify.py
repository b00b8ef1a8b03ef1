"""`python -m theory.classify MODEL READINGS --k K`: arguments in, exit status out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from theory.commands.exits import application, clean_exit

Method = Literal["auto", "clipped", "truncated", "likelihood"]
CONTRADICTED = 1
"""The exit status with which `theory.check` also says that a claim fails."""

app = application()


@app.command()
def classify(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", help="A problem file (YAML), or a table of labelled rows to train on."
        ),
    ],
    readings: Annotated[
        Path,
        typer.Argument(
            metavar="READINGS", help="CSV or .npy, with d readings in each row; - for CSV on standard input."
        ),
    ],
    k: Annotated[int, typer.Option("--k", metavar="K", help="How many readings of a row may be corrupted.")],
    label_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The column of true labels, by name or by position from 1. A training table needs it. "
            "If READINGS has it, the accuracy is measured.",
        ),
    ] = None,
    mu: Annotated[
        str | None,
        typer.Option(
            metavar="M",
            help="A reading is the noise plus or minus M.  [default: the mu of MODEL, or its c/sqrt(d)]",
        ),
    ] = None,
    method: Annotated[
        Method, typer.Option(help="auto takes the least robust error at this d and k.")
    ] = "auto",
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Whether the first row holds names, where that is unclear."
        ),
    ] = None,
    id_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column to copy to the output, by name or by position from 1. May be repeated; "
            "`none` says that all other columns hold readings.",
        ),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The encoding of a CSV file, such as windows-1252 or utf-16.")
    ] = "utf-8",
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the labels.  [default: standard output]"),
    ] = None,
) -> None:
    """Label each row of READINGS, and say how many changed readings the label would survive.

    With a problem file, the labels are +1 and -1. The readings of a row are independent draws of the noise,
    all shifted by +M or all by -M, and up to K of them are then changed in any way. The file is tested
    against this model before an error is quoted.

    With a training table, each feature's laws are fitted to it, and the error is cross-validated.

    Writes label, statistic, radius and missing (the readings that are no number) as CSV, and prints a
    summary: to standard error if the labels go to standard output.

    Exit status: 1 if the readings contradict a problem file, in which case the labels are still written; 2
    for bad input, or if no classifier for a problem file beats a coin at this d and k; else 0.
    """
    with clean_exit():
        from theory.commands.labelling.invocation import Request

        request = Request(
            model, readings, k, mu, method, header, label_column, id_column or (), encoding, out
        )
        if request.trains:
            from theory.commands.labelling import learner

            learner.run(request)
            return
        from theory.commands.labelling import labeller

        if labeller.run(request):
            raise typer.Exit(CONTRADICTED)


if __name__ == "__main__":
    app()
