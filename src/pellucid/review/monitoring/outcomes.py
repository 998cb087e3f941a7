"""Running counts of the labelled rows: how well the model ranks them, and whether its chances came true."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import logit

from pellucid.arrays import Floats, Ints
from pellucid.errors import PellucidError, check_lengths
from pellucid.network import scoring
from pellucid.review import metrics
from pellucid.review.intervals import rate_interval
from pellucid.review.monitoring import shift
from pellucid.review.monitoring.results import Band, Calibration, Performance
from pellucid.review.monitoring.shares import Standard, chance_names, chance_places
from pellucid.spec import Spec
from pellucid.table.labelled import class_codes
from pellucid.table.schema import Table
from pellucid.table.target import distinct_labels

# AUC comes from a histogram of log odds.
_STEPS_PER_UNIT, _MOST_LOG_ODDS = 256, 36
# The bands of a model that has lost those of its training.
_EDGES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.99)
_UNKNOWN = -2
_MOST_NAMED = 5


class Outcomes:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.n_rows, self.right = spec, 0, 0.0
        self.n_unknown, self.unknown = 0, Counter[str]()
        self.class_weights = np.zeros(len(spec.classes))
        # For each class, the weight at each step of its log odds: of other classes' rows, then of its own.
        self.n_steps = 2 * _MOST_LOG_ODDS * _STEPS_PER_UNIT + 1
        self.steps = np.zeros((len(spec.classes), 2 * self.n_steps))
        self.bands = [_Bands(spec, k) for k in spec.scored]

    def add(self, table: Table, probabilities: Floats, y: Any, weights: Floats) -> None:
        truth = self._classes(y)
        check_lengths(len(truth), table.n_rows)
        weights = weights * (truth >= 0)
        self.n_rows += int(np.count_nonzero(weights))
        self.right += weights @ (scoring.winners(self.spec.network, table, self.spec.handicaps) == truth)
        self.class_weights += np.bincount(truth.clip(0), weights, len(self.class_weights))
        for k, chances in enumerate(probabilities.T):
            log_odds = logit(chances).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
            steps = ((log_odds + _MOST_LOG_ODDS) * _STEPS_PER_UNIT).round().astype(np.intp)
            self.steps[k] += np.bincount(steps + self.n_steps * (truth == k), weights, 2 * self.n_steps)
        for bands in self.bands:
            bands.add(probabilities, truth, weights)

    def performance(self) -> Performance | None:
        if not self.n_rows:
            return None
        is_own, scores = np.divmod(np.arange(2 * self.n_steps), self.n_steps)
        areas = [metrics.binary_auc(is_own == 1, scores.astype(float), weights) for weights in self.steps]
        total, majority = self.class_weights.sum(), self.class_weights[np.argmax(self.spec.class_rows)]
        auc = None if np.isnan(areas).all() else float(np.nanmean(areas))
        return Performance(self.n_rows, float(self.right / total), float(majority / total), auc)

    def calibrations(self, standard: Standard, total: float) -> tuple[Calibration, ...]:
        """`total` is the weight of all the new rows, with a label or without."""
        return tuple(bands.result(standard, total / standard.n_now) for bands in self.bands if self.n_rows)

    def _classes(self, y: Any) -> Ints:
        """Give each row's class, or less than zero for a blank and for a label that the model lacks."""
        codes, labels = distinct_labels(y)
        found = []
        for label, n_rows in zip(labels.tolist(), np.bincount(codes + 1, minlength=len(labels) + 1)[1:], strict=True):
            try:
                # Beside the classes, a label such as NA is read as it was in training.
                found.append(class_codes([*map(str, self.spec.classes), str(label)], self.spec.classes)[-1])
            except PellucidError:
                found.append(_UNKNOWN)
                self.n_unknown += int(n_rows)
                if str(label) in self.unknown or len(self.unknown) < _MOST_NAMED:
                    self.unknown[str(label)] += int(n_rows)
        return np.array([*found, -1])[codes]


class _Bands:
    """One class's outcomes in the bins of its training chances."""

    def __init__(self, spec: Spec, k: int) -> None:
        self.spec, self.k = spec, k
        self.bins = spec.summaries.chances[k] if spec.summaries.chances else None
        self.edges = self.bins.edges if self.bins else _EDGES
        # Weights, squared weights and weighted chances, in each band, of other classes' rows and of its own.
        self.sums = np.zeros((3, len(self.edges) + 1, 2))

    def add(self, probabilities: Floats, truth: Ints, weights: Floats) -> None:
        chances = probabilities[:, self.k]
        places = 2 * chance_places(self.edges, chances) + (truth == self.k)
        for sums, values in zip(self.sums, (weights, weights**2, weights * chances), strict=True):
            sums += np.bincount(places, values, sums.size).reshape(-1, 2)

    def result(self, standard: Standard, unit: float) -> Calibration:
        """`unit` is the weight that is worth one independent row."""
        rows, names = self.sums[0].sum(axis=1), chance_names(self.spec, self.edges)
        training = self.bins.shares if self.bins else rows / rows.sum()
        parts = [("all rows", self.sums.sum(axis=1), 1.0)]
        parts += [(names[k], self.sums[:, k], training[k]) for k in np.flatnonzero(rows)]
        overall, *bands = (_band(*part, unit, standard, len(parts)) for part in parts)
        drifted = any(band.drifted for band in (overall, *bands))
        return Calibration(f"rate of {self.spec.classes[self.k]}", overall, tuple(bands), drifted)


def _band(name: str, sums: Floats, training_share: float, unit: float, standard: Standard, n_bands: int) -> Band:
    weights, squares, chances = sums
    rows, events = float(weights.sum()), float(weights[1])
    seen, expected = events / rows, min(float(chances.sum()) / rows, 1.0)
    # Weights often differ by outcome, and then the heavier side sets the noise.
    unit = max(unit, float((squares[weights > 0] / weights[weights > 0]).max()))
    # The chances were themselves learnt from a sample.
    n_rows = 1 / (unit / rows + 1 / max(training_share * standard.n_training, 1.0))
    p_value = min(shift.rate_p_value(seen, expected, n_rows) * n_bands * standard.n_checks, 1.0)
    odds = sorted((seen * (1 - expected), expected * (1 - seen)))
    drifted = odds[1] / standard.tolerance > odds[0] and p_value < standard.alpha
    low, high = rate_interval(np.asarray(events / unit), np.asarray(rows / unit))
    return Band(name, rows, events, expected, seen, float(low), float(high), p_value, drifted)
