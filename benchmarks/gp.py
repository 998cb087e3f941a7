"""Genetic programming's speed beside pyoperon: 100 trees, 200 generations, one thread, single precision.

Both sides use + - * /, linear scaling, tournaments of 3, the same rates and limits, and no penalty on size, so that
trees grow. Our time includes tuning constants and simplifying; pyoperon's local search is off.
"""

from functools import partial

import numpy as np
from measure import report, seconds
from pyoperon.sklearn import SymbolicRegressor
from threadpoolctl import threadpool_limits

from pellucid.training.gp import Search, evolve_formula
from pellucid.training.gp.search import MAX_NODES, evolve, make_problem

SEARCH = Search(max_depth=8, parsimony=0.0)


def members(n_rows, seed):
    """Ten members' outputs, of which three set the chance of the class."""
    rng = np.random.default_rng(seed)
    X = rng.beta(0.5, 0.5, (n_rows, 10))
    return X, (rng.random(n_rows) < X[:, 0] * X[:, 1] + (1 - X[:, 0]) * X[:, 2]).astype(float)


def ours(X, y, seed):
    """The time, the mean size of the last generation, and the training error."""
    weights, rng = np.full(len(y), 1 / len(y)), partial(np.random.default_rng, seed)
    time = seconds(lambda: evolve_formula(X, y, weights, rng(), SEARCH))
    trees = evolve(make_problem(X, y, weights, SEARCH), rng(), SEARCH)
    return time, trees.sizes.mean(), np.mean((evolve_formula(X, y, weights, rng(), SEARCH).values(X) - y) ** 2)


def theirs(X, y, seed):
    model = SymbolicRegressor(
        population_size=SEARCH.population,
        generations=SEARCH.generations,
        tournament_size=SEARCH.tournament,
        crossover_probability=SEARCH.crossover,
        mutation_probability=SEARCH.mutation,
        max_depth=SEARCH.max_depth + 1,  # it counts the leaves as a level
        max_length=MAX_NODES,
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    )
    time = seconds(lambda: model.fit(X, y), 2)
    size = np.mean([tree.Genotype.Length for tree in model.individuals_[: SEARCH.population]])
    return time, size, np.mean((model.predict(X) - y) ** 2)


def compare(n_rows, n_seeds=5):
    a, b = [], []
    for seed in range(n_seeds):
        X, y = members(n_rows, seed)
        a.append(ours(X, y, seed))
        b.append(theirs(X, y, seed))
    a, b = np.mean(a, axis=0), np.mean(b, axis=0)
    detail = f"{a[0]:.3f} s, {b[0]:.3f} s; nodes {a[1]:.0f}, {b[1]:.0f}; error {a[2]:.4f}, {b[2]:.4f}"
    report(f"genetic programming's speed / pyoperon's, {n_rows:,} rows", b[0] / a[0], at_least=4, detail=detail)


if __name__ == "__main__":
    with threadpool_limits(1):
        for n_rows in (300, 1000, 5000):
            compare(n_rows)
