"""Training a sparse network on its edge list, beside dense NumPy matrices with masks."""

from itertools import pairwise

import numpy as np
from measure import report, seconds
from threadpoolctl import threadpool_limits

from pellucid.network.graph import Network, Number, weighted_sum
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table
from pellucid.training.trainer import Schedule, train

EPOCHS, BATCH = 300, 64


def masked_numpy(X, y, weights, masks, rng):
    """tanh layers and a softmax, by RMSProp."""
    parameters = [*(w.copy() for w in weights), *(np.zeros(w.shape[1]) for w in weights)]
    memory, targets, depth = [np.zeros_like(p) for p in parameters], np.eye(2)[y], len(weights)
    for _ in range(EPOCHS):
        order = rng.permutation(len(y))
        for start in range(0, len(y), BATCH):
            rows = order[start : start + BATCH]
            signals = [X[rows]]
            for k in range(depth - 1):
                signals.append(np.tanh(signals[-1] @ parameters[k] + parameters[depth + k]))
            odds = np.exp(signals[-1] @ parameters[depth - 1] + parameters[-1])
            delta = (odds / odds.sum(axis=1, keepdims=True) - targets[rows]) / len(rows)
            for k in reversed(range(depth)):
                gradients = {k: signals[k].T @ delta * masks[k], depth + k: delta.sum(axis=0)}
                if k:
                    delta = delta @ parameters[k].T * (1 - signals[k] ** 2)
                for index, gradient in gradients.items():
                    memory[index] = 0.9 * memory[index] + 0.1 * gradient**2
                    parameters[index] -= 0.01 * gradient / np.sqrt(memory[index] + 1e-6)


def compare(n_rows, widths, fan_in):
    rng = np.random.default_rng(0)
    X = (rng.random((n_rows, widths[0])) < 0.4).astype(float)
    y = (X[:, :5].sum(axis=1) + rng.normal(size=n_rows) > 2).astype(int)
    masks = [rng.random(shape).argsort(axis=0) < fan_in for shape in pairwise(widths)]
    masks[-1][:] = True
    weights = [mask * rng.normal(0, 0.4, mask.shape) for mask in masks]
    nodes = [Number(j) for j in range(widths[0])]
    for w in weights:
        first, activation = len(nodes) - len(w), "identity" if w is weights[-1] else "tanh"
        nodes += [weighted_sum(((first + j, c[j]) for j in np.flatnonzero(c)), 0, activation) for c in w.T]
    network = Network(tuple(nodes), (len(nodes) - 2, len(nodes) - 1))
    table = Table(tuple(Column(f"x{j}", "number") for j in range(widths[0])), tuple(X.T), n_rows)
    examples, schedule = Examples(table, y, np.ones(n_rows), 2), Schedule("rmsprop", max_epochs=EPOCHS, patience=EPOCHS)
    ours = seconds(lambda: train(network, examples, schedule, rng))
    theirs = seconds(lambda: masked_numpy(X, y, weights, masks, rng), 2)
    what = f"sparse training speed / masked NumPy's, {sum(map(np.sum, masks))} edges"
    report(what, theirs / ours, at_least=5, detail=f"{ours:.3f} s, {theirs:.3f} s")


def main():
    with threadpool_limits(1):
        compare(900, (14, 45, 15, 2), 3)
        compare(3000, (60, 80, 60, 30, 2), 3)


if __name__ == "__main__":
    main()
