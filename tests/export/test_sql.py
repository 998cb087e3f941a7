"""The SQL export, run in each engine."""

import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlglot
from databases import DIALECTS, database
from exportable import CASES, bench_model, edited_model, hostile_model, model_of, on_the_cutoff
from tables import mixed_table

from pellucid import RuleNetClassifier
from pellucid.cli import main
from pellucid.errors import PellucidError
from pellucid.network.activations import Knot, Piecewise
from pellucid.network.conditions import Category, Step
from pellucid.network.graph import Network, Number, Unit, weighted_sum
from pellucid.scorecard.card import Line, Scorecard
from pellucid.table.schema import Column

pytestmark = pytest.mark.filterwarnings("ignore::pellucid.errors.PellucidWarning")
ENGINE_ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error)


@pytest.fixture(scope="module", params=DIALECTS)
def db(request):
    with database(request.param) as opened:
        yield opened


def agree(db, model, X, types=None):
    db.load(X, types=types)
    found = db.score(model)
    expected = np.column_stack([model.predict_proba(X), *([model.points(X)] if model.spec.scorecard else [])])
    np.testing.assert_allclose(found.iloc[:, 1:].to_numpy(float), expected, rtol=0, atol=1e-9)
    assert found.prediction.tolist() == model.predict(X).tolist()
    return found


def lines_model(columns, *conditions, **options):
    lines = tuple(Line(condition, (0.0, 7.0 * 2**k)) for k, condition in enumerate(conditions))
    return model_of(Scorecard((0.0, -5.0), lines), columns, **options)


def over(cut, kind="number", name="x", **options):
    return lines_model([Column(name, kind, **options)], Step(0, cut, blank=0.5))


def levels_model(*levels, **options):
    conditions = (Category(0, (k,), negated=k == 1, blank=0.3) for k in range(len(levels)))
    return lines_model([Column("x", "category", levels, **options)], *conditions)


def wide_model(n_inputs):
    nodes = [Step(0, float(k)) for k in range(n_inputs)]
    nodes += [weighted_sum(((k, 0.001) for k in range(n_inputs)), 0, "gaussian"), Unit(tuple(range(300)), join="max")]
    return model_of(Network(tuple(nodes), (n_inputs, n_inputs + 1)), [Column("x", "number")])


def deep_model(depth):
    nodes = [Number(0), Number(0, "tanh")]
    for k in range(depth):
        nodes += [weighted_sum([(2 * k, w), (2 * k + 1, 0.5)], 0.1, "gaussian") for w in (1, -1)]
    return model_of(Network(tuple(nodes), (2 * depth, 2 * depth + 1)), [Column("x", "number")])


def cells(*values):
    return pd.DataFrame({"x": list(values)})


@pytest.mark.parametrize(("method", "table"), CASES)
def test_public_tables(db, shared, method, table):
    agree(db, *bench_model(shared, method, table))


@pytest.mark.parametrize("seed", range(28))
def test_generated_models(db, seed):
    model, X = hostile_model(seed)
    label = agree(db, model, X).prediction[0]
    kind = type(model.spec.classes[0])
    assert type(label) is (int if kind is bool and db.dialect == "sqlite" else kind)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_reasons_are_those_of_explain(db, n_classes):
    X, y = mixed_table(0, 600, n_classes)
    model = RuleNetClassifier().fit(X, y)
    same_reasons(db, model.with_cutoff(0.3) if n_classes == 2 else model, X, 8)
    same_reasons(db, model, X, 3, outcome="b")


@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_reasons_with_ties_and_awkward_names(db, seed):
    model, X = hostile_model(seed)
    same_reasons(db, model, X, 3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_edited_card_gives_its_labels_texts_and_codes(db, n_classes):
    model, X = edited_model(n_classes)
    agree(db, model, X)
    found = same_reasons(db, model, X, 9)
    assert found.columns.tolist() == model.explain(X, 9).columns.tolist()
    assert {"Age, years", "Visits: it's code -7", "Grade: it's blank"} <= set(found.filter(like="reason").stack())
    assert found.code_1.nunique() > 3
    same_reasons(db, model, X, 2, outcome="a")


@pytest.mark.filterwarnings("ignore:Training had no blank")
def test_reasons_say_blank_unless_training_had_none(db):
    X, y = mixed_table()
    model = RuleNetClassifier(effort="quick").fit(X, y)
    found = same_reasons(db, model, X[:300].assign(owner=X.owner[:150]), 9)[150:].filter(like="reason").stack().dropna()
    assert "age is blank" in set(found)
    assert not found.str.contains("owner").any()


@pytest.mark.parametrize("positive", ["a", "b"])
def test_a_total_on_the_cutoff_is_flagged(db, positive):
    agree(db, *on_the_cutoff(positive))


def same_reasons(db, model, X, n_reasons, outcome=None):
    db.load(X)
    found, expected = db.score(model, reasons=n_reasons, outcome=outcome), model.explain(X, n_reasons, outcome)
    texts, points = (expected.filter(regex=rf"^({kind})_\d+$").columns for kind in ("reason|code", "points"))
    assert len(found.columns) == len(expected.columns)
    for name in texts:
        assert found[name].astype(object).fillna("").tolist() == expected[name].astype(object).fillna("").tolist()
    np.testing.assert_allclose(found[points].to_numpy(float), expected[points], rtol=0, atol=2e-9)
    return found


def test_cuts_and_their_neighbouring_doubles(db):
    for cut in [0.011, 0.013, 1e12 + 0.1, -2.2e-9, 1 / 3, 1e22, 0.1 + 0.2]:
        found = agree(db, over(cut), cells(np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)))
        assert found.prediction.tolist() == ["no", "no", "yes"]


def test_numbers_stored_as_text(db):
    agree(db, over(9.5), cells("10", "9.5", " 9.51 ", "-9.6", "", " ", "?", "N/A", "NaN", None, "1e1", "+.5", "100"))
    agree(db, over(9.5, decimal=","), cells(9.25, 10.5))


def test_sqlite_reads_decimal_text_to_the_last_bit():
    texts = [f"{x:.6f}" for x in np.random.default_rng(0).uniform(-99, 99, 40_000)]
    with database("sqlite") as db:
        db.load(cells(*texts))
        first_stage = over(0.0).to_sql("loans").partition("\n),")[0]
        assert db.query(f"{first_stage}) SELECT x FROM cells").x.tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    ("model", "cell"),
    [
        *((over(1.0), cell) for cell in ["about 40", "40 kg", "1,5", np.inf]),
        (over(1.0, decimal=","), "1.23"),
        *((over(1.0, "date"), cell) for cell in ["01/02/20", "2020-02-31", "now", 1_600_000_000]),
    ],
)
def test_a_cell_that_cannot_be_read_stops_the_query(db, model, cell):
    db.load(cells(cell))
    with pytest.raises(ENGINE_ERRORS):
        db.score(model)


def test_an_absent_column_is_named(db):
    db.load(cells(1.0))
    with pytest.raises(ENGINE_ERRORS, match="income"):
        db.score(over(1.0, name="income"))


def test_nan_is_blank(db):
    db.load(cells(1.0))
    db.connection.execute("UPDATE loans SET x = " + ("9e999 - 9e999" if db.dialect == "sqlite" else "'NaN'"))
    for model in (over(0.0), levels_model("1", "2")):
        assert db.score(model).p_yes[0] == pytest.approx(model.predict_proba(cells(np.nan))[0, 1])


@pytest.mark.parametrize("kind", ["TEXT", "TIMESTAMPTZ"])
def test_times_with_offsets(db, kind):
    X = cells(
        "2020-01-01 02:00:00+02:00", "2020-01-01T02:00:01+02:00", "2019-12-31 19:00:01-05:00", "2020-01-01T00:00:01Z"
    )
    assert agree(db, over(18262.0, "date"), X, {"x": kind}).prediction.tolist() == ["no", "yes", "yes", "yes"]


@pytest.mark.parametrize("kind", ["TEXT", "DATE"])
def test_dates(db, kind):
    agree(db, over(18262.0, "date"), cells("1950-06-01", "2020-01-01", "2020-01-02", None), {"x": kind})


@pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE PRECISION", "NUMERIC(5, 2)", "TEXT"])
def test_categories_coded_as_numbers(db, kind):
    agree(db, levels_model("01", "2", "30"), cells(1, 2, 3, 30), {"x": kind})


def test_truth_values(db):
    for model in (levels_model("False", "True"), levels_model("0", "1")):
        agree(db, model, cells(True, False))
        agree(db, model, cells("TRUE", "false", "1", "0.0", "01", "yes"))


def test_spellings(db):
    agree(db, levels_model("male", "Жена"), cells("Male ", "mALE", "\xa0male", "ЖЕНА", "жена", "NaN", "x", "", None))
    agree(db, levels_model("AA", "Aa", "b"), cells("AA", "Aa ", "aa", "aA", "B"))
    agree(db, levels_model("01", "1", "a", exact=True), cells("01", "1", "001", "A", "a"))


def test_a_model_without_rules(db):
    agree(db, lines_model([Column("x", "number")]), cells(1.0, 2.0))


def test_long_sums_deep_networks_and_tall_staircases(db):
    X = cells(-1.0, 0.3, 31.0, 700.5, 5000.0)
    stairs = Piecewise(tuple(Knot(float(k), k / 64, (k + 1) / 64) for k in range(64)))
    staircase = Network((Number(0), weighted_sum([(0, 1)], 0, stairs), weighted_sum([])), (1, 2))
    for model in (wide_model(1100), deep_model(40), model_of(staircase, [Column("x", "number")])):
        agree(db, model, X)


def test_length_is_linear_in_depth():
    short, long = (len(deep_model(depth).to_sql("loans")) for depth in (20, 80))
    assert long < 4.1 * short


def test_the_column_limit():
    with pytest.raises(PellucidError, match=r"1,700 columns at once, and postgres allows 1,664\. Use"):
        wide_model(1700).to_sql("loans", "postgres")


def test_names_of_tables(db):
    db.connection.execute("ATTACH ':memory:' AS risk" if db.dialect == "sqlite" else "CREATE SCHEMA risk")
    for table, stored in [("risk.loans",) * 2, ("cells",) * 2, ("a b; --", '"a b; --"'), ('"a.""b"',) * 2]:
        db.connection.execute(f"CREATE TABLE {stored} AS SELECT 2 AS x, 0 AS id")
        assert db.score(over(1.0), table).prediction.tolist() == ["yes"]


def test_names_that_collide(db):
    long = "ю" * 40
    names = ["prediction", "Top Score", "t", "points for no", long]
    conditions = [Step(k, cut) for k in range(5) for cut in (0.0, 1.0)]
    model = lines_model([Column(name, "number") for name in names], *conditions, classes=(f"{long}a", f"{long}b"))
    X = pd.DataFrame(np.random.default_rng(0).normal(-1, 2, (30, 5)), columns=names)
    assert agree(db, model, X).columns.is_unique
    found = db.query(model.to_sql("loans", db.dialect, keys=["prediction", "t"]))
    assert found.columns[:3].tolist() == ["input_prediction", "t", "prediction"]
    assert sorted(found.t) == sorted(X.t)


@pytest.mark.parametrize(("dialect", "names"), [("duckdb", ["a", "A"]), ("postgres", ["a" * 63, "a" * 64])])
def test_columns_that_an_engine_confuses_are_refused(dialect, names):
    with pytest.raises(PellucidError, match="have the same name"):
        lines_model([Column(name, "number") for name in names], Step(1, 0.0)).to_sql("loans", dialect)


def test_a_rule_network_reads_like_its_page():
    model = RuleNetClassifier().fit(*mixed_table())
    shares = model.to_sql("loans").partition("shares AS")[2].partition("FROM")[0]
    assert re.findall(r' AS "(.*)"', shares) == [name[:63] for name in model.rules().to_frame().name[1:]]


@pytest.mark.parametrize("dialect", ["spark", "bigquery", "snowflake", "mysql"])
def test_other_dialects_parse(dialect):
    query = sqlglot.parse_one(RuleNetClassifier().fit(*mixed_table()).to_sql("a.b", dialect, reasons=1), dialect)
    assert query.named_selects == ["prediction", "p_a", "p_b", "score", "reason_1", "points_1"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (over(1.0), {"dialect": "postgress"}, "Did you mean 'postgres'.*sqlite, duckdb"),
        (over(1.0), {"table": "a..b"}, "not the name of a table"),
        (over(1.0), {"reasons": -1}, "whole number"),
        (over(1.0), {"keys": [3]}, "names of columns"),
        (deep_model(1), {"reasons": 2}, "Only a rule network"),
        (levels_model("a\0b"), {}, "NUL"),
    ],
)
def test_mistakes(model, options, message):
    with pytest.raises(PellucidError, match=message):
        model.to_sql(**{"table": "loans"} | options)


def test_the_command(tmp_path, capsys):
    model, path, out = RuleNetClassifier().fit(*mixed_table()), str(tmp_path / "model.json"), tmp_path / "out"
    model.save(path)
    options = ["--dialect", "duckdb", "--table", "a.b", "--key", "id", "--key", "[low]", "--reasons", "2"]
    assert main(["export", path, "--to", "sql", *options]) == 0
    assert capsys.readouterr().out == model.to_sql("a.b", "duckdb", keys=["id", "[low]"], reasons=2) + ";\n"
    for to, expected in [("python", model.to_python().encode()), ("onnx", model.to_onnx().SerializeToString())]:
        assert main(["export", path, "--to", to, "--out", str(out)]) == 0
        assert out.read_bytes() == expected
    for wrong, message in [
        (["onnx"], "--out"),
        (["python", "--key", "id"], "--to sql"),
        (["sql", "--out", path], "input"),
    ]:
        assert main(["export", path, "--to", *wrong]) == 2
        assert message in capsys.readouterr().err
