"""The index page of a run over many files."""

from collections.abc import Iterable
from urllib.parse import quote

from reports.html.markup import environment
from reports.html.page import fonts
from reports.record import Report
from reports.typed import own_words


def render_index(entries: Iterable[tuple[str, str | None, Report | str]]) -> bytes:
    """List the problems, given each file's name, the relative path of its page, and its report or error."""
    rows = [(name, path and quote(path, errors="surrogateescape"), result) for name, path, result in entries]
    own = frozenset(word for _, _, result in rows if isinstance(result, Report) for word in own_words(result))
    page = environment().get_template("index.html").render(entries=rows, own=own, fonts=fonts())
    return f"{page}\n".encode()
