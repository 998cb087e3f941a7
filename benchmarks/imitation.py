"""How far a card of 20 conditions is from LightGBM's chances on held-out rows, beside a tree of 20 splits."""

import warnings

import harness
import numpy as np
import pandas as pd
from measure import report
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from pellucid import distill

SIZE = 20


def distances(X, y, X_test):
    """Mean absolute differences, in percentage points."""
    box = make_pipeline(harness.encoder(), harness.lightgbm(len(y))).fit(X, y)
    tree = make_pipeline(harness.encoder(), DecisionTreeRegressor(max_leaf_nodes=SIZE + 1, random_state=0))
    chances = {
        "card": distill(box, X, SIZE, n_jobs=1).predict_proba(X_test)[:, 1],
        "tree": tree.fit(X, box.predict_proba(X)[:, 1]).predict(X_test),
    }
    return {name: 100 * np.abs(own - box.predict_proba(X_test)[:, 1]).mean() for name, own in chances.items()}


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--folds", type=int, default=5, help="use the first so many of the five")
    options, rows = parser.parse_args(), []
    for name in options.only or harness.names(options.folder):
        if (table := harness.load(name, options.folder)).target.nunique() == 2:
            folds = list(harness.folds(table))[: options.folds]
            rows.append(own := pd.DataFrame(distances(X, y, X_test) for X, y, X_test, _ in folds).mean())
            report(name, own.card / own.tree, detail=f"{own.card:.2f} and {own.tree:.2f} percentage points")
    means = pd.DataFrame(rows).mean()
    detail = f"{means.card:.2f} and {means.tree:.2f}; nearer on {sum(r.card < r.tree for r in rows)} of {len(rows)}"
    report("the card's mean distance / the tree's", means.card / means.tree, at_most=0.5, detail=detail)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
