"""Held-out measures with 95% intervals.

Each measure is a mean of what each row contributes, or nearly so (for AUC, by DeLong's placements), which gives its
standard error. Rows of one group count as one draw.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from pellucid.arrays import Array, Bools, Floats, Ints
from pellucid.review import metrics
from pellucid.review.validation import Validation

Z = 1.96
# The folds' models learn from each other's test rows, so their errors are not quite independent.
OVERLAP = 1.15
KS_BINS, KS_DRAWS = 200, 200


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def auc_estimate(found: Validation) -> Estimate:
    return _bounded(found.scores.auc, standard_error(_auc_influences(found), found), found)


def measures(found: Validation) -> dict[str, Estimate]:
    """AUC, Gini, KS, accuracy, log loss and Brier score. With over two classes AUC and KS are means over classes."""
    scores, own = found.scores, np.eye(len(found.classes))[found.truth]
    auc = auc_estimate(found)
    brier = ((found.probabilities - own) ** 2).sum(axis=1) / (2 if len(found.classes) == 2 else 1)
    return {
        "AUC": auc,
        "Gini": Estimate(2 * auc.value - 1, 2 * auc.low - 1, 2 * auc.high - 1),
        "KS": _ks(found),
        "accuracy": _bounded(
            scores.accuracy, standard_error((found.predicted == found.truth) - scores.accuracy, found), found
        ),
        "log loss": _mean(metrics.losses(found.truth, found.probabilities), found),
        "Brier score": _mean(brier, found),
    }


def auc_difference(a: Validation, b: Validation) -> tuple[float, float]:
    """How far a's AUC is above b's on the same rows, and the standard error of that, given the fitted models."""
    return a.scores.auc - b.scores.auc, standard_error(_auc_influences(a) - _auc_influences(b), a)


def subset(found: Validation, rows: Bools) -> Validation:
    return replace(
        found,
        rows=found.rows[rows],
        folds=found.folds[rows],
        truth=found.truth[rows],
        weights=found.weights[rows],
        probabilities=found.probabilities[rows],
        predicted=found.predicted[rows],
        base_rates=found.base_rates[rows],
        groups=None if found.groups is None else found.groups[rows],
    )


def standard_error(influences: Floats, found: Validation) -> float:
    weights = found.weights
    squares: Array
    if found.groups is not None:
        squares = np.bincount(found.groups, weights * influences) ** 2
    else:
        squares = (weights if found.counts else weights**2) * influences**2
    return float(np.sqrt(squares.sum()) / weights.sum() * (OVERLAP if found.n_folds > 1 else 1))


def _mean(losses: Floats, found: Validation) -> Estimate:
    """Losses are skewed to the right, and so is an interval made for their mean's logarithm."""
    value = float(np.average(losses, weights=found.weights))
    factor = float(np.exp(Z * standard_error(losses - value, found) / value)) if value else 1.0
    return Estimate(value, value / factor, value * factor)


def _bounded(value: float, error: float, found: Validation) -> Estimate:
    if np.isnan(value):
        return Estimate(value, value, value)
    if not 1e-12 < value < 1 - 1e-12:
        # No mistake was seen, so the rule of three bounds their rate.
        counts = np.bincount(found.truth)
        margin = min(3 / counts[counts > 0].min(), 1.0)
        return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0))
    margin = Z * error / (value * (1 - value))
    return Estimate(value, float(expit(logit(value) - margin)), float(expit(logit(value) + margin)))


def _scored_classes(found: Validation) -> range:
    return range(len(found.classes) == 2, len(found.classes))


def _auc_influences(found: Validation) -> Floats:
    influences, folds = np.zeros(len(found.truth)), np.unique(found.folds)
    for rows in (np.flatnonzero(found.folds == fold) for fold in folds):
        weights = found.weights[rows]
        for k in _scored_classes(found):
            influences[rows] += (
                _placements(found.truth[rows] == k, found.probabilities[rows, k], weights) / weights.sum()
            )
    return influences * float(found.weights.sum() / (len(folds) * len(_scored_classes(found))))


def _placements(positive: Bools, scores: Floats, weights: Floats) -> Floats:
    """How much of the other class each row outranks, beyond the mean, over its own class's share."""
    ranks, positives, negatives = metrics.by_rank(positive, scores, weights)
    if not (positives.sum() and negatives.sum()):
        return np.zeros(len(scores))
    beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
    beating = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    area, share = positives @ beaten / positives.sum(), positives.sum() / weights.sum()
    return np.asarray(np.where(positive, (beaten[ranks] - area) / share, (beating[ranks] - area) / (1 - share)))


def _ks(found: Validation) -> Estimate:
    values, biases, influences = [], [], []
    for k in _scored_classes(found):
        positive, weights = found.truth == k, found.weights
        ranks, positives, negatives = metrics.by_rank(positive, found.probabilities[:, k], weights)
        if not (positives.sum() and negatives.sum()):
            continue
        below_positive, below_negative = positives.cumsum() / positives.sum(), negatives.cumsum() / negatives.sum()
        best, share = int((below_negative - below_positive).argmax()), positives.sum() / weights.sum()
        values.append(below_negative[best] - below_positive[best])
        below = ranks <= best
        influences.append(
            np.where(positive, (below_positive[best] - below) / share, (below - below_negative[best]) / (1 - share))
        )
        biases.append(_ks_bias(ranks, positive, weights))
    if not values:
        return Estimate(np.nan, np.nan, np.nan)
    value, bias = float(np.mean(values)), float(np.mean(biases))
    margin = Z * standard_error(np.mean(influences, axis=0), found)
    return Estimate(value, max(value - bias - margin, 0.0), min(max(value - bias + margin, value), 1.0))


def _ks_bias(ranks: Ints, positive: Bools, weights: Floats) -> float:
    """KS is a maximum, so it runs high. Bootstrap its histogram to see by how much."""
    bins = ranks * KS_BINS // (ranks.max() + 1)
    counts = np.array([np.bincount(bins[side], weights[side], KS_BINS) for side in (positive, ~positive)])
    draws = np.concatenate([counts[None], np.random.default_rng(0).poisson(counts, (KS_DRAWS, *counts.shape))])
    below = draws.cumsum(axis=2) / np.maximum(draws.sum(axis=2, keepdims=True), 1e-9)
    statistics = (below[:, 1] - below[:, 0]).max(axis=1)
    return float(statistics[1:].mean() - statistics[0])
