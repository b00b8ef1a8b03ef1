import pickle
import runpy
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import theory

pd = pytest.importorskip("pandas")
GridSearchCV = pytest.importorskip("sklearn.model_selection").GridSearchCV
make_pipeline = pytest.importorskip("sklearn.pipeline").make_pipeline
StandardScaler = pytest.importorskip("sklearn.preprocessing").StandardScaler
check_estimator = pytest.importorskip("sklearn.utils.estimator_checks").check_estimator

RobustClassifier = theory.RobustClassifier
Y = np.tile(["well", "ill", "well"], 50)
X = np.random.default_rng(0).normal(size=(150, 7)) + np.outer(Y == "ill", np.linspace(1, 4, 7))


@pytest.fixture(scope="module")
def model():
    return RobustClassifier().fit(X, Y)


@pytest.mark.parametrize("k", [0, 1])
def test_scikit_learn_accepts_it(k):
    check_estimator(RobustClassifier(k), on_skip=None)


def test_the_certified_score_is_that_of_a_real_attack(model):
    """Each feature in turn takes every training value, which covers all its bins."""
    survives = model.predict(X) == Y
    for feature in range(7):
        attacked = np.repeat(X, len(X), axis=0)
        attacked[:, feature] = np.tile(X[:, feature], len(X))
        survives &= (model.predict(attacked).reshape(len(X), -1) == Y[:, None]).all(axis=1)
    assert 0.8 < model.certified_score(X, Y) == survives.mean() < model.score(X, Y)
    assert model.certified_score(X, Y, k=0) == model.score(X, Y)
    assert (pickle.loads(pickle.dumps(model)).radius(X) == model.radius(X)).all()


@pytest.mark.parametrize("pair", [(0.5, 2.25), (False, True), (-7, 3), ("b", "a")])
def test_any_two_labels(model, pair):
    labels = np.where(Y == "ill", *pair)
    other = RobustClassifier().fit(X, labels)
    assert ((other.predict(X) == pair[0]) == (model.predict(X) == "ill")).all()
    assert other.certified_score(X, labels) == model.certified_score(X, Y)
    assert other.score(X, labels) == model.score(X, Y)


@pytest.mark.filterwarnings("error")
def test_a_frame_of_any_types_is_read_as_its_numbers():
    types = ["Int64", "boolean", "Float32", object, "float32", "int8", bool]
    numbers = np.column_stack([X[:, 0].round(), X[:, 1] > 1, (4 * X[:, 2:6]).round(), X[:, 6] > 2])
    frame = pd.DataFrame({f"s{i}": pd.Series(numbers[:, i]).astype(kind) for i, kind in enumerate(types)})
    frame.iloc[::9, :4], numbers[::9, :4] = pd.NA, np.nan
    expected = RobustClassifier().fit(numbers, Y).decision_function(numbers)
    for table in frame, frame.to_numpy(), frame.to_numpy().tolist(), numbers.astype("float32"):
        assert (RobustClassifier().fit(table, pd.Series(Y)).decision_function(table) == expected).all()


@pytest.mark.parametrize("names", [list("abcdefg"), range(7)])
def test_reordered_columns_are_refused(names):
    frame = pd.DataFrame(X, columns=names)
    with pytest.raises(ValueError, match="same order"):
        RobustClassifier().fit(frame, Y).radius(frame.iloc[:, ::-1])


def test_the_prior_is_that_of_the_second_label():
    shares = [np.mean(RobustClassifier(3, prior=p).fit(X, Y).predict(X) == "well") for p in (0.01, 0.99)]
    assert shares == [0, 1]


@pytest.mark.parametrize("rows", [2, 3, 6, 12])
def test_a_tiny_training_set(rows):
    assert RobustClassifier(0).fit(X[:rows], Y[:rows]).score(X, Y) >= 2 / 3


@pytest.mark.parametrize("options", [{"k": -1}, {"k": 1.5}, {"k": "2"}, {"prior": 1}, {"prior": [0.5, 0.5]}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        RobustClassifier(**options).fit(X, Y)


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_missing_label_is_refused(kind):
    with pytest.raises(ValueError, match="NaN"):
        RobustClassifier().fit(X, pd.Series([None, *Y[1:]], dtype=kind))


def test_labels_of_another_kind_are_not_scored_as_wrong(model):
    with pytest.raises(ValueError, match="not in"):
        model.certified_score(X, Y == "ill")


def test_a_grid_search_by_certified_accuracy():
    search = GridSearchCV(RobustClassifier(), {"k": [4, 1]}, scoring=RobustClassifier.certified_score, cv=2)
    assert search.fit(X, Y).best_params_ == {"k": 1}
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(2 / 3)
    pipeline = make_pipeline(StandardScaler(), RobustClassifier())
    assert GridSearchCV(pipeline, {"robustclassifier__k": [4, 0]}, cv=2).fit(X, Y).best_score_ > 0.95


def test_the_readings_are_never_copied_whole():
    x = np.random.default_rng(0).standard_normal((100_000, 50), dtype="float32")
    model = RobustClassifier().fit(x[:50], x[:50, 0] > 0)
    tracemalloc.start()
    model.radius(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 2


def test_only_the_estimator_needs_scikit_learn(pytestconfig):
    code = (
        "import sys, pydoc; sys.modules['sklearn'] = None\n"
        "import theory; from theory import *; pydoc.render_doc(theory); print('fine')\n"
        "from theory import RobustClassifier"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=pytestconfig.rootpath
    )
    assert done.stdout == "fine\n"
    assert 'pip install ".[learn]"' in done.stderr


def test_the_example_draws_its_plot(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(pytestconfig.rootpath / "examples" / "certified_accuracy.py")
    assert found["robust"][4] > max(found["unclipped"][4], found["constant"])
    assert (tmp_path / "certified_accuracy.png").read_bytes().startswith(b"\x89PNG")
