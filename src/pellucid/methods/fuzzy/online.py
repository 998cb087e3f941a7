"""The paper's training, a row at a time: proportional LVQ for the centres, and gradient steps for the weights."""

import numpy as np

from pellucid.arrays import Floats, Ints
from pellucid.jit import njit

ENOUGH = 1e-3  # the squared error of an epoch at which the weights count as learnt


def train(
    points: Floats,
    y: Ints,
    row_weights: Floats,
    owners: Ints,
    start: Floats,
    sigma: float,
    rates: tuple[float, float],
    epochs: int,
    literal: bool,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Give the centres and the weights, both of shape (n_prototypes, n_axes), from the rates alpha and beta."""
    centres, weights = np.array(start, order="C"), np.ones(start.shape)
    orders = np.tile(np.arange(len(y)), (epochs, 1))
    if not literal:
        rng.permuted(orders, axis=1, out=orders)
    rows = np.ascontiguousarray(points), y.astype(np.intp), row_weights / row_weights.mean()
    _run(*rows, orders, owners, centres, weights, sigma, *rates, literal)
    return centres, weights


@njit(cache=True)
def _run(
    points: Floats,
    y: Ints,
    row_weights: Floats,
    orders: Ints,
    owners: Ints,
    centres: Floats,
    weights: Floats,
    sigma: float,
    alpha: float,
    beta: float,
    literal: bool,
) -> None:
    """Update centres and weights in place; ``orders`` is (n_epochs, n_rows). A class acts by its nearest prototype."""
    n_classes, sharpness = owners[-1] + 1, 0.5 / sigma**2
    u, nearest = np.empty(n_classes), np.zeros(n_classes, np.intp)
    for epoch in range(len(orders)):
        decay, error = 1 - epoch / len(orders), 0.0
        for row in orders[epoch]:
            u[:] = np.inf
            for p in range(len(owners)):
                distance = 0.0
                for j in range(points.shape[1]):
                    weight = weights[p, j] ** 2 if literal else weights[p, j]
                    distance += weight * (points[row, j] - centres[p, j]) ** 2
                if distance < u[owners[p]]:
                    u[owners[p]], nearest[owners[p]] = distance, p
            least, total, shared = np.inf, 0.0, 0.0
            for k in range(n_classes):
                least = min(least, u[k])
            for k in range(n_classes):
                u[k] = np.exp(sharpness * (least - u[k]))
                total += u[k]
            for k in range(n_classes):
                u[k] /= total
                shared += (u[k] - (k == y[row])) * u[k]
            for k in range(n_classes):
                p, miss = nearest[k], u[k] - (k == y[row])
                error += row_weights[row] * miss * miss / 2
                pull = min(1.0, alpha * decay * u[k] * row_weights[row])
                slope = 2 * miss * (1 - u[k]) if literal else decay * (miss - shared)
                step = beta * row_weights[row] * sharpness * u[k] * slope
                for j in range(points.shape[1]):
                    gap = points[row, j] - centres[p, j]
                    centres[p, j] += pull * gap
                    change = step * gap * gap * (weights[p, j] if literal else 1.0)
                    weights[p, j] = min(1.0, max(0.0, weights[p, j] + change))
        if beta and error < ENOUGH:
            break
