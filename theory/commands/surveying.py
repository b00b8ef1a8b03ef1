"""The three commands' work: read, compute, write, print. `respond` loads neither SymPy nor a simulator."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from theory.commands.exits import show
from theory.errors import InputError
from theory.files import check_output
from theory.surveys.answers import Options, answer_cells, private_blocks
from theory.surveys.client import Client
from theory.surveys.collected import refuse_overwriting, save_blocks
from theory.surveys.protocol import is_protocol, read_protocol


def run_plan(source: Path, out: Path) -> None:
    from theory.commands.survey_summaries import plan_lines
    from theory.inputs.problems.loading import table_files
    from theory.surveys.protocol_planning import planned

    check_output(out, [source, *table_files(source)], is_protocol)
    plan = planned(source)
    plan.protocol.save(out)
    show([*plan_lines(plan.protocol, plan.users), f"Wrote {out}."], sys.stdout)


def run_respond(source: Path, answers: Path, out: Path, options: Options, max_alpha: float) -> None:
    """Do what `respond_all` does, but stream the answers from a file and the reports to another."""
    protocol = read_protocol(source)
    client = Client(protocol, max_alpha)
    if protocol.rounds == 2 and options.id_column is None:
        cause = "The protocol has two rounds, and a person's id decides which of them asks."
        raise InputError(cause, "Give --id-column, the same in both rounds.", str(source))
    check_output(out, [source, answers])
    refuse_overwriting(out)
    cells, cautions = answer_cells(client, answers, options)
    save_blocks(out, protocol.bits, private_blocks(client, cells))
    which = f" for round {protocol.round} of 2" if protocol.rounds == 2 else ""
    show(
        [f"Wrote {len(cells):,} reports{which} to {out}, each at alpha = {protocol.alpha:.15g}."], sys.stdout
    )
    for caution in cautions:
        print(caution, file=sys.stderr)


def run_analyze(
    source: Path, reports: Sequence[Path], as_json: bool, out: Path | None, encoding: str
) -> None:
    from theory.surveys.analysis import analyze_survey

    protocol = read_protocol(source)
    analysis = analyze_survey(protocol, reports, encoding=encoding)
    if analysis.next_protocol is None:
        if out is not None:
            raise InputError("--out is for a second round, and none is to come.", "Leave it out.")
    elif protocol.round == 2:
        out = source
    else:
        out = out or source.with_name(f"{source.stem}-round2.json")
        check_output(out, [source, *reports])
        if is_protocol(out) and read_protocol(out).fingerprint != analysis.next_protocol.fingerprint:
            cause = f"{out} exists, and is not the second round that these reports give."
            raise InputError(cause, "Keep it if anyone has answered it; else remove it, or give --out.")
        analysis.next_protocol.save(out)
    next_file = None if out is None else str(out)
    if as_json:
        print(json.dumps(analysis.as_json(next_file), indent=2))
    else:
        show(analysis.lines(next_file), sys.stdout)
