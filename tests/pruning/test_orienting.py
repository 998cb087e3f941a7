"""A restated network says the same, in syndromes that count for their class."""

import numpy as np
import pandas as pd
import pytest

import pellucid
from pellucid.network import scoring
from pellucid.network.activations import Knot, Piecewise, polyline, step
from pellucid.network.conditions import Step
from pellucid.network.graph import Network, Number, Unit, weighted_sum
from pellucid.pruning.describing import described
from pellucid.pruning.orienting import restated
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table

SHAPES = [
    step(0.25, -1, 1),
    step(-0.5, 1, 0),
    polyline((-1, -1), (1, 1)),
    Piecewise((Knot(-1, -0.9, 0.2), Knot(1, 0.2, 0.95))),
]


def examples(n_classes=2):
    rng = np.random.default_rng(0)
    table = Table(tuple(Column(name, "number") for name in "abcd"), tuple(rng.integers(-8, 9, (4, 600)) / 4), 600)
    return Examples(table, rng.integers(0, n_classes, 600), np.ones(600), n_classes)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_restating_changes_no_chance(seed, n_classes):
    rng, rows = np.random.default_rng(seed), examples(n_classes)

    def unit(sources, shape="identity"):
        return weighted_sum(((k, rng.choice([-2, -0.5, 1, 3])) for k in sources), rng.integers(-2, 3), shape)

    nodes = [*map(Number, range(4)), *(unit(range(4), shape) for shape in SHAPES), unit((4, 5), SHAPES[seed % 4])]
    nodes += [Unit(()), *(unit(range(5, 9)) for _ in range(n_classes - 1))]
    network = Network(tuple(nodes), tuple(range(9, len(nodes))))
    for exact, tolerance in ((True, 1e-9), (False, 0.02)):
        other = restated(network, rows, exact)
        before, after = (scoring.probabilities(own, rows.table) for own in (network, other))
        np.testing.assert_allclose(after, before, atol=tolerance)
        hidden = [k for layer in other.layers()[1:] for k in layer if k not in other.outputs]
        assert scoring.node_values(other, rows.table, hidden).min() >= 0


def test_two_minuses_become_a_plus():
    nodes = (Number(0), Number(1), weighted_sum([(0, -1), (1, -2)], 0, step(0, -1, 1)), Unit(()))
    network = restated(Network((*nodes, weighted_sum([(2, -1.5)])), (3, 4)), examples(), exact=True)
    syndrome, _, score = network.nodes[2:]
    assert (syndrome.weights, syndrome.activation.levels, score.weights, score.bias) == ((1, 2), (0, 1), (3,), -1.5)
    told = described(network, examples(), 1)
    assert told.nodes[2].default_name == "b and a"
    assert sum(told.nodes[2].rows) == (examples().table[0] + 2 * examples().table[1] >= 0).sum()
    assert [(driver.node, driver.rising) for driver in told.drivers] == [(1, True), (0, True)]


@pytest.mark.parametrize(("cut", "n_levels"), [(1.5, 1), (0.5, 2)])
def test_an_and_of_an_and_is_one_rule_but_an_or_of_it_is_not(cut, n_levels):
    inner, outer = weighted_sum([(0, 1), (1, 1)], 0, step(1.5)), weighted_sum([(2, 1), (3, 1)], 0, step(cut))
    network = Network((*(Step(k, 0.0) for k in range(3)), inner, outer, Unit(()), weighted_sum([(4, 2)])), (5, 6))
    other = restated(network, examples(), exact=True)
    assert len(other.layers()) - 2 == n_levels
    np.testing.assert_allclose(*(scoring.probabilities(own, examples().table) for own in (network, other)))


def test_naming_and_fitting_again_from_the_command_line(run):
    X = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (600, 5)), columns=list("abcde"))
    ill = (X[list("abcd")] == "yes").sum(axis=1) >= 3
    X.assign(ill=ill).to_csv("signs.csv", index=False)
    model = pellucid.TransparentNetClassifier(min_accuracy=0.99).fit(X, ill.rename("ill"))
    model.save("first.json")
    page = " ".join(str(model.rules()).split())
    assert page.startswith("On the whole, ill is likelier to be True where")
    assert f"1 in {ill.sum()} rows, 100% of them True, against 0% of the others" in page
    assert run("edit", "first.json", "--rename", "S1.1=many signs", "--out", "named.json").status == 0
    added = run("predict", "named.json", "signs.csv", "--syndromes").table
    assert list(added) == [*"abcde", "ill", "many signs"]
    assert (added["many signs"] == ill).all()
    assert "OLD=NEW" in run("edit", "first.json", "--rename", "frail", "--out", "other.json").err
