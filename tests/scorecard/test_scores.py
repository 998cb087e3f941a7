"""The total as a result, cut-offs on it, and bedside scores."""

import numpy as np
import page_reader
import pytest
from cards import fitted, fresh_rows, rich_table
from exact import assert_page_is_model

import pellucid
from pellucid import PellucidError, RuleNetClassifier

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.PellucidWarning")
FRESH = fresh_rows()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_total_is_that_of_the_card(n_classes):
    model = fitted(0, n_classes)
    by_hand = [list(row.values()) for row in page_reader.totals(str(model.rules()), FRESH.to_dict("records"))]
    np.testing.assert_allclose(model.points(FRESH), np.squeeze(by_hand), atol=1e-9)
    np.testing.assert_allclose(model.explain(FRESH).filter(regex="^score"), by_hand, atol=1e-9)
    lines = model.explain_row(FRESH.iloc[30]).to_frame().filter(regex="^points")
    np.testing.assert_allclose([lines[:-1].sum(), lines.iloc[-1]], [by_hand[30]] * 2, atol=1e-9)


@pytest.mark.parametrize("options", [{"max_points": 5}, {"crisp": True, "base_score": 600, "base_odds": 50}])
@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_cutoff_score_flags_that_total_and_those_above(options, positive, tmp_path):
    model = fitted(positive=positive, **options)
    totals = model.points(FRESH)
    for score in np.quantile(totals, [0.2, 0.5, 0.8], method="nearest"):
        model.with_cutoff(score=score).save(tmp_path / "model.json")
        strict = pellucid.load(tmp_path / "model.json")
        assert ((strict.predict(FRESH) == positive) == (totals >= score)).all()
        assert f"Predict {positive} from a total of {score:g} up" in str(strict.rules())
    for score in (1e6, np.nan):
        with pytest.raises(PellucidError, match="scale"):
            model.with_cutoff(score=score)


def assert_is_bedside(model, limit):
    card = model.card()[1:]
    assert set(card["shape"]) == {"flat"}
    assert set(card.when) == {""}
    for name in card.filter(regex="^points"):
        assert set(card[name]) <= set(range(limit + 1))
        assert (card.groupby("column")[name].min() == 0).all()
    assert_page_is_model(model, FRESH)


@pytest.mark.parametrize("limit", [1, 3, 10])
@pytest.mark.parametrize(("n_classes", "positive"), [(2, "no"), (2, "yes"), (3, None)])
def test_bedside_points_run_from_zero_to_the_limit(limit, n_classes, positive):
    model = fitted(1, n_classes, max_points=limit, positive=positive)
    X, y = rich_table(1, 3000, n_classes)
    refitted = model.refit(X, y)
    assert_is_bedside(model, limit)
    assert_is_bedside(refitted, limit)
    rates = [(y == label).mean() for label in model.classes_]
    np.testing.assert_allclose(refitted.predict_proba(X).mean(axis=0), rates, atol=0.02 if positive else 0.15)


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_base_rate_moves_a_bedside_key_and_not_its_points(positive):
    model = fitted(max_points=5, positive=positive)
    rare, k = model.with_base_rate(0.05), model.spec.positive
    np.testing.assert_array_equal(rare.points(FRESH), model.points(FRESH))
    before, after = (m.predict_proba(FRESH) for m in (model, rare))
    factor = 0.05 / 0.95 * model.spec.class_rows[1 - k] / model.spec.class_rows[k]
    np.testing.assert_allclose(after[:, k] / after[:, 1 - k], factor * before[:, k] / before[:, 1 - k], rtol=0.01)
    assert_is_bedside(rare, 5)


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_bedside_score_stays_monotone(positive):
    X, y = rich_table()
    sign = 1 if positive == "yes" else -1
    model = RuleNetClassifier(max_points=4, positive=positive, monotone={"age": sign, "visits": -sign}).fit(X, y)
    for same in (model, model.refit(X, y.map({"no": "yes", "yes": "no"}))):
        for name, direction, values in (("age", sign, range(10, 100, 3)), ("visits", -sign, range(9))):
            assert (
                direction * np.diff([same.points(FRESH[:3].assign(**{name: x})) for x in values], axis=0) >= 0
            ).all()


@pytest.mark.parametrize("options", [{}, {"max_points": 5}, {"base_score": 600, "base_odds": 50}])
def test_simplify_keeps_the_card_and_its_scale(options):
    model = fitted(1, **options)
    small = pellucid.simplify(model, *rich_table(1), max_conditions=3)
    assert 0 < small.n_conditions_ <= 3 < model.n_conditions_
    assert_page_is_model(small, FRESH)
    assert small.card().rows.notna().all()
    assert ("600 is odds of 50 to 1" in str(small.rules())) == ("base_score" in options)
    if "max_points" in options:
        assert_is_bedside(small, 5)
