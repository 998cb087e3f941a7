from dataclasses import replace

import numpy as np
import pandas as pd

from pellucid.network.graph import Number
from pellucid.table.labelled import read_examples
from pellucid.table.schema import Column
from pellucid.training.edges import Flat, Rows
from pellucid.training.layers import dense_network
from pellucid.training.trainer import mean_loss, trace


def test_chances_count_as_one_weighted_row_for_each_class():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=100)})
    examples = read_examples(X, np.arange(100) % 3, None, (Column("a", "number"),), [0], (0, 1, 2))
    chances = rng.dirichlet([1, 1, 1], 100).T
    flat = Flat.of(dense_network([Number(0)], [["tanh"] * 2], examples, rng))
    soft = Rows.of(flat.network, replace(examples, chances=chances))
    hard = Rows(np.tile(soft.inputs, (3, 1)), np.arange(3).repeat(100), chances.ravel())
    np.testing.assert_allclose(*(mean_loss(flat.edges, flat.parameters, rows) for rows in (soft, hard)))
    np.testing.assert_allclose(*(trace(flat.edges, flat.parameters, rows).gradient for rows in (soft, hard)), atol=1e-9)
