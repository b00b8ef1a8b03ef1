"""The work of `theory.check`: get each file's report, show it and store it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from rich.console import Console

from reports import terminal
from reports.excerpts import excerpt
from reports.formats import FORMATS, chief_file, read_report, render
from reports.record import Report
from reports.text import printable
from theory.commands.exits import BAD_INPUT, BUG, complain, printing, show
from theory.commands.folders import Folder, record_of
from theory.commands.progress import progress
from theory.errors import InputError
from theory.running.sharing import second_process, shared, shared_map
from theory.running.workers import cores

if TYPE_CHECKING:
    from theory.inputs.problems.kinds import Problem

_GRAVEST_FIRST = (BUG, BAD_INPUT, 1, 3, 0)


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

    @property
    def only_hands_out(self) -> bool:
        """A handout is a file by its nature, so it is written where no other format would be."""
        return "handout" in self.formats and not self.writes

    @property
    def written(self) -> tuple[str, ...]:
        return self.formats if self.writes else ("handout",) * self.only_hands_out

    @property
    def wanted(self) -> tuple[str, ...]:
        """The claims and quantities to compute; none stands for all."""
        return (*self.only, *filter(None, [self.explain]))


class _Task(NamedTuple):
    """One file to check. `link` is the URL of the index, as seen from the folder."""

    file: Path
    source: "Report | Problem"
    folder: Folder | None
    link: str | None
    request: Request


def check_files(files: Sequence[Path], request: Request) -> int:
    """Check each file, and return the exit status. One bad file does not stop the others."""
    # Apart from the report's folder, since a whole report may be there.
    kind = "handout" if request.only_hands_out else "report"
    folders = _folders(files, request.out, kind)
    index = None
    if len(files) > 1 and request.written:
        index = Folder(request.out or files[0].parent / f"index-{kind}", files)
        index.check(["index.html"], whole=not request.wanted)
    tasks = [_task(file, folder, files, index, request) for file, folder in zip(files, folders, strict=True)]
    ready = [task for task in tasks if isinstance(task, _Task)]
    problems = [task.source for task in ready if not isinstance(task.source, Report)]
    _tell_of_a_long_run(problems, request)
    outcomes: list[Report | str] = []
    statuses = []
    with second_process(request.jobs if problems and not request.scheduler else 1):
        offers = shared(_made, ready)
        for task in tasks:
            try:
                if isinstance(task, Exception):
                    raise task
                with progress(f"Checking {task.file.name}"):
                    report, contents = next(offers).result()
                    written = _stored(task, report, contents)
            except Exception as error:
                status, message = complain(error)
                outcomes.append(message)
            else:
                status = _show(report, written, request) or report.exit_status
                outcomes.append(report)
            statuses.append(status)
    written = _write_index(index, files, folders, outcomes, request) if index else []
    with printing():
        if request.as_json:
            records = [record_of(outcome) for outcome in outcomes if isinstance(outcome, Report)]
            sys.stdout.buffer.write(
                b"[" + b",".join(records) + b"]\n" if len(files) > 1 else b"".join(records)
            )
        else:
            _announce(written)
    return min(statuses, key=_GRAVEST_FIRST.index)


def _task(
    file: Path, path: Path, files: Sequence[Path], index: Folder | None, request: Request
) -> _Task | Exception:
    """Read a file, and see that its report could be stored. An error waits for the file's turn."""
    link = quote(os.fsencode(_relative(index.path / "index.html", path))) if index else None
    try:
        if _is_report(file):
            saved = _saved(file, request)
            return _Task(file, saved, Folder(path, files) if request.written else None, link, request)
        from theory.inputs.problems.loading import load

        problem = load(file)
        folder = Folder(path, [*files, *problem.tables]) if request.written else None
        if folder:
            folder.check(map(chief_file, request.written), whole=not request.wanted)
        return _Task(file, problem, folder, link, request)
    except Exception as error:
        return error


def _tell_of_a_long_run(problems: "Sequence[Problem]", request: Request) -> None:
    if not problems or request.scheduler:
        return
    from theory.running.durations import LONG_RUN, expected_seconds, in_words

    seconds = sum(expected_seconds(problem, request.wanted, cores(request.jobs)) for problem in problems)
    if seconds >= LONG_RUN:
        remedy = "Fewer `trials`, fewer rows or --only make it shorter, and Ctrl-C stops it."
        show([f"This will take about {in_words(seconds)}. {remedy}"], sys.stderr)


def _made(task: _Task) -> tuple[Report, dict[str, bytes]]:
    """Return a file's report, and what to write. Either process may do this."""
    file, source, _, link, request = task
    report = source if isinstance(source, Report) else _computed(source, request)
    if request.explain and request.explain not in (lesson.claim for lesson in report.lessons):
        raise InputError(
            f"There is no lesson on {request.explain!r} for this file.",
            "Name a claim from its summary. A sweep has lessons only in the reports of its points.",
            str(file),
        )
    shown = _handed_out(report, file, request) if "handout" in request.written else report
    return report, render(shown, request.written, link, shared_map)


def _stored(task: _Task, report: Report, contents: Mapping[str, bytes]) -> list[Path]:
    """Write the files, and return the chief ones' paths."""
    if not task.folder:
        return []
    # Only a handout is rendered from less than the whole report.
    record = "handout" not in task.request.written and contents.get("report.json")
    written = task.folder.store(contents, record or record_of(report), report.is_whole)
    chief = [task.folder.path / chief_file(name) for name in task.request.written]
    return [path for path in written if path in chief]


def _handed_out(report: Report, file: Path, request: Request) -> Report:
    """Return the report to render with a handout. Of a stored one, that is the part which --only names."""
    taught = {claim.id for claim in report.claims} - {"self-check"}
    missing = [id for id in request.only if id not in taught]
    # A run may compute quantities beside its lessons.
    if missing and (_is_report(file) or not taught):
        cause = f"A handout holds lessons, and has none on {missing[0]!r} for this file."
        raise InputError(cause, "Name a claim from its summary, other than self-check.", str(file))
    return excerpt(report, request.only) if request.only and _is_report(file) else report


def _show(report: Report, written: Sequence[Path], request: Request) -> int | None:
    """Print the summary or the lesson. If that fails return a status, so that later files go on."""
    if request.as_json:
        return None
    try:
        with printing():
            # Left to print by itself, Rich ends the process with status 1 when a pipe closes.
            with (console := Console()).capture() as screen:
                if request.explain:
                    terminal.lesson(report, request.explain, console)
                else:
                    terminal.summary(report, console)
            sys.stdout.write(screen.get())
            _announce(written)
    except Exception as error:
        return complain(error)[0]
    return None


def _is_report(file: Path) -> bool:
    """JSON is also YAML, so a .json file is a problem unless it has a report's key."""
    return file.suffix.lower() == ".json" and b'"schema"' in file.read_bytes()


def _saved(file: Path, request: Request) -> Report:
    if request.only and request.written != ("handout",):
        raise InputError(
            "--only computes, and this is a finished report.",
            "Give the problem file, or ask for a handout alone.",
            str(file),
        )
    try:
        return read_report(file.read_bytes())
    except ValueError as error:
        raise InputError(str(error), file=str(file)) from None


def _computed(problem: "Problem", request: Request) -> Report:
    from theory.running.verification import verify

    premises = "handout" in request.formats
    return verify(
        problem, only=request.wanted, jobs=request.jobs, scheduler=request.scheduler, premises=premises
    )


def _folders(files: Sequence[Path], out: Path | None, kind: str) -> list[Path]:
    """Give each file a folder of its own, also where two files share a name."""
    if out and len(files) == 1:
        return [out]
    folders: list[Path] = []
    for file in files:
        home = out or file.parent
        folder = home if file.name == "report.json" and not out else home / f"{file.stem}-{kind}"
        copies = 1
        while folder in folders:
            copies += 1
            folder = home / f"{file.stem}-{copies}-{kind}"
        folders.append(folder)
    return folders


def _write_index(
    index: Folder,
    files: Sequence[Path],
    folders: Sequence[Path],
    outcomes: Sequence[Report | str],
    request: Request,
) -> list[Path]:
    from reports.html.index import render_index

    page = chief_file("html" if "html" in request.written else request.written[0])
    entries = []
    for file, folder, outcome in zip(files, folders, outcomes, strict=True):
        link = _relative(folder / page, index.path)
        entries.append((printable(file.name), link if isinstance(outcome, Report) else None, outcome))
    return index.store({"index.html": render_index(entries)}, b"", whole=not request.wanted)


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _announce(paths: Sequence[Path]) -> None:
    if paths:
        show([f"Wrote {', '.join(map(str, paths))}"], sys.stdout)
