"""All the figures of a review, as plain data whose size does not grow with the rows."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pellucid.arrays import Floats
from pellucid.errors import PellucidError
from pellucid.methods.registry import estimator_for
from pellucid.methods.replay import estimator_of
from pellucid.model import Model
from pellucid.model.card_edits import recounted
from pellucid.model.mistakes import hardest_rows
from pellucid.review import splits
from pellucid.review.baselines import BASELINES
from pellucid.review.curves import Curves, curves_of
from pellucid.review.effects import Effect, column_effects
from pellucid.review.intervals import Estimate, measures, subset
from pellucid.review.stability import Stability, stability
from pellucid.review.validation import Study, Validation, on_test
from pellucid.scorecard.card import Scorecard
from pellucid.scorecard.counting import tallied
from pellucid.spec import Spec
from pellucid.table.cells import as_texts
from pellucid.table.encoding import locate
from pellucid.table.frames import Frame, as_frame
from pellucid.table.labelled import read_examples

# The yardsticks and the refits learn from at most this many rows.
MAX_ROWS = 100_000
BUDGETS = (1, 2, 3, 5, 10, 20)
MAX_GROUPS = 20
FEWEST_IN_GROUP = 10
N_HARDEST = 10


@dataclass(frozen=True)
class Price:
    """Held-out AUC on the review's own folds."""

    rule_networks: list[tuple[float, float]]  # (mean conditions, AUC)
    baselines: dict[str, float]
    sampled: bool  # they learnt from MAX_ROWS rows, and the model from more


@dataclass(frozen=True)
class Group:
    name: str
    rows: float
    rates: tuple[float, ...]  # of each class
    predicted: tuple[float, ...]  # the share given each class
    recalls: tuple[float, ...]  # for each class, the share of its rows that were given it
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class Findings:
    spec: Spec
    validation: Validation  # the held-out predictions themselves; `summary` says how they were made
    measures: dict[str, Estimate]
    confusion: Floats  # true class by predicted class, in the order of validation.classes
    curves: list[Curves]  # for the positive class, or for each of more than two
    tested: Scorecard | None  # a rule network's card with the counts of the test table
    effects: list[Effect]
    price: Price | None  # None, like `stability`, where the procedure cannot be repeated
    stability: Stability | None
    by: str | None
    groups: list[Group]
    hardest: pd.DataFrame  # held-out mistakes: row, label, prediction, chance and, on request, the used columns
    versions: dict[str, str]


def review(
    model: Model,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    test: tuple[Any, Any] | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    by: str | None = None,
    show_values: bool = False,
    n_folds: int = 5,
    n_refits: int = 20,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Findings:
    """X and y are the model's training rows. Held-out figures come from `test`, or from repeating its procedure."""
    if not isinstance(model, Model):
        raise PellucidError(f"A report needs a fitted Pellucid model; got {type(model).__name__}.")
    spec, rng = model.spec, np.random.default_rng(random_state)
    judged = as_frame(X if test is None else test[0])
    if by is not None:
        splits.position(judged, by, "by")
    reading = spec.columns, spec.network.columns, spec.classes
    examples = read_examples(X, y, sample_weight, *reading)
    if not examples.class_weights.all():
        raise PellucidError("Some of the model's classes have no row in y. Give the table that it was fitted on.")
    study = Study.of(
        model,
        X,
        y,
        sample_weight,
        test=test,
        group_by=group_by,
        time_by=time_by,
        n_folds=n_folds,
        random_state=random_state,
    )
    estimator = None
    try:
        estimator = estimator_of(model, weighted=sample_weight is not None)
    except PellucidError:
        if test is None:
            raise
    is_training = np.allclose(examples.class_weights, spec.class_rows)
    if not is_training and (estimator is not None or len(spec.summaries.columns) < len(spec.network.columns)):
        raise PellucidError(
            f"The model was fitted on {sum(spec.class_rows):,.0f} rows, and these {examples.class_weights.sum():,.0f} "
            "are not the same. Give its training table, and new rows as test=(X, y) or --test FILE."
        )
    if is_training and spec.scorecard and not spec.summaries.chances:
        # An edit has dropped the counts that were no longer true, and these rows give the new ones.
        spec = recounted(spec, examples)
        reading = spec.columns, spec.network.columns, spec.classes
        examples = read_examples(X, y, sample_weight, *reading)
    found = study.validate(estimator, n_jobs, spec.recipe.edits) if test is None else on_test(spec, *test)
    card, n_classes = spec.scorecard, len(spec.classes)
    shown = range(n_classes) if spec.positive is None else [spec.positive]
    repeatable = estimator is not None and n_refits > 1
    return Findings(
        spec=spec,
        validation=found,
        measures=measures(found),
        confusion=_confusion(found),
        curves=[curves_of(found, k, spec.cutoff) for k in shown],
        tested=tallied(card, read_examples(test[0], test[1], None, *reading), None) if card and test else None,
        effects=column_effects(spec, examples, rng),
        price=None if estimator is None else _price(spec, study, estimator, n_jobs, rng),
        stability=stability(spec, study, estimator, n_refits, MAX_ROWS, n_jobs, rng) if repeatable else None,
        by=by,
        groups=[] if by is None else _groups(found, judged, by),
        hardest=_hardest(spec, found, judged if show_values else None),
        versions={"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
    )


_PACKAGES = ("pellucid", "numpy", "numba", "pandas", "scikit-learn")


def _confusion(found: Validation) -> Floats:
    n = len(found.classes)
    return np.bincount(found.truth * n + found.predicted, found.weights, n * n).reshape(n, n).astype(float)


def _price(spec: Spec, study: Study, estimator: Any, n_jobs: int | None, rng: np.random.Generator) -> Price:
    capped = study.capped(MAX_ROWS, rng)
    points: list[tuple[float, float]] = []
    has_budget = spec.scorecard and "max_conditions" in estimator.get_params()
    rules = clone(estimator) if has_budget else estimator_for("rulenet")
    for budget in BUDGETS:
        found = capped.validate(rules.set_params(max_conditions=budget), n_jobs)
        if not points or found.size > points[-1][0]:
            points.append((found.size, found.scores.auc))
        if found.size <= 0.7 * budget:
            break  # a larger budget would not be spent
    baselines = {name: capped.validate(baseline, n_jobs).scores.auc for name, baseline in BASELINES.items()}
    return Price(points, baselines, any(len(rows) > MAX_ROWS for rows, _ in study.split.parts))


def _groups(found: Validation, frame: Frame, by: str) -> list[Group]:
    """Groups too small to judge, or to keep their members private, are pooled."""
    cells = as_texts(frame.take(found.rows).cells(frame.names.index(by)))
    names, merged = np.unique([*(text.strip() or "(blank)" for text in cells.texts), "(blank)"], return_inverse=True)
    codes = merged[cells.codes]
    sizes = np.bincount(codes, minlength=len(names))
    largest = [code for code in np.argsort(-sizes, kind="stable")[:MAX_GROUPS] if sizes[code] >= FEWEST_IN_GROUP]
    members = [(str(names[code]), codes == code) for code in largest] + [("(all others)", ~np.isin(codes, largest))]
    groups = []
    for name, rows in members:
        if rows.sum() >= FEWEST_IN_GROUP:
            part = subset(found, rows)
            table = _confusion(part)
            total, actual = table.sum(), table.sum(axis=1)
            recalls = table.diagonal() / np.where(actual, actual, np.nan)
            shares = (tuple(values.tolist()) for values in (actual / total, table.sum(axis=0) / total, recalls))
            groups.append(Group(name, float(total), next(shares), next(shares), next(shares), measures(part)))
    return groups


def _hardest(spec: Spec, found: Validation, frame: Frame | None) -> pd.DataFrame:
    hardest = hardest_rows(found.classes, found.truth, found.predicted, found.probabilities, N_HARDEST)
    hardest["row"] = found.rows[hardest.row - 1] + 1
    if frame is not None and len(hardest):
        rows = frame.take(hardest.row.to_numpy() - 1)
        for column, place in locate(rows, spec.columns, spec.network.columns).items():
            cells = as_texts(rows.cells(place))
            values = np.array([*cells.texts, ""])[cells.codes]
            hardest.insert(hardest.shape[1], spec.columns[column].name, values, allow_duplicates=True)
    return hardest
