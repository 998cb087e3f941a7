"""One row through the Python export, beside scikit-learn's logistic regression."""

import warnings

import harness
import numpy as np
from measure import geometric_mean, report, seconds
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from pellucid import RuleNetClassifier

N_CALLS = 500


def seconds_a_row(predict_proba, rows):
    calls = [rows[k % len(rows)] for k in range(N_CALLS)]
    return seconds(lambda: [predict_proba(row) for row in calls]) / N_CALLS


def one_row():
    ours, theirs = {}, {}
    for name in harness.names():
        X, y, X_test, _ = next(harness.folds(harness.load(name)))
        module = {}
        exec(RuleNetClassifier(n_jobs=1).fit(X, y).to_python(), module)
        ours[name] = seconds_a_row(module["predict_proba"], X_test[:N_CALLS].to_dict("records"))
        # The peer is spared its encoding and imputing: it gets each row as a ready array.
        A, B = (np.nan_to_num(np.asarray(matrix, float)) for matrix in harness.encode(X, X_test))
        theirs[name] = seconds_a_row(LogisticRegression().fit(A, y).predict_proba, B[:, None])
    ratios = {name: theirs[name] / ours[name] for name in ours}
    worst = min(ratios, key=ratios.get)
    mean, our_time, their_time = (geometric_mean(list(values.values())) for values in (ratios, ours, theirs))
    detail = f"{our_time * 1e6:.1f} us, {their_time * 1e6:.0f} us; worst {worst} {ratios[worst]:.1f}"
    report("speed of one row / logistic regression's, bench tables", mean, at_least=10, detail=detail)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        one_row()
