"""The experiments of Ushakov's thesis (HSE, 2017), rerun. Prints the tables of docs/papers/lattice.md.

usage: thesis.py [depth] [purity] [selection] [starts] [peers] [defaults] [gaps]      (all of them if none is named)
"""

import sys
import warnings
from functools import cache, partial
from itertools import product

import harness
import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from pellucid import HypothesisClassifier, LatticeNetClassifier

RUNS = 20
DENSITIES = {"A": 0.25, "B": 0.5, "C": 0.75}
REAL = ("D", "E")
DEPTHS = (2, 3, 4, 5)
KINDS = {"conjunctive": "f_measure", "disjunctive": "purity"}  # each with the measure that the thesis settles on
# The thesis's choices. The numbers are lost from its text, and are ours.
THESIS = {
    "neurons": "free",
    "depth": 3,
    "layout": "ancestors",
    "n_concepts": 15,
    "selection": "reweighting",
    "measure": "f_measure",
    "reweighting_rate": 0.5,
    "negations": False,
    "activation": "tanh",
    "start": "tiny",
    "optimizer": "adadelta",
    "learning_rate": None,
    "batch_size": 64,
    "max_epochs": 300,
    "l2": 0.0,
    "validation_fraction": 0.25,  # of the 80% that are not for testing
}


def random_context(density, seed, n_objects=1000, n_attributes=15, noise=30.0):
    """The thesis's generator: objects with like rows get like targets. Without noise the target is nearly linear."""
    rng = np.random.default_rng(seed)
    context = rng.random((n_objects, n_attributes)) < density
    with np.errstate(invalid="ignore"):
        correlations = np.nan_to_num(np.corrcoef(context))
    draws = rng.uniform(-1, 1, n_objects)
    return context, (correlations @ draws + noise * draws > 0).astype(int)


@cache
def table(name):
    rows = harness.load(name)
    return rows.drop(columns="target"), rows.target


@cache
def context(name, seed):
    """A, B and C are random. D is Titanic in 14 attributes, and E is Mammographic Masses in 18."""
    if name in DENSITIES:
        X, y = random_context(DENSITIES[name], seed)
        return X.astype(float), y
    X, y = table({"D": "titanic", "E": "mammographic"}[name])
    if name == "D":
        nominal = [X.pclass, X.sex, X.embarked, pd.cut(X.age, [0, 14, 30, 50, 100])]
        flags = [X.sibsp > 0, X.parch > 0]
    else:
        nominal = [X["shape"], X.margin, X.density, pd.cut(X.age, [0, 45, 60, 100])]
        flags = [X.bi_rads == 4, X.bi_rads >= 5]
    return np.column_stack([*map(pd.get_dummies, nominal), *flags]).astype(float), y.to_numpy()


def runs(name, make):
    """A row for each random split, with a fifth of the objects for testing."""
    rows = []
    for seed in range(RUNS):
        X, X_test, y, y_test = train_test_split(*context(name, seed), test_size=0.2, random_state=seed)
        model = make()
        model.set_params(**{"random_state": seed} if "random_state" in model.get_params() else {}).fit(X, y)
        answers = model.predict(X_test)
        scores = 100 * accuracy_score(y_test, answers), 100 * f1_score(y_test, answers, average="macro")
        rows.append((*scores, np.mean(getattr(model, "n_iter_", 0)), 100 * getattr(model, "purity_", 0)))
    return pd.DataFrame(rows, columns=["accuracy", "f", "epochs", "purity"])


def thesis_runs(name, **changes):
    return _thesis_runs(name, frozenset({"kind": "conjunctive", **THESIS, **changes}.items()))


@cache
def _thesis_runs(name, settings):
    return runs(name, partial(LatticeNetClassifier, **dict(settings)))


def accuracy_and_f(found):
    return f"{found.accuracy.mean():.1f} / {found.f.mean():.1f}"


def show(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def depth():
    def row(name, start):
        found = [thesis_runs(name, depth=k, start=start) for k in DEPTHS]
        return f"{name}, {start} start", *map(accuracy_and_f, found), ", ".join(f"{f.epochs.mean():.0f}" for f in found)

    cases = [*product([*DENSITIES, *REAL], ["tiny"]), *product(REAL, ["scaled"])]
    show("Depth: accuracy / macro F", ["Data", *(f"k = {k}" for k in DEPTHS), "Epochs"], (row(*c) for c in cases))


def purity():
    rows = (
        (name, *(f"{thesis_runs(name, depth=k).purity.mean():.1f}" for k in DEPTHS)) for name in (*DENSITIES, *REAL)
    )
    show("Mean purity of the last level", ["Data", *(f"k = {k}" for k in DEPTHS)], rows)


def selection():
    measures = ("purity", "accuracy", "f_measure")

    def row(kind, name, algorithm):
        found = (thesis_runs(name, kind=kind, selection=algorithm, measure=measure) for measure in measures)
        return f"{name}, {kind}, {algorithm}", *map(accuracy_and_f, found)

    cases = product(KINDS, REAL, ("covering", "reweighting"))
    show("Selection: accuracy / macro F", ["Data", *measures], (row(*case) for case in cases))


def starts():
    schemes = ("transition", "size", "quetelet", "tiny", "scaled")

    def row(kind, name, activation):
        found = (thesis_runs(name, kind=kind, measure=KINDS[kind], activation=activation, start=s) for s in schemes)
        return f"{name}, {kind}, {activation}", *(f"{f.accuracy.mean():.1f} ± {f.accuracy.std():.1f}" for f in found)

    cases = product(KINDS, REAL, ("sigmoid", "tanh", "rectifier"))
    show("Starting weights: accuracy ± its deviation over runs", ["Data", *schemes], (row(*case) for case in cases))


def peers():
    makers = {
        "Majority class": DummyClassifier,
        "Logistic regression": LogisticRegression,
        "Nearest neighbours": KNeighborsClassifier,
        "Decision tree": DecisionTreeClassifier,
        "Random forest": RandomForestClassifier,
        "Dense network of 15 neurons": partial(MLPClassifier, (15,), learning_rate_init=0.01, max_iter=50),
        "Lattice network, the thesis's settings": partial(LatticeNetClassifier, **THESIS),
        "Lattice network, defaults": LatticeNetClassifier,
        "Hypotheses, defaults": HypothesisClassifier,
    }
    names = ("B", *REAL)
    rows = ((title, *(accuracy_and_f(runs(name, make)) for name in names)) for title, make in makers.items())
    show("Standard classifiers: accuracy / macro F", ["Classifier", *names], rows)


def defaults():
    X, y = table("mammographic")
    tables = {"titanic": table("titanic"), "mammographic": (X, y), "without bi_rads": (X.drop(columns="bi_rads"), y)}
    models = [
        LatticeNetClassifier(),
        LatticeNetClassifier(scaling="nominal"),
        LatticeNetClassifier(neurons="free"),
        LatticeNetClassifier(kind="disjunctive"),
        HypothesisClassifier(),
        HypothesisClassifier(counterexamples=0, vote="count"),
    ]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    rows = (
        (f"`{model}`", *(f"{100 * cross_val_score(model, *rows, cv=folds).mean():.1f}" for rows in tables.values()))
        for model in models
    )
    show("The raw tables: accuracy over five folds, three times", ["Model", *tables], rows)


def gaps():
    def row(name):
        rows, found = harness.load(name), []
        for X, y, X_test, y_test in harness.folds(rows):
            model = LatticeNetClassifier().fit(X, y)
            auc = harness.auc(y_test, model.predict_proba(X_test), model.classes_)
            found.append((auc, model.score(X_test, y_test), model.n_conditions_))
        auc, accuracy, size = np.mean(found, axis=0)
        return name, f"{100 * (harness.best_auc(rows) - auc):.2f}", f"{100 * accuracy:.1f}", f"{size:.0f}"

    show("AUC points below the best black box", ["Table", "Gap", "Accuracy", "Conditions"], map(row, harness.names()))


def main(*names):
    experiments = {run.__name__: run for run in (depth, purity, selection, starts, peers, defaults, gaps)}
    if not set(names) <= set(experiments):
        raise SystemExit(__doc__)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in names or experiments:
            experiments[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
