import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score
from tables import mixed_table

import pellucid
from pellucid.cli import main
from pellucid.review import shift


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
    for seed in range(1, n_seeds + 1):
        X, _ = mixed_table(seed, n_rows)
        assert not pellucid.monitor(model, X).drifted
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
    assert max(check.psi for check in (*found.scores, *found.columns)) < 1e-8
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
    X, y = mixed_table(1, 2000)
    older = X.assign(age=X.age + 10)
    status, out, err = run(older)
    assert (status, "DRIFT" in out, "Accuracy is not measured" in err) == (1, True, True)
    assert run(older, "--threshold", "2")[0] == 0
    for table, options, message in [
        (X[:0], [], "no rows"),
        (X.drop(columns="age"), [], "lacks 1 column"),
        (X.assign(outcome=y.replace("a", "z")), [], "no class 'z'"),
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
