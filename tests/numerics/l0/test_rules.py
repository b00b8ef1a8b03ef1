import numpy as np
import pytest

from numerics.l0.classifiers import CERTAIN
from numerics.l0.rules import Rule
from tests.numerics.formula_noise import noise_of

pytestmark = pytest.mark.filterwarnings("error")

MU = 0.3


@pytest.mark.parametrize(
    ("text", "psi"),
    [
        ("-z^4 + 3*z^2 + z", lambda z: -(z**4) + 3 * z**2 + z),
        ("-log(1 + (z - 7)^2)", lambda z: -np.log1p((z - 7) ** 2)),
        ("-abs(z)^1.5", lambda z: -(abs(z) ** 1.5)),
        ("-z - exp(-z)", lambda z: -z - np.exp(-z)),
    ],
)
def test_the_statistic_of_one_reading_is_its_llr(text, psi):
    x = np.concatenate([np.linspace(-40, 40, 20_001), [-MU, MU]])
    found = Rule(noise_of(text), MU, (-CERTAIN, CERTAIN)).decide(x[:, None])
    assert found.statistic == pytest.approx(psi(x - MU) - psi(x + MU), rel=1e-11, abs=2e-12)


@pytest.mark.parametrize("psi", ["-z^4", "-z - 2*log(1 + exp(-z))", "-abs(z)", "-z^4 + 2*z^2"])
def test_rows_that_favour_neither_label_are_ties(psi):
    rows = np.array([[0, 0, 0, 0], [0.1, -0.1, 1.7, -1.7], [np.nan, np.inf, 0, 0]])
    found = Rule(noise_of(psi), MU, (-CERTAIN, CERTAIN)).decide(rows)
    assert found.statistic.tolist() == [0, 0, 0]
    assert found.label.tolist() == [-1, -1, -1]
