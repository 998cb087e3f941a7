import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import metrics as reference

from pellucid import PellucidError, PellucidWarning, RuleNetClassifier
from pellucid.review import metrics, splits, validation
from pellucid.review.validation import held_out
from pellucid.table.examples import stratified_folds


def noisy(n_rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "group": rng.choice(["a", "b", None], n_rows)})
    return X, pd.Series(np.where(X.x + (X.group == "a") + rng.normal(size=n_rows) > 0.5, "yes", "no"), name="y")


def validated(X, y, weights=None, options=None, **parameters):
    with warnings.catch_warnings(action="ignore", category=PellucidWarning):
        model = RuleNetClassifier(**parameters).fit(X, y, weights)
    with warnings.catch_warnings(action="error"):
        return held_out(model, X, y, weights, **(options or {}))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_metrics_agree_with_scikit_learn_under_weights_and_ties(n_classes):
    rng = np.random.default_rng(1)
    truth, weights = rng.integers(n_classes, size=400), rng.uniform(0.1, 3, 400)
    chances = rng.dirichlet(np.ones(n_classes), 12)[rng.integers(12, size=400)]
    scores = chances[:, 1] if n_classes == 2 else chances
    assert metrics.auc(truth, chances, weights) == pytest.approx(
        reference.roc_auc_score(truth, scores, sample_weight=weights, multi_class="ovr")
    )
    assert metrics.log_loss(truth, chances, weights) == pytest.approx(
        reference.log_loss(truth, chances, sample_weight=weights)
    )
    assert metrics.accuracy(truth, chances.argmax(axis=1), weights) == pytest.approx(
        reference.accuracy_score(truth, chances.argmax(axis=1), sample_weight=weights)
    )


def test_folds_are_stratified_even_and_seeded():
    codes = np.repeat([0, 1, 2], [50, 20, 1])
    folds = stratified_folds(codes, 5, 0)
    assert pd.crosstab(codes, folds).to_numpy().tolist() == [[10] * 5, [4] * 5, [1, 0, 0, 0, 0]]
    assert np.array_equal(folds, stratified_folds(codes, 5, 0))
    assert not np.array_equal(folds, stratified_folds(codes, 5, 1))


def test_each_row_is_scored_by_a_model_fitted_without_it():
    X, y = noisy()
    weights = np.random.default_rng(2).integers(1, 4, len(y))
    found = validated(X, y, weights, class_weight="balanced")
    for fold in range(5):
        held = found.folds == fold
        model = RuleNetClassifier(class_weight="balanced").fit(X[~held], y[~held], weights[~held])
        np.testing.assert_allclose(found.probabilities[held], model.predict_proba(X[held]))
        assert found.classes[found.predicted[held]].tolist() == model.predict(X[held]).tolist()
    assert found.scores.accuracy == pytest.approx(np.average(found.classes[found.predicted] == y, weights=weights))
    assert found.scores.auc > 0.75


def test_a_constant_model_scores_as_the_baseline_with_an_auc_of_one_half():
    found = validated(pd.DataFrame({"x": np.ones(43)}), np.arange(43) < 13)
    assert found.scores.auc == found.baseline.auc == 0.5
    assert found.scores.accuracy == found.baseline.accuracy == pytest.approx(30 / 43)
    assert metrics.auc(found.truth, found.base_rates, found.weights) < 0.5  # what pooling would have said


def test_threads_give_the_same_result():
    X, y = noisy()
    assert np.array_equal(validated(X, y).probabilities, validated(X, y, options={"n_jobs": 2}).probabilities)


def test_folds_go_to_the_joblib_back_end(monkeypatch):
    threads, run_fold = set(), validation._run_fold
    monkeypatch.setattr(validation, "_run_fold", lambda *args: threads.add(threading.get_ident()) or run_fold(*args))
    with parallel_config(backend="threading", n_jobs=2):
        validated(*noisy())
    assert threads and threading.get_ident() not in threads


def test_rows_with_a_blank_label_or_no_weight_take_no_part():
    X, y = noisy()
    y[[3, 7]] = None
    found = validated(X, y, np.arange(300) != 5)
    assert sorted(set(range(300)) - set(found.rows)) == [3, 5, 7]
    assert found.classes[found.truth].tolist() == y[found.rows].tolist()


@pytest.mark.parametrize("class_weight", [None, {"e": 2}])
def test_a_class_with_one_row(class_weight):
    X = np.random.default_rng(0).normal(size=(12, 2))
    found = validated(X, list("aaabbbcccdde"), class_weight=class_weight)
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)
    assert found.probabilities[11, 4] == pytest.approx(1 / 14)  # 9 training rows and 5 classes
    assert np.isfinite(found.scores.log_loss)


def test_a_training_part_with_one_class():
    found = validated(np.random.default_rng(0).normal(size=(40, 2)), [1] * 39 + [0])
    assert found.scores.accuracy == pytest.approx(39 / 40)
    assert found.scores.auc == 0.5


def test_fewer_rows_than_folds():
    found = validated([[1.0], [2.0], [3.0]], ["a", "b", "a"])
    assert found.n_folds == 3
    assert np.isnan(found.scores.auc)


def test_folds_read_cells_as_the_whole_table_does():
    """In each column one cell settles the reading, and one fold trains without it."""
    rng = np.random.default_rng(0)
    days, amounts = rng.integers(1, 13, 100), rng.integers(100, 999, 100)
    days[0], amounts[1] = 25, 500
    written = pd.DataFrame({"day": [f"{day:02}/03/2020" for day in days], "amount": [f"1,{n}" for n in amounts]})
    written.loc[1, "amount"] = "1,5"
    written["kids"] = ["3+", *rng.choice(["0", "1", "2"], 99)]
    clean = written.assign(day=pd.to_datetime(written.day, dayfirst=True), amount=[float(f"1.{n}") for n in amounts])
    y = (days > 6) & (amounts > 300)
    found = validated(written, y)
    np.testing.assert_allclose(found.probabilities, validated(clean, y).probabilities)
    assert found.scores.auc > 0.9


def test_a_running_number_does_not_leak_into_the_folds():
    X = pd.DataFrame({"n": np.arange(200), "noise": np.random.default_rng(0).normal(size=200)})
    assert validated(X, np.arange(200) < 100).scores.auc < 0.6


def test_a_large_table_runs_only_the_folds_that_it_needs(monkeypatch):
    X, y = noisy()
    whole = validated(X, y)
    monkeypatch.setattr(splits, "ENOUGH_ROWS", 100)
    assert len(validated(X, y).rows) == 300  # its classes are still small
    monkeypatch.setattr(splits, "ENOUGH_OF_A_CLASS", 10)
    part = validated(X, y)
    assert part.summary == "Validated on 120 held-out rows: 2 of 5 folds, as the table is large"
    assert np.array_equal(part.probabilities, whole.probabilities[part.rows])


def test_one_fold_is_refused():
    with pytest.raises(PellucidError, match="2 or more folds"):
        validated(*noisy(), options={"n_folds": 1})
