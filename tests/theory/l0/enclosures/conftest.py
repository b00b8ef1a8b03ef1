import pytest

from theory.inputs.problems.loading import load
from theory.l0.study import Study


@pytest.fixture
def setting_of():
    def setting(psi, c, **keys):
        return Study(load((psi if isinstance(psi, dict) else {"psi": psi}) | {"c": c} | keys)).given

    return setting
