import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from saved_models import FILES, ROWS
from scipy.stats import binom, chi2_contingency
from sklearn.metrics import roc_auc_score
from tables import mixed_table

import pellucid
from pellucid.cli import main
from pellucid.review.monitoring import shift


@pytest.fixture(scope="module")
def model():
    return pellucid.RuleNetClassifier().fit(*mixed_table(0, 3000))


@pytest.fixture
def run(model, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")

    def run(table, *options):
        table.to_csv("new.csv", index=False)
        return main(["monitor", "model.json", "new.csv", *options]), *capsys.readouterr()

    return run


def column(found, name):
    return next(check for check in found.columns if check.name == name)


def test_psi_by_hand():
    assert shift.psi(np.array([50.0, 50, 0]), np.array([20.0, 60, 0])) == pytest.approx(0.25 * np.log(3))
    assert shift.psi(np.array([99_999.0, 1]), np.array([100.0, 0])) < 1e-9


def test_full_bins_give_the_textbook_g_test():
    table = np.array([[300.0, 200, 500, 100], [140, 120, 230, 60]])
    expected = chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert shift.p_value(*table) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(("n_training", "n_now"), [(100, 100), (100, 100_000), (100_000, 100), (1000, 1000)])
def test_many_rare_categories_are_no_drift(n_training, n_now):
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 201)
    chances = []
    for _ in range(60):
        training, now = (rng.multinomial(n, shares / shares.sum()).astype(float) for n in (n_training, n_now))
        chances.append(shift.p_value(training[training > 0], now[training > 0], now[training == 0].sum()))
    assert np.mean(np.array(chances) < 0.01) < 0.04


@pytest.mark.parametrize(("n_rows", "n_seeds"), [(100, 30), (1000, 10), (100_000, 1)])
def test_quiet_on_fresh_rows_and_loud_on_a_shift(model, n_rows, n_seeds):
    tables = [mixed_table(seed, n_rows)[0] for seed in range(1, n_seeds + 1)]
    quiet = [X for X in tables if not pellucid.monitor(model, X).drifted]
    assert len(quiet) > 0.95 * n_seeds
    for X in quiet:
        flagged = pellucid.monitor(model, X.assign(age=X.age + 25)).flagged
        assert set(flagged) - {"chance of a", "chance of b"} == {"age"}


def test_a_small_training_table_is_noisy_too():
    X, _ = mixed_table(99, 20_000)
    found = [pellucid.monitor(pellucid.RuleNetClassifier().fit(*mixed_table(seed, 100)), X) for seed in range(8)]
    assert not any(drift.drifted for drift in found)
    assert any("may be noise" in str(drift) for drift in found)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_training_rows_have_no_psi_and_measures_match_scikit_learn(n_classes):
    X, y = mixed_table(0, 1500, n_classes)
    X.loc[:99, "age"] = -1
    fitted = pellucid.RuleNetClassifier(special_codes={"age": [-1]}).fit(X, y)
    found = pellucid.monitor(fitted, X, y)
    assert len(found.scores) == (1 if n_classes == 2 else 4)
    assert max(check.psi for check in (*found.scores, *found.columns, *found.blocks)) < 1e-8
    assert max(abs(x) for block in found.blocks for row in block.rows for x in row.points.values()) < 1e-4
    assert found.performance.accuracy == pytest.approx(fitted.score(X, y))
    assert found.performance.auc == pytest.approx(roc_auc_score(pd.get_dummies(y), fitted.predict_proba(X)), abs=3e-4)


def test_many_columns_do_not_add_up_to_an_alarm():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 40))
    wide = pellucid.LatticeNetClassifier().fit(X, X.sum(axis=1) > 0)
    found = [pellucid.monitor(wide, rng.normal(size=(100, 40))) for _ in range(20)]
    assert len(found[0].columns) >= 20
    assert sum(drift.drifted for drift in found) <= 1


def test_new_categories_and_blanks(model):
    X, _ = mixed_table(1, 1000)
    X.loc[:199, "region"], X.loc[:299, "owner"] = "abroad", None
    found = pellucid.monitor(model, X)
    assert (column(found, "region").new, column(found, "owner").blank) == (0.2, 0.3)
    assert {"region", "owner"} <= set(found.flagged)


def test_edited_models(model):
    X, _ = mixed_table(0, 3000)
    assert pellucid.monitor(model.with_base_rate(0.05), X).scores[0].psi < 1e-8
    found = pellucid.monitor(model.drop_line(1), X)
    assert not found.scores
    assert "The score is not checked" in str(found)


def test_the_command_streams_to_the_same_result(model, run):
    X, y = mixed_table(1, 25_000)
    y[:5000], weights = None, np.arange(len(y)) % 3 * (np.arange(len(y)) < 20_000)
    status, out, _ = run(X.assign(outcome=y, w=weights), "--json", "--weight", "w")
    found, expected = json.loads(out), pellucid.monitor(model, X, y, weights).to_dict()
    assert (status, found["drifted"], found["n_rows"]) == (0, False, 25_000)
    assert found["performance"] == pytest.approx(expected["performance"])
    assert found["performance"]["n_rows"] == np.count_nonzero(weights[5000:])
    assert [c["psi"] for c in found["columns"]] == pytest.approx([c["psi"] for c in expected["columns"]])


def test_exit_statuses(run):
    X, _ = mixed_table(1, 2000)
    older = X.assign(age=X.age + 10)
    status, out, err = run(older)
    assert (status, "DRIFT" in out, "Accuracy is not measured" in err) == (1, True, True)
    assert run(older, "--threshold", "2")[0] == 0
    for table, options, message in [
        (X[:0], [], "no rows"),
        (X.drop(columns="age"), [], "lacks 1 column"),
        (X, ["--tolerance", "0.5"], "tolerance"),
        (X, ["--group-by", "who"], "no column 'who'"),
        (X, ["--out", "new.csv"], "would replace the input"),
        (X, ["--target", "label"], "no column 'label'"),
        (X, ["--threshold", "nan"], "threshold"),
        (X.assign(w=[1, 1, -1, None] * 500), ["--weight", "w"], "Row 3 needs a weight"),
        (X, ["--alpha", "5"], "alpha"),
    ]:
        status, _, err = run(table, *options)
        assert (status, message in err) == (2, True)


def test_the_command_needs_no_training_library(run):
    X, y = mixed_table(1, 200)
    run(X.assign(outcome=y))
    code = (
        "import sys; from pellucid.cli import main; status = main(['monitor', 'model.json', 'new.csv']);"
        "sys.exit(status or any(name in sys.modules for name in ('numba', 'sklearn')))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, timeout=60)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_rows_of_the_card_add_up_to_the_shift_in_the_mean_score(n_classes):
    (X, y), (new, _) = mixed_table(0, 1500, n_classes), mixed_table(1, 800, n_classes)
    new, weights = new.assign(age=new.age + 12, owner="no"), np.arange(800) % 3 + 0.5
    fitted = pellucid.RuleNetClassifier(effort="quick").fit(X, y)
    found = pellucid.monitor(fitted, new, sample_weight=weights)
    moved = np.average(fitted.points(new), 0, weights) - np.mean(fitted.points(X), 0)
    assert list(found.points.values()) == pytest.approx(np.atleast_1d(moved), abs=1e-4)
    for name, total in found.points.items():
        assert sum(row.points[name] for block in found.blocks for row in block.rows) == pytest.approx(total, abs=1e-3)


def test_it_says_which_row_moved_and_by_how_many_points():
    X = pd.DataFrame({"home": ["own"] * 300 + ["rent"] * 100})
    y = [0] * 270 + [1] * 30 + [0] * 30 + [1] * 70
    fitted = pellucid.RuleNetClassifier().fit(X, y)
    gap = np.ptp(fitted.points(X))
    found = pellucid.monitor(fitted, X[200:])
    rows = {row.name.split(",")[0]: row for row in found.blocks[0].rows}
    assert (rows["rent"].training, rows["rent"].now) == (0.25, 0.5)
    assert (rows["rent"].points["score"], rows["own"].points["score"]) == pytest.approx((gap * 3 / 16, gap / 16))
    assert f"The mean score is {gap / 4:.1f} points higher" in str(found)
    assert "went from 25.0% to 50.0%" in str(found)


@pytest.mark.parametrize("declared", [False, True])
def test_codes_that_turn_into_blanks_and_a_higher_bad_rate_are_seen(shared, declared):
    table = pd.read_csv(shared / "data/tables/heloc.csv").sample(frac=1, random_state=0)
    X, y = table.drop(columns="target"), table.target
    codes = {name: [-7, -8] for name in X} if declared else None
    fitted = pellucid.RuleNetClassifier(effort="quick", special_codes=codes).fit(X[:4000], y[:4000])
    assert not pellucid.monitor(fitted, X[4000:], y[4000:]).drifted
    found = pellucid.monitor(fitted, X[4000:].replace([-7, -8], np.nan))
    assert "MSinceMostRecentInqexcl7days" in found.flagged
    assert next(check for check in found.columns if check.name == "MSinceMostRecentInqexcl7days").drifted
    assert '"blank" went from 5.8% to 28.3%' in str(found)
    worse = y[4000:].mask(np.arange(len(y) - 4000) % 25 < 13, "Bad")
    assert ((y == "Bad").mean(), (worse == "Bad").mean()) == pytest.approx((0.52, 0.77), abs=0.01)
    assert pellucid.monitor(fitted, X[4000:], worse).flagged == ["rate of Good"]


@pytest.mark.parametrize("method", [pellucid.RuleNetClassifier, pellucid.FuzzyNetClassifier])
def test_a_top_tenth_in_another_unit_is_seen(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.lognormal(10, 0.6, 3000).round()})
    fitted = method().fit(X[:2000], X.income[:2000] * rng.lognormal(0, 0.4, 2000) < 15_000)
    new = X[2000:]
    assert not pellucid.monitor(fitted, new).drifted
    found = pellucid.monitor(fitted, new.mask(new > new.quantile(0.9), new * 1000))
    assert "income" in found.flagged
    assert {one.name: one.now for one in found.columns[0].bins}["far above training's range"] == 0.1


def test_a_rate_has_the_binomial_tail():
    assert shift.rate_p_value(0.3, 0.2, 50) == pytest.approx(2 * binom.sf(14, 50, 0.2))
    assert shift.rate_p_value(0.0, 0.2, 50) == pytest.approx(2 * 0.8**50)


def test_a_change_in_the_outcomes_sets_the_exit_status(model, run):
    X, y = mixed_table(1, 2000)
    worse = y.mask(np.arange(2000) % 2 == 0, "b")
    assert run(X.assign(outcome=y))[0] == 0
    status, out, _ = run(X.assign(outcome=worse), "--json")
    found, positive = json.loads(out), model.spec.classes[model.spec.positive]
    assert (status, found["flagged"]) == (1, [f"rate of {positive}"])
    chances, (rate,) = model.predict_proba(X)[:, model.spec.positive], found["outcomes"]
    bands = np.searchsorted(model.spec.summaries.chances[model.spec.positive].edges, chances)
    rows = pd.DataFrame({"expected": chances, "seen": worse == positive})
    np.testing.assert_allclose(pd.DataFrame(rate["bands"])[["expected", "seen"]], rows.groupby(bands).mean())
    assert (rate["overall"]["expected"], rate["overall"]["seen"]) == pytest.approx(rows.mean().tolist())
    status, out, _ = run(X.assign(outcome=worse), "--json", "--tolerance", "inf")
    assert (status, json.loads(out)["tolerance"]) == (0, None)


def test_bands_that_err_in_opposite_ways_are_seen(model):
    X, y = mixed_table(1, 2000)
    (rate,) = pellucid.monitor(model, X, y.sample(frac=1, random_state=0).to_numpy()).outcomes
    assert (rate.drifted, rate.overall.drifted, rate.bands[0].drifted) == (True, False, True)


def test_an_unknown_label_is_counted(run):
    X, y = mixed_table(1, 500)
    y[:7], y[7:10] = "pending", None
    status, out, _ = run(X.assign(outcome=y), "--json")
    found = json.loads(out)
    assert (status, found["unknown_labels"], found["performance"]["n_rows"]) == (0, 7, 490)
    assert "'pending' (7)" in found["notes"][0]


def test_repeating_people_adds_no_evidence(run):
    X, y = mixed_table(1, 60)
    once = X.assign(outcome=y, who=[f"p{k}" for k in range(60)])
    often = pd.concat([once] * 400)
    assert run(often)[0] == 1
    single, grouped = (json.loads(run(table, "--json", "--group-by", "who")[1]) for table in (once, often))
    assert (grouped["drifted"], grouped["effective_rows"]) == (False, 60)
    assert [c["p_value"] for c in grouped["columns"]] == pytest.approx([c["p_value"] for c in single["columns"]])


def drawn(seed, n_people, design):
    X, y = mixed_table(seed, n_people)
    rng = np.random.default_rng(seed + 10**6)
    if design == "people":
        rows = np.repeat(np.arange(n_people), rng.integers(1, 9, n_people))
        return X.iloc[rows].assign(patient_id=rows), y.iloc[rows], None
    if design == "strata":
        south = (X.region == "south").to_numpy()
        kept = ~south | (rng.random(n_people) < 0.1)
        return X[kept], y[kept], np.where(south, 105, 10.5)[kept]
    return X, y, rng.lognormal(5, 1, n_people).round() if design == "weights" else None


@pytest.mark.parametrize("design", ["plain", "weights", "strata", "people"])
def test_false_alarms_stay_under_the_stated_rate(design):
    alarms = []
    for seed in range(6):
        fitted = pellucid.RuleNetClassifier(effort="quick").fit(*drawn(seed, 400, design))
        for k in range(8):
            new = drawn(100 + 10 * seed + k, (100, 2000)[k % 2], design)
            alarms.append(pellucid.monitor(fitted, *new, threshold=0, tolerance=1, alpha=0.1).drifted)
    assert np.mean(alarms) <= 0.1


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_format_1_file_is_monitored(path):
    old = pellucid.load(path)
    found = pellucid.monitor(old, ROWS, old.predict(ROWS))
    assert [check.name for check in found.columns] == [old.spec.columns[k].name for k in old.spec.network.columns]
    assert found.performance.accuracy == 1
    assert ("no training counts" in str(found)) == bool(old.spec.scorecard)


def test_the_page_is_one_file_and_keeps_text_as_text(run, tmp_path):
    X, y = mixed_table(1, 500)
    y[:3] = "<script>x</script>"
    status, out, _ = run(X.assign(outcome=y, age=X.age + 30), "--out", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert (status, out.splitlines()[0] in page, "&lt;script&gt;x" in page) == (1, True, True)
    assert not any(word in page for word in ("<script", "http:", "https:"))
    assert page.count("<table") == 3
