"""Count the training rows that each line of a rule network covers."""

import numpy as np

from pellucid.network.graph import Network
from pellucid.network.scorecard import as_scorecard
from pellucid.network.scoring import blocks
from pellucid.table.examples import Examples


def line_rows(network: Network, examples: Examples) -> tuple[tuple[float, ...], ...]:
    """For each line, the rows of each class, counted by the line's share. Other networks have no lines."""
    card = as_scorecard(network)
    if card is None:
        return ()
    nodes, rows = card.nodes(), np.zeros((len(card.lines), examples.n_classes))
    for backend, signals in blocks(network, examples.table):
        y, weights = examples.y[backend.rows], examples.weights[backend.rows]
        for line, node in enumerate(nodes):
            rows[line] += np.bincount(y, weights * signals[node], examples.n_classes)
    return tuple(map(tuple, rows.round(6).tolist()))
