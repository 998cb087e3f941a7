"""The network shaped by a lattice: its concepts, edges, starting weights, accuracy and options."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from tables import mixed_table

from pellucid import LatticeNetClassifier, PellucidError
from pellucid.cli.options import Method
from pellucid.fca.bitsets import pack
from pellucid.methods.lattice.counting import ClassCounter
from pellucid.methods.lattice.diagram import Scope, attribute_limit, mine_diagram
from pellucid.methods.lattice.selection import Selection, choose
from pellucid.methods.lattice.shape import find_shape
from pellucid.methods.lattice.wiring import wire
from pellucid.methods.registry import estimator_for
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.PellucidWarning")


def examples_of(X, y):
    table = Table(tuple(Column(name, "number") for name in "abcdefgh"[: X.shape[1]]), tuple(X.T * 1.0), len(X))
    return Examples(table, np.asarray(y, dtype=int), np.ones(len(y)), 2)


def random_examples():
    rng = np.random.default_rng(0)
    X = rng.random((80, 7)) < 0.5
    return examples_of(X, (X[:, 0] & X[:, 1]) ^ (rng.random(80) < 0.2))


def scope(kind="conjunctive"):
    return Scope(kind, max_attributes=20, max_cuts=1, negations=False, min_support=0.0)


def plain_choice(extents, y, algorithm, measure, n):
    weights, chosen = np.ones(len(y)), []

    def merit(concept):
        inside = extents[concept]
        k = np.bincount(y[inside], weights[inside], 2).argmax()
        tp, size, total = weights[inside & (y == k)].sum(), weights[inside].sum(), weights[y == k].sum()
        accuracy = 1 - (size + total - 2 * tp) / weights.sum()
        return round({"purity": tp / size, "f_measure": 2 * tp / (size + total), "accuracy": accuracy}[measure], 10), k

    while len(chosen) < n and (left := [c for c, e in enumerate(extents) if c not in chosen and weights[e].any()]):
        chosen.append(max(left, key=lambda concept: merit(concept)[0]))
        inside, right = extents[chosen[-1]], y == merit(chosen[-1])[1]
        weights[inside & right] *= 0 if algorithm == "covering" else np.exp(-0.5)
        weights[inside & ~right] *= 1 if algorithm == "covering" else np.exp(0.5)
    return chosen


@pytest.mark.parametrize("measure", ["purity", "accuracy", "f_measure"])
@pytest.mark.parametrize("algorithm", ["covering", "reweighting"])
@pytest.mark.parametrize("kind", ["conjunctive", "disjunctive"])
def test_selection_agrees_with_its_plain_twin(kind, algorithm, measure):
    diagram = mine_diagram(random_examples(), scope(kind), 2)
    join = np.all if kind == "conjunctive" else np.any
    extents = [join(diagram.truth[:, intent], axis=1) for intent in diagram.intents]
    chosen = choose(diagram, np.arange(len(extents)), Selection(algorithm, measure, 6, 0.5, 0.0))
    assert chosen == plain_choice(extents, diagram.examples.y, algorithm, measure, 6)


def test_checking_stability_late_is_the_same_as_filtering_first():
    diagram = mine_diagram(random_examples(), scope(), 4)
    low, _ = diagram.concepts.stability_bounds()
    late = choose(diagram, np.arange(len(low)), Selection("reweighting", "purity", 10, 0.5, 0.9))
    assert late == choose(diagram, np.flatnonzero(low >= 0.9), Selection("reweighting", "purity", 10, 0.5, 0.0))
    assert late != choose(diagram, np.arange(len(low)), Selection("reweighting", "purity", 10, 0.5, 0.0))


@pytest.mark.parametrize(
    ("layout", "n_chosen", "layers"), [("ancestors", 4, {2, 3}), ("deep", 8, {2, 3}), ("flat", 4, {1})]
)
def test_edges_follow_the_diagram(layout, n_chosen, layers):
    shape = find_shape(random_examples(), scope(), Selection("reweighting", "f_measure", 4, 0.5, 0.0), layout, 3)
    assert (len(shape.chosen), {neuron.layer for neuron in shape.neurons}) == (n_chosen, layers)
    for neuron in shape.neurons:
        inherited = {m for parent in neuron.parents for m in np.flatnonzero(shape.diagram.intents[parent])}
        assert inherited | set(neuron.attributes) == set(np.flatnonzero(shape.diagram.intents[neuron.concept]))
        assert not (layout == "ancestors" and neuron.layer == 3 and neuron.attributes)


@pytest.mark.parametrize(
    ("start", "hidden", "outputs"),
    [
        ("transition", (4 / 10, 4 / 6), [1 / 4, 3 / 4]),
        ("size", (1, 1), [1 / 4, 3 / 4]),
        ("quetelet", (0.25 / 0.7 - 1, 0.75 / (5 / 6) - 1), [-1, 1 / 3]),
    ],
)
def test_starting_weights_by_hand(start, hidden, outputs):
    X = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [4, 6, 2, 3], axis=0)
    examples = examples_of(X, [1, 1, 1, 0] + [0] * 6 + [1, 1] + [0] * 3)
    shape = find_shape(examples, scope(), Selection("covering", "purity", 1, 0.5, 0.0), "ancestors", 2)
    network, _ = wire(shape, "tanh", start, ("no", "yes"), np.random.default_rng(0))
    assert network.nodes[2].label == "a is over 0 AND b is over 0 (4 rows, 75% yes)"
    assert network.nodes[2].weights == pytest.approx(hidden)
    assert [network.nodes[k].weights[0] for k in network.outputs] == pytest.approx(outputs)


@pytest.mark.parametrize(
    "setting",
    [
        {"kind": "disjunctive"},
        {"depth": 1},
        {"depth": 5, "max_attributes": 16},
        {"layout": "ancestors"},
        {"layout": "deep"},
        {"layout": "flat"},
        {"selection": "covering"},
        {"activation": "sigmoid", "l2": 0.3},
        {"activation": "tanh"},
        {"activation": "softmax", "l2": 0.3},
        {"start": "transition"},
        {"start": "tiny", "depth": 2, "optimizer": "rmsprop", "validation_fraction": 0.2},
    ],
    ids=str,
)
def test_each_variant_learns(setting):
    X, y = mixed_table(n_rows=1000)
    model = LatticeNetClassifier(neurons="free", n_concepts=10, **setting).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > y[600:].value_counts(normalize=True).max() + 0.15


def test_the_purity_rule_finds_the_depth_of_a_parity():
    X = np.random.default_rng(0).integers(2, size=(600, 5))
    model = LatticeNetClassifier(depth="auto", n_concepts=8).fit(X, X[:, :3].sum(1) % 2)
    assert (model.depth_, model.purity_, model.score(X, X[:, :3].sum(1) % 2)) == (3, 1.0, 1.0)


def test_the_defaults_learn_a_parity():
    X = np.random.default_rng(0).integers(2, size=(600, 5))
    y = X[:, :3].sum(1) % 2
    assert LatticeNetClassifier().fit(X, y).score(X, y) == 1


def test_weights_count_and_a_refit_is_the_same():
    X, y = np.repeat([[0.0], [1.0]], 40, axis=0), np.tile([0, 1], 40)
    weights = np.where(X[:, 0] == y, 9, 1)
    model = LatticeNetClassifier().fit(X, y, weights)
    assert model.predict_proba(X[[0, -1]])[:, 1] == pytest.approx([0.1, 0.9], abs=0.05)
    assert model.spec == LatticeNetClassifier().fit(X, y, weights).spec


@pytest.mark.parametrize(("neurons", "words"), [("sharp", "No rule found"), ("free", "No concept")])
def test_a_table_that_says_nothing(neurons, words):
    model = LatticeNetClassifier(neurons=neurons).fit(np.ones((40, 2)), [0] * 30 + [1] * 10)
    assert model.predict_proba(np.ones((1, 2)))[0] == pytest.approx([0.75, 0.25], abs=0.005)
    assert words in str(model.rules())


def test_depth_lowers_the_attributes():
    assert [attribute_limit(level, 400) for level in (2, 3, 4, 5)] == [400, 89, 41, 27]


@pytest.mark.parametrize(("name", "floor"), [("titanic", 0.8), ("mammographic", 0.81)])
def test_accuracy_on_the_thesis_tables(shared, name, floor):
    X = pd.read_csv(shared / "data" / "tables" / f"{name}.csv")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    assert cross_val_score(LatticeNetClassifier(), X.drop(columns="target"), X.target, cv=folds).mean() > floor


@pytest.mark.parametrize("setting", [{"depth": 9}, {"depth": "deep"}, {"activation": "relu"}, {"l2": -1}])
def test_bad_settings_are_named(setting):
    with pytest.raises(PellucidError, match=next(iter(setting))):
        LatticeNetClassifier(**setting).fit(*mixed_table(n_rows=50))


def test_command_line_settings():
    method = Method(depth="4", set=("l2=0.5", "negations=false", "start=tiny", "n-concepts=9"))
    assert method.parameters == {"depth": 4, "l2": 0.5, "negations": False, "start": "tiny", "n_concepts": 9}
    with pytest.raises(PellucidError, match="The method rulenet has no setting 'depth'"):
        estimator_for("rulenet", depth=4)
    with pytest.raises(PellucidError, match="with --seed"):
        _ = Method(set=("random_state=1",)).parameters
    with pytest.raises(PellucidError, match="given twice"):
        _ = Method(depth="4", set=("depth=2",)).parameters


@pytest.mark.parametrize("order", [np.sort, np.array])
def test_class_counts_match_a_matrix_product(order):
    rng = np.random.default_rng(0)
    inside, weights = rng.random((9, 500)) < 0.3, rng.random(500)
    y = order(rng.choice([0, 1, 4, 5, 6], 500))
    counts = ClassCounter(pack(inside), y, 7)(weights)
    np.testing.assert_allclose(counts, (inside * weights) @ np.eye(7)[y])
