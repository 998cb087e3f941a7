"""A dense network, trained so that it is ready to be simplified."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.network.activations import Activation
from pellucid.pruning.bench import Bench
from pellucid.pruning.surgery import Patient
from pellucid.table.examples import Examples
from pellucid.training.edges import Flat
from pellucid.training.inputs import dense_inputs
from pellucid.training.layers import dense_network
from pellucid.training.scaling import attributes
from pellucid.training.trainer import descend

MAX_TESTS = 60


def trained_bench(
    training: Examples,
    validation: Examples,
    widths: Sequence[int],
    activation: Activation,
    shortcuts: bool,
    tests_only: bool,
    max_epochs: int,
    rng: np.random.Generator,
    positive: int | None,
) -> Bench:
    inputs = attributes(training, MAX_TESTS, negations=False) if tests_only else dense_inputs(training)
    network = dense_network(inputs, [[activation] * width for width in widths], training, rng, shortcuts, positive)
    bench = Bench(network, training, validation, rng)
    flat = Flat.of(network)
    rows, held_out = bench.rows(network, training=True), bench.rows(network, training=False)
    schedule = replace(
        bench.schedule,
        learning_rate=0.02,
        max_epochs=max_epochs,
        patience=max(10, 30_000 // len(training)),
        tolerance=1e-4,
    )
    found = descend(flat.edges, flat.parameters, bench.patient.free(flat), rows, schedule, rng, held_out)
    bench.patient = Patient(flat.with_parameters(found.parameters))
    return bench
