"""On a small table the search fits noise. Smoother teachers, asked about many made-up rows, steady it."""

from dataclasses import replace

import numpy as np

from pellucid.network import scoring
from pellucid.network.graph import Network
from pellucid.table.examples import Examples
from pellucid.training.dense import train_dense

MAX_ROWS = 3_000  # a larger table is short of conditions, not of rows
MADE_UP = 6_000  # rows times classes
MIXING = 0.3  # the share of a made-up row's cells that come from a second real row
TRUST = 3  # the made-up rows together weigh this many times the real ones


def taught(examples: Examples, rules: Network, rng: np.random.Generator) -> Examples:
    """Add made-up rows, each once for every class, weighted by its chance under the rules and two dense nets."""
    teachers = [train_dense(examples, rng, l2=6.0), train_dense(examples, rng, l2=2.0), rules]
    n_real, table = len(examples), examples.table
    n_rows = max(MADE_UP // examples.n_classes, n_real)
    first, second = np.arange(n_rows) % n_real, rng.integers(n_real, size=n_rows)
    arrays = tuple(None if a is None else a[np.where(rng.random(n_rows) < MIXING, second, first)] for a in table.arrays)
    made_up = replace(table, arrays=arrays, n_rows=n_rows)
    chances = np.mean([scoring.probabilities(teacher, made_up) for teacher in teachers], axis=0)
    rows, y = np.nonzero(chances > 0.002)
    weights = chances[rows, y] * examples.weights[first[rows]]
    weights *= TRUST * examples.weights.sum() / weights.sum()
    joined = (
        None if a is None or b is None else np.concatenate([a, b[rows]])
        for a, b in zip(table.arrays, arrays, strict=True)
    )
    whole = replace(table, arrays=tuple(joined), n_rows=n_real + len(rows))
    return Examples(whole, np.append(examples.y, y), np.append(examples.weights, weights), examples.n_classes)
