"""Count the rows of a table that fall on each line and each row of a card."""

import math
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from pellucid.network import scoring
from pellucid.network.graph import Network
from pellucid.scorecard.blocks import blocks_of
from pellucid.scorecard.card import Scorecard
from pellucid.table.examples import Examples

Body = TypeVar("Body", bound=Scorecard | Network)


def tallied(card: Body, examples: Examples, positive: int | None) -> Body:
    """Give the card with the counts of these rows. A row counts whole wherever a line applies to it at all."""
    if not isinstance(card, Scorecard):
        return card
    blocks, n_classes = blocks_of(card, examples.table.columns), examples.n_classes
    shares, line_rows = np.zeros(len(card.lines)), np.zeros((len(card.lines), n_classes))
    block_rows = [np.zeros(len(block.rows) * n_classes) for block in blocks]
    low, high = math.inf, -math.inf
    for backend, signals in scoring.blocks(card.network, examples.table):
        y, weights = examples.y[backend.rows], examples.weights[backend.rows]
        chances = None if examples.chances is None else examples.chances[:, backend.rows]
        by_class = weights * (y == np.arange(n_classes)[:, None] if chances is None else chances)
        # A row counts towards its own class or, by its chances, towards all.
        classes, parts = (y, weights) if chances is None else (np.arange(n_classes)[:, None], by_class)
        for line, node in enumerate(card.nodes):
            shares[line] += signals[node] @ weights
            line_rows[line] += by_class @ np.ceil(signals[node])
        for block, counts in zip(blocks, block_rows, strict=True):
            inside = parts if block.parent is None else parts * np.ceil(signals[card.nodes[block.parent]])
            places = block.places(examples.table, backend.rows) * n_classes + classes
            counts += np.bincount(places.ravel(), inside.ravel(), len(counts))
        totals = signals[card.network.outputs[positive or 0]]
        low, high = min(low, float(totals.min())), max(high, float(totals.max()))
    shares = (shares / examples.weights.sum()).round(12).clip(0, 1)
    lines = (
        replace(line, share=share, rows=tuple(rows))
        for line, share, rows in zip(card.lines, shares.tolist(), line_rows.round(6).tolist(), strict=True)
    )
    entries = (
        replace(row.entry, rows=tuple(rows))
        for block, counts in zip(blocks, block_rows, strict=True)
        for row, rows in zip(block.rows, counts.reshape(-1, n_classes).round(6).tolist(), strict=True)
    )
    span = () if positive is None else (float(math.floor(low)), float(math.ceil(high)))
    return replace(card, lines=tuple(lines), entries=tuple(entries), totals=span)
