"""The rule network's speed beside LightGBM, on one thread."""

import warnings
from functools import partial

import numpy as np
from lightgbm import LGBMClassifier
from measure import bench_module, geometric_mean, large_table, peak_bytes, report, seconds
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from pellucid import RuleNetClassifier
from pellucid.methods import rulenet
from pellucid.network import scoring
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table
from pellucid.training.card_points import Pointing


def bench_tables():
    suite, peers = bench_module("suite"), bench_module("peers")
    ratios = {}
    for name in suite.names():
        X, y, X_test, _ = next(suite.folds(suite.load(name)))
        A, B = peers.encode(X, X_test)
        codes = np.unique(y, return_inverse=True)[1]
        # The peer is spared its encoding, and scores one row.
        theirs = seconds(lambda A=A, B=B, codes=codes: list(peers.lightgbm(A, codes, B[:1])), 2)
        ratios[name] = seconds(partial(RuleNetClassifier(n_jobs=1).fit, X, y)) / theirs
    worst = max(ratios, key=ratios.get)
    detail = f"worst {worst} {ratios[worst]:.2f}"
    report("fit time / LightGBM's, bench tables", geometric_mean(list(ratios.values())), at_most=0.5, detail=detail)


def million_rows():
    X, y = large_table(1_200_000)
    X, y, X_test, y_test = X[:1_000_000], y[:1_000_000], X[1_000_000:], y[1_000_000:]
    ours, theirs = RuleNetClassifier(n_jobs=1), LGBMClassifier(n_jobs=1, verbose=-1)
    a, b = seconds(lambda: ours.fit(X, y), 2), seconds(lambda: theirs.fit(X, y), 1)
    report("fit time / LightGBM's, 1,000,000 x 50", a / b, at_most=0.5, detail=f"{a:.2f} s, {b:.2f} s")
    report("memory added by that fit / the table's size", peak_bytes(lambda: ours.fit(X, y)) / X.nbytes, at_most=1)
    a, b = seconds(lambda: ours.predict_proba(X)), seconds(lambda: theirs.predict_proba(X), 1)
    report("scoring speed / LightGBM's", b / a, at_least=20, detail=f"{a:.3f} s, {b:.2f} s")

    def table(matrix):
        return Table(tuple(Column(f"x{j}", "number") for j in range(50)), tuple(matrix.T), len(matrix))

    examples = Examples(table(X), y, np.ones(len(y)), 2)
    unsampled = rulenet.Settings(pointing=Pointing(positive=1), search_rows=len(y))
    full = rulenet.build(examples, unsampled, np.random.default_rng(0), 1).network
    full_auc = roc_auc_score(y_test, scoring.probabilities(full, table(X_test))[:, 1])
    auc = roc_auc_score(y_test, ours.predict_proba(X_test)[:, 1])
    report("AUC points lost by searching a sample", 100 * (full_auc - auc), at_most=0.1, detail=f"AUC {auc:.4f}")


def main():
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        bench_tables()
        million_rows()


if __name__ == "__main__":
    main()
