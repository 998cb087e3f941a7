"""The fuzzy detector's AUC beside Gaussian naive Bayes and nearest centroid, and its speed beside a NumPy loop."""

import sys
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import harness
import numpy as np
import pandas as pd
from measure import large_table, report, seconds
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from threadpoolctl import threadpool_limits

from pellucid import FuzzyNetClassifier
from pellucid.methods.fuzzy import online

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from fuzzy_twin import run_by_rows

PEERS = {"Gaussian naive Bayes": GaussianNB, "nearest centroid": NearestCentroid}


def accuracy():
    rows = []
    for name in harness.names():
        for X, y, X_test, y_test in harness.folds(harness.load(name)):
            model, (A, B) = FuzzyNetClassifier().fit(X, y), harness.scaled(*harness.encode(X, X_test))
            varies = A.std(axis=0) > 0
            chances = {peer: make().fit(A[:, varies], y).predict_proba(B[:, varies]) for peer, make in PEERS.items()}
            chances["fuzzy"] = model.predict_proba(X_test)
            scores = {method: harness.auc(y_test, found, np.unique(y)) for method, found in chances.items()}
            rows.append({"table": name, **scores, "conditions": model.n_conditions_})
    means = pd.DataFrame(rows).groupby("table").mean()
    print(means.round(3).to_string())
    report("mean AUC, bench tables", means.fuzzy.mean(), detail=f"{means.conditions.mean():.1f} conditions")
    for peer in PEERS:
        lead = 100 * (means.fuzzy - means[peer])
        detail = f"its AUC {means[peer].mean():.3f}; ahead on {(lead > 0).sum()} of {len(lead)}"
        report(f"AUC points over {peer}", lead.mean(), at_least=0, detail=detail)


def speed():
    for name in ("iris", "pima", "vehicle"):
        table = harness.load(name)
        fit = partial(FuzzyNetClassifier(training="steady", sigma=0.5).fit, table.drop(columns="target"), table.target)
        ours = seconds(fit, 5)
        with patch.object(online, "_run", run_by_rows):
            theirs = seconds(fit, 1)
        report(f"steady fit, speed / a NumPy loop's, {name}", theirs / ours, at_least=50, detail=f"{ours:.4f} s")
    report(
        "seconds for a default fit, 1,000,000 x 50", seconds(partial(FuzzyNetClassifier().fit, *large_table(10**6)), 1)
    )


def main():
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        accuracy()
        speed()


if __name__ == "__main__":
    main()
