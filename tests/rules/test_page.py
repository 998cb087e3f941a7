"""The print is the model."""

import re

import numpy as np
import pandas as pd
import pytest
from exact import assert_page_is_model
from tables import mixed_table

from pellucid import RuleNetClassifier


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_the_page_gives_the_probabilities(seed, n_classes):
    X, y = mixed_table(seed, n_classes=n_classes)
    model = RuleNetClassifier(max_conditions=5 + 3 * seed, crisp=seed == 5).fit(X, y)
    assert ("slope" in set(model.card()["shape"])) == (seed != 5)
    fresh, _ = mixed_table(seed + 100, 300)
    fresh.loc[:20, ["income", "owner"]] = None  # blanks that training never saw
    assert_page_is_model(model, fresh)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_no_line_is_redundant(seed, n_classes):
    X, y = mixed_table(seed, n_classes=n_classes)
    model = RuleNetClassifier(20).fit(X, y)
    lines, shares = model.rules().to_frame()[1:], model.syndromes(X)
    shares = shares.loc[:, ~lines.condition.str.endswith("is blank").to_numpy()].assign(start=1)
    assert np.linalg.matrix_rank(shares) == shares.shape[1]
    assert (lines.filter(regex="^points").any(axis=1) | lines.line.isin(lines.parent)).all()


def test_dates_print_as_dates():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 800), "D")})
    model = RuleNetClassifier().fit(X, X.opened > "2021-03-14")
    assert " 2021-03-1" in model.rules().lines[1].text
    assert_page_is_model(model, X)


@pytest.mark.parametrize(
    ("values", "cut", "printed"),
    [([0.011, 0.012, 0.013, 0.014], 0.012, "0.012"), (1e12 + np.array([0, 10, 20, 30]), 1e12 + 15, "1000000000010")],
)
def test_cuts_have_the_digits_they_need(values, cut, printed):
    X = pd.DataFrame({"x": np.tile(values, 25)})
    model = RuleNetClassifier().fit(X, X.x > cut)
    assert model.rules().lines[1].text == f"IF x is over {printed}"
    on_cut = float(printed)
    edge = pd.DataFrame({"x": [np.nextafter(on_cut, 0), on_cut, np.nextafter(on_cut, np.inf)]})
    assert model.predict(edge).tolist() == [False, False, True]
    assert_page_is_model(model, edge if on_cut % 1 else edge.round())


@pytest.mark.parametrize("name", ["2nd loan", "a<=b", "order", 'x"y', "[low]", "<b>", "Возраст"])
def test_names_are_data(name):
    X = pd.DataFrame({name: ["O'Neil"] * 30 + ["Smith", "Jones"] * 30})
    rules = RuleNetClassifier().fit(X, X[name] == "O'Neil").rules()
    assert re.search(rf"\n{re.escape(name)} +O'Neil ", str(rules))
    assert f"IF {name} is O'Neil" in str(rules.as_lines)
    assert "<b>" not in rules._repr_html_()


def test_a_name_cannot_forge_a_line():
    X = pd.DataFrame({"a\nIF b\x1b[2J": [0, 1] * 30})
    page = str(RuleNetClassifier().fit(X, [0, 1] * 30).rules())
    assert "\x1b" not in page
    assert "\nIF b" not in page


def test_rules_as_a_table():
    X, y = mixed_table()
    model = RuleNetClassifier(positive="b").fit(X, y)
    frame = model.rules().to_frame()
    points = frame.points[0] + model.syndromes(X).to_numpy() @ frame.points[1:]
    np.testing.assert_allclose(1 / (1 + 2 ** (-points / 20)), model.predict_proba(X)[:, 1])
    np.testing.assert_allclose(frame.rows[1:], (model.syndromes(X) > 0).sum())
    assert frame.rate[0] == (y == "b").mean()
