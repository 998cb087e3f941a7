"""The transparent net: planted rules, small classic tables, a tree of equal size, and speed."""

import sys
import time
import warnings
from pathlib import Path

import harness
import numpy as np
from measure import geometric_mean, report, seconds
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from pellucid import TransparentNetClassifier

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
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(table) > 1000 else 10, random_state=0)
        X, y = table.drop(columns="target"), table.target
        # Where a budget does the cutting, few rows need be kept back to judge the steps.
        estimator = TransparentNetClassifier(max_conditions=size, validation_fraction=0.1)
        result = cross_validate(estimator, X, y, cv=folds, return_estimator=True)
        sizes = [model.n_conditions_ for model in result["estimator"]]
        detail = f"{np.mean(sizes):.1f} conditions, at most {max(sizes)} of {size}"
        report(f"cross-validated accuracy, {name}", result["test_score"].mean(), at_least=accuracy, detail=detail)


def against_peers():
    rows, ratios = [], []
    for name in harness.names():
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
        rows.append(np.mean(scores, axis=0))
        A = StandardScaler().fit_transform(A)
        peer = MLPClassifier((12,), activation="tanh", max_iter=200, n_iter_no_change=200, random_state=0)
        ratios.append(rows[-1][4] / seconds(lambda peer=peer, A=A, y=y: peer.fit(A, y), 1))
        print(
            f"  {name:<16} ours, tree, dense, size, seconds: {rows[-1].round(3).tolist()}, time ratio {ratios[-1]:.2f}"
        )
    ours, tree, dense, size, _ = np.mean(rows, axis=0)
    won = sum(row[0] > row[1] for row in rows)
    detail = f"ours {ours:.4f}, tree {tree:.4f}, dense {dense:.4f}; {size:.1f} conditions; won {won} of {len(rows)}"
    report("AUC points ahead of a tree of equal size", 100 * (ours - tree), at_least=0, detail=detail)
    report("time to train and simplify / MLPClassifier's to train", geometric_mean(ratios), at_most=2)


def main():
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        planted_rules()
        classics()
        against_peers()


if __name__ == "__main__":
    main()
