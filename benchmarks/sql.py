"""The SQL export: its length and run time against a network's size, and ten million rows in DuckDB."""

import sqlite3
import time
from functools import partial

import duckdb
import numpy as np
import pandas as pd
from measure import large_table, report, seconds
from msgspec.structs import replace

from pellucid import RuleNetClassifier
from pellucid.model import Model
from pellucid.network.graph import Network, Number, weighted_sum

WIDTH = 12
DEPTHS = (4, 16, 64)


def layered(model, depth):
    """The model with a dense network of tanh layers in place of its own."""
    rng = np.random.default_rng(0)
    nodes = [Number(column) for column in range(WIDTH)]
    for width, activation in [(WIDTH, "tanh")] * depth + [(2, "identity")]:
        sources = range(len(nodes) - WIDTH, len(nodes))
        nodes += [
            weighted_sum(zip(sources, rng.normal(0, 0.3, WIDTH), strict=True), 0.1, activation) for _ in range(width)
        ]
    return Model(replace(model.spec, body=Network(tuple(nodes), (len(nodes) - 2, len(nodes) - 1))))


def score(connection, query):
    """Every result is used, so that the engine can skip nothing."""
    return connection.execute(f"SELECT sum(prediction), sum(p_0), sum(p_1) FROM ({query})").fetchall()


def growth(model, connection, dialect):
    lengths, times = [], []
    for network in (layered(model, depth) for depth in DEPTHS):
        query, edges = network.to_sql("sample", dialect), network.n_conditions_
        lengths.append(len(query) / edges)
        times.append(1e6 * seconds(partial(score, connection, query), 2) / edges)
        report(f"{dialect}, {edges:,} edges: microseconds an edge", times[-1], detail=f"{len(query):,} characters")
    report(f"{dialect}: length an edge, largest over middle", lengths[-1] / lengths[-2], at_most=1.2)
    report(f"{dialect}: time an edge, largest over middle", times[-1] / times[-2], at_most=1.5)


def ten_million(model, duck):
    duck.execute("SET enable_progress_bar = false")
    duck.execute("CREATE TABLE large AS SELECT sample.* FROM sample, range(2000)")
    plain, explained = (model.to_sql("large", "duckdb", reasons=n) for n in (0, 3))
    checked = "sum(prediction), sum(p_1), max(reason_1), max(reason_2), max(reason_3), sum(points_3)"
    for what, work in [
        ("", partial(score, duck, plain)),
        (" with 3 reasons", lambda: duck.execute(f"SELECT {checked} FROM ({explained})").fetchall()),
    ]:
        report(f"duckdb, 10,000,000 rows{what}: seconds", seconds(work, 1, time.perf_counter))


def main():
    X, y = large_table(5000, WIDTH)
    sample = pd.DataFrame(X).add_prefix("x")
    model = RuleNetClassifier().fit(sample, y)
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
    sample.to_sql("sample", lite, index=False)
    duck.from_df(sample).create("sample")
    growth(model, lite, "sqlite")
    growth(model, duck, "duckdb")
    ten_million(model, duck)


if __name__ == "__main__":
    main()
