"""Whether new rows still look like a model's training rows. Only counts are kept, so a stream may be of any length."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import PellucidError, check_lengths, counted
from pellucid.model import Model
from pellucid.network import scoring
from pellucid.network.summaries import SAMPLE_ROWS, Bins, Summary
from pellucid.review import metrics, shift
from pellucid.rules.page import aligned
from pellucid.rules.wording import printable
from pellucid.spec import Spec
from pellucid.table.encoding import encode_table
from pellucid.table.frames import as_frame
from pellucid.table.labelled import class_codes
from pellucid.table.schema import BLANK, UNSEEN, Table
from pellucid.table.target import row_weights

# A histogram starts with the counts of new categories and of blanks.
_NEW, _BLANK, _KNOWN = 0, BLANK - UNSEEN, -UNSEEN
# AUC comes from a histogram of log odds.
_STEPS_PER_UNIT, _MOST_LOG_ODDS = 256, 36


@dataclass(frozen=True)
class Shift:
    """One column, or one class's chance, against training. ``blank`` and ``new`` are shares of the rows."""

    name: str
    psi: float
    p_value: float  # multiplied by the number of checks
    drifted: bool
    training_blank: float
    blank: float
    new: float | None  # beyond the share that rare values had in training; None but for a category


@dataclass(frozen=True)
class Performance:
    n_rows: int  # those with a label
    accuracy: float
    majority_accuracy: float  # of always answering with training's commonest class
    auc: float | None  # None with one class


@dataclass(frozen=True)
class Drift:
    """What `monitor` found. It prints as a page."""

    n_rows: int
    threshold: float
    alpha: float
    scores: tuple[Shift, ...]
    columns: tuple[Shift, ...]
    performance: Performance | None
    notes: tuple[str, ...]

    @property
    def flagged(self) -> list[str]:
        """The names of the scores and columns that drifted."""
        return [check.name for check in (*self.scores, *self.columns) if check.drifted]

    @property
    def drifted(self) -> bool:
        return bool(self.flagged)

    def to_dict(self) -> dict[str, Any]:
        return {"drifted": self.drifted, "flagged": self.flagged} | asdict(self)

    def __str__(self) -> str:
        verdict = f"Drift in {', '.join(self.flagged)}" if self.drifted else "No drift found"
        header = ("", "PSI", "p", "blank in training", "blank now", "new values", "")
        parts = [
            printable(f"{verdict} ({counted(self.n_rows, 'row')})."),
            aligned([header, *map(self._row, (*self.scores, *self.columns))]),
            f"Drift is a PSI over {self.threshold:g} that sampling noise does not explain (p under {self.alpha:g}).",
        ]
        if found := self.performance:
            auc = "" if found.auc is None else f", AUC {found.auc:.3f}"
            parts.append(
                f"On {counted(found.n_rows, 'labelled row')}: accuracy {found.accuracy:.3f} "
                f"(majority class {found.majority_accuracy:.3f}){auc}."
            )
        return "\n\n".join([*parts, *map(printable, self.notes)])

    def _row(self, check: Shift) -> tuple[str, ...]:
        shares = (check.training_blank, check.blank, check.new) if check in self.columns else (None,) * 3
        return (
            check.name,
            f"{check.psi:.3f}",
            "<0.001" if check.p_value < 0.001 else f"{check.p_value:.3f}",
            *("" if share is None else "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" for share in shares),
            "DRIFT" if check.drifted else "may be noise" if check.psi > self.threshold else "",
        )


def monitor(
    model: Model, X: Any, y: Any = None, sample_weight: Any = None, *, threshold: float = 0.1, alpha: float = 0.01
) -> Drift:
    """Check the score and each used column of ``X`` against training, and with labels ``y`` measure the model.

    Drift is a PSI over ``threshold`` that sampling noise does not explain. ``alpha`` is the chance of any false
    alarm, over all checks together, that the test of noise allows.
    """
    watch = Watch(model.spec, threshold, alpha)
    table = encode_table(as_frame(X), model.spec.columns, model.spec.network.columns)
    watch.add(table, y, row_weights(sample_weight, table.n_rows))
    return watch.result()


class Watch:
    """Running counts of the rows so far, in the bins that the model kept from training."""

    def __init__(self, spec: Spec, threshold: float, alpha: float) -> None:
        if not 0 <= threshold < math.inf:
            raise PellucidError(f"The threshold is a PSI of 0 or more, such as 0.1 or 0.25; got {threshold}.")
        if not 0 < alpha < 1:
            raise PellucidError(f"alpha is a chance between 0 and 1, such as 0.01; got {alpha}.")
        self.spec, self.threshold, self.alpha = spec, threshold, alpha
        # An edited card may have blocks on columns whose training rows were never counted.
        known = {summary.column for summary in spec.summaries.columns} if spec.scorecard else spec.network.columns
        self.uncounted = [spec.columns[column].name for column in spec.network.columns if column not in known]
        self.summaries = spec.summaries.of([column for column in spec.network.columns if column in known])
        # With two classes, one chance tells the other.
        self.chances = {k: bins for k, bins in enumerate(spec.summaries.chances) if spec.positive in (None, k)}
        all_bins = (*self.chances.values(), *(summary.bins for summary in self.summaries))
        self.counts = [np.zeros(_KNOWN + len(bins.shares)) for bins in all_bins]
        if self.uncounted and not self.counts:
            raise PellucidError("The model has no counts of its training rows. Give them to with_card, or refit it.")
        self.outcomes = _Outcomes(spec)
        self.n_rows, self.weight, self.squared_weight = 0, 0.0, 0.0

    def add(self, table: Table, y: Any, weights: Floats) -> None:
        probabilities = scoring.probabilities(self.spec.network, table)
        # The chances are rounded as they were in training.
        places = [_places(probabilities[:, k].round(12), bins) for k, bins in self.chances.items()]
        places += [_column_places(table, summary) for summary in self.summaries]
        for counts, found in zip(self.counts, places, strict=True):
            counts += np.bincount(found, weights, len(counts))
        self.n_rows += table.n_rows
        self.weight += weights.sum()
        self.squared_weight += float(weights @ weights)
        if y is not None:
            self.outcomes.add(table, probabilities, class_codes(y, self.spec.classes), weights)

    def result(self) -> Drift:
        if not self.weight:
            raise PellucidError("There are no rows to check.")
        spec, n_scores = self.spec, len(self.chances)
        subjects: list[tuple[str, Bins, float | None]] = [
            (f"chance of {spec.classes[k]}", bins, None) for k, bins in self.chances.items()
        ]
        for summary in self.summaries:
            column = spec.columns[summary.column]
            subjects.append((column.name, summary.bins, column.unlisted if column.kind == "category" else None))
        checks = tuple(self._check(*subject, counts) for subject, counts in zip(subjects, self.counts, strict=True))
        performance, notes = self.outcomes.result(), []
        if not n_scores:
            notes.append("The score is not checked: the model was edited, and lost the spread of its training chances.")
        if self.uncounted:
            notes.append(f"Not checked, as the model has no counts of them in training: {', '.join(self.uncounted)}.")
        return Drift(
            self.n_rows, self.threshold, self.alpha, checks[:n_scores], checks[n_scores:], performance, tuple(notes)
        )

    def _check(self, name: str, bins: Bins, unlisted: float | None, weights: Floats) -> Shift:
        """`unlisted` is None but for a category. Its rare values share a bin with the new ones."""
        training = np.array([unlisted or 0, bins.blank, *bins.shares]) * min(sum(self.spec.class_rows), SAMPLE_ROWS)
        now = weights * (self.weight / self.squared_weight)  # Kish's effective rows
        psi = shift.psi(training, now)
        chance = shift.p_value(training[_BLANK:], now[_BLANK:], None if unlisted is None else now[_NEW], training[_NEW])
        chance = min(chance * len(self.counts), 1.0)
        new, blank = (weights[[_NEW, _BLANK]] / self.weight).tolist()
        drifted = psi > self.threshold and chance < self.alpha
        return Shift(
            name, psi, chance, drifted, bins.blank, blank, None if unlisted is None else max(new - unlisted, 0.0)
        )


class _Outcomes:
    """Running counts of the labelled rows."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.n_rows, self.right = spec, 0, 0.0
        self.class_weights = np.zeros(len(spec.classes))
        # For each class, the weight at each step of its log odds: of other classes' rows, then of its own.
        self.n_steps = 2 * _MOST_LOG_ODDS * _STEPS_PER_UNIT + 1
        self.steps = np.zeros((len(spec.classes), 2 * self.n_steps))

    def add(self, table: Table, probabilities: Floats, truth: Ints, weights: Floats) -> None:
        check_lengths(len(truth), table.n_rows)
        weights = weights * (truth >= 0)
        self.n_rows += int(np.count_nonzero(weights))
        self.right += weights @ (scoring.winners(self.spec.network, table, self.spec.handicaps) == truth)
        self.class_weights += np.bincount(truth.clip(0), weights, len(self.class_weights))
        for k, chances in enumerate(probabilities.T):
            with np.errstate(divide="ignore"):
                log_odds = (np.log(chances) - np.log1p(-chances)).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
            steps = ((log_odds + _MOST_LOG_ODDS) * _STEPS_PER_UNIT).round().astype(np.intp)
            self.steps[k] += np.bincount(steps + self.n_steps * (truth == k), weights, 2 * self.n_steps)

    def result(self) -> Performance | None:
        if not self.n_rows:
            return None
        is_own, scores = np.divmod(np.arange(2 * self.n_steps), self.n_steps)
        areas = [metrics.binary_auc(is_own == 1, scores.astype(float), weights) for weights in self.steps]
        total, majority = self.class_weights.sum(), self.class_weights[np.argmax(self.spec.class_rows)]
        auc = None if np.isnan(areas).all() else float(np.nanmean(areas))
        return Performance(self.n_rows, float(self.right / total), float(majority / total), auc)


def _column_places(table: Table, summary: Summary) -> Array:
    values = table[summary.column]
    if table.columns[summary.column].kind == "category":
        return values + _KNOWN
    return np.where(np.isnan(values) | np.isin(values, summary.special), _BLANK, _places(values, summary.bins))


def _places(values: Array, bins: Bins) -> Array:
    return np.array(bins.edges, float).searchsorted(values) + _KNOWN
