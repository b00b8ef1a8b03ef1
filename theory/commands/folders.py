"""A report's folder: it holds one run, and nothing that we did not write is ever replaced or removed.

The manifest, a hidden file in the folder, lists the files of the run with their SHA-256. A file is ours while
it has that digest, so one that the user has edited is theirs.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import BaseModel

from reports.formats import FORMATS, chief_file, read_report, render
from reports.record import Report
from theory.errors import InputError
from theory.files import check_writable, replacing

MANIFEST = ".theory-check"
_PAGES = ("report.html", "handout.html")
_TITLE = " · theory-check</title>".encode()


class Manifest(BaseModel):
    """`record` is the digest of the run's report.json, written or not. `whole` is false for `--only`."""

    record: str = ""
    whole: bool = False
    files: dict[str, str] = {}


class Folder:
    """A folder that is about to get a run. `inputs` are the files that the command was given."""

    def __init__(self, path: Path, inputs: Sequence[Path]) -> None:
        self.path = path
        self._inputs = {file.resolve() for file in inputs}
        self._earlier = _manifest(path)

    def check(self, names: Iterable[str], whole: bool) -> None:
        """Raise `InputError` unless a run with these files can be stored at no loss."""
        check_writable(self.path)
        ours = self._ours()
        if ours and self._earlier.whole and not whole:
            raise InputError(
                f"{self.path} holds a whole report, which this part of one would replace.",
                "Choose another --out, or delete that folder.",
            )
        for name in names:
            path = self.path / name
            if path.exists() and name not in ours:
                raise InputError(
                    f"{path} would be lost: theory-check did not write it, or it was changed since.",
                    "Choose another --out, or move that file.",
                )

    def store(self, contents: Mapping[str, bytes], record: bytes, whole: bool) -> list[Path]:
        """Put a run in the place of the earlier one, and return the paths that were written.

        A report that is rendered again in its own folder is the same run, and adds to its files.
        """
        ours, kept = self._ours(), {}
        if (self.path / "report.json").resolve() in self._inputs and self._is_in_its_own_folder(record):
            contents = {name: data for name, data in contents.items() if name != "report.json"}
            is_same_run = digest(record) == self._earlier.record
            kept = {name: found for name, found in ours.items() if is_same_run or name == "report.json"}
        self.check(contents, whole)
        stale = [self.path / name for name in ours if name not in contents and name not in kept]
        for path in (*stale, *(self.path / name for name in contents)):
            if path.resolve() in self._inputs:
                raise InputError(f"{path} is an input, and would be lost.", "Choose another --out.")
        files = kept | {name: digest(data) for name, data in contents.items()}
        manifest = Manifest(record=digest(record), whole=whole, files=files).model_dump_json(indent=1)
        self._write({MANIFEST: manifest.encode(), **contents})
        for path in (*stale, *self.path.glob(f"points/*/{MANIFEST}")):
            self._remove(path)
        return [self.path / name for name in contents]

    def _is_in_its_own_folder(self, record: bytes) -> bool:
        with suppress(OSError, ValueError):
            return record_of(read_report((self.path / "report.json").read_bytes())) == record
        return False

    def _ours(self) -> dict[str, str]:
        """Return the listed files that are inside the folder, and as we left them."""
        listed = dict(self._earlier.files)
        # A point of a sweep may have been rendered again in its own folder.
        for inner in self.path.glob(f"points/*/{MANIFEST}"):
            prefix = inner.parent.relative_to(self.path).as_posix()
            listed |= {f"{prefix}/{name}": found for name, found in _manifest(inner.parent).files.items()}
        return {
            name: expected
            for name, expected in listed.items()
            if (path := self.path / name).resolve().is_relative_to(self.path.resolve())
            and path.is_file()
            and digest(path.read_bytes()) == expected
        }

    def _write(self, contents: Mapping[str, bytes]) -> None:
        """Write every draft before any takes its place, so that a failure leaves an earlier report whole."""
        with ExitStack() as drafts:
            for name, data in contents.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                draft = drafts.enter_context(replacing(self.path / name))
                draft.write(data)
                draft.flush()

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            while (path := path.parent) != self.path:
                path.rmdir()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def record_of(report: Report) -> bytes:
    return render(report, ["json"])["report.json"]


def _manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return _recognised(folder)


def _recognised(folder: Path) -> Manifest:
    """Make the manifest of a folder that has none, as after a copy of its visible files.

    Our pages are known by their title. Other text is ours if the folder's report.json gives it exactly.
    """
    found = {
        page.relative_to(folder).as_posix(): digest(data)
        for pattern in ("index.html", *_PAGES, *(f"points/*/{name}" for name in _PAGES))
        for page in folder.glob(pattern)
        if page.is_file() and _TITLE in (data := page.read_bytes())
    }
    try:
        report = read_report((folder / "report.json").read_bytes())
    except (OSError, ValueError):
        return Manifest(files=found)
    present = [
        name for name in FORMATS if chief_file(name) not in _PAGES and (folder / chief_file(name)).exists()
    ]
    for name, data in render(report, present).items():
        # A figure's bytes depend on the version of matplotlib, and a record is ours however it is spaced.
        is_known_by_name = name.endswith((".svg", ".pdf", ".json")) and (folder / name).is_file()
        found[name] = digest((folder / name).read_bytes() if is_known_by_name else data)
    return Manifest(record=digest(record_of(report)), whole=report.is_whole, files=found)
