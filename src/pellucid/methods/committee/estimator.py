"""A pool of classifiers with an evolved combiner."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import structs

from pellucid.arrays import Array, Floats
from pellucid.errors import PellucidError
from pellucid.estimators.base import Built, Estimator, Task
from pellucid.estimators.parameters import choice, generator, real, whole
from pellucid.methods.committee.combining import COMBINERS, INDICATORS, Combining, combine, support_table
from pellucid.methods.committee.grafting import one_network
from pellucid.methods.committee.members import FittedSklearnMember, named_members, needs_sklearn, pool_member
from pellucid.methods.committee.pool import fit_pool
from pellucid.model import Model
from pellucid.network import scoring
from pellucid.network.graph import Input, Network, Unit
from pellucid.scorecard.card import Scorecard
from pellucid.spec.model import Member, Outline, Recipe, Spec
from pellucid.spec.privacy import relevelled
from pellucid.table.encoding import encode_table, warn_unseen
from pellucid.table.frames import as_frame
from pellucid.table.schema import Column, Table
from pellucid.threads import one_blas_thread
from pellucid.training.genetic import is_past
from pellucid.training.gp import Search

MAX_ROWS = 50_000


class NotOneNetworkError(PellucidError, AttributeError):
    """Also an AttributeError, so that `hasattr` says no."""


class CommitteeClassifier(Estimator):
    """Fits a pool of members, learns an indicator for each class from their outputs, and answers with the largest.

    With only Pellucid members it is one network, fitted on at most about 50,000 rows, and offers all that a Model does.
    With any other member it offers `predict`, `predict_proba` and pickle.

    Parameters
    ----------
    members : None for the default pool; a number of small evolved perceptrons; or a list of Pellucid estimators,
        names of methods, "perceptron", scikit-learn classifiers, or (name, classifier) pairs.
    combiner : "gp", "mean", "maximum", "median", "vote", "borda", "weighted_mean", "templates" or "stacking".
    indicator : with "gp", what each class's indicator is: an evolved "formula", a "perceptron" or a "fuzzy" detector.
    population, generations : of the genetic programming.
    n_folds : the combiner learns from the members' outputs on this many held-out folds.
    time_limit : seconds after which no more work is begun, and the best committee so far is returned.
    positive, class_weight, column_types : as in RuleNetClassifier.
    n_jobs : members and folds go through joblib. The model does not depend on it.
    random_state : draws the folds, and seeds the members that have no seed of their own.

    Attributes
    ----------
    members_ : the fitted members by name, those that the combiner dropped too.
    combiner_ : the combiner in words, a line for each indicator.
    """

    _method = "committee"

    def __init__(
        self,
        members: Sequence[Any] | int | None = None,
        combiner: str = "gp",
        *,
        indicator: str = "formula",
        population: int = 100,
        generations: int = 200,
        n_folds: int = 3,
        time_limit: float | None = None,
        positive: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        column_types: Mapping[str, str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.members = members
        self.combiner = combiner
        self.indicator = indicator
        self.population = population
        self.generations = generations
        self.n_folds = n_folds
        self.time_limit = time_limit
        self.positive = positive
        self.class_weight = class_weight
        self.column_types = column_types
        self.n_jobs = n_jobs
        self.random_state = random_state

    def build(self, task: Task) -> Built:
        how, rng = self._combining(), generator(self.random_state)
        named = named_members(self.members, how.deadline)
        self._sklearn_names = [name for name, member in named.items() if needs_sklearn(member)]
        examples = task.examples if self._sklearn_names else task.examples.capped(MAX_ROWS, rng)
        members = [pool_member(name, member, task, examples) for name, member in named.items()]
        pool = fit_pool(members, examples, whole("n_folds", self.n_folds, 2, 20), rng, self.n_jobs, how.deadline)
        held_out = replace(examples.take(pool.rows), table=support_table(pool.supports))
        names = [member.name for member in pool.members]
        with one_blas_thread():
            combined = combine(held_out, names, [str(label) for label in task.classes], how, rng)
        self._fitted, self._combiner = dict(zip(names, pool.fitted, strict=True)), combined.network
        networks = [fitted.network if isinstance(fitted, Scorecard) else fitted for fitted in pool.fitted]
        self.combiner_ = combined.statements
        if self._sklearn_names:
            # The Spec then keeps only the classes, and the members' inputs so that it can read a table for them.
            inputs = dict.fromkeys(node for fitted in networks for node in _inputs(fitted))
            return Built(Network((Unit(()), *inputs), (0,) * len(task.classes)))
        used = {names[column // len(task.classes)] for column in combined.network.columns}
        sized = (Member(name, network.size, name not in used) for name, network in self._fitted.items())
        outline = Outline(tuple(sized), tuple(combined.statements))
        remarks = ["member[class] is that member's chance of the class. The chances rise with the indicators."]
        if is_past(how.deadline):
            remarks.append(f"The time limit was reached, with {len(names)} of {len(named)} members fitted.")
        return Built(one_network(networks, combined.network), tuple(remarks), outline)

    def _combining(self) -> Combining:
        limit = None if self.time_limit is None else real("time_limit", self.time_limit, 0)
        combiner, indicator = (
            choice("combiner", self.combiner, COMBINERS),
            choice("indicator", self.indicator, INDICATORS),
        )
        if indicator != "formula" and combiner != "gp":
            raise PellucidError(f"The combiner {combiner!r} learns no indicators. Leave out combiner or indicator.")
        search = Search(
            population=whole("population", self.population, 4), generations=whole("generations", self.generations, 1)
        )
        return Combining(combiner, indicator, search, None if limit is None else time.time() + limit)

    def _keep_parts(self, spec_of: Callable[[Scorecard | Network], Spec], columns: tuple[Column, ...]) -> None:
        recipe = Recipe("member", {}, replayable=False, weighted=self.spec_.recipe.weighted)
        self.members_ = {
            name: Model(structs.replace(spec_of(fitted), recipe=recipe))
            if isinstance(fitted, Network | Scorecard)
            else fitted.estimator
            for name, fitted in self._fitted.items()
        }
        # Only a committee that is not one network asks its members when it predicts.
        asked = self._fitted if self._sklearn_names else {}
        self._fitted = {name: _relevelled(fitted, columns, self.spec_.columns) for name, fitted in asked.items()}

    @property
    def spec(self) -> Spec:
        spec = super().spec
        if self._sklearn_names:
            raise NotOneNetworkError(
                f"This committee offers only predict, predict_proba and pickle: {', '.join(self._sklearn_names)} "
                "cannot be written as a network, which printing, saving, explaining and exporting need. "
                "Use Pellucid members."
            )
        return spec

    @property
    def classes_(self) -> Array:
        return Model(super().spec).classes_

    def predict_proba(self, X: Any) -> Floats:
        if not getattr(self, "_sklearn_names", None):
            return super().predict_proba(X)
        return scoring.probabilities(self._combiner, self._supports(X))

    def predict(self, X: Any) -> Array:
        if not getattr(self, "_sklearn_names", None):
            return super().predict(X)
        handicaps = [lead * self.spec_.network.scale / self._combiner.scale for lead in self.spec_.handicaps]
        return self.classes_[scoring.winners(self._combiner, self._supports(X), handicaps)]

    def _supports(self, X: Any) -> Table:
        frame = as_frame(X)
        table = encode_table(frame, self.spec_.columns, self.spec_.network.columns)
        warn_unseen(table.unseen, table.n_rows)
        if hasattr(X, "columns") and set(names := getattr(self, "feature_names_in_", [None])) <= set(frame.names):
            X = X.select(list(names)) if isinstance(X, pa.Table) else X[list(names)]

        def supports(fitted: Network | FittedSklearnMember) -> Floats:
            if isinstance(fitted, Network):
                return scoring.probabilities(fitted, table)
            return fitted.supports(fitted.encoding.matrix(table) if fitted.encoding else X)

        return support_table(np.stack([supports(fitted) for fitted in self._fitted.values()], axis=1))


def _inputs(fitted: Network | FittedSklearnMember) -> list[Input]:
    if isinstance(fitted, Network):
        return [node for node in fitted.nodes if not isinstance(node, Unit)]
    return fitted.encoding.inputs if fitted.encoding else []


def _relevelled(fitted: Scorecard | Network | FittedSklearnMember, old: Sequence[Column], new: Sequence[Column]) -> Any:
    if isinstance(fitted, Network | Scorecard):
        fitted = fitted.network
        return structs.replace(fitted, nodes=relevelled(fitted.nodes, old, new))
    if not fitted.encoding:
        return fitted
    return replace(fitted, encoding=replace(fitted.encoding, inputs=list(relevelled(_inputs(fitted), old, new))))
