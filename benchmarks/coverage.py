"""How often the report's 95% intervals hold the truth, on generated tables."""

import sys
import warnings
from pathlib import Path

import numpy as np
from measure import report

from pellucid import RuleNetClassifier
from pellucid.review.intervals import measures
from pellucid.review.validation import held_out

N_TRIALS, N_ROWS = 200, 800


def main():
    warnings.simplefilter("ignore")
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from tables import mixed_table

    # A model's true worth is its score on very many fresh rows.
    world, on_test, by_folds, noise = mixed_table(0, 40_000), [], [], []
    for seed in range(1, N_TRIALS + 1):
        X, y = mixed_table(seed, N_ROWS)
        model = RuleNetClassifier().fit(X, y)
        truth = measures(held_out(model, X, y, test=world))
        tests = [held_out(model, X, y, test=mixed_table(1000 * k + seed, N_ROWS)) for k in (1, 2, 3)]
        for covered, found in [*((on_test, test) for test in tests), (by_folds, held_out(model, X, y))]:
            covered.append([e.low <= truth[name].value <= e.high for name, e in measures(found).items()])
        shuffled = np.random.default_rng(seed).permutation(y)
        auc = measures(held_out(RuleNetClassifier().fit(X, shuffled), X, shuffled))["AUC"]
        noise.append(auc.low <= 0.5 <= auc.high)
    for name, tested, folded in zip(truth, np.mean(on_test, axis=0), np.mean(by_folds, axis=0), strict=True):
        report(f"{name}: coverage on a test table", tested, at_least=0.92, detail="and at most 0.98")
        report(f"{name}: coverage under cross-validation", folded, at_least=0.88)
    report("pure noise: the AUC's interval holds 0.5", np.mean(noise), at_least=0.88)


if __name__ == "__main__":
    main()
