"""A problem file as plain values, each with its line.

YAML's own types would lose what was written: 0.1 becomes a binary fraction, and the label `no` may become
false. So the document is put together from the parser's events, every scalar stays text, and no tag is ever
constructed. The events arrive one by one, so a file past a limit is dropped as soon as that shows.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import Reader, ReaderError

from theory.errors import InputError
from theory.inputs import limits
from theory.inputs.formulas.grammar import grouped_number
from theory.inputs.formulas.reader import written
from theory.inputs.messages import quoted

Place: TypeAlias = tuple[str | int, ...]

_PLAIN_TAGS = ("2002:str", "2002:int", "2002:float", "2002:map", "2002:seq")
_SLIPS = {
    r":\s+-\s": "A minus and a space start a list in YAML.|Quote the formula, or drop the space.",
    r"(:|^\s*-)\s+[|>*&!%@`]|[\[,]\s*\|": (
        "The value starts with a character that YAML reserves.|Put the value in quotes."
    ),
    r':\s+"[^"]*\\': "Inside double quotes a backslash starts an escape.|Put LaTeX in single quotes.",
    r":\s+(\w+\s*=\s*)?lambda\s[\w\s,]*:|(psi|density|pmf):\s+[{\[]|\[[^\]]*\\\w+\{": (
        "YAML takes a colon or a bracket in this formula for its own.|Put the formula in single quotes."
    ),
    r":\xa0": "A no-break space follows the colon.|Type an ordinary space.",
    r"^```": "The line is a Markdown fence.|Remove it.",
    r"\t": "YAML does not take this tab.|Use spaces.",
    r"^\s*[\w-]+:\S": "A key's colon has no space after it.|Add the space.",
    r"^\s*\w+\s*=": "YAML has no = between a key and its value.|Write key: value.",
}
"""What a line that YAML cannot read most often is, as a pattern and "cause|remedy"."""


@dataclass(frozen=True)
class Document:
    """Mappings, lists and text. `file` and `lines` are empty for a problem that came as a mapping."""

    values: dict[str, Any]
    file: Path | None = None
    lines: Mapping[Place, int] = field(default_factory=dict)

    def locate(self, error: InputError, place: Place) -> InputError:
        """Return the error with the file, and the line and name of the key at `place`."""
        if error.file:
            return error
        if error.key and place and error.key not in place:
            place = (*place[:-1], error.key)
        known = (place[:length] for length in range(len(place), 0, -1) if place[:length] in self.lines)
        line = error.line or self.lines.get(next(known, ()))
        keys = ".".join(part for part in place if isinstance(part, str))
        cause = f"{quoted(keys)[1:-1]}: {error.cause}" if keys else error.cause
        key = str(place[0]) if place else None
        return type(error)(cause, error.remedy, str(self.file) if self.file else None, line, key)

    def error(self, place: Place, cause: str, remedy: str, line: int | None = None) -> InputError:
        """Return an error that blames the key at `place`."""
        return self.locate(InputError(cause, remedy, line=line), place)

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Blame this place for the errors of a block."""
        try:
            yield
        except InputError as error:
            raise self.locate(error, place) from None


def from_mapping(mapping: Mapping[Any, Any]) -> Document:
    """Return the document of a Python mapping, its numbers and expressions written as text."""
    size = _Size()

    def plain(value: Any, place: Place) -> Any:
        value = value.tolist() if isinstance(value, np.ndarray) else value
        with Document({}).at(*place):
            size.count(1, len(value) if isinstance(value, str) else 0, len(place))
            if not isinstance(value, Mapping | list | tuple | range):
                return value if value is None else str(value) if isinstance(value, Path) else written(value)
            _check_length(len(value))
            if isinstance(value, Mapping) and len({*map(str, value)}) < len(value):
                raise InputError("Two keys are the same once written as text.", "Keep one of them.")
        if isinstance(value, Mapping):
            return {str(key): plain(item, (*place, str(key))) for key, item in value.items()}
        return [plain(item, (*place, index)) for index, item in enumerate(value)]

    return Document(plain(mapping, ()))


def from_file(path: Path) -> Document:
    """Return the document in a YAML file."""
    with Document({}, path).at():
        text = _read_text(path)
        composer = _Composer(text)
        try:
            values = composer.document()
        except MarkedYAMLError as error:
            raise _unreadable(error, text) from None
        except InputError as error:
            raise InputError(error.cause, error.remedy, line=error.line or composer.line) from None
        except (AssertionError, OverflowError, ValueError):
            # How the parser fails on a YAML version that it does not know, and on an escape past Unicode.
            cause = "A %YAML line or a \\u escape is not valid."
            raise InputError(cause, "Remove it.", line=composer.line) from None
        if not isinstance(values, dict):
            first = next(iter(composer.lines.values()), 1)
            slip = _slip(text, first) if isinstance(values, str) else None
            raise slip or InputError("The file holds no keys.", "Write lines such as psi: -z^4.", line=first)
    return Document(values, path, composer.lines)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_SIZE.most + 1)
        limits.FILE_SIZE.check(len(data), "The file", "A long table belongs in a CSV file.")
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.", "Check its path.") from None
    reader = Reader(None)
    try:
        reader.stream = data
        # The reader ends its text with a NUL, and keeps the byte-order mark.
        return str(reader.prefix(len(data) + 1)).removesuffix("\0").removeprefix("\ufeff")
    except ReaderError as error:
        encoding = reader.encoding or "utf-8"
        if error.encoding == "unicode":
            cause, before = "The line holds a control character.", data.decode(encoding)[: error.position]
        else:
            cause, before = "The file is not UTF-8 text.", data[: error.position].decode(encoding)
        raise InputError(cause, "Save it as plain UTF-8 text.", line=before.count("\n") + 1) from None


def _unreadable(error: MarkedYAMLError, text: str) -> InputError:
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    for mark in marks:
        if slip := _slip(text, mark.line + 1):
            return slip
    # A line that is no key runs on into the next one, and only that fails.
    if marks and not error.context and (slip := _slip(text, marks[0].line)):
        return slip
    # An unclosed bracket or quote shows only later; the context is where it opened.
    unclosed = re.search("flow|quoted|simple key", error.context or "")
    line = marks[-1 if unclosed else 0].line + 1 if marks else None
    cause = f"This is not YAML: {', '.join(filter(None, (error.context, error.problem)))}."
    return InputError(cause, "Check the indentation, brackets and quotes.", line=line)


def _slip(text: str, line: int) -> InputError | None:
    content = "".join(text.split("\n")[line - 1 : line])[:1000].split(" #")[0]
    for pattern, message in _SLIPS.items():
        if re.search(pattern, content):
            cause, remedy = message.split("|")
            return InputError(cause, remedy, line=line)
    return None


def _joined(text: str) -> str:
    """Join the two halves in which JSON escapes an emoji. Half a character raises `ValueError`."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")


def _check_length(length: int) -> None:
    limits.TABLE_ROWS.check(length, "The list or table", "Shorten it.")


@dataclass
class _Size:
    """The size of a document with every alias written out."""

    entries: int = 0
    characters: int = 0

    def count(self, entries: int, characters: int, level: int) -> None:
        self.entries += entries
        self.characters += characters
        what, remedy = "The input, with any aliases written out,", "Make it smaller."
        limits.FILE_ENTRIES.check(self.entries, what, remedy)
        limits.FILE_SIZE.check(self.characters, what, remedy)
        limits.FILE_LEVELS.check(level, "The nesting", "Remove the extra brackets or indentation.")


class _Composer:
    """Puts values together from YAML's events, and notes their lines. `line` is the one being read."""

    def __init__(self, text: str) -> None:
        self.lines: dict[Place, int] = {}
        self._text = text
        self._events = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = _Size()
        self.line = 1

    def document(self) -> Any:
        """Return the value of the file's one document, or None if it has none."""
        values = None
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                self.line = start = event.start_mark.line + 1
                value = self._value(next(self._events), ())
                if values is not None and value is not None:
                    self.line = start
                    raise InputError("A second document starts here.", "Give each problem its own file.")
                values = values if value is None else value
        return values

    def _value(self, event: Any, place: Place) -> Any:
        self.line = event.start_mark.line + 1
        self.lines.setdefault(place, self.line)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"The alias {quoted(event.anchor)} has no anchor before it.", "Define it.")
            value, entries, characters = self._anchors[event.anchor]
            self._size.count(entries, characters, len(place))
            return value
        if event.tag and not event.tag.endswith(_PLAIN_TAGS):
            raise InputError(
                f"The tag {quoted(event.tag)} has no meaning here.", "Remove it, or quote the value."
            )
        entries, characters = self._size.entries, self._size.characters
        self._size.count(1, len(getattr(event, "value", "")), len(place))
        if isinstance(event, events.ScalarEvent):
            value = _joined(event.value) if event.value or event.style else None
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._members(event, 1))]
        else:
            value = self._mapping(self._members(event, 2), place)
        if event.anchor:
            entries, characters = self._size.entries - entries, self._size.characters - characters
            self._anchors[event.anchor] = value, entries, characters
        return value

    def _mapping(self, members: Iterator[Any], place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in members:
            key = self._value(event, (*place, -1))
            if not isinstance(key, str):
                raise InputError("A key here is not a word or a number.", "Write key: value.")
            if key in mapping:
                cause = f"The key {quoted(key)} is repeated: it is also on line {self.lines[*place, key]}."
                raise InputError(cause, "Keep one of them.")
            self.lines[*place, key] = self.line
            mapping[key] = self._value(next(members), (*place, key))
        return mapping

    def _members(self, start: Any, per_row: int) -> Iterator[Any]:
        """Yield the first event of each member of a list or mapping. The caller takes the rest of it."""
        bare: list[Any] = []
        for count, event in enumerate(self._events):
            if isinstance(event, events.CollectionEndEvent):
                self._check_commas(bare, self._text[start.start_mark.index : event.end_mark.index], per_row)
                return
            _check_length(count // per_row + 1)
            if start.flow_style and isinstance(event, events.ScalarEvent) and event.value and not event.style:
                bare.append(event)
            yield event

    def _check_commas(self, bare: list[Any], text: str, per_row: int) -> None:
        """Inside [...] or {...} a comma ends a value, also one that was meant to group digits or arguments.

        [100,200] is two numbers. But no list holds 000, and in [1,500, 2,500] the two kinds of comma differ.
        """
        spaced = re.search(r",\s", text) is not None
        for event in bare:
            line, end = event.start_mark.line + 1, event.end_mark.index
            after = self._text[end : end + 40]
            if event.value.count("(") > event.value.count(")") and after.lstrip().startswith(","):
                cause = f"A comma cuts {quoted(event.value)} short, as it stands inside [...] or {{...}}."
                raise InputError(cause, "Put the whole formula in quotes.", line=line)
            before = re.search(r"(?<![\w.])[1-9][0-9]{0,2}$", event.value[-4:])
            groups = re.match(r"(,[0-9]{3})+(?![0-9])(?!\s*:)", after)
            if before and groups and (spaced or per_row == 2 or groups[0].startswith(",0")):
                error = grouped_number(before[0] + groups[0])
                raise InputError(error.cause, error.remedy, line=line)
            tail = re.match(r",[0-9]+(?=\s*[,}])", after)
            if tail and per_row == 2 and event.value[-1].isdigit():
                cause = f"{quoted(event.value + tail[0])} has a comma, which ends the value here."
                raise InputError(cause, "Write decimals with a point.", line=line)
