"""The clipped classifier as a scikit-learn estimator. The mathematics is in `numerics.l0.fitted`."""

import sys
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Bools, Floats, Ints, row_blocks
from numerics.l0.fitted.training import train
from numerics.l0.rules import Decisions

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "theory.RobustClassifier needs scikit-learn 1.6 or newer. "
        'In the folder of theory-check, run: pip install ".[learn]"'
    ) from error

_FRAME_CELLS = 2**21
"""A data frame is turned into floats this many cells at a time, so that it is never copied whole."""


class RobustClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for two labels that says how many changed features each of its answers would survive.

    It adds up the features' log-likelihood ratios, each clipped so that none can outweigh the rest. Any
    value is a legal reading, and NaN and the infinities say nothing. The radius is exact, whatever the data's
    law. It counts changes to this estimator's own inputs, so an earlier step that mixes features, such as
    PCA, voids the certificate.

    Parameters
    ----------
    k : int, default=1
        How many features of a row may be corrupted.
    prior : float, default=None
        The chance of `classes_[1]`. By default it is that label's share of the training rows.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    width_ : float
        The most that one feature can move `decision_function`. It is 0 if the rule is constant, as it is
        where nothing is shown to beat always giving the likelier label.
    """

    def __init__(self, k: int = 1, *, prior: float | None = None) -> None:
        self.k = k
        self.prior = prior

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit each feature's law under the two labels, and clip for the budget k."""
        k = _budget(self.k)
        if self.prior is not None and not (isinstance(self.prior, Real) and 0 < self.prior < 1):
            raise ValueError(f"prior must be None or lie strictly between 0 and 1, but it is {self.prior!r}")
        x, y = validate_data(self, _with_nan(X), _with_nan(y), dtype=float, ensure_all_finite=False)
        classes = np.unique(y)
        if len(classes) > 2:
            raise ValueError(
                f"Only binary classification is supported, but y is {type_of_target(y)}, "
                f"with {len(classes)} values."
            )
        if len(classes) < 2:
            raise ValueError(f"y has one class, {classes[0]}, and two are needed.")
        self._rule = train(x, np.where(y == classes[1], 1, -1), k, self.prior and float(self.prior))
        self._columns = list(getattr(X, "columns", ()))
        self.classes_, self.width_ = classes, self._rule.width
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return each row's score, which is positive for `classes_[1]` and negative for `classes_[0]`."""
        return self._decide(X).statistic

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's label."""
        return self._named(self._decide(X))

    def radius(self, X: ArrayLike) -> Ints:
        """Return how many features of each row can be changed, in any way, without changing its label."""
        return self._decide(X).radius

    def certified_score(self, X: ArrayLike, y: ArrayLike, k: int | None = None) -> float:
        """Return the share of rows whose label is right, and stays right whichever k features are changed.

        By default k is the estimator's own. `scoring=RobustClassifier.certified_score` makes this a scorer.
        """
        return float(self._certified(X, y, _budget(self.k if k is None else k)).mean())

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Floats | None = None) -> float:
        """Return the accuracy with no adversary."""
        # scikit-learn's own would refuse labels such as 0.5 and 1.5.
        return float(np.average(self._certified(X, y, 0), weights=sample_weight))

    def _certified(self, X: ArrayLike, y: ArrayLike, k: int) -> Bools:
        found, truth = self._decide(X), column_or_1d(y)
        check_consistent_length(found.label, truth)
        if unknown := set(truth.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"y has the label {unknown.pop()!r}, which is not in {self.classes_.tolist()}.")
        return (self._named(found) == truth) & found.survives(k, self.n_features_in_)

    def _named(self, found: Decisions) -> np.ndarray:
        return self.classes_[(found.label > 0).astype(int)]

    def _decide(self, X: Any) -> Decisions:
        check_is_fitted(self)
        if not hasattr(X, "iloc") or X.ndim != 2 or X.empty:
            return self._rule.decide(validate_data(self, _with_nan(X), reset=False, ensure_all_finite=False))
        validate_data(self, X, reset=False, skip_check_array=True)
        # scikit-learn compares the names only where they are strings.
        if list(X.columns) != self._columns and set(X.columns) == set(self._columns):
            raise ValueError("The columns must be in the same order as they were in fit.")
        blocks = (_with_nan(X.iloc[rows]) for rows in row_blocks(len(X), X.shape[1], _FRAME_CELLS))
        parts = [self._rule.decide(check_array(b, dtype=float, ensure_all_finite=False)) for b in blocks]
        return Decisions(*map(np.concatenate, zip(*parts, strict=True)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        # scikit-learn measures on two features, of which no rule can spare one.
        tags.classifier_tags.poor_score = self.k != 0
        return tags


def _budget(k: object) -> int:
    if not isinstance(k, Integral) or int(k) < 0:
        raise ValueError(f"k counts features, so it must be a whole number from 0 up, but it is {k!r}")
    return int(k)


def _with_nan(X: Any) -> Any:
    """Return a table or a column with NaN for None and pandas' NA, which `float` refuses."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.DataFrame):
        return X.where(X.notna(), np.nan) if (X.dtypes == np.dtype(object)).any() else X
    if isinstance(X, list | tuple) or (pandas and isinstance(X, pandas.Series)):
        X = np.asarray(X)
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(float), np.nan)
    if pandas and isinstance(X, np.ndarray) and X.dtype == object:
        return np.where(pandas.isna(X), np.nan, X)
    return X
