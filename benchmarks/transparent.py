"""The transparent net: planted rules, classic tables, steadiness, deep perceptrons, a tree of equal size, speed."""

import sys
import time
import warnings
from pathlib import Path

import harness
import numpy as np
from measure import report
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from pellucid import TransparentNetClassifier, simplify

# For each table, the accuracy and the size aimed at.
CLASSICS = {"iris": (0.95, 4), "breast_w": (0.95, 8), "mushroom": (0.994, 8)}


def planted_rules():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from planted import PROBLEMS, planted, recovered

    for name in PROBLEMS:
        found = sum(recovered(TransparentNetClassifier().fit(*planted(name, seed)), name, seed) for seed in range(10))
        report(f"seeds of 10 that recover {name}", found, at_least=9)


def classics():
    for name, (accuracy, size) in CLASSICS.items():
        table = harness.load(name)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(table) > 1000 else 3, random_state=0)
        X, y = table.drop(columns="target"), table.target
        estimator = TransparentNetClassifier(max_conditions=size)
        result = cross_validate(estimator, X, y, cv=folds, return_estimator=True)
        sizes = [model.n_conditions_ for model in result["estimator"]]
        detail = f"{np.mean(sizes):.1f} conditions, at most {max(sizes)} of {size}"
        report(f"cross-validated accuracy, {name}", result["test_score"].mean(), at_least=accuracy, detail=detail)


def steadiness():
    table = harness.load("german")
    X, y = table.drop(columns="target"), table.target
    shuffled = X.sample(frac=1, random_state=0, ignore_index=True)
    sizes, mains = [], []
    for seed in range(5):
        model = TransparentNetClassifier(random_state=seed).fit(X, y)
        chances = model.predict_proba(X)
        moves = {name: np.abs(model.predict_proba(X.assign(**{name: shuffled[name]})) - chances).mean() for name in X}
        sizes.append(model.n_conditions_)
        mains.append(sorted(filter(moves.get, moves), key=moves.get, reverse=True))
        print(f"  seed {seed}: {sizes[-1]} conditions; {', '.join(mains[-1])}")
    report("largest / smallest size of five seeds, german", max(sizes) / min(sizes), at_most=2)
    report("columns that all five use", len(set.intersection(*map(set, mains))), at_least=3)
    report("columns among the main three of all five", len(set.intersection(*(set(m[:3]) for m in mains))), at_least=3)


def perceptrons():
    for name in ("magic", "spambase", "vehicle"):
        scores = []
        for X, y, X_test, y_test in harness.folds(harness.load(name)):
            peer = MLPClassifier((64, 32, 16), early_stopping=len(X) > 1000, random_state=0)
            peer = make_pipeline(StandardScaler(), peer).fit(X, y)
            models = peer, simplify(peer, X, y)
            aucs = (harness.auc(y_test, model.predict_proba(X_test), peer.classes_) for model in models)
            accuracies = (np.mean(model.predict(X_test) == y_test) for model in models)
            scores.append([*aucs, *accuracies, models[1].n_conditions_])
        detail = f"AUC before and after, accuracy before and after, size: {np.mean(scores, axis=0).round(3).tolist()}"
        report(f"most conditions from a 64-32-16 net, {name}", np.max(scores), at_most=40, detail=detail)


def on_table(name):
    """Give the AUC of the rules, a tree and the dense net, the mean and largest size, and the seconds for a fit."""
    scores = []
    for X, y, X_test, y_test in harness.folds(harness.load(name)):
        start = time.process_time()
        model = TransparentNetClassifier().fit(X, y)
        took = time.process_time() - start
        A, B = harness.encode(X, X_test)
        tree = DecisionTreeRegressor(max_leaf_nodes=max(2, model.n_conditions_ + 1), random_state=0)
        tree.fit(A, model.dense_.predict_proba(X))
        chances = model.predict_proba(X_test), tree.predict(B), model.dense_.predict_proba(X_test)
        scores.append([*(harness.auc(y_test, p, model.classes_) for p in chances), model.n_conditions_, took])
    *means, took = np.mean(scores, axis=0)
    row = np.array([*means, np.max(scores, axis=0)[3], took])
    print(f"  {name:<16} ours, tree, dense, size, largest, seconds: {row.round(4).tolist()}", flush=True)
    return row


def against_peers():
    rows = np.array([on_table(name) for name in harness.names()])
    ours, tree, dense, size = rows.mean(axis=0)[:4]
    won = np.sum(rows[:, 0] > rows[:, 1])
    detail = f"tree {tree:.4f}, dense {dense:.4f}; {size:.1f} conditions; ahead of the tree on {won} of {len(rows)}"
    report("mean AUC", ours, at_least=0.87, detail=detail)
    report("most conditions", rows[:, 4].max(), at_most=40)
    print(f"  seconds for a fit: {rows[:, 5].mean():.1f} on average, {rows[:, 5].max():.1f} at most")


def main():
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        planted_rules()
        classics()
        steadiness()
        perceptrons()
        against_peers()


if __name__ == "__main__":
    main()
