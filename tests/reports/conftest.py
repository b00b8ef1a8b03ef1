import pytest

from reports.formats import FORMATS, render
from tests.reports.specimen import AWKWARD, specimen


@pytest.fixture(scope="session")
def awkward_report():
    return specimen(" ".join(AWKWARD))


@pytest.fixture(scope="session")
def awkward_files(awkward_report):
    return render(awkward_report, FORMATS)


@pytest.fixture(scope="session", params=["awkward", "l0", "private_test", "private_fit"])
def any_report(request):
    """The made-up report, and a real one of each kind of problem."""
    return request.getfixturevalue(f"{request.param}_report")
