"""Cross-validation of the whole procedure: each fold refits a copy of the estimator from the cells up."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone

from pellucid import progress
from pellucid.arrays import Array, Floats, Ints
from pellucid.errors import PellucidError, PellucidWarning
from pellucid.estimators.replay import with_edits
from pellucid.network.spec import Edit
from pellucid.review import metrics
from pellucid.table.cells import as_texts
from pellucid.table.encoding import encode_column
from pellucid.table.examples import stratified_folds
from pellucid.table.frames import Frame, as_frame
from pellucid.table.schema import Column
from pellucid.table.target import Target, encode_target, find_label

# Once this many rows are held out, and this many of every class, further folds would barely move the estimate.
ENOUGH_ROWS = 50_000
ENOUGH_OF_A_CLASS = 2_000


@dataclass(frozen=True)
class Scores:
    auc: float  # NaN if no fold holds two classes
    accuracy: float
    log_loss: float


@dataclass(frozen=True)
class Validation:
    """What the folds' models said of the rows that they had not seen. Each array but ``classes`` has a row for each."""

    classes: Array
    rows: Ints  # positions in the user's table, rising
    folds: Ints
    truth: Ints  # an index into ``classes``, like ``predicted``
    weights: Floats  # the rows' own, without class weights
    probabilities: Floats
    predicted: Ints
    base_rates: Floats  # the class shares of the fold's training part
    n_folds: int  # how many the rows were split into; on a large table not all are run

    @property
    def scores(self) -> Scores:
        return self._score(self.probabilities, self.predicted)

    @property
    def baseline(self) -> Scores:
        """The scores of always answering with the majority class and the base rates."""
        return self._score(self.base_rates, self.base_rates.argmax(axis=1))

    @property
    def summary(self) -> str:
        """What was done, in a line."""
        n_run = int(self.folds.max()) + 1
        if n_run == self.n_folds:
            return f"Cross-validated on {len(self.rows):,} rows, in {n_run} folds"
        return f"Validated on {len(self.rows):,} held-out rows: {n_run} of {self.n_folds} folds, as the table is large"

    def _score(self, probabilities: Floats, predicted: Ints) -> Scores:
        return Scores(
            metrics.auc(self.truth, probabilities, self.weights, self.folds),
            metrics.accuracy(self.truth, predicted, self.weights),
            metrics.log_loss(self.truth, probabilities, self.weights),
        )


def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    n_folds: int = 5,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Validation:
    """Estimate how well ``model``, an estimator fitted on ``X`` and ``y``, does on new rows.

    Folds take from the model only how the cells are read: each column's kind, date order and decimal mark.
    Categories, merged spellings, cuts, rules and points are learnt anew. Rows with a blank label or no weight take
    no part. Folds run through joblib, and warn of nothing, since the model's own fit already has.
    """
    if n_folds < 2:
        raise PellucidError(f"Cross-validation needs 2 or more folds, not {n_folds}.")
    with _unwarned():
        target = encode_target(y, sample_weight)
        kept = np.arange(target.n_given) if target.rows is None else target.rows
        table, kinds = _settled(as_frame(X).take(kept), model.spec.columns)
        n_folds = min(n_folds, len(kept))
        folds = stratified_folds(target.codes, n_folds, random_state)
        n_run = _folds_needed(target.codes, n_folds)
        estimator = clone(model).set_params(column_types=kinds)
        if n_run > 1 and effective_n_jobs(n_jobs) > 1 and "n_jobs" in estimator.get_params():
            estimator.set_params(n_jobs=1)
        # The kernels release the GIL, and a new process takes longer to start than most fits.
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(_run_fold)(
                estimator, model.spec.recipe.edits, table, target, folds == fold, sample_weight is not None
            )
            for fold in range(n_run)
        )
        parts = list(progress.track(results, "Cross-validating", n_run))
    order = np.concatenate([np.flatnonzero(folds == fold) for fold in range(n_run)]).argsort()
    probabilities, predicted, base_rates = (np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True))
    held = folds < n_run
    truth, weights = target.codes[held], target.counts[held]
    return Validation(
        target.classes, kept[held], folds[held], truth, weights, probabilities, predicted, base_rates, n_folds
    )


def _folds_needed(codes: Ints, n_folds: int) -> int:
    share = max(ENOUGH_ROWS / len(codes), ENOUGH_OF_A_CLASS / np.bincount(codes).min())
    return min(n_folds, int(np.ceil(share * n_folds)))


def _settled(frame: Frame, columns: Sequence[Column]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give the table with its numbers and dates parsed, and the kind of each column.

    A fold may lack the one cell that proves a date order or a category, and its gaps would hide a running number.
    """
    if len(frame.names) != len(columns):
        raise PellucidError(f"The model was fitted on {len(columns)} columns, and X has {len(frame.names)}.")
    cells = {column.name: _settled_cells(frame, position, column) for position, column in enumerate(columns)}
    kinds = {column.name: "exact" if column.exact else column.kind for column in columns}
    return pd.DataFrame(cells, copy=False), kinds


def _settled_cells(frame: Frame, position: int, column: Column) -> Any:
    if column.kind == "ignore":
        return np.zeros(frame.n_rows, np.int8)
    if column.kind == "category":
        cells = as_texts(frame.cells(position))
        return pd.Categorical(cells.texts).take(cells.codes, allow_fill=True)
    values = encode_column(frame, frame.cells(position), column)
    return np.round(values * 86_400e6).astype("datetime64[us]") if column.kind == "date" else values


def _run_fold(
    estimator: Any, edits: Sequence[Edit], table: pd.DataFrame, target: Target, held: Array, weighted: bool
) -> tuple[Floats, Ints, Floats]:
    """Give the held-out rows' probabilities, predicted classes and base rates."""
    codes, counts = target.codes[~held], target.counts[~held]
    totals = np.bincount(codes, counts, len(target.classes))
    present = np.flatnonzero(totals)
    base_rates = _with_absent(np.tile(totals[present] / totals.sum(), (held.sum(), 1)), totals)
    if len(present) == 1:
        return base_rates, base_rates.argmax(axis=1), base_rates
    model = _copy_for(estimator, target.classes, present)
    with _unwarned():
        data = table[~held], pd.Series(target.classes[codes], name=target.name), counts if weighted else None
        model = with_edits(model.fit(*data), edits, *data)
        rows = table[held]
        probabilities, labels = model.predict_proba(rows), model.predict(rows)
    learnt = pd.Index(target.classes[present]).get_indexer(pd.Index(model.classes_))
    spread = np.zeros((len(rows), len(present)))
    spread[:, learnt] = probabilities
    return _with_absent(spread, totals), pd.Index(target.classes).get_indexer(pd.Index(labels)), base_rates


def _copy_for(estimator: Any, classes: Array, present: Ints) -> Any:
    """Clone the estimator, without the weights of classes that the training part lacks."""
    model = clone(estimator)
    weights = model.get_params().get("class_weight")
    if isinstance(weights, Mapping) and len(present) < len(classes):
        model.set_params(class_weight={k: w for k, w in weights.items() if find_label(classes, k) in present})
    return model


def _with_absent(probabilities: Floats, totals: Array) -> Floats:
    """Give each class without training rows its chance by the rule of succession, so that log loss is finite."""
    chance = 1 / (totals.sum() + len(totals))
    full = np.full((len(probabilities), len(totals)), chance)
    full[:, totals > 0] = probabilities * (1 - chance * np.count_nonzero(totals == 0))
    return full


def _unwarned() -> AbstractContextManager[None]:
    return warnings.catch_warnings(action="ignore", category=PellucidWarning)
