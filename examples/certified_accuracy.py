"""From a table to a plot of certified accuracy against k. Needs the extra `learn`.

The table is the Wisconsin breast cancer data of Wolberg, Street and Mangasarian, which scikit-learn ships.
"""

from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from theory import RobustClassifier

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
budgets = range(9)

models = [RobustClassifier(k).fit(X_train, y_train) for k in budgets]
robust = [model.certified_score(X_test, y_test) for model in models]
unclipped = [models[0].certified_score(X_test, y_test, k) for k in budgets]
constant = max(y_test.mean(), 1 - y_test.mean())

print("k  fitted for k  fitted for 0")
for k in budgets:
    print(f"{k}  {robust[k]:12.3f}  {unclipped[k]:12.3f}")

figure = Figure(layout="constrained")
axes = figure.subplots()
axes.plot(budgets, robust, "o-", label="fitted for k")
axes.plot(budgets, unclipped, "s-", label="fitted for no corruption")
axes.axhline(constant, color="grey", linestyle="--", label="always the likelier label")
axes.set(
    xlabel="k, the corrupted features among 30", ylabel="certified accuracy on held-out rows", ylim=(0, 1)
)
axes.legend()
figure.savefig("certified_accuracy.png")
print("Wrote certified_accuracy.png")
