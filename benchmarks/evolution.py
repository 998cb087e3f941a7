"""The genetic algorithm's speed beside NumPy batched over the population: one thread, both in single precision."""

from functools import partial

import numpy as np
from measure import peak_bytes, report, seconds
from proben1 import load
from threadpoolctl import threadpool_limits

from pellucid.training.edges import Rows
from pellucid.training.genetic import Breeding, evolve
from pellucid.training.perceptron import breed_weights
from pellucid.training.population import Blocks, Layers
from pellucid.training.separability import Separability


def uniform(rng, *shape):
    return 2 * rng.random(shape, np.float32) - 1


def numpy_evolve(score, spans, breeding, rng):
    size, n_pairs = breeding.population, breeding.population // 2
    genes = uniform(rng, size, len(spans)) * spans
    errors = score(genes)
    for _ in range(breeding.generations):
        rivals = rng.integers(size, size=(size, breeding.tournament))
        children = genes[rivals[np.arange(size), errors[rivals].argmin(axis=1)]]
        pairs, crossed = children.reshape(n_pairs, 2, -1), rng.random(n_pairs) < breeding.crossover
        parents = pairs[crossed]
        pairs[crossed] = parents + (2 * rng.random(parents.shape, np.float32) - 0.5) * (parents[:, ::-1] - parents)
        places = rng.integers(children.size, size=rng.binomial(children.size, breeding.mutation))
        children.ravel()[places] += rng.normal(0, breeding.mutation_size, len(places)) * spans[places % len(spans)]
        children[0] = genes[errors.argmin()]
        genes, errors = children, np.append(errors.min(), score(children[1:]))
    return errors.min()


def logistic_in_place(sums):
    """By tanh, which NumPy vectorises, and which is faster than exp and a division."""
    sums *= 0.5
    np.tanh(sums, out=sums)
    sums *= 0.5
    sums += 0.5
    return sums


def numpy_separability(genes, inputs, targets, rng, restarts=3, epochs=50):
    size, (n_classes, n_rows) = len(genes), targets.shape
    hidden = logistic_in_place(genes.reshape(-1, len(inputs)) @ inputs).reshape(size, -1, n_rows)
    features = np.concatenate([np.ones((size, 1, n_rows), np.float32), hidden], axis=1)
    transposed, wanted = features.transpose(0, 2, 1).copy(), np.tile(targets, (restarts, 1))
    weights = uniform(rng, size, restarts * n_classes, features.shape[1])
    steps, last = np.full_like(weights, 0.1), np.zeros_like(weights)
    factors = np.float32([0.5, 1, 1.2])
    for _ in range(epochs):
        outputs = logistic_in_place(weights @ features)
        deltas = outputs - wanted
        deltas *= outputs
        deltas *= 1 - outputs
        signs = np.sign(deltas @ transposed)
        agreement = signs * last
        resized = np.clip(steps * factors.take(agreement.astype(np.intp) + 1), 1e-6, 50)
        weights -= signs * np.maximum(steps, resized)
        steps, last = resized, signs * (agreement >= 0)
    misses = logistic_in_place(weights @ features) - wanted
    return (misses * misses).reshape(size, restarts, -1).sum(axis=2).max(axis=1) / n_rows


def numpy_squared_errors(genes, inputs, targets):
    size, cut = len(genes), 5 * len(inputs)
    signals = (genes[:, :cut].reshape(-1, len(inputs)) @ inputs).reshape(size, 5, -1)
    for layer in genes[:, cut : cut + 30], genes[:, cut + 30 :]:
        weights = layer.reshape(size, -1, 6)
        signals = weights[..., 1:] @ np.tanh(signals, out=signals)
        signals += weights[..., :1]
    signals -= targets
    return np.einsum("pkr,pkr->p", signals, signals) / inputs.shape[1]


def card(n_rows):
    """The first rows of card1, repeated if need be: for us, and as NumPy's inputs and targets."""
    X, y, _, _ = load("card1")
    rows = np.arange(n_rows) % len(y)
    inputs = np.vstack([np.ones(n_rows), X[rows].T]).astype(np.float32, order="C")
    return Rows(X[rows], y[rows], np.ones(n_rows)), inputs, np.eye(2, dtype=np.float32)[:, y[rows]].copy()


def compare(what, ours, theirs, target):
    errors = ours(), theirs()
    a, b = np.min([(seconds(ours, 1), seconds(theirs, 1)) for _ in range(5)], axis=0)
    detail = f"{a:.3f} s, {b:.3f} s; errors {errors[0]:.3f}, {errors[1]:.3f}"
    report(f"speed / NumPy's, {what}", b / a, at_least=target, detail=detail)


def expansion_search(rng):
    (rows, inputs, targets), layers = card(345), Layers.of(51, [["logistic"] * 102])
    spans = np.ones_like(layers.fan_ins())

    def ours():
        fitness = Separability(layers, rows, 0, 2, 3, 50)
        return evolve(lambda g: fitness.errors(g, fitness.starts(len(g), rng)), spans, Breeding(), rng).errors[-1]

    def theirs():
        return numpy_evolve(lambda g: numpy_separability(g, inputs, targets, rng), spans, Breeding(), rng)

    compare("feature expansion on card1", ours, theirs, 2)


def perceptron_search(rng):
    (rows, inputs, targets), layers = card(690), Layers.of(51, [["tanh"] * 5, ["tanh"] * 5, ["identity"] * 2])
    spans, breeding = layers.fan_ins() ** np.float32(-0.5), Breeding(100, 100)

    def ours(rows=rows, breeding=breeding):
        return breed_weights(layers, Blocks.of(rows, 2), breeding, rng).errors[-1]

    def theirs():
        return numpy_evolve(lambda g: numpy_squared_errors(g, inputs, targets), spans, breeding, rng)

    compare("a 51-5-5-2 net, 100 x 100, 690 rows", ours, theirs, 3)
    small, large = (peak_bytes(partial(ours, card(n)[0], Breeding(100, 1))) for n in (10_000, 100_000))
    report("memory for 100,000 rows / for 10,000", large / small, at_most=10.5)


if __name__ == "__main__":
    with threadpool_limits(1):
        expansion_search(np.random.default_rng(0))
        perceptron_search(np.random.default_rng(0))
