"""The work of `theory.check`: get each file's report, show it and store it."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from rich.console import Console
from rich.text import Text

from reports import terminal
from reports.formats import FORMATS, read_report, render
from reports.record import Report
from reports.text import printable
from theory.commands import BAD_INPUT, explain, show
from theory.errors import InputError
from theory.files import replacing

_GRAVEST_FIRST = (BAD_INPUT, 1, 3, 0)


@dataclass(frozen=True)
class Request:
    """The command's options."""

    out: Path | None
    formats: tuple[str, ...]
    as_json: bool
    only: tuple[str, ...]
    explain: str | None
    jobs: int | None
    scheduler: str | None

    def __post_init__(self) -> None:
        if not self.formats or set(self.formats) - set(FORMATS):
            raise InputError(
                f"--format cannot be {','.join(self.formats)!r}.", f"Choose from {', '.join(FORMATS)}."
            )
        if self.explain and self.as_json:
            raise InputError("--explain and --json both want the screen.", "Give one of them.")
        if self.out and any(path.exists() and not path.is_dir() for path in (self.out, *self.out.parents)):
            raise InputError(f"--out {self.out} is a file, or inside one.", "Name a folder.")

    @property
    def writes(self) -> bool:
        return self.out is not None or not (self.as_json or self.only or self.explain)


def check_files(files: Sequence[Path], request: Request) -> int:
    """Check each file, and return the exit status. One bad file does not stop the others."""
    folders = _folders(files, request.out)
    outcomes: list[Report | str] = []
    for file, folder in zip(files, folders, strict=True):
        try:
            outcomes.append(_check_file(file, folder, request, files))
        except (InputError, OSError) as error:
            outcomes.append(explain(error))
            print(f"error: {outcomes[-1]}", file=sys.stderr)
    reports = [outcome for outcome in outcomes if isinstance(outcome, Report)]
    if request.as_json:
        documents = [render(report, ["json"])["report.json"] for report in reports]
        sys.stdout.buffer.write(
            b"[" + b",".join(documents) + b"]\n" if len(files) > 1 else b"".join(documents)
        )
    if len(files) > 1 and request.writes:
        _write_index(files, folders, outcomes, request)
    statuses = [outcome.exit_status if isinstance(outcome, Report) else BAD_INPUT for outcome in outcomes]
    return min(statuses, key=_GRAVEST_FIRST.index)


def _check_file(file: Path, folder: Path, request: Request, inputs: Sequence[Path]) -> Report:
    with _progress(f"Checking {file.name}"):
        report = _saved(file, request) if _is_report(file) else _computed(file, request)
        if request.explain and request.explain not in (lesson.claim for lesson in report.lessons):
            raise InputError(
                f"There is no lesson on {request.explain!r} for this file.",
                "Name a claim from its summary. A sweep has lessons only in the reports of its points.",
                str(file),
            )
        written = []
        if request.writes:
            written = _store(render(report, request.formats), folder, [*inputs, *_tables(file)])
    if request.explain:
        terminal.lesson(report, request.explain, Console())
    elif not request.as_json:
        terminal.summary(report, Console())
    if written and not request.as_json:
        _announce([path for path in written if path.parent == folder and path.stem == "report"] or [folder])
    return report


def _is_report(file: Path) -> bool:
    """JSON is also YAML, so a .json file is a problem unless it has a report's key."""
    return file.suffix.lower() == ".json" and b'"schema"' in file.read_bytes()


def _saved(file: Path, request: Request) -> Report:
    if request.only:
        raise InputError(
            "--only computes, and this is a finished report.", "Give the problem file.", str(file)
        )
    try:
        return read_report(file.read_bytes())
    except ValueError as error:
        raise InputError(str(error), file=str(file)) from None


def _computed(file: Path, request: Request) -> Report:
    from theory.run import verify

    only = (*request.only, *filter(None, [request.explain]))
    return verify(file, only=only, jobs=request.jobs, scheduler=request.scheduler)


def _tables(file: Path) -> list[Path]:
    if _is_report(file):
        return []
    from theory.problems.reading import table_files

    return table_files(file)


def _folders(files: Sequence[Path], out: Path | None) -> list[Path]:
    """Give each file a folder of its own, also where two files share a name."""
    if out and len(files) == 1:
        return [out]
    folders: list[Path] = []
    for file in files:
        home = out or file.parent
        folder = home if file.name == "report.json" and not out else home / f"{file.stem}-report"
        copies = 1
        while folder in folders:
            copies += 1
            folder = home / f"{file.stem}-{copies}-report"
        folders.append(folder)
    return folders


def _store(contents: Mapping[str, bytes], folder: Path, inputs: Sequence[Path]) -> list[Path]:
    """Write every draft before any takes its place, so that a failure leaves an earlier report whole."""
    targets = {folder / name: data for name, data in contents.items()}
    for path in set(targets):
        if any(path.resolve() == file.resolve() for file in inputs):
            if not _is_report(path):
                raise InputError(f"{path} is an input, and would be overwritten.", "Choose another --out.")
            del targets[path]
    with ExitStack() as drafts:
        for path, data in targets.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts.enter_context(replacing(path))
            draft.write(data)
            draft.flush()
    return list(targets)


def _write_index(
    files: Sequence[Path], folders: Sequence[Path], outcomes: Sequence[Report | str], request: Request
) -> None:
    from reports.index import render_index

    home = request.out or files[0].parent / "index-report"
    page = f"report.{'html' if 'html' in request.formats else request.formats[0]}"
    entries = []
    for file, folder, outcome in zip(files, folders, outcomes, strict=True):
        link = quote(Path(os.path.relpath(folder / page, home)).as_posix())
        entries.append((file.name, link if isinstance(outcome, Report) else None, outcome))
    written = _store({"index.html": render_index(entries)}, home, files)
    if not request.as_json:
        _announce(written)


def _announce(paths: Sequence[Path]) -> None:
    show([f"Wrote {', '.join(map(str, paths))}"], sys.stdout)


def _progress(message: str) -> AbstractContextManager[object]:
    return Console(stderr=True).status(Text(printable(message))) if sys.stderr.isatty() else nullcontext()
