import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator
from tables import mixed_table

import pellucid
from pellucid import progress
from pellucid.cli import main
from pellucid.review.comparison import ranked
from pellucid.review.validation import Study, held_out


class OneColumn(BaseEstimator):
    """A method whose true AUC is that of its column."""

    def __init__(self, column, column_types=None):
        self.column, self.column_types = column, column_types

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.slope_ = np.array([0, 1]), np.cov(X[self.column], y)[0, 1]
        return self

    def predict_proba(self, X):
        return expit(np.outer(X[self.column] * self.slope_, [-1, 1]))

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def signals(seed, strengths, n_rows=400):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n_rows)
    return pd.DataFrame({name: y * size + rng.normal(size=n_rows) for name, size in strengths.items()}), y


def called_worse(strengths, n_seeds):
    reader = pellucid.RuleNetClassifier(max_conditions=1).fit(*signals(0, strengths))
    for seed in range(n_seeds):
        study = Study.of(reader, *signals(seed, strengths))
        yield {
            entry.name for entry in ranked({name: study.validate(OneColumn(name)) for name in strengths}) if entry.worse
        }


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_table(0, 400)
    X.assign(outcome=y, shop=np.arange(400) % 20, day=np.arange(400) // 4).to_csv("rows.csv", index=False)
    return lambda *options: (main(["compare", "rows.csv", "--target", "outcome", *options]), *capsys.readouterr())


@pytest.mark.parametrize("strength", [0, 1])
def test_equal_methods_are_seldom_called_different(strength):
    assert sum(map(bool, called_worse(dict.fromkeys("abc", strength), 30))) <= 1


def test_a_planted_advantage_is_found():
    assert list(called_worse({"a": 2, "b": 0.8, "c": 0.8}, 8)) == [{"b", "c"}] * 8


def test_methods_get_the_folds_that_fit_uses():
    X, y = mixed_table(0, 400, 3)
    entries = {entry.name: entry for entry in pellucid.compare(X, y, methods=["rulenet"], n_jobs=2).entries}
    alone = held_out(pellucid.RuleNetClassifier().fit(X, y), X, y)
    assert set(entries) == {"rulenet", "logistic regression", "gradient boosting"}
    assert (entries["rulenet"].auc.value, entries["rulenet"].size) == (alone.scores.auc, alone.size)


def test_a_failure_stays_in_its_row_and_twins_do_not_differ():
    tasks = set()
    token = progress.listener.set(lambda task, *_: tasks.add(task))
    methods = {"broken": OneColumn("absent"), "one": OneColumn("a"), "twin": OneColumn("a")}
    found = pellucid.compare(*signals(0, {"a": 1}), methods=methods)
    progress.listener.reset(token)
    assert found.failures == {"broken": "KeyError: 'absent'"}
    assert "broken failed: KeyError" in str(found)
    assert [entry.p_value for entry in found.entries if entry.name in methods] == [1, 1]
    assert "Comparing methods" in tasks


def test_a_small_fit_comes_first_and_may_fail():
    fits = []

    class Demanding(OneColumn):
        def fit(self, X, y, sample_weight=None):
            fits.append(len(X))
            if len(X) <= 500:
                raise pellucid.PellucidError("Too few rows.")
            return super().fit(X, y)

    X = pd.DataFrame({"a": np.arange(1200.0)})
    found = pellucid.compare(X, X.a % 3 == 0, methods={"demanding": Demanding("a")}, n_folds=2)
    assert fits == [500, 600, 600]
    assert not found.failures


@pytest.mark.parametrize(
    ("options", "summary"),
    [(["--group-by", "shop"], "each shop in one fold"), (["--time-by", "day"], "100 rows latest by day")],
)
def test_the_command(run, options, summary):
    status, out, _ = run("--methods", "rulenet,hypothesis", *options)
    heading, table, _ = out.split("\n\n")
    rows = table.splitlines()[1:]
    assert (status, summary in heading, rows[0].endswith("best")) == (0, True, True)
    assert sorted(row.split()[0] for row in rows) == ["gradient", "hypothesis", "logistic", "rulenet"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods", "latice"], "Did you mean 'lattice'?"),
        (["--folds", "0"], "--folds 2 or more"),
        (["--folds", "400"], "no AUC"),
        (["--group-by", "shops"], "Did you mean 'shop'?"),
    ],
)
def test_mistakes(run, options, message):
    status, _, err = run(*options)
    assert (status, message in err) == (2, True)
