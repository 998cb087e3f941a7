"""A neural network shaped by a concept lattice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pellucid.estimators.base import Built, Task
from pellucid.estimators.parameters import choice, generator, real, whole
from pellucid.methods.lattice.base import ConceptEstimator, sample_remarks
from pellucid.methods.lattice.diagram import MAX_LEVEL, search_sample
from pellucid.methods.lattice.selection import ALGORITHMS, MEASURES, Selection
from pellucid.methods.lattice.shape import LAYOUTS, find_shape
from pellucid.methods.lattice.wiring import ACTIVATIONS, STARTS, wire
from pellucid.network.graph import Network
from pellucid.table.examples import Examples
from pellucid.training.trainer import LEARNING_RATES, Schedule, Trained, train

MAX_CONCEPTS = 500
TRAINING_ROWS = 20_000


class LatticeNetClassifier(ConceptEstimator):
    """A sparse network whose neurons are formal concepts, joined as in their lattice.

    Concepts are found on at most about 5,000 rows, and weights are trained on at most about 20,000.

    Parameters
    ----------
    kind : "conjunctive" concepts join attributes by AND, "disjunctive" ones by OR.
    depth : the most attributes that generate a concept. "auto" goes deeper while the last level's purity rises.
    layout : "ancestors" chooses concepts on the last level and adds their ancestors; "deep" chooses on every level;
        "flat" chooses among all levels for one hidden layer.
    n_concepts : how many are chosen; with "deep", on each level.
    selection : "reweighting" or "covering".
    measure : what selection ranks by: "f_measure", "purity" or "accuracy".
    reweighting_rate : how far one chosen concept moves the logarithm of a row's weight.
    min_support : the least share of the rows in a concept.
    min_stability : the least lower bound on a concept's stability.
    max_attributes : the most yes-or-no attributes made from the columns. A great depth lowers it.
    max_cuts : the most thresholds on one column.
    negations : also use "is at most" and "is not".
    activation : "rectifier", "tanh", "sigmoid", or "softmax" over each layer.
    start : the starting weights: "scaled" or "tiny" random ones, or "transition", "size" or "quetelet" from extents.
    optimizer : "adam", "momentum", "rmsprop", "adadelta" or "rprop".
    learning_rate : None takes the optimizer's own.
    batch_size, max_epochs : of training.
    l2 : the ridge on the summed loss.
    validation_fraction : the share of rows held out to stop training early; 0 holds out none, and the
        last fifth of the epochs then take smaller steps.
    patience : epochs without progress before it stops.
    positive, class_weight, column_types : as in RuleNetClassifier.
    random_state : draws samples, starting weights and batches.

    Attributes
    ----------
    depth_ : the deepest level in the network.
    purity_ : the mean purity of the concepts chosen on that level.
    n_iter_ : the epochs run.
    """

    _method = "lattice"

    def __init__(
        self,
        kind: str = "conjunctive",
        *,
        depth: int | str = 3,
        layout: str = "deep",
        n_concepts: int = 30,
        selection: str = "reweighting",
        measure: str = "purity",
        reweighting_rate: float = 0.5,
        min_support: float = 0.01,
        min_stability: float = 0.5,
        max_attributes: int = 64,
        max_cuts: int = 6,
        negations: bool = True,
        activation: str = "rectifier",
        start: str = "scaled",
        optimizer: str = "adam",
        learning_rate: float | None = None,
        batch_size: int = 64,
        max_epochs: int = 100,
        l2: float = 2.0,
        validation_fraction: float = 0.0,
        patience: int = 30,
        positive: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        column_types: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kind = kind
        self.depth = depth
        self.layout = layout
        self.n_concepts = n_concepts
        self.selection = selection
        self.measure = measure
        self.reweighting_rate = reweighting_rate
        self.min_support = min_support
        self.min_stability = min_stability
        self.max_attributes = max_attributes
        self.max_cuts = max_cuts
        self.negations = negations
        self.activation = activation
        self.start = start
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.l2 = l2
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.positive = positive
        self.class_weight = class_weight
        self.column_types = column_types
        self.random_state = random_state

    def build(self, task: Task) -> Built:
        scope, selection, schedule = self._scope(), self._selection(), self._schedule()
        depth = None if self.depth == "auto" else whole('depth, unless "auto",', self.depth, 1, MAX_LEVEL)
        layout, start = choice("layout", self.layout, LAYOUTS), choice("start", self.start, STARTS)
        activation = choice("activation", self.activation, ACTIVATIONS)
        held_out = real("validation_fraction", self.validation_fraction, 0, 0.5)
        rng = generator(self.random_state)
        rows = task.examples.capped(TRAINING_ROWS, rng)
        training, validation = rows.split(held_out, rng) if held_out else (rows, None)
        shape = find_shape(search_sample(training, rng), scope, selection, layout, depth)
        network, frozen = wire(shape, activation, start, task.classes, rng)
        self.depth_, self.purity_, self.n_iter_ = shape.depth, shape.purity, 0
        if not shape.chosen:
            remark = "No concept has enough support and stability, so every row gets the base rates."
            return Built(network.compact(), (remark,))
        if validation is None:
            trained = _train_and_settle(network, training, schedule, rng, frozen)
        else:
            trained = train(network, training, schedule, rng, validation, frozen)
        self.n_iter_ = trained.epochs
        remark = (
            "A neuron is labelled with the concept that placed it. After training it need not compute that concept."
        )
        return Built(trained.network.rounded().compact(), (remark, *sample_remarks(task)))

    def _selection(self) -> Selection:
        return Selection(
            algorithm=choice("selection", self.selection, ALGORITHMS),
            measure=choice("measure", self.measure, MEASURES),
            n_concepts=whole("n_concepts", self.n_concepts, 1, MAX_CONCEPTS),
            rate=real("reweighting_rate", self.reweighting_rate, 0, 5),
            min_stability=real("min_stability", self.min_stability, 0, 1),
        )

    def _schedule(self) -> Schedule:
        return Schedule(
            optimizer=choice("optimizer", self.optimizer, LEARNING_RATES),
            learning_rate=None if self.learning_rate is None else real("learning_rate", self.learning_rate, 1e-9, 10),
            batch_size=whole("batch_size", self.batch_size, 1),
            max_epochs=whole("max_epochs", self.max_epochs, 1),
            patience=whole("patience", self.patience, 1),
            l2=real("l2", self.l2, 0),
        )


def _train_and_settle(
    network: Network, rows: Examples, schedule: Schedule, rng: np.random.Generator, frozen: list[int]
) -> Trained:
    """End with small steps, or the last few batches would decide the rows near the boundary."""
    settling, rate = schedule.max_epochs // 5, schedule.learning_rate or LEARNING_RATES[schedule.optimizer]
    rough = train(network, rows, replace(schedule, max_epochs=schedule.max_epochs - settling), rng, frozen=frozen)
    fine = train(
        rough.network, rows, replace(schedule, max_epochs=settling, learning_rate=rate / 10), rng, frozen=frozen
    )
    return fine._replace(epochs=rough.epochs + fine.epochs)
