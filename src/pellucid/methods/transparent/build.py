"""A dense network, trained so that it is ready to be simplified."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.network.activations import Activation
from pellucid.pruning.editing import Candidate
from pellucid.pruning.pruner import Pruner
from pellucid.table.examples import Examples
from pellucid.training.edges import Flat
from pellucid.training.inputs import dense_inputs
from pellucid.training.layers import dense_network
from pellucid.training.scaling import attributes
from pellucid.training.trainer import descend

MAX_TESTS = 60


def trained_pruner(
    training: Examples,
    validation: Examples,
    widths: Sequence[int],
    activation: Activation,
    shortcuts: bool,
    tests_only: bool,
    max_epochs: int,
    rng: np.random.Generator,
    positive: int | None,
) -> Pruner:
    inputs = attributes(training, MAX_TESTS, negations=False) if tests_only else dense_inputs(training)
    network = dense_network(inputs, [[activation] * width for width in widths], training, rng, shortcuts, positive)
    pruner = Pruner(network, training, validation, rng)
    flat = Flat.of(network)
    rows, held_out = pruner.rows(network, training=True), pruner.rows(network, training=False)
    schedule = replace(
        pruner.schedule,
        learning_rate=0.02,
        max_epochs=max_epochs,
        patience=max(10, 30_000 // len(training)),
        tolerance=1e-4,
    )
    found = descend(flat.edges, flat.parameters, pruner.current.free(flat), rows, schedule, rng, held_out)
    pruner.current = Candidate(flat.with_parameters(found.parameters))
    return pruner
