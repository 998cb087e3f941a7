"""The rule network's gap to the best black box on a folder of tables, at 5, 10 and 20 conditions, beside a tree.

With --small: on small tables, is the card useful, and are the columns that it prints real?
"""

import warnings
from functools import partial

import harness
import numpy as np
import pandas as pd
from measure import DATA, report
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from pellucid import RuleNetClassifier

SETTINGS = {
    "normal": {},
    "quick": {"effort": "quick"},
    "high": {"effort": "high"},
    "crisp": {"crisp": True},
    "bedside": {"max_points": 5},
}
BUDGETS = (5, 10, 20)
N_NOISE, N_SHUFFLES = 50, 40


def gaps(folder, names, makers):
    rows = []
    for name in names:
        table = harness.load(name, folder)
        best, kind = harness.best_auc(table), "two classes" if table.target.nunique() == 2 else "more classes"
        for budget in BUDGETS:
            tree = DecisionTreeClassifier(max_leaf_nodes=budget + 1, random_state=0)
            aucs = {setting: harness.mean_auc(make(budget), table) for setting, make in makers.items()}
            aucs["tree"] = harness.mean_auc(tree, table, encoded=True)
            rows += [(kind, name, model, budget, 100 * (best - auc)) for model, auc in aucs.items()]
    found = pd.DataFrame(rows, columns=["kind", "table", "model", "conditions", "gap"])
    print(f"AUC points below the best of {', '.join(harness.black_boxes(0))}\n")
    print(
        found.pivot(index="table", columns=["model", "conditions"], values="gap")
        .sort_index(axis=1)
        .round(2)
        .to_string()
    )
    print(f"\n{found.pivot_table('gap', ['kind', 'model'], 'conditions').round(2).to_string()}")


def with_noise(table, seed):
    noise = np.random.default_rng(seed).standard_normal((N_NOISE, len(table))).round(2)
    return table.assign(**{f"noise {k}": column for k, column in enumerate(noise)})


def small_folds(table, make, noisy):
    """Give each fold's AUC, that of ridge regression, and how many real and noise columns the card prints."""
    splitter = RepeatedStratifiedKFold(n_repeats=2, random_state=0)
    for fold in range(splitter.get_n_splits()):
        X, y, X_test, y_test = list(harness.folds(with_noise(table, fold) if noisy else table, splitter))[fold]
        model, (A, B) = make().fit(X, y), harness.encode(X, X_test)
        chances = model.predict_proba(X_test), harness.ridge().fit(A, y).predict_proba(B)
        real = X.columns[list(model.spec.network.columns)].isin(table.columns)
        yield *(100 * harness.auc(y_test, own, np.unique(y)) for own in chances), real.sum(), (~real).sum()


def small(folder, names, setting, make):
    loaded = [harness.load(name, folder) for name in names]
    for noisy, what in ((False, "AUC"), (True, f"AUC with {N_NOISE} columns of noise")):
        auc, ridge, real, noise = np.mean([row for table in loaded for row in small_folds(table, make, noisy)], axis=0)
        report(f"{setting}: {what}", auc, detail=f"ridge regression {ridge:.1f}")
    report(f"{setting}: percent of printed columns that are noise", 100 * noise / (real + noise or 1), at_most=10)
    rules = [
        make().fit(table.drop(columns="target"), np.random.default_rng(seed).permutation(table.target)).n_conditions_
        for table in loaded
        for seed in range(N_SHUFFLES)
    ]
    report(f"{setting}: percent of shuffled tables with a rule", 100 * np.mean(np.sign(rules)), at_most=5)


def main():
    parser = harness.parser(__doc__, folder=None)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=["normal"])
    parser.add_argument("--small", action="store_true", help="add columns of noise, and shuffle the labels")
    options = parser.parse_args()
    folder = options.folder or (DATA / "small" if options.small else harness.TABLES)
    names = options.only or harness.names(folder)
    makers = {setting: partial(RuleNetClassifier, n_jobs=1, **SETTINGS[setting]) for setting in options.settings}
    if options.small:
        for setting, make in makers.items():
            small(folder, names, setting, make)
    else:
        gaps(folder, names, makers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
