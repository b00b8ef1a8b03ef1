"""A report as Jupyter shows it."""

from reports.html.markup import environment
from reports.record import Report
from reports.typed import own_words


def summary_html(report: Report) -> str:
    """Return the summary as a fragment that needs no script or style sheet, and suits any theme."""
    return environment().get_template("notebook.html").render(report=report, own=own_words(report))
