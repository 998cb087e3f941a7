"""A card that learns another model's chances in place of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from pellucid.arrays import Floats, Ints
from pellucid.errors import PellucidError, counted
from pellucid.estimators.base import Built, Task
from pellucid.estimators.parameters import generator
from pellucid.methods.registry import estimator_for
from pellucid.methods.rulenet.estimator import RuleNetClassifier
from pellucid.methods.rulenet.made_up import can_mix, mixed_input, mixed_table, mixtures
from pellucid.model import Model
from pellucid.network import scoring
from pellucid.table.examples import Examples, stratified_folds
from pellucid.table.frames import as_frame
from pellucid.table.target import find_label

# A small table is filled up to about this many rows with made-up ones.
LESSON_ROWS, MOST_COPIES = 4_000, 20
N_FOLDS = 5
ENOUGH_HELD_OUT = 500  # rows, after which further folds would hardly move the figures
FEWEST_ROWS = 2 * N_FOLDS


@dataclass(frozen=True)
class BlackBox:
    name: str
    classes: Sequence[Any]
    chances: Floats  # (n_classes, n_rows), for the real rows
    ask: Callable[[Any], Any] | None = None  # gives chances for other rows


def distill(
    black_box: Any,
    X: Any,
    max_conditions: int = 10,
    *,
    classes: Sequence[Any] | None = None,
    target: str = "class",
    name: str | None = None,
    sample_weight: Any = None,
    **parameters: Any,
) -> Model:
    """Give a card that imitates a model's chances on rows like X, and that says how closely.

    Parameters
    ----------
    black_box : a fitted model with `predict_proba`, or a function from a table like X to its rows' chances:
        a column for each class or, with two classes, the chance of the second alone.
    classes : the labels, in the order of those columns. By default the model's `classes_`, or 0, 1 and so on.
    target, name : what the card calls the outcome, and the black box.
    parameters : any others of `RuleNetClassifier`, such as `monotone`.
    """
    ask = getattr(black_box, "predict_proba", black_box)
    if not callable(ask):
        raise PellucidError(
            f"A {type(black_box).__name__} has no predict_proba. "
            "Give a fitted classifier that has, or a function from a table to its rows' chances."
        )
    chances = _answers(ask, X, as_frame(X).n_rows)
    labels = list(getattr(black_box, "classes_", range(len(chances))) if classes is None else classes)
    if len(labels) != len(chances):
        raise PellucidError(f"The black box gives chances of {len(chances)} classes. Give that many labels in classes.")
    box = BlackBox(name or ("a function" if ask is black_box else type(black_box).__name__), labels, chances, ask)
    return imitate(box, X, target, sample_weight, max_conditions=max_conditions, **parameters)


def imitate(box: BlackBox, X: Any, target: str, sample_weight: Any = None, **parameters: Any) -> Model:
    pupil = _Pupil(**estimator_for("rulenet", **parameters).get_params(deep=False))
    if pupil.class_weight is not None:
        raise PellucidError("Class weights would lead the card away from the chances that it imitates. Leave them out.")
    if (n_rows := box.chances.shape[1]) < max(FEWEST_ROWS, len(box.classes)):
        raise PellucidError(f"Imitating takes at least {max(FEWEST_ROWS, len(box.classes))} rows; got {n_rows}.")
    pupil.box = box
    drawn = _drawn(box.chances, generator(pupil.random_state))
    spec = pupil.fit(X, pd.Series(box.classes, name=target).take(drawn), sample_weight).spec
    return Model(structs.replace(spec, imitates=box.name, recipe=structs.replace(spec.recipe, replayable=False)))


def _answers(ask: Callable[[Any], Any], X: Any, n_rows: int) -> Floats:
    answer = ask(X)
    try:
        chances = np.asarray(answer, float)
    except (TypeError, ValueError) as error:
        raise PellucidError(f"The black box must give chances, as predict_proba does, not labels ({error}).") from error
    if chances.ndim not in (1, 2) or len(chances) != n_rows or not n_rows:
        raise PellucidError(
            f"Asked about {counted(n_rows, 'row')}, the black box gave an array of shape {chances.shape}. "
            "It must give chances for each row of whatever table it is passed."
        )
    chances = chances.reshape(n_rows, -1).T
    if len(bad := chances[~((chances >= 0) & (chances <= 1 + 1e-6))]):
        raise PellucidError(f"The black box gave {bad[0]:g}, which is no chance. It must give numbers from 0 to 1.")
    chances = np.vstack([1 - chances, chances]).clip(0, 1) if len(chances) == 1 else chances
    if len(bad := (sums := chances.sum(axis=0))[abs(sums - 1) > 0.02]):
        raise PellucidError(f"The black box gave a row chances that add up to {bad[0]:g}. They must add up to 1.")
    return np.ascontiguousarray(chances / sums)


def _drawn(chances: Floats, rng: np.random.Generator) -> Ints:
    """Draw labels, by which columns are typed and rows are sampled. Each class gets at least its likeliest row."""
    labels = (rng.random(chances.shape[1]) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
    free = np.ones(len(labels), bool)
    for k, own in enumerate(chances):
        row = np.where(free, own, -1).argmax()
        labels[row], free[row] = k, False
    return np.asarray(labels)


class _Pupil(RuleNetClassifier):
    box: BlackBox

    def _in_order(self, chances: Floats, classes: Sequence[Any]) -> Floats:
        if len(classes) != len(chances):
            raise PellucidError(f"The labels {list(self.box.classes)} must be distinct, and each must have a chance.")
        return chances[np.argsort([find_label(np.array(classes, object), label) for label in self.box.classes])]

    def _chances(self, classes: tuple[Any, ...], rows: Ints | None) -> Floats | None:
        return self._in_order(self.box.chances if rows is None else self.box.chances[:, rows], classes)

    def build(self, task: Task) -> Built:
        """Made-up rows stay only if they bring the card closer on real rows that it has not seen."""
        real, rng = task.examples, generator(self.random_state)
        folds = stratified_folds(real.y, N_FOLDS, rng, real.groups)
        held = np.flatnonzero(folds < ENOUGH_HELD_OUT * N_FOLDS / len(real))
        # min_rows speaks of real rows.
        may_mix = self.box.ask and can_mix(task.X) and real.table.usable and self.min_rows == 1
        most = min(max(LESSON_ROWS // len(real) - 1, 0), MOST_COPIES) if may_mix else 0
        trials = {n: self._held_out(task, folds, held, n, rng) for n in sorted({0, most})}
        judged = real.take(held)
        copies = min(trials, key=lambda n: _gaps(judged, trials[n]) @ judged.weights)
        remark = _closeness(self.box.name, judged, trials[copies])
        return replace(self._taught(task, np.arange(len(real)), copies, rng), remarks=(remark,))

    def _held_out(self, task: Task, folds: Ints, held: Ints, copies: int, rng: np.random.Generator) -> Floats:
        """Give the held rows their chances, each by a card that was made without its fold."""
        chances = np.zeros((len(task.classes), len(folds)))
        for fold in np.unique(folds[held]):
            network = self._taught(task, np.flatnonzero(folds != fold), copies, rng).body.network
            rows = np.flatnonzero(folds == fold)
            chances[:, rows] = scoring.probabilities(network, task.examples.table.take(rows)).T
        return chances[:, held]

    def _taught(self, task: Task, rows: Ints, copies: int, rng: np.random.Generator) -> Built:
        lessons = task.examples.take(rows)
        if self.box.ask and copies and len(rows) > 1:
            sources = mixtures(lessons.table, copies, rng)
            asked = mixed_input(task.X, (rows if task.rows is None else task.rows[rows])[sources])
            answers = self._in_order(_answers(self.box.ask, asked, sources.shape[1]), task.classes)
            lessons = _with_made_up(lessons, sources, answers)
        return super().build(replace(task, examples=lessons, class_rows=()))


def _with_made_up(real: Examples, sources: Ints, chances: Floats) -> Examples:
    """A row shares its weight with those made from it, so that made-up rows never pass for more people."""
    assert real.chances is not None
    own, n_each = np.tile(np.arange(len(real)), (len(sources), 1)), 1 + sources.shape[1] // len(real)
    table, weights = mixed_table(real.table, np.hstack([own, sources])), np.tile(real.weights, n_each) / n_each
    y, chances = np.tile(real.y, n_each), np.hstack([real.chances, chances])
    groups = None if real.groups is None else np.tile(real.groups, n_each)
    return replace(real, table=table, y=y, weights=weights, chances=chances, groups=groups)


def _gaps(held: Examples, chances: Floats) -> Floats:
    """How far each row's chances are from the black box's, in percentage points."""
    assert held.chances is not None
    return np.asarray(50 * abs(held.chances - chances).sum(axis=0))


def _closeness(name: str, held: Examples, chances: Floats) -> str:
    """Say how far the chances are apart, beside what no rules at all would reach."""
    assert held.chances is not None
    theirs, shares = held.chances, held.weights / held.weights.sum()
    gaps, flat = _gaps(held, chances), _gaps(held, (theirs @ shares)[:, None])
    most = np.quantile(gaps, 0.95, weights=shares, method="inverted_cdf")
    same = 100 * shares @ (chances.argmax(axis=0) == theirs.argmax(axis=0))
    return (
        f"How closely: cards made in this way were compared with {name} on {counted(len(held), 'row')} that they had "
        f"not learnt from. The chances were {gaps @ shares:.1f} percentage points apart on average, and at most "
        f"{most:.1f} for 19 rows in 20. One chance for all rows would be {flat @ shares:.1f} off on average. "
        f"Both found the same class likeliest for {np.floor(10 * same + 1e-6) / 10:g}% of the rows."
    )
