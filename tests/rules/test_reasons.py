import io
import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from tables import mixed_table

import pellucid
from pellucid import PellucidError, PellucidWarning, RuleNetClassifier
from pellucid.cli import main
from pellucid.model import Model
from pellucid.network.conditions import Category, Code, Ramp, Step
from pellucid.network.graph import Network, Number, Unit, weighted_sum
from pellucid.network.summaries import summarize
from pellucid.rules import changes
from pellucid.scorecard.card import Line, Scorecard
from pellucid.scorecard.counting import tallied
from pellucid.spec.model import Recipe, Spec
from pellucid.table.examples import Examples
from pellucid.table.schema import Column, Table

COLUMNS = (Column("debt", "number"), Column("late", "number"), Column("home", "category", ("own", "rent", "other")))
ROWS = np.array(list(itertools.product(range(20), [-7, 0, 1, 2, 3], range(3))))
DEBT, LATE, RENT = Ramp(0, 5, 15), Step(1, 1, special=(-7.0,)), Category(2, (1,))


def model_of(body):
    network = body.network
    n_classes = len(network.outputs)
    table = Table(COLUMNS, (ROWS[:, 0] * 1.0, ROWS[:, 1] * 1.0, ROWS[:, 2].astype(np.int32)), len(ROWS))
    examples = Examples(table, np.arange(len(ROWS)) % n_classes, np.ones(len(ROWS)), n_classes)
    classes, rows = ("good", "bad", "worse")[:n_classes], tuple(examples.class_weights.tolist())
    positive = 1 if n_classes == 2 else None
    spec = Spec(2, "risk", classes, rows, COLUMNS, tallied(body, examples, positive), Recipe("rulenet", {}), positive)
    return Model(replace(spec, summaries=summarize(network, examples)))


@pytest.fixture(scope="module")
def loans():
    lines = [(DEBT, None, 40), (RENT, 0, 30), (LATE, None, 20), (Code(1, -7.0), None, -50)]
    return model_of(Scorecard((0, -35), tuple(Line(c, (0, points), p) for c, p, points in lines)))


def test_reasons_are_points_less_their_training_mean(loans):
    found = loans.explain({"debt": [15, 0], "late": [2, 0], "home": ["rent", "own"]})
    assert found.prediction.tolist() == ["bad", "good"]
    assert found.iloc[0, 4:].tolist() == ["debt and home", 25.25, "late", 22, "debt", 21]
    assert found.iloc[1, 4:8].tolist() == ["debt", 19, "debt and home", 4.75]
    assert found.iloc[1, 8:].isna().all()
    adverse = loans.explain({"debt": 0, "late": 0, "home": "own"}, 2, outcome="bad")
    assert adverse.iloc[0, 4:6].tolist() == ["late", 2]


def test_ties_go_in_page_order_and_names_are_the_users():
    lines = (Line(Step(0, 9), (0, 8), None, "Much debt"), Line(Step(1, 1), (0, 4 / 0.6)))
    found = model_of(Scorecard((0, 0), lines)).explain({"debt": 12, "late": 3}, 2)
    assert found.iloc[0, 4:].tolist() == ["Much debt", 4, "late", 4]


def test_an_account_adds_up(loans):
    page = loans.explain_row({"debt": 10, "late": 2, "home": "rent"}, ["debt"])
    assert page.to_frame().points.tolist() == [-35, 20, 20, 15, 20]
    assert page.chances["bad"] == pytest.approx(2 / 3)
    assert page.change.values == {"debt": 7}
    assert "With debt at 7 (now 10), the prediction would be good" in str(page)
    assert "No change to late" in str(loans.explain_row({"debt": 19, "late": 2, "home": "rent"}, ["late"]))


@pytest.mark.parametrize("seed", range(12))
def test_a_change_flips_and_none_is_smaller(seed, monkeypatch):
    rng, n_classes = np.random.default_rng(seed), 2 + seed % 2
    shape = [(DEBT, None), (RENT, 0), (LATE, None), (Step(0, 12), 2), (Code(1, -7.0), None), (RENT, None)]
    points = rng.integers(-30, 30, (len(shape), n_classes))
    points = points - points[:, :1] if n_classes == 2 else points
    lines = tuple(Line(c, tuple(own), parent) for (c, parent), own in zip(shape, points.tolist(), strict=True))
    model = model_of(Scorecard((0,) * n_classes, lines))
    if n_classes == 2:
        model = model.with_cutoff(0.4)
        monkeypatch.setattr(changes, "FULL_GRID", 10)
    X = pd.DataFrame({"debt": ROWS[:, 0], "late": ROWS[:, 1], "home": np.array(COLUMNS[2].levels)[ROWS[:, 2]]})
    predicted, spreads = model.predict(X), [s.spread for s in model.spec.summaries.columns]
    for k in rng.choice(np.flatnonzero(ROWS[:, 1] >= 0), 12):
        outcome = "worse" if n_classes == 3 and k % 2 else None
        change = model.smallest_change(X.iloc[k], list(X), outcome)
        works = (predicted == outcome if outcome else predicted != predicted[k]) & (ROWS[:, 1] >= 0)
        if not works.any():
            assert change is None
            continue
        moves = np.abs(ROWS[works] - ROWS[k]) / spreads
        moves[:, 2] = moves[:, 2] > 0
        best = min(zip((moves > 0).sum(1), moves.sum(1), strict=True))
        assert (len(change.values), change.distance) == pytest.approx(best)
        assert (
            model.predict(X.iloc[k].to_dict() | change.values)[0] == change.prediction == (outcome or change.prediction)
        )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_changes_flip_a_fitted_model(n_classes):
    X, y = mixed_table(n_classes=n_classes)
    X["age"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((10 * X.age).round(), "D")
    model = RuleNetClassifier().fit(X, y)
    for k, before in enumerate(model.predict(X[:30])):
        change = model.smallest_change(X.iloc[[k]], list(X))
        assert model.predict(X.iloc[[k]].assign(**change.values))[0] == change.prediction != before
        assert all(value == round(value) for value in change.values.values() if isinstance(value, float))


def test_other_networks_say_that_reasons_do_not_add_up():
    nodes = (Number(0), Number(1), Unit((0, 1), join="product"), weighted_sum([]), weighted_sum([(2, 1)]))
    model = model_of(Network(nodes, (3, 4), np.log(2) / 20))
    debt, late = (summary.reference for summary in model.spec.summaries.columns)
    with pytest.warns(PellucidWarning, match="do not add up"):
        found = model.explain({"debt": 12, "late": 3}, 2)
    assert found.iloc[0, 3:].tolist() == ["late", 36 - 12 * late, "debt", 36 - 3 * debt]
    assert "add up" in model.explain_row({"debt": 12, "late": 3}).legend[-1]
    with pytest.raises(PellucidError, match="Only a rule network"):
        model.smallest_change({"debt": 12, "late": 3}, ["debt"])


def test_summaries_are_weighted_and_hold_no_extreme():
    rng = np.random.default_rng(0)
    values, weights = np.append(rng.lognormal(size=699), np.nan), rng.integers(1, 4, 700)
    examples = Examples(Table(COLUMNS[:1], (values,), 700), np.zeros(700, int), weights * 1.0, 2)
    network = Scorecard((0, 0), (Line(Ramp(0, 0, 3), (0, 40)),)).network
    found = summarize(network, examples)
    rows = examples.take(np.repeat(np.arange(700), weights))
    assert found == summarize(network, Examples(rows.table, rows.y, np.ones(len(rows)), 2))
    (summary,) = found.columns
    assert not {summary.low, summary.high, summary.reference, *summary.bins.edges} & set(values)
    assert np.nanmin(values) < summary.low < summary.reference < summary.high < np.nanmax(values)
    counts = np.bincount(np.searchsorted(summary.bins.edges, values[:-1]), weights[:-1])
    assert summary.bins.shares == pytest.approx(counts / weights.sum(), abs=1e-6)
    assert summary.bins.shares == pytest.approx([0.1] * 10, abs=0.04)
    assert sum(found.chances[1].shares) == pytest.approx(1, abs=1e-5)


def test_mistakes_are_named(loans):
    row = {"debt": 10, "late": 2, "home": "rent"}
    for call, message in [
        (lambda: loans.explain(row, 0), "from 1 to 100"),
        (lambda: loans.explain(row, outcome="bda"), "no class"),
        (lambda: loans.explain_row([row, row]), "one row"),
        (lambda: loans.smallest_change(row, ["dept"]), "Did you mean 'debt'"),
    ]:
        with pytest.raises(PellucidError, match=message):
            call()


def test_command(loans, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loans.save("m.json")
    assert pellucid.load("m.json").spec.summaries == loans.spec.summaries
    (tmp_path / "t.csv").write_text("debt,late,home\n0,0,own\n10,2,rent\n")
    command = ["explain", "m.json", "t.csv"]
    assert main(command) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out)).reason_1.tolist() == ["debt", "late"]
    assert main([*command, "--row", "2", "--changeable", "debt", "home"]) == 0
    assert "With debt at 7" in capsys.readouterr().out
    for wrong in (["--row", "3"], ["--row", "0"], ["--changeable", "debt"], ["--outcome", "x"]):
        assert main([*command, *wrong]) == 2
    code = f"import sys, pellucid.cli as c; c.main({command}); assert not {{'numba', 'sklearn'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def reasons_of(model, rows, outcome):
    return model.explain(rows, 2, outcome)[["reason_1", "reason_2"]].fillna("").to_numpy().tolist()


def test_a_reason_has_the_name_of_the_line_that_applied():
    lines = (
        Line(Step(0, 2, above=False), (0, 20), None, "Score far too low"),
        Line(Step(0, 6, above=False), (0, 20), None, "Score too low"),
        Line(Step(0, 15), (0, -30), None, "Excellent score"),
    )
    model = model_of(Scorecard((0, 0), lines))
    assert reasons_of(model, {"debt": [1, 5]}, "bad") == [["Score far too low", ""], ["Score too low", ""]]
    assert reasons_of(model, {"debt": [10, 19]}, "good") == [["debt", ""], ["Excellent score", ""]]


def test_a_reason_says_the_code(loans):
    assert loans.explain({"debt": 10, "late": -7, "home": "own"}, 1).reason_1[0] == "late is code -7"


def test_a_blank_that_training_never_saw_is_no_reason(loans):
    row = {"debt": None, "late": 2, "home": "own"}
    with pytest.warns(PellucidWarning, match=r"Training had no blank in 'debt' \(1 row\)"):
        assert reasons_of(loans, row, "good") == [["", ""]]
    with pytest.warns(PellucidWarning, match="Training had no blank"):
        loans.predict(row)


@pytest.mark.filterwarnings("ignore:This model is not a sum")
@pytest.mark.parametrize("method", [RuleNetClassifier, pellucid.LatticeNetClassifier])
def test_a_reason_says_blank(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"glucose": rng.normal(100, 20, 600).round()}).mask(rng.random((600, 1)) < 0.2)
    y = (X.glucose.isna() | (X.glucose > 120)) ^ (rng.random(600) < 0.1)
    found = method().fit(X, y).explain({"glucose": [None, 150]}, 1)
    assert found.reason_1.tolist() == ["glucose is blank", "glucose"]


@pytest.mark.filterwarnings("ignore:Training had no blank")
def test_one_blank_is_not_both_over_and_under():
    guards = Step(0, 15, blank=1), Step(0, 3, above=False, blank=1)
    lines = Line(guards[0], (0, 5)), Line(RENT, (0, 9), 0), Line(guards[1], (0, 5)), Line(LATE, (0, 9), 2)
    page = model_of(Scorecard((0, 0), lines)).explain_row({"debt": None, "late": 2, "home": "rent"})
    assert page.to_frame().name.tolist()[2:4] == ["home, as debt is blank", "late, as debt is blank"]


@pytest.mark.parametrize(("code", "words"), [(np.nan, "blank"), (-9, "code -9")])
def test_rows_with_no_record_say_so(shared, code, words):
    table = pd.read_csv(shared / "data/tables/heloc.csv")
    X = table.drop(columns="target")
    X, absent = X.fillna(code), X.isna().all(axis=1)
    codes = {name: [code] for name in X} if code < 0 else None
    model = RuleNetClassifier(effort="quick", special_codes=codes).fit(X[::3], table.target[::3])
    found = model.explain(X[absent], 4, "Bad").filter(like="reason").stack().dropna()
    assert len(found) and found.str.endswith(words).all()
