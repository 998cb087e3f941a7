"""The experiments of the feature-expansion paper on Proben1: test error in %, with its sweeps."""

import argparse
import warnings

import numpy as np
from measure import DATA, report
from threadpoolctl import threadpool_limits

from pellucid import ExpansionNetClassifier
from pellucid.estimators.expansion import PAPER

# Prechelt (1994), tables 3, 8 and 10: the least mean test error among linear, pivot and no-shortcut networks.
PRECHELT = {"cancer1": 1.38, "card1": 13.37, "diabetes1": 24.10, "glass1": 32.70, "heart1": 19.72, "horse1": 26.65}
SWEEPS = {"generations": (0, 20, 30, 40, 50), "epochs": (25, 50, 200, 500), "alpha": (0.5, 1, 1.5, 2.5, 3)}


def load(name):
    """Give the inputs, the classes, and the ends of the training and validation parts."""
    lines = (DATA / "proben1" / f"{name}.dt").read_text().splitlines()
    header = {key: int(value) for key, value in (line.split("=") for line in lines[:7])}
    cells, n_inputs = np.loadtxt(lines[7:]), header["bool_in"] + header["real_in"]
    ends = np.cumsum([header["training_examples"], header["validation_examples"]])
    return cells[:, :n_inputs], cells[:, n_inputs:].argmax(axis=1), *ends


def errors(settings, n_seeds, with_validation=False):
    """Test errors of shape (n_seeds, n_sets)."""
    found = np.empty((n_seeds, len(PRECHELT)))
    for k, name in enumerate(PRECHELT):
        X, y, training, validation = load(name)
        end = validation if with_validation else training
        for seed in range(n_seeds):
            model = ExpansionNetClassifier(**settings, random_state=seed).fit(X[:end], y[:end])
            found[seed, k] = 100 * np.mean(model.predict(X[validation:]) != y[validation:])
    return found


def show(label, found):
    cells = (f"{column.mean():.1f} ({column.std():.1f})" for column in found.T)
    print(f"| {label} | {' | '.join(cells)} | {found.mean():.2f} |", flush=True)
    return found.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-sweeps", action="store_true")
    options = parser.parse_args()
    print(f"| settings | {' | '.join(PRECHELT)} | mean |\n{'|---' * (len(PRECHELT) + 2)}|")
    paper = show("paper's settings", errors(PAPER, options.seeds))
    ours = show("defaults, training + validation", errors({}, options.seeds, with_validation=True))
    show("defaults, training + validation, generations=0", errors({"generations": 0}, options.seeds, True))
    show("defaults, training + validation, expand=False", errors({"expand": False}, options.seeds, True))
    show("defaults, training only", errors({}, options.seeds))
    for name, values in () if options.no_sweeps else SWEEPS.items():
        for value in values:
            show(f"paper's, {name}={value}", errors({**PAPER, name: value}, options.seeds))
    report("paper's settings: points from the reference, 20.4%", abs(paper - 20.4), at_most=1)
    report("defaults: mean test error", ours, at_most=20, detail=f"Prechelt's best {np.mean([*PRECHELT.values()]):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
