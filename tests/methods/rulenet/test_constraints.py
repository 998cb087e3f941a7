"""Making a rule network obey what is known, and changing it afterwards."""

import numpy as np
import pandas as pd
import pytest
from exact import assert_page_is_model
from sklearn.metrics import recall_score, roc_auc_score
from tables import mixed_table

import pellucid
from pellucid import PellucidError, RuleNetClassifier
from pellucid.cli import main
from pellucid.network.conditions import Blank


def assert_monotone(model, monotone, rng):
    rows = pd.DataFrame(rng.normal(0, rng.choice([1, 1000], (300, 1)), (300, 5)), columns=list("abcde"))
    rows = rows.mask(rng.random(rows.shape) < 0.05)
    for name, direction in monotone.items():
        chances = [
            model.predict_proba(rows.assign(**{name: x}))[:, model.spec.positive]
            for x in [-1e9, *np.linspace(-3, 3, 25), 1e9]
        ]
        assert (direction * np.diff(chances, axis=0) >= -1e-12).all()


@pytest.mark.parametrize("seed", range(16))
def test_monotone_columns_never_move_the_wrong_way(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(3000, 5)), columns=list("abcde"))
    # The truth bends and interacts against the constraints.
    score = (
        X.a + 2 * np.sin(2 * X.a) - X.b + 3 * (X.a > 0) * X.b + 3 * X.c * (X.b < 0) - 3 * (X.d > 0) * (X.a > 1) + X.e
    )
    y = (score + rng.logistic(size=3000) > 0).astype(int)
    X = X.mask(rng.random(X.shape) < 0.05)
    monotone = {name: int(rng.choice([-1, 1])) for name in "abc"[: 1 + seed % 3]}
    model = RuleNetClassifier(20, monotone=monotone, positive=seed % 2, crisp=seed > 11).fit(X, y)
    assert model.n_conditions_ >= 3
    assert_monotone(model, monotone, rng)
    assert_monotone(model.refit(X, 1 - y), monotone, rng)
    assert_monotone(model.drop_line(2), monotone, rng)


def test_true_directions_cost_nothing():
    (X, y), (fresh, truth) = mixed_table(0, 4000), mixed_table(1, 4000)
    free, bound = (
        RuleNetClassifier(positive="b", monotone=m).fit(X, y) for m in (None, {"age": 1, "visits": 1, "income": -1})
    )
    free_auc, bound_auc = (roc_auc_score(truth, model.predict_proba(fresh)[:, 1]) for model in (free, bound))
    assert bound_auc > free_auc - 0.003


def test_cuts_are_kept_as_given():
    X, y = mixed_table()
    model = RuleNetClassifier(cuts={"age": [65.25, 33, 50]}).fit(X, y)
    frame = model.rules().to_frame()
    assert {text.split()[-1] for text in frame.condition[frame.column == "age"] if "blank" not in text} == {
        "33",
        "50",
        "65.25",
    }
    assert_page_is_model(model, X.assign(age=65.25)[:50])


def test_cuts_on_dates():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400)})
    model = RuleNetClassifier(cuts={"day": [pd.Timestamp("2020-07-04")]}).fit(X, X.index % 9 + X.index > 200)
    assert model.rules().lines[1].text.endswith(" 2020-07-04")


@pytest.mark.parametrize("codes", [[-7, -8], {"months": [-8, -7]}])
def test_special_codes_stay_out_of_ramps(codes):
    rng = np.random.default_rng(0)
    months = rng.choice([-7, -8, np.nan, *range(0, 60, 5)], 6000)
    score = np.select([months == -7, months == -8, np.isnan(months)], [3, -3, 0], (months - 27) / 12)
    X = pd.DataFrame({"months": months, "other": rng.random(6000)})
    model = RuleNetClassifier(special_codes=codes, monotone={"months": 1}).fit(X, score + rng.logistic(size=6000) > 0)
    chances = model.predict_proba(pd.DataFrame({"months": [-7, -8, np.nan, -7.5, 0], "other": 0.5}))[:, 1]
    np.testing.assert_allclose(chances, [0.95, 0.05, 0.5, 0.1, 0.1], atol=0.06)
    assert not any("-" in values for values in model.card()["values"] if "code" not in values)
    assert_page_is_model(model, X[:200])


@pytest.mark.parametrize("class_weight", [None, {"a": 1, "b": 9}])
def test_a_least_number_of_rows(class_weight):
    X, y = mixed_table()
    loose, firm = (RuleNetClassifier(20, min_rows=n, class_weight=class_weight).fit(X, y) for n in (1, 400))
    fewest = [
        frame.rows[~frame.condition.str.endswith("is blank")].min()
        for frame in (loose.rules().to_frame(), firm.rules().to_frame())
    ]
    assert fewest[0] < 400 <= fewest[1]
    assert firm.n_conditions_ >= 4


def test_columns_to_leave_out():
    X, y = mixed_table()
    assert "age" not in set(RuleNetClassifier(exclude=["age"]).fit(X, y).rules().to_frame().column)


def test_a_scorecard_scale():
    X, y = mixed_table()
    plain = RuleNetClassifier(positive="a").fit(X, y)
    card = RuleNetClassifier(positive="a", base_score=600, base_odds=50, points_to_double=40).fit(X, y)
    frame = card.rules().to_frame()
    points = frame.points[0] + card.syndromes(X).to_numpy() @ frame.points[1:]
    chances = card.predict_proba(X)
    np.testing.assert_allclose(chances[:, 0] / chances[:, 1], 50 * 2 ** ((points - 600) / 40), rtol=1e-4)
    np.testing.assert_allclose(chances, plain.predict_proba(X), atol=0.02)
    assert_page_is_model(card, X[:100])
    assert_page_is_model(card.refit(*mixed_table(1)).with_base_rate(0.1), X[:100])


@pytest.mark.parametrize("method", ["RuleNet", "FuzzyNet", "LatticeNet"])
def test_a_correction_to_a_base_rate(method):
    X, y = mixed_table()
    model = getattr(pellucid, f"{method}Classifier")(positive="b").fit(X, y)
    odds = (y == "b").sum() / (y == "a").sum()
    corrected = model.with_base_rate(0.3).with_base_rate(0.1)
    before, after = model.predict_proba(X), corrected.predict_proba(X)
    np.testing.assert_allclose(after[:, 1] / after[:, 0], before[:, 1] / before[:, 0] / odds / 9, rtol=0.04)
    assert str(corrected.rules()).count("corrected to") == 1


def test_cutoffs_by_costs_and_recall(tmp_path):
    X, y = mixed_table()
    model = RuleNetClassifier(positive="b").fit(X, y)
    assert model.with_cutoff(costs=(1, 4)).spec.cutoff == 0.2
    for recall in (0.5, 0.9, 1):
        model.with_cutoff(recall=recall, X=X, y=y).save(tmp_path / "model.json")
        assert (
            recall <= recall_score(y, pellucid.load(tmp_path / "model.json").predict(X), pos_label="b") < recall + 0.03
        )


def cuts(model):
    tests = zip(model.rules().to_frame().name[1:], model.spec.scorecard.lines, strict=True)
    return [name for name, line in tests if not isinstance(line.condition, Blank)]


def test_drop_a_line_and_refit():
    (X, y), (fresh, truth) = mixed_table(), mixed_table(1, 4000)
    model = RuleNetClassifier(effort="quick").fit(X, y)
    frame = model.rules().to_frame()
    parent = frame.parent.max()
    smaller = model.drop_line(parent)
    left = [name for name in cuts(model) if not name.startswith(frame.name[parent])]
    assert cuts(smaller) == left != cuts(model)
    refitted = smaller.refit(fresh, truth)
    assert cuts(refitted) == left
    assert refitted.predict_proba(fresh)[:, 1].mean() == pytest.approx((truth == "b").mean(), abs=0.005)
    assert_page_is_model(refitted, X[:100])
    np.testing.assert_allclose(model.refit(X, y).predict_proba(X), model.predict_proba(X), atol=0.01)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"monotone": {"agee": 1}}, "Did you mean 'age'"),
        ({"monotone": {"region": 1}}, "holds text"),
        ({"monotone": {"age": 1}}, "Give positive"),
        ({"monotone": {"age": 2}}, "Give 1 or -1"),
        ({"cuts": {"age": ["old"]}}, "Give 1 to 100 numbers"),
        ({"special_codes": {"owner": [1]}}, "holds text"),
        ({"exclude": ["incom"]}, "Did you mean 'income'"),
    ],
)
def test_bad_constraints_say_what_to_do(parameters, message):
    with pytest.raises(PellucidError, match=message):
        RuleNetClassifier(**parameters).fit(*mixed_table(0, 200))


def test_on_the_command_line(tmp_path, capsys):
    X, y = mixed_table()
    data, first, second = (str(tmp_path / name) for name in ("t.csv", "a.json", "b.json"))
    X.assign(outcome=y, visits=X.visits.fillna(-7)).to_csv(data, index=False)
    options = "--positive b --monotone income=down --cuts age=40,60 --special-codes -7,-8 --min-rows 50 --exclude noise"
    options += " --base-score 600 --base-odds 50 --points-to-double 40 --recall 0.9"
    assert main(["fit", data, "--target", "outcome", "--out", first, *options.split()]) == 0
    model = pellucid.load(first)
    assert "code -7" in capsys.readouterr().out
    assert model.spec.cutoff < 0.45
    changes = ["--drop-line", "1", "--refit", "--base-rate", "0.1", "--costs", "1", "9"]
    assert main(["edit", first, "--out", second, "--data", data, *changes]) == 0
    assert pellucid.load(second).n_conditions_ < model.n_conditions_
    assert pellucid.load(second).spec.cutoff == 0.1
    assert main(["edit", first, "--out", first]) == 2
