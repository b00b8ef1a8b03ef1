"""`RobustClassifier` beside the paper's truncation and two votes of stumps, and the speed of its radius.

Each figure is the share of held-out rows, in percent, whose label is right and survives any k changed
features: the mean of 20 stratified 70/30 splits. Each k has its own fit. Needs the extra `learn`.

truncated:   TSum_k of the same fitted LLRs, unclipped, plus the log of the prior odds. Its certificate
             is a lower bound, since these LLRs are bounded
vote:        a majority of each feature's most accurate threshold
tuned vote:  the number of stumps and the votes needed that certify the most training rows
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
from sklearn import datasets
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.naive_bayes import GaussianNB

from numerics.arrays import Bools, Floats, Ints
from numerics.l0.fitted.marginals import bin_of, fit_marginals
from theory import RobustClassifier

BUDGETS = (0, 1, 2, 4, 8)
SPLITS = 20


def tables() -> Iterator[tuple[str, Floats, Bools]]:
    cancer, digits, wine = datasets.load_breast_cancer(), datasets.load_digits(), datasets.load_wine()
    pair = np.isin(digits.target, (3, 8))
    yield "breast cancer", cancer.data, cancer.target == 1
    yield "digits, 3 against 8", digits.data[pair], digits.target[pair] == 3
    yield "wine, the first cultivar against the rest", wine.data, wine.target == 0


def stump_votes(x: Floats, y: Ints, train: Ints) -> Ints:
    """Return each row's votes, ±1, with the stump that is most accurate on the training rows first."""
    stumps = []
    for column in x[:, np.ptp(x[train], axis=0) > 0].T:
        values = np.unique(column[train])
        votes = np.where(column > (values[1:, None] + values[:-1, None]) / 2, 1, -1)
        votes = np.vstack([votes, -votes])
        stumps.append(votes[np.argmax(votes[:, train] @ y[train])])
    return np.transpose(sorted(stumps, key=lambda votes: -votes[train] @ y[train]))


def vote_survives(votes: Ints, y: Ints, k: int, needed: Ints | int) -> Bools:
    """Whether a vote that says +1 from `needed` votes on is right after any k of them are changed."""
    ayes = np.clip((votes > 0).sum(axis=1) - k * y, 0, votes.shape[1])
    return (ayes >= needed) == (y > 0)


def tuned_vote_survives(votes: Ints, y: Ints, k: int, train: Ints) -> Bools:
    """The thresholds include those of the two constant rules. A tie goes to the most stumps."""
    sizes = range(votes.shape[1], 0, -1)
    every = np.vstack([vote_survives(votes[:, :size], y, k, np.arange(size + 2)[:, None]) for size in sizes])
    return every[every[:, train].sum(axis=1).argmax()]


def truncation_survives(x: Floats, y: Ints, k: int, train: Ints) -> Bools:
    """The k changes drop the k most favourable LLRs, and at worst let the k least favourable back in."""
    laws, d = fit_marginals(x[train], y[train]), x.shape[1]
    support = np.sort(y[:, None] * laws.llr[bin_of(x, laws.cuts), np.arange(d)], axis=1)
    log_odds = np.log(np.mean(y[train] > 0) / np.mean(y[train] < 0))
    return support[:, : max(d - 2 * k, 0)].sum(axis=1) + y * log_odds > 0


def compare(x: Floats, y: Ints) -> dict[str, Floats]:
    """Return each rule's certified accuracy at each budget."""
    found = []
    for train, test in StratifiedShuffleSplit(SPLITS, test_size=0.3, random_state=0).split(x, y):
        votes = stump_votes(x, y, train)
        for k in BUDGETS:
            rivals = (
                truncation_survives(x, y, k, train),
                vote_survives(votes, y, k, votes.shape[1] // 2 + 1),
                tuned_vote_survives(votes, y, k, train),
            )
            ours = RobustClassifier(k).fit(x[train], y[train]).certified_score(x[test], y[test])
            found.append([ours, *(survives[test].mean() for survives in rivals)])
    means = 100 * np.reshape(found, (SPLITS, len(BUDGETS), -1)).mean(axis=0).T
    return dict(zip(("clipped", "truncated", "vote", "tuned vote"), means, strict=True))


def rare_label(draws: int = 50) -> None:
    """Train on 13 malignant and 247 benign rows, and test on the others, weighted to the same 5%."""
    x, y = datasets.load_breast_cancer(return_X_y=True)
    rng, found = np.random.default_rng(0), []
    for _ in range(draws):
        rare, usual = (rng.permutation(np.flatnonzero(y == label)) for label in (0, 1))
        train, tests = np.append(rare[:13], usual[:247]), (rare[13:], usual[247:])
        models = (RobustClassifier(k).fit(x[train], y[train]) for k in BUDGETS)
        found.append([np.dot([5, 95], [m.certified_score(x[t], y[t]) for t in tests]) for m in models])
    print(f"breast cancer, 5% malignant: {draws} draws of 260 rows, constant rule 95.0")
    print(f"  {'k':12}", *(f"{k:5}" for k in BUDGETS))
    for name, row in ("mean", np.mean(found, axis=0)), ("worst", np.min(found, axis=0)):
        print(f"  {name:12}", *(f"{value:5.1f}" for value in row))


def cost(method: Callable[[Floats], object], x: Floats) -> tuple[float, float]:
    """Return the processor seconds of a call, and the peak megabytes that a second one allocates."""
    start = time.process_time()
    method(x)
    seconds = time.process_time() - start
    tracemalloc.start()
    method(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak / 1e6


def speed() -> None:
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((10**6, 100)), rng.choice([-1, 1], 10**6)
    x += 0.2 * y[:, None]
    ours, memory = cost(RobustClassifier(2).fit(x[:5000], y[:5000]).radius, x)
    theirs, their_memory = cost(GaussianNB().fit(x[:5000], y[:5000]).predict, x)
    print("Target: radius on 1e6 rows of 100 takes at most 3 times GaussianNB.predict")
    print(f"  {ours / theirs:.2f} times: {ours:.1f} s against {theirs:.1f} s")
    print(f"  {memory:.0f} MB against {their_memory:.0f} MB, with the results and without the readings")


def main() -> None:
    print("Targets: at least the vote at every k, and within 2 points of the tuned vote up to k = 4")
    for name, x, positive in tables():
        majority = 100 * max(positive.mean(), 1 - positive.mean())
        print(f"{name}: {len(x)} rows of {x.shape[1]}, constant rule {majority:.1f}")
        print(f"  {'k':12}", *(f"{k:5}" for k in BUDGETS))
        for rule, row in compare(x, np.where(positive, 1, -1)).items():
            print(f"  {rule:12}", *(f"{value:5.1f}" for value in row))
    rare_label()
    speed()


if __name__ == "__main__":
    main()
