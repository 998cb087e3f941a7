"""Categories that have an order are cut in it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from exact import assert_page_is_model

import pellucid
from pellucid import PellucidError, RuleNetClassifier

WORDS = ["poor", "fair", "good", "fine", "best"]
BANDS = [
    ["695-699", "700-704", "705-709", "995-999", "1,000-1,004"],
    ["< 1 year", "1 year", "2 years", "9 years", "10+ years"],
    ["under 18", "18 to 24", "25 to 64", "65 to 99", "100 or older"],
    ["$0-$999", "$1,000-$4,999", "$5,000-$9,999", "$10,000-$19,999", "$20,000+"],
]


def table(levels, effects=(-2, -1, 0, 1, 2)):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 5, 2000)
    return np.array(levels)[codes].tolist(), np.take(effects, codes) + rng.logistic(size=2000) > 0


@pytest.mark.parametrize(
    ("levels", "frame", "kinds"),
    [
        (WORDS, lambda x: pd.DataFrame({"x": pd.Categorical(x, WORDS, ordered=True)}), None),
        (WORDS, lambda x: pl.DataFrame({"x": pl.Series(x, dtype=pl.Enum(WORDS))}), None),
        (["A2", "A10", "B1", "B2", "C1"], lambda x: pd.DataFrame({"x": x}), {"x": "ordered"}),
        (["1", "2", "3", "10", "20"], lambda x: pd.DataFrame({"x": list(map(int, x))}), {"x": "ordered"}),
        *((bands, lambda x: pd.DataFrame({"x": x}), None) for bands in BANDS),
    ],
)
def test_an_order_is_kept_and_can_be_made_monotone(levels, frame, kinds, tmp_path):
    x, y = table(levels, (-2, 0.5, -0.5, 1, 2))
    RuleNetClassifier(monotone={"x": 1}, column_types=kinds).fit(frame(x), y).save(tmp_path / "model.json")
    model, rows = pellucid.load(tmp_path / "model.json"), pd.DataFrame({"x": levels})
    assert model.spec.columns[0].levels == tuple(levels)
    for same in (model, model.with_card(model.card()).refit(frame(x), y)):
        points = same.points(rows)
        assert (np.diff(points) >= 0).all()
        assert points[-1] > points[0] + 80
        assert_page_is_model(same, rows)


def test_regrouped_levels_stay_monotone_in_a_refit():
    x, y = table(WORDS, (2, -2, -1, 1, 2))
    X = pd.DataFrame({"x": pd.Categorical(x, WORDS, ordered=True)})
    model = RuleNetClassifier(monotone={"x": 1}).fit(X, y)
    values = ["start", "poor", "fair, good", "fine", "any other", "blank"]
    card = pd.DataFrame({"column": ["", *"xxxxx"], "values": values, "points": 0})
    points = model.with_card(card).refit(X, y).points(pd.DataFrame({"x": WORDS}))
    assert (np.diff(points) >= 0).all()
    assert points[1] == points[2] < points[3] < points[4]


@pytest.mark.parametrize("levels", [WORDS, ["1-5", "3-8", "9-12", "13-14", "15+"], ["A-1", "B-2", "C-3", "D-4", "E-5"]])
def test_other_texts_have_no_order(levels):
    x, y = table(levels)
    with pytest.raises(PellucidError, match="no order"):
        RuleNetClassifier(monotone={"x": 1}).fit(pd.DataFrame({"x": x}), y)


def test_words_cannot_be_put_in_order_on_request():
    x, y = table(WORDS)
    with pytest.raises(PellucidError, match="show no order"):
        RuleNetClassifier(column_types={"x": "ordered"}).fit(pd.DataFrame({"x": x}), y)


def test_a_file_keeps_no_value_of_an_unused_column(tmp_path):
    x, y = table(WORDS)
    X = pd.DataFrame({"x": pd.Categorical(x, WORDS, ordered=True), "band": np.resize(BANDS[1], 2000), "sure": y})
    fit = RuleNetClassifier(1).fit(X, y)
    used = RuleNetClassifier().fit(X[["x", "band"]], y)
    for model in (fit, used.with_card(used.card()[:1])):
        model.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text()
        assert not [value for value in (*WORDS, *BANDS[1]) if f'"{value}"' in text]
