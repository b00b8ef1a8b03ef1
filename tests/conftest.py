"""One real report of each kind, made once for each test process."""

import pytest

import theory


@pytest.fixture(scope="session")
def l0_report():
    return theory.verify({"name": "tilted well", "psi": "-z^4 + 2*z^2 + z", "c": "0.4", "trials": 4000})


@pytest.fixture(scope="session")
def private_test_report():
    problem = {"problem": "private-test", "p0": [0.9, 0.1], "p1": [0.7, 0.3], "alpha": 1, "epsilon": 0.05}
    return theory.verify(problem | {"n": [100, 1000], "trials": 4000})


@pytest.fixture(scope="session")
def private_fit_report():
    problem = {"problem": "private-fit", "p0": {"table": {"red": 5, "green": 3, "blue": 2}}, "alpha": 1}
    return theory.verify(problem | {"delta": 0.2, "trials": 2000})
