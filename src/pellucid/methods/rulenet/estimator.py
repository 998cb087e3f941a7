"""The default method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pellucid.errors import PellucidError, unknown_column
from pellucid.estimators.base import Built, Estimator, Task
from pellucid.estimators.parameters import choice, generator, real, whole
from pellucid.methods import rulenet
from pellucid.scorecard import constraints
from pellucid.scorecard.card import POINTS_TO_DOUBLE
from pellucid.table.codes import with_codes
from pellucid.table.schema import Table
from pellucid.table.target import Target, default_positive
from pellucid.threads import thread_count
from pellucid.training.card_points import Pointing

MAX_CONDITIONS = 200


class RuleNetClassifier(Estimator):
    """A page of rules with whole points: steps, ramps and categories, each of which may refine another.

    Parameters
    ----------
    max_conditions : the most tests that the page may hold. It holds fewer where more would not pay.
    max_depth : the most conditions in one rule; 1 gives a plain scorecard.
    positive : with two classes, the one that points count towards. By default 1, true or yes, else the rarer.
    crisp : use no ramps, so that every line applies in full or not at all.
    max_points : make a bedside score: sharp cuts, no ANDs, and in each block whole points from 0 to at most this.
    labels : for a column, what the card and the reasons call it, such as "Glucose, mg/dL".
    effort : "quick" searches the labels alone, without a teacher; "high" searches several times longer.
    monotone : for a column, 1 if the positive class's chance may only rise with it, or -1 if only fall.
    cuts : for a column, the only values at which it may be cut. It then gets steps, and no ramps.
    special_codes : values that are no quantities, such as -7, for each column or as one list for all.
    min_rows : the fewest training rows that a line may cover.
    exclude : columns to leave out.
    points_to_double : how many points double the odds.
    base_score, base_odds : a row with `base_score` points has these odds of the positive class.
    class_weight : "balanced", or a weight for each label.
    column_types : overrule a column's kind: number, category, exact, ordered, date, date-dmy, date-mdy or ignore.
    n_jobs : threads on large tables; None means every core. The model does not depend on it.
    random_state : draws the rows that the search sees on a large table.
    """

    _method = "rulenet"

    def __init__(
        self,
        max_conditions: int = 10,
        *,
        max_depth: int = 3,
        positive: Any = None,
        crisp: bool = False,
        max_points: int | None = None,
        labels: Mapping[str, str] | None = None,
        effort: str = "normal",
        monotone: Mapping[str, int] | None = None,
        cuts: Mapping[str, Sequence[Any]] | None = None,
        special_codes: Mapping[str, Sequence[float]] | Sequence[float] | None = None,
        min_rows: int = 1,
        exclude: Sequence[str] = (),
        points_to_double: float = 20,
        base_score: float = 0,
        base_odds: float = 1,
        class_weight: Mapping[Any, float] | str | None = None,
        column_types: Mapping[str, str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_conditions = max_conditions
        self.max_depth = max_depth
        self.positive = positive
        self.crisp = crisp
        self.max_points = max_points
        self.labels = labels
        self.effort = effort
        self.monotone = monotone
        self.cuts = cuts
        self.special_codes = special_codes
        self.min_rows = min_rows
        self.exclude = exclude
        self.points_to_double = points_to_double
        self.base_score = base_score
        self.base_odds = base_odds
        self.class_weight = class_weight
        self.column_types = column_types
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _prepared(self, table: Table, target: Target) -> tuple[Table, list[str]]:
        # Whoever names a column in one of these options takes it for an amount.
        options = (self.column_types, self.monotone, self.cuts, self.special_codes)
        amounts = {str(name) for option in options if isinstance(option, Mapping) for name in option}
        for_all = self.special_codes is not None and not isinstance(self.special_codes, Mapping)
        table, notes = (table, []) if for_all else with_codes(table, target, amounts)
        return replace(table, columns=constraints.labelled(self.labels, table.columns)), notes

    def _column_types(self, names: tuple[str, ...]) -> Mapping[str, str] | None:
        excluded = [self.exclude] if isinstance(self.exclude, str) else list(map(str, self.exclude))
        if unknown := set(excluded) - set(names):
            raise unknown_column("exclude", min(unknown), names)
        return {**(self.column_types or {}), **dict.fromkeys(excluded, "ignore")} if excluded else self.column_types

    def build(self, task: Task) -> Built:
        table, min_rows = task.examples.table, whole("min_rows", self.min_rows, 1)
        doubling = round(real("points_to_double", self.points_to_double, 1, 10_000), 6)
        odds = real("base_odds", self.base_odds, 1e-9)
        even_points = round(real("base_score", self.base_score, -1e6, 1e6) - doubling * math.log2(odds), 2)
        if even_points and task.positive is None:
            raise PellucidError("base_score and base_odds need two classes. Leave them out.")
        monotone = constraints.directions(self.monotone, table.columns, task.positive)
        if monotone and self.positive is None and not default_positive(np.array(task.classes), np.ones(2))[1]:
            raise PellucidError(
                "monotone speaks of the positive class, and the labels do not say which that is. "
                f"Give positive (--positive): {task.classes[0]!r} or {task.classes[1]!r}."
            )
        limit = None if self.max_points is None else whole("max_points", self.max_points, 1, 100)
        if limit and (even_points or doubling != POINTS_TO_DOUBLE):
            raise PellucidError(
                "With max_points the scale is fitted. Leave out base_score, base_odds and points_to_double."
            )
        settings = rulenet.Settings(
            max_conditions=whole("max_conditions", self.max_conditions, 1, MAX_CONDITIONS),
            max_depth=1 if limit else whole("max_depth", self.max_depth, 1),
            crisp=bool(self.crisp or limit),
            pointing=Pointing(task.positive, monotone, doubling, even_points, odds, limit),
            cuts=constraints.values("cuts", self.cuts, table.columns),
            special=constraints.special_codes(self.special_codes, table.columns, table.arrays),
            min_rows=min_rows if min_rows > 1 else 0,
            class_rows=task.class_rows if min_rows > 1 else (),
        )
        settings = settings.with_effort(choice("effort", self.effort, ("quick", "normal", "high")))
        card = rulenet.build(task.examples, settings, generator(self.random_state), thread_count(self.n_jobs))
        return Built(card)
