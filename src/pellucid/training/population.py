"""Score whole populations of layered networks, in single precision with the rows innermost.

Genes are the neurons in order, each as its bias and then its weights. Every layer of signals starts with a row of ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pellucid.arrays import Floats, Ints
from pellucid.jit import njit
from pellucid.network.activations import Smooth
from pellucid.network.graph import Node, weighted_sum
from pellucid.simd import Singles, multiply, tanh
from pellucid.training.edges import Rows

KINDS: tuple[Smooth, ...] = ("identity", "logistic", "tanh", "gaussian")
IDENTITY, LOGISTIC, TANH, GAUSSIAN = range(4)
BLOCK = 64  # rows that pass through the whole population while they are in the nearest cache
ONE, HALF = np.float32(1), np.float32(0.5)


class Layers(NamedTuple):
    widths: Ints  # of the inputs, then of each layer
    kinds: Ints  # each neuron's place in KINDS

    @classmethod
    def of(cls, n_inputs: int, layers: Sequence[Sequence[Smooth]]) -> "Layers":
        kinds = [KINDS.index(kind) for layer in layers for kind in layer]
        return cls(np.array([n_inputs, *map(len, layers)]), np.array(kinds))

    def fan_ins(self) -> Singles:
        """For each gene, the number of genes of its neuron."""
        sizes = self.widths[:-1] + 1
        return sizes.repeat(sizes * self.widths[1:]).astype(np.float32)

    def append_to(self, nodes: list[Node], sources: Sequence[int], genes: Singles) -> Sequence[int]:
        """Append the neurons that some genes describe, and give the nodes of the last layer."""
        values, kinds = iter(genes.tolist()), iter(self.kinds)
        for width in self.widths[1:]:
            for _ in range(width):
                bias = next(values)
                nodes.append(weighted_sum(zip(sources, values, strict=False), bias, KINDS[next(kinds)]))
            sources = range(len(nodes) - width, len(nodes))
        return sources


class Blocks(NamedTuple):
    """Rows in blocks of shape (n_blocks, ..., rows in a block). Rows of weight zero fill the last block."""

    inputs: Singles
    targets: Singles  # one-hot
    weights: Singles  # these sum to 1

    @classmethod
    def of(cls, rows: Rows, n_classes: int, size: int = BLOCK) -> "Blocks":
        def cut(matrix: Floats) -> Singles:
            padded = aligned((-(-len(matrix) // size), matrix.shape[1], size))
            for block, start in zip(padded, range(0, len(matrix), size), strict=True):
                block[:, : len(matrix) - start] = matrix[start : start + size].T
            return padded

        inputs = np.column_stack([np.ones(len(rows.y)), rows.inputs])
        return cls(cut(inputs), cut(np.eye(n_classes)[rows.y]), cut(rows.weights[:, None] / rows.weights.sum()))


def aligned(shape: tuple[int, ...]) -> Singles:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


def signal_space(layers: Layers, n_rows: int) -> Singles:
    signals = aligned((int((layers.widths[1:] + 1).sum()), n_rows))
    signals.fill(1)
    return signals


@njit(cache=True, fastmath=True, error_model="numpy", forceinline=True)
def logistic(x: np.float32) -> np.float32:
    return HALF + HALF * tanh(HALF * x)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def forward(genes: Singles, widths: Ints, kinds: Ints, inputs: Singles, signals: Singles, n_rows: int) -> int:
    """Fill the signals of one network, and give the place of the ones that start its last layer."""
    start = neuron = ones = below = 0
    for layer in range(1, len(widths)):
        height, depth = widths[layer], widths[layer - 1] + 1
        if layer == 1:
            multiply(signals, 1, genes, 0, inputs, 0, height, depth)
        else:
            multiply(signals, ones + 1, genes, start, signals, below, height, depth)
        for unit in range(ones + 1, ones + 1 + height):
            if kinds[neuron] == TANH:
                for row in range(n_rows):
                    signals[unit, row] = tanh(signals[unit, row])
            elif kinds[neuron] == LOGISTIC:
                for row in range(n_rows):
                    signals[unit, row] = logistic(signals[unit, row])
            elif kinds[neuron] == GAUSSIAN:
                for row in range(n_rows):
                    t = tanh((HALF * signals[unit, row]) ** 2)
                    signals[unit, row] = (ONE - t) / (ONE + t)
            neuron += 1
        start, below, ones = start + height * depth, ones, ones + height + 1
    return below


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def squared_errors(
    population: Singles,
    widths: Ints,
    kinds: Ints,
    inputs: Singles,
    targets: Singles,
    weights: Singles,
    signals: Singles,
) -> Floats:
    """Each network's mean squared error, summed over its outputs."""
    errors = np.zeros(len(population))
    for block in range(len(inputs)):
        rows = inputs[block]
        for member in range(len(population)):
            first = 1 + forward(population[member], widths, kinds, rows, signals, BLOCK)
            total = np.float32(0)
            for k in range(widths[-1]):
                for row in range(BLOCK):
                    miss = signals[first + k, row] - targets[block, k, row]
                    total += weights[block, 0, row] * miss * miss
            errors[member] += total
    return errors
