"""A folder of tables, their folds, and the black boxes that the benchmarks compare with.

A table is a CSV file, perhaps gzipped, with its class in the column `target` and empty cells for blanks.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from measure import DATA
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TABLES = DATA / "tables"
MOST_ROWS = 10_000


def parser(description, folder=TABLES):
    found = argparse.ArgumentParser(description=description)
    found.add_argument("folder", nargs="?", type=Path, default=folder, help="of CSV files with a column 'target'")
    found.add_argument("--only", nargs="+", metavar="TABLE", help="these tables, and not all")
    return found


def paths(folder):
    found = {path.name.partition(".")[0]: path for path in sorted(folder.glob("*.csv*"))}
    if not found:
        raise SystemExit(f"There is no CSV file in {folder}. Name a folder of tables, each with a column 'target'.")
    return found


def names(folder=TABLES):
    return list(paths(folder))


def load(name, folder=TABLES):
    if name not in (found := paths(folder)):
        raise SystemExit(f"There is no table {name!r} in {folder}.")
    return pd.read_csv(found[name], na_values=[""], keep_default_na=False)


def folds(table, splitter=None):
    """Give X, y, X_test and y_test for five stratified folds. A large table is sampled first."""
    if len(table) > MOST_ROWS:
        table = table.sample(MOST_ROWS, random_state=0, ignore_index=True)
    X, y = table.drop(columns="target"), table.target.astype(str)
    for parts in (splitter or StratifiedKFold(shuffle=True, random_state=0)).split(X, y):
        yield tuple(data.take(rows) for rows in parts for data in (X, y))


def auc(y, chances, classes):
    """The mean over the classes, each against the rest."""
    return float(roc_auc_score(np.asarray(y)[:, None] == np.asarray(classes), chances))


def encoder():
    """Numbers for the peers: one-hot categories, and medians for blanks with a flag beside them."""
    one_hot = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    numbers = SimpleImputer(strategy="median", add_indicator=True)
    return ColumnTransformer([("numbers", numbers, make_column_selector(dtype_include="number"))], remainder=one_hot)


def encode(X, X_test):
    fitted = encoder().fit(X)
    return fitted.transform(X), fitted.transform(X_test)


def scaled(A, B):
    fitted = StandardScaler().fit(A)
    return fitted.transform(A), fitted.transform(B)


def lightgbm(n_rows):
    from lightgbm import LGBMClassifier

    sampling = {"colsample_bytree": 0.6, "subsample": 0.8, "subsample_freq": 1}
    leaves = min(max(n_rows // 200, 4), 31)
    return LGBMClassifier(n_estimators=250, learning_rate=0.04, num_leaves=leaves, n_jobs=1, verbose=-1, **sampling)


def ridge():
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=300))


def black_boxes(n_rows):
    """Untuned models with no limit on size, for encoded rows. EBM is among them if interpret-core is installed."""
    forest = RandomForestClassifier(n_estimators=150, min_samples_leaf=2, random_state=0)
    models = {"LightGBM": lightgbm(n_rows), "forest": forest, "logistic": ridge()}
    if find_spec("interpret"):
        from interpret.glassbox import ExplainableBoostingClassifier

        settings = {"outer_bags": 2, "interactions": 10, "learning_rate": 0.04, "max_bins": 256}
        models["EBM"] = ExplainableBoostingClassifier(n_jobs=1, **settings)
    return models


def mean_auc(model, table, encoded=False):
    aucs = []
    for X, y, X_test, y_test in folds(table):
        A, B = encode(X, X_test) if encoded else (X, X_test)
        aucs.append(auc(y_test, clone(model).fit(A, y).predict_proba(B), np.unique(y)))
    return float(np.mean(aucs))


def best_auc(table):
    """The black boxes take most of a run's time and do not change with Pellucid, so their scores are kept."""
    kept = Memory(Path(__file__).parents[1] / ".benchmark_cache", verbose=0).cache(mean_auc)
    n_rows = len(next(folds(table))[1])
    return max(kept(model, table, encoded=True) for model in black_boxes(n_rows).values())
