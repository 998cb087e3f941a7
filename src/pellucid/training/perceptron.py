"""A small perceptron that finds its own structure and weights (Bukhtoyarov, 2012)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.arrays import Ints
from pellucid.network.activations import Smooth
from pellucid.network.graph import Input, Network, Node
from pellucid.table.examples import Examples
from pellucid.training.calibration import calibrated
from pellucid.training.edges import Flat
from pellucid.training.genetic import Breeding, Evolved, evolve, is_past
from pellucid.training.population import BLOCK, KINDS, Blocks, Layers, signal_space, squared_errors
from pellucid.training.standard import Standard
from pellucid.training.trainer import Schedule, descend

# Near even odds, a difference between two chances is half that of their log-odds.
LOG_ODDS_SCALE = 2.0


@dataclass(frozen=True)
class Design:
    max_layers: int = 2
    max_neurons: int = 5  # in a layer
    activations: tuple[Smooth, ...] = KINDS
    structures: int = 20  # drawn in each round
    rounds: int = 10
    selected: float = 0.25  # the share of them that sets the next round's chances
    least_chance: float = 0.02
    trial: Breeding = Breeding(12, 5)  # noqa: RUF009 (a tuple)
    trial_rows: int = 512
    breeding: Breeding = Breeding(100, 100)  # noqa: RUF009
    breeding_rows: int = 2_000
    epochs: int = 100  # of RPROP
    l2: float = 3.0
    validation_fraction: float = 0.15  # the rows that choose the best epoch
    max_rows: int = 20_000


def evolve_perceptron(
    inputs: list[Input],
    examples: Examples,
    rng: np.random.Generator,
    design: Design = Design(),
    deadline: float | None = None,
) -> Network:
    """Design a structure, breed its weights and fine-tune them. Past the deadline, fine-tune the best so far."""
    examples = examples.capped(design.max_rows, rng)
    training, validation = examples.split(design.validation_fraction, rng)
    bare = Network(tuple(inputs), ())
    standard = Standard(bare, training)

    def blocks(n_rows: int) -> Blocks:
        return Blocks.of(standard.rows(bare, training.capped(n_rows, rng)), examples.n_classes)

    layers = design_structure(blocks(design.trial_rows), design, rng, deadline)
    genes = breed_weights(layers, blocks(design.breeding_rows), design.breeding, rng, deadline).genes
    nodes: list[Node] = list(inputs)
    outputs = layers.append_to(nodes, range(len(inputs)), genes)
    flat = Flat.of(Network(tuple(nodes), tuple(outputs), LOG_ODDS_SCALE))
    schedule = Schedule("rprop", max_epochs=design.epochs, patience=design.epochs, l2=design.l2)
    held_out = standard.rows(bare, validation) if validation else None
    tuned = descend(flat.edges, flat.parameters, flat.free(), standard.rows(bare, training), schedule, rng, held_out)
    return calibrated(in_user_units(flat.with_parameters(tuned.parameters), standard), examples)


def in_user_units(network: Network, standard: Standard) -> Network:
    """Round to four digits, and more where a column lies far from zero, since its bias then cancels a large term."""
    offset = max([1.0, *(abs(shift) / spread for shift, spread in standard.moments.values())])
    return standard.to_user_units(network).rounded(4 + round(math.log10(offset)))


def breed_weights(
    layers: Layers, blocks: Blocks, breeding: Breeding, rng: np.random.Generator, deadline: float | None = None
) -> Evolved:
    signals, spans = signal_space(layers, BLOCK), layers.fan_ins() ** np.float32(-0.5)
    return evolve(lambda genes: squared_errors(genes, *layers, *blocks, signals), spans, breeding, rng, deadline)


def design_structure(blocks: Blocks, design: Design, rng: np.random.Generator, deadline: float | None = None) -> Layers:
    """Each slot has a chance for every activation and for being empty; the best structures drawn reset the chances."""
    n_options = len(design.activations) + 1
    chances = np.full((design.max_layers, design.max_neurons, n_options), 1 / n_options)
    tried: list[tuple[float, Layers]] = []
    for _ in range(design.rounds):
        draws = (rng.random((design.structures, *chances.shape[:2], 1)) > chances.cumsum(axis=2)[..., :-1]).sum(axis=3)
        drawn = [_layers(slots, design.activations, blocks) for slots in draws]
        errors = [breed_weights(layers, blocks, design.trial, rng, deadline).errors[-1] for layers in drawn]
        tried += zip(errors, drawn, strict=True)
        if is_past(deadline):
            break
        best = draws[np.argsort(errors, kind="stable")[: max(1, round(design.selected * design.structures))]]
        chances = np.maximum(np.eye(n_options)[best].mean(axis=0), design.least_chance)
        chances /= chances.sum(axis=2, keepdims=True)
    return min(tried, key=lambda pair: pair[0])[1]


def _layers(slots: Ints, activations: Sequence[Smooth], blocks: Blocks) -> Layers:
    hidden = [[activations[slot - 1] for slot in layer if slot] for layer in slots.tolist()]
    outputs: list[Smooth] = ["identity"] * blocks.targets.shape[1]
    return Layers.of(blocks.inputs.shape[1] - 1, [*filter(None, hidden), outputs])
