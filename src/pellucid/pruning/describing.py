"""What a reader needs beside a simplified network: a name and the rows of each syndrome, and what drives each class."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from pellucid.arrays import Floats
from pellucid.network import scoring
from pellucid.network.graph import Driver, Network, Unit
from pellucid.network.ranges import ranges
from pellucid.pruning.orienting import effects
from pellucid.table.examples import Examples

_NAMED_COLUMNS = 2
_DRIVERS, _DRIVERS_OF_MANY = 4, 2  # for the positive class, and for each of more classes
_LEAST_DRIVE = 0.2  # of the strongest driver's


def described(network: Network, examples: Examples, positive: int | None) -> Network:
    """A syndrome counts as present where it is in the upper half of its range."""
    pulls, spreads = effects(network, examples)
    known, nodes, taken = ranges(network), list(network.nodes), {column.name for column in examples.table.columns}
    hidden = {k: node for k, node in enumerate(nodes) if isinstance(node, Unit) and k not in network.outputs}
    taken |= {unit.name for unit in hidden.values()}
    for (index, unit), values in zip(
        hidden.items(), scoring.node_values(network, examples.table, list(hidden)).T, strict=True
    ):
        bounded = bool(np.isfinite([known[index].low, known[index].high]).all())
        present = values > (known[index].low + known[index].high) / 2 if bounded else []
        rows = np.bincount(examples.y[present], examples.weights[present] / examples.worth, examples.n_classes)
        name = next(name for name in _names(network, index, spreads, examples) if name not in taken)
        taken.add(name)
        nodes[index] = replace(unit, default_name=name, rows=tuple(rows.round(6).tolist()) if bounded else ())
    classes, most = (range(examples.n_classes), _DRIVERS_OF_MANY) if positive is None else ([positive], _DRIVERS)
    drivers = (driver for k in classes for driver in _drivers(network, k, pulls[:, k] * spreads)[:most])
    return replace(network, nodes=tuple(nodes), drivers=tuple(drivers))


def _names(network: Network, index: int, spreads: Floats, examples: Examples) -> Iterator[str]:
    """The names that would suit a unit, the shortest first. They list the columns that move it most."""
    shares = _column_shares(network, index, spreads)
    columns = [examples.table.columns[k].name for k in sorted(shares, key=lambda k: -shares[k])]
    for count in range(_NAMED_COLUMNS, max(len(columns), _NAMED_COLUMNS) + 1):
        *first, last = columns[:count] + ["more"] * (len(columns) > count) or ["constant"]
        name = f"{', '.join(first)} and {last}" if first else f"{last} rule"
        yield name
    yield from (f"{name} {k}" for k in range(2, len(network.nodes) + len(examples.table.columns) + 3))


def _column_shares(network: Network, index: int, spreads: Floats) -> dict[int, float]:
    node = network.nodes[index]
    if not isinstance(node, Unit):
        return {node.column: 1.0}
    sizes = np.abs(node.weights or 1.0) * spreads[list(node.sources)] + 1e-12
    shares: dict[int, float] = {}
    for source, size in zip(node.sources, sizes / sizes.sum(), strict=True):
        for column, share in _column_shares(network, source, spreads).items():
            shares[column] = shares.get(column, 0.0) + size * share
    return shares


def _drivers(network: Network, label: int, drives: Floats) -> list[Driver]:
    """Each column's strongest input, the strongest first."""
    by_column: dict[int, int] = {}
    for index in np.argsort(-np.abs(drives), kind="stable").tolist():
        if not isinstance(node := network.nodes[index], Unit):
            by_column.setdefault(node.column, index)
    least = _LEAST_DRIVE * max((abs(drives[k]) for k in by_column.values()), default=0.0)
    return [Driver(label, k, bool(drives[k] > 0)) for k in by_column.values() if abs(drives[k]) > least]
