"""One class against the rest, on held-out rows, at a resolution that does not grow with the rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from pellucid.arrays import Floats
from pellucid.review import metrics
from pellucid.review.intervals import UNKNOWN, Estimate, Z, rate_interval, standard_error
from pellucid.review.validation import Validation

ROC_POINTS = 120
CALIBRATION_BINS = 10
FINE_BELOW = 0.05


@dataclass(frozen=True)
class Curves:
    label: str
    auc: float
    roc: Floats  # rows (false positive rate, true positive rate)
    calibration: Floats  # a row a bin: (mean chance, observed rate, low, high, rows)
    slope: Estimate  # of the outcome's log-odds on the predicted ones; 1 is right
    intercept: Estimate  # what the predicted log-odds lack on average; 0 is right
    cutoffs: Floats  # rows (cut-off, true positives, false positives, false negatives, true negatives)
    decision: Floats  # rows (cut-off, net benefit of the model, of flagging everyone)


def curves_of(found: Validation, k: int, cutoff: float) -> Curves:
    positive, chances, weights = found.truth == k, found.probabilities[:, k], found.weights
    _, positives, negatives = metrics.by_rank(positive, chances, weights)
    flagged = np.vstack([[0, 0], np.column_stack([negatives, positives])[::-1].cumsum(axis=0)])
    roc = flagged / np.maximum(flagged[-1], 1e-300)
    roc = roc[np.unique(np.searchsorted(roc.sum(axis=1), np.linspace(0, 2, ROC_POINTS)).clip(max=len(roc) - 1))]
    steps = np.union1d(np.arange(1, 100) / 100, [cutoff])
    if len(found.classes) == 2:
        steps = np.union1d(steps, _finer_stops(chances))
    # A tie goes to the class that sorts first, as it does in the model.
    ends = np.searchsorted(np.unique(chances), steps + (1e-12 if k else -1e-12))
    false, true = flagged[::-1][ends].T
    cutoffs = np.column_stack([steps, true, false, positives.sum() - true, negatives.sum() - false])
    odds, total = steps / (1 - steps), weights.sum()
    decision = np.column_stack(
        [steps, (true - false * odds) / total, (positives.sum() - negatives.sum() * odds) / total]
    )
    log_odds = logit(chances.clip(1e-9, 1 - 1e-9))
    slope = _coefficient(np.column_stack([log_odds, np.ones(len(chances))]), 0 * log_odds, positive, found)
    intercept = _coefficient(np.ones((len(chances), 1)), log_odds, positive, found)
    auc = metrics.auc(positive.astype(np.intp), np.column_stack([-chances, chances]), weights, found.folds)
    return Curves(
        str(found.classes[k]), auc, roc, _calibration(positive, chances, weights), slope, intercept, cutoffs, decision
    )


def _finer_stops(chances: Floats) -> Floats:
    """Whole percents say little where the chances crowd near 0 or 1, so stops follow the rows there, to the last."""
    marks = np.quantile(chances, np.linspace(0, 1, 101)).clip(1e-8, 1 - 1e-8)
    gaps = np.minimum(marks, 1 - marks) * 0.99
    units = 10 ** (np.floor(np.log10(gaps)) - 1)
    stops = np.floor(gaps / units) * units
    return np.asarray(np.where(marks < 0.5, stops, 1 - stops)[gaps < FINE_BELOW].round(10))


def _calibration(positive: Floats | np.ndarray, chances: Floats, weights: Floats) -> Floats:
    n_bins = int(np.clip(len(chances) // 20, 2, CALIBRATION_BINS))
    bins = np.searchsorted(np.quantile(chances, np.arange(1, n_bins) / n_bins), chances)
    bins = np.unique(bins, return_inverse=True)[1]
    rows = np.bincount(bins, weights).astype(float)
    chance, rate = np.bincount(bins, weights * chances) / rows, np.bincount(bins, weights * positive) / rows
    return np.column_stack([chance, rate, *rate_interval(rate * rows, rows), rows])


def _coefficient(terms: Floats, offset: Floats, positive: np.ndarray, found: Validation) -> Estimate:
    """The first coefficient of a logistic regression. NaN if it has none, as when the classes are separated."""
    weights, coefficients = found.weights, np.zeros(terms.shape[1])
    for _ in range(30):
        chances = expit(offset + terms @ coefficients)
        hessian = (terms.T * (weights * chances * (1 - chances))) @ terms
        if np.linalg.eigvalsh(hessian)[0] < 1e-2:
            break
        step = np.linalg.solve(hessian, terms.T @ (weights * (positive - chances)))
        coefficients += step.clip(-2, 2)
        if np.abs(step).max() < 1e-7:
            influences = (terms @ np.linalg.inv(hessian)[0]) * (positive - chances) * weights.sum()
            value, margin = float(coefficients[0]), Z * standard_error(influences, found)
            return Estimate(value, value - margin, value + margin)
    return UNKNOWN
