"""The page of any network is exact, in whichever form each unit is stated."""

import formula_reader
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from pellucid import Model
from pellucid.network.activations import RECTIFIER, Knot, Piecewise, polyline, step
from pellucid.network.conditions import Blank, Category, Ramp, Step
from pellucid.network.graph import Network, Number, Unit, weighted_sum
from pellucid.spec.model import Recipe, Spec
from pellucid.table.schema import Column

COLUMNS = (
    Column("colour", "category", ("red", "green", "blue")),
    Column("smoker", "category", ("yes", "no")),
    Column("age", "number"),
    Column("body mass", "number"),
)
TESTS = (
    Category(0, (0,)),
    Category(0, (1, 2), negated=True, blank=1.0),
    Category(1, (0,), blank=1.0),
    Step(2, 4.0),
    Step(2, 6.0, above=False, blank=1.0),
    Blank(3),
)
NUMBERS = (
    Number(2, polyline((2.0, 2.0), (8.0, 8.0)), blank=5.0),
    Number(3, blank=0.5),
    Number(3, "tanh", center=1.5, scale=2.0),
    Number(3, polyline((0.0, 0.0), (1.0, 1.0), (2.0, 0.0)), center=-1.0),
    Ramp(2, 7.0, 3.0, blank=0.25),
)
BAND = Piecewise((Knot(1.5, 0.0, 1.0, "right"), Knot(2.5, 1.0, 0.0)))
STAIRS = Piecewise((Knot(-1.0, -0.5, 0.25), Knot(1.0, 0.25, 2.0, "right")))
SHAPES = [
    step(0.0),
    step(0.5),
    step(1.0, 1.0, 0.0),
    BAND,
    STAIRS,
    RECTIFIER,
    polyline((-1, -1), (1, 1)),
    "tanh",
    "gaussian",
]


def model_of(*nodes):
    outputs = (weighted_sum([]), weighted_sum((k, 1 + k / 8) for k, node in enumerate(nodes) if isinstance(node, Unit)))
    network = Network((*nodes, *outputs), (len(nodes), len(nodes) + 1), 0.25)
    return Model(Spec(2, "y", ("no", "yes"), (5.0, 5.0), COLUMNS, network, Recipe("test", {}), positive=1))


def random_model(rng):
    nodes = [*TESTS, *NUMBERS]
    for _ in range(8):
        pool = [k for k, node in enumerate(nodes) if rng.random() < (0.15 if node in NUMBERS else 0.9)]
        sources = rng.choice(pool, rng.integers(1, 5), replace=False).tolist()
        weights = rng.choice([-1, 1] if rng.random() < 0.5 else [-9, -2, -1, -0.3, 0.1, 1, 2, 12], len(sources))
        unit = weighted_sum(
            zip(sources, weights, strict=True), rng.choice([0, 0.2, -1]), SHAPES[rng.integers(len(SHAPES))]
        )
        if rng.random() < 0.2:
            unit = Unit(tuple(sources), join=rng.choice(["product", "max"]).item())
        nodes.append(replace(unit, form=rng.choice(["", "", "table", "inequality"]).item()))
    return model_of(*nodes)


def random_rows(rng, n_rows=60):
    cells = [["red", "green", "blue", "pink"], ["yes", "no"], range(11), [-3, -0.5, 0, 0.3, 1, 2.5]]
    return [
        {c.name: [*v, None][rng.integers(len(v) + 1)] for c, v in zip(COLUMNS, cells, strict=True)}
        for _ in range(n_rows)
    ]


@pytest.mark.filterwarnings("ignore:Categories not seen")
def test_every_form_is_exact():
    met = set()
    for seed in range(120):
        rng = np.random.default_rng(seed)
        model, rows = random_model(rng), random_rows(rng)
        by_hand = pd.DataFrame(formula_reader.chances(str(model.rules()), rows))
        np.testing.assert_allclose(by_hand, model.predict_proba(rows), atol=1e-9, err_msg=str(model.rules()))
        met.update(model.rules().to_frame().form)
    assert met == {"heading", "symptom", "logical", "m_of_n", "table", "inequality", "formula"}


def lines_of(*nodes):
    return [line.text for line in model_of(*nodes).rules() if line.data["name"] == "S1.1"]


def test_m_of_n():
    tests = TESTS[0], Category(1, (0,)), TESTS[3]
    assert lines_of(*tests, weighted_sum([(0, 2), (1, 2), (2, 2)], -3, step(0.0)))[0] == (
        "IF at least 2 of ([colour is red], [smoker is yes], [age is over 4]) THEN S1.1 = 1"
    )
    assert lines_of(*tests, weighted_sum([(0, 1), (1, 1), (2, 1)], 0, BAND))[0].startswith("IF exactly 2 of (")


def test_a_table_is_minimised():
    assert lines_of(TESTS[0], Category(1, (0,)), TESTS[3], weighted_sum([(0, 2), (1, 1), (2, 1)], 0, step(1.5))) == [
        "IF [colour is red] THEN S1.1 = 1",
        "ELSE IF [smoker is yes] AND [age is over 4] THEN S1.1 = 1",
        "ELSE S1.1 = 0",
    ]


def test_a_test_that_settles_the_value_omits_the_number():
    assert lines_of(TESTS[0], NUMBERS[0], weighted_sum([(0, 10), (1, 1)], -0.1, step(5.2))) == [
        "IF [colour is red] THEN S1.1 = 1",
        "ELSE IF 10 * [colour is red] + age > 5.3 THEN S1.1 = 1",
        "ELSE S1.1 = 0",
    ]


def test_a_long_table_falls_back_to_the_inequality():
    units = [weighted_sum([(0, 1)], 0, step(float(k))) for k in range(8)]
    vote = replace(weighted_sum([(k, 10 + k) for k in range(1, 9)], 0, step(55.5)), form="table")
    frame = model_of(NUMBERS[0], *units, vote).rules().to_frame()
    assert set(frame.form[frame.name == "S2.1"]) == {"inequality"}


def test_a_large_network_is_summarised():
    model = model_of(*TESTS, *(weighted_sum([(k, 0.5) for k in range(6)], 0, "tanh", "a concept") for _ in range(60)))
    assert "This is a summary" in str(model.rules())
    assert "Syndromes of level 1: 60 units, 360 connections" in str(model.rules())
    assert str(model.rules(full=True)).count("tanh(") == 60
