"""Scoring a file: no record is lost, and no cell is read otherwise than in training."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pellucid
from pellucid.errors import PellucidError, PellucidWarning
from pellucid.reading import delimited

INCOMES = np.arange(1000, 5000, 25)
LABELS = np.where(INCOMES <= 2900, "bad", "good")


@pytest.fixture(params=[1, 1 << 21], ids=["a line a block", "one block"])
def score(run, request, monkeypatch):
    def predict(lines, *options):
        Path("new.csv").write_text(lines.replace(" / ", "\n") + "\n")
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "BLOCK_CHARACTERS", request.param)
            return run("predict", "model.json", "new.csv", *options)

    return predict


def train(run, cells, labels=LABELS, name="income", delimiter=",", **more):
    pd.DataFrame({name: cells, **more, "y": labels}).to_csv("train.csv", index=False, sep=delimiter)
    outcome = run("fit", "train.csv", "--target", "y", "--out", "model.json", "--folds", 0, "--crisp")
    assert outcome.status == 0, outcome.err
    return pellucid.load("model.json")


@pytest.fixture
def incomes(run):
    return train(run, INCOMES)


@pytest.fixture
def german(run):
    rates = np.where(np.arange(len(INCOMES)) % 2, "0,1", "0,5")
    return train(run, [f"{n:,}".replace(",", ".") for n in INCOMES], delimiter=";", rate=rates)


def refused(outcome, *phrases):
    return outcome.status == 2 and all(phrase in outcome.err for phrase in phrases)


@pytest.mark.parametrize(
    "lines",
    [
        "id,income,note / 1,1000, / 2,1500, / 3,1250, / 4,3750, / 5,2000,",
        "id,income / 1,1000 / 2,1500 / 3,1250 / ,3750",
        "id,income / 1,1000 / 2,1500 / Total,1234",
        "name,income / Ann,1000 / Bo,4000 / Jose de la Cruz,",
        "name,income / Ann,1000 / , / Jose de la Cruz, / Average,77",
        "id,income / #1,1000 / #2,2500 / //3,4000 / #4,",
        'income / 1000 / "" / 4000 / ""',
        "income / 1000 /  / 4000",
        "id,income / 1,1000 / , / 3,4000",
        "id,income / ,1000 / 2, / ,",
        "id,income / -,- / --,-- / 3,4000",
        "id,income / id,1000 / Sum of parts,1000 / All,",
        "id,income / A7, / B8,1000 / C9,4000",
    ],
)
def test_every_row_that_could_be_a_record_is_scored(incomes, score, lines):
    outcome = score(lines)
    given = [row or [""] for row in csv.reader(lines.split(" / "))]
    assert [row[: len(given[0])] for row in csv.reader(io.StringIO(outcome.out))] == given
    assert "Skipped" not in outcome.err


def test_what_is_skipped_is_named_by_its_line(incomes, score):
    outcome = score(
        'Loans /  / id,income / "a / b",1000 / # checked / c,1550 / id,income / d,4000 / Total,6550 / , / By: the bank'
    )
    assert outcome.table.income.tolist() == [1000, 1550, 4000]
    assert sorted(map(int, re.findall(r"Skipped line (\d+)", outcome.err))) == [1, 6, 8, 10, 11, 12]


@pytest.mark.parametrize("last", ["", "ring back"])
def test_names_never_shift_off_their_cells(incomes, score, last):
    outcome = score(f"id,income,debt / 11,4000,900,{last} / 12,1000,300,ring back / 13,3100,700,{last}")
    assert refused(outcome, f"Line {3 - bool(last)} ", "3 named columns")


@pytest.mark.parametrize(
    "lines", ["id\tincome / 1\t4.500", "income,x / 4.500,0.5", 'INCOME / "4.500,0"', "income / 4500.0"]
)
def test_a_column_keeps_the_marks_of_its_training(german, score, lines):
    assert score(lines).table.prediction.tolist() == ["good"]


def test_a_column_that_belies_those_marks_needs_strong_proof(german, score):
    assert refused(score("id,income / 1,4.500 / 2,3.25"), "'4.500'", "--decimal")
    assert score("id,income / 1,3000.5 / 2,3.25 / 3,4.500").table.prediction.tolist() == ["good", "bad", "bad"]
    assert score("id,income / 1,4.500 / 2,3.25", "--decimal", ".").table.prediction.tolist() == ["bad", "bad"]


def test_a_table_parsed_without_the_model_is_checked_against_it(german):
    Path("new.csv").write_text("id\tincome\n1\t4.500\n")
    with pytest.raises(PellucidError, match=r"'4.500'.*decimal=','"):
        german.predict(pellucid.read_table("new.csv"))
    assert german.predict(pellucid.read_table("new.csv", decimal=",")).tolist() == ["good"]
    assert german.predict({"income": "4.500"}).tolist() == ["good"]


@pytest.mark.parametrize(
    ("lines", "phrase"),
    [
        ('id,income,lots / 1,"4,500","3,7"', "--decimal"),
        ("id\tincome / 1\t4.500", "--decimal"),
        ("id,income / 1,4.5k", "plain numbers in training, and here it is in 'k'"),
        ("id,income / 1,648 months", "'months'"),
        ("id,income / 1,45%", "'%'"),
    ],
)
def test_a_number_that_may_mean_another_is_refused(incomes, score, lines, phrase):
    assert refused(score(lines), "'income'", phrase)


def test_spellings_that_change_no_value(incomes, score):
    found = score("""id,income / 1,="4500" / 2,'1000 / 3,$4500 / 4,inf / 5,-inf""").table
    assert found.prediction.tolist() == ["good", "bad", "good", "good", "bad"]


def test_percentages_from_a_workbook_are_refused(run):
    train(run, [f"{n // 20}%" for n in INCOMES])
    pd.DataFrame({"income": [0.75, 1.5, 2.25]}).to_excel("new.xlsx", index=False)
    assert refused(run("predict", "model.json", "new.xlsx"), "percentages in training", "0.75")


@pytest.mark.parametrize("low", [0, 20])
@pytest.mark.parametrize("factor", [0.01, 1 / 18, 18, 1000])
def test_a_batch_in_another_unit_gets_a_warning_with_both_ranges(low, factor):
    x = np.random.default_rng(0).uniform(low, 90, 400).round()
    model = pellucid.RuleNetClassifier().fit({"x": x}, x > 50)
    with pytest.warns(PellucidWarning, match=r"'x' .* about \d+ to \d+\. Here it is [\d.]+ to [\d.]+\."):
        model.predict({"x": x[:50] * factor} if low or factor != 1 / 18 else {"x": x[:50] / 100})


@pytest.mark.filterwarnings("error", "ignore:.*may leak")
@pytest.mark.parametrize("n_rows", [1, 3, 10, 400])
def test_ordinary_batches_get_no_such_warning(n_rows):
    x = np.random.default_rng(0).normal(100, 15, 400)
    model = pellucid.RuleNetClassifier().fit({"x": x}, x > 110)
    assert sum(len(model.predict({"x": x[k : k + n_rows]})) for k in range(0, 400, n_rows)) == 400


@pytest.mark.parametrize("method", ["rulenet", "fuzzy", "lattice", "transparent"])
def test_a_ratio_with_infinity_can_be_learnt_from(run, method):
    ratio = np.where(INCOMES > 4850, np.inf, INCOMES / 999)
    pd.DataFrame({"ratio": ratio, "y": LABELS}).to_csv("train.csv", index=False)
    assert run("fit", "train.csv", "--target", "y", "--out", "model.json", "--method", method).status == 0
    found = run("predict", "model.json", "train.csv").table
    assert (found.prediction == found.y).mean() > 0.9
    assert set(found.prediction[ratio == np.inf]) == {"good"}


@pytest.mark.parametrize("pair", ["true,false", "Y,N", "t,f", "1,0", "1.0,0.0", "YES,no"])
def test_yes_and_no_in_any_spelling(run, score, pair):
    train(run, np.where(LABELS == "good", "Yes", "No"), name="owner")
    outcome = score(" / ".join(["owner", *pair.split(",")]))
    assert (outcome.table.prediction.tolist(), outcome.err) == (["good", "bad"], "")


@pytest.fixture
def births(run):
    years = np.arange(1930, 2001).repeat(2)
    return train(run, [f"{year}-03-15" for year in years], np.where(years < 1965, "old", "young"), "born")


def test_dates_follow_training(births, score):
    found = score("id,born / 1,15/03/45 / 2,15-Mar-40 / 3,15/03/99 / 4,19500131 / 5,20000131 / 6,31/01/1950").table
    assert found.prediction.tolist() == ["old", "old", "young", "old", "young", "old"]


@pytest.mark.parametrize("text", ["43861", "20-01-31", "20/01/31", "01/02/1950", "31011950", "1580428800"])
def test_a_date_that_may_be_another_is_refused(births, score, text):
    assert refused(score(f"id,born / 1,{text}"), "'born'")


@pytest.mark.parametrize("command", ["predict", "explain"])
@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_results_can_be_parquet_or_a_workbook(run, incomes, command, name):
    assert run(command, "model.json", "train.csv", "--out", name).status == 0
    expected, found = run(command, "model.json", "train.csv").table, pellucid.read_table(name)
    assert (list(found), found.prediction.tolist()) == (list(expected), expected.prediction.tolist())
    np.testing.assert_allclose(found.p_bad, expected.p_bad)


WORDS = [
    "",
    "",
    "Ann",
    "Total",
    "All",
    "Average",
    "#2",
    "-",
    "id",
    "Jose de la Cruz",
    "a,b",
    'say "no"',
    "two\nlines",
    "7",
]


@pytest.mark.parametrize("seed", range(60))
def test_any_table_gives_a_result_for_each_record(run, incomes, seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(1, 40)
    table = pd.DataFrame({f"c{k}": rng.choice(WORDS, n_rows) for k in range(rng.integers(0, 4))}, index=range(n_rows))
    amounts = pd.Series(rng.integers(1000, 5000, n_rows), dtype="Int64").mask(rng.random(n_rows) < 0.3)
    table.insert(rng.integers(0, table.shape[1] + 1), "income", amounts)
    table.to_csv("new.csv", index=False, sep=rng.choice(list(",;\t")))
    header, *rows = csv.reader(io.StringIO(run("predict", "model.json", "new.csv").out))
    assert [row[header.index("prediction")] for row in rows] == incomes.predict(table).tolist()


def saved_somehow(table, rng):
    """Write the table with a random choice of each habit."""
    delimiter, (point, group) = (
        rng.choice(list(",;\t|")),
        [(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")][rng.integers(5)],
    )
    marks = str.maketrans({".": point, ",": group})
    yes, no = [("Yes", "No"), ("TRUE", "FALSE"), ("y", "n"), ("1", "0")][rng.integers(4)]
    cells = pd.DataFrame(
        {
            "pay": table.pay.map(lambda n: f"{n:,.0f}".translate(marks)),
            "ratio": table.ratio.map(lambda n: f"{n:,}".translate(marks), na_action="ignore").fillna(
                rng.choice(["", "NA", "?"])
            ),
            "owner": table.owner.map({"Yes": yes, "No": no}),
            "town": table.town.map([str, str.upper, " {} ".format][rng.integers(3)]),
            "day": table.day.dt.strftime(
                ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%Y%m%d", "%y-%m-%d"][rng.integers(6)]
            ),
        }
    )
    cells = cells[rng.permutation(cells.columns)]
    text = cells.to_csv(
        index=False, sep=delimiter, quoting=int(rng.integers(2)), lineterminator=rng.choice(["\n", "\r\n"])
    )
    text = rng.choice(["", "Loans of 2020\n\n"]) + text + rng.choice(["", "\n\n", "\nSource: the branch office\n"])
    Path("new.csv").write_text(text, rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), newline="")


@pytest.mark.filterwarnings("ignore::pellucid.errors.PellucidWarning")
def test_a_table_in_any_ordinary_form_scores_as_the_clean_one_or_is_refused_by_name(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "pay": rng.lognormal(9, 2, 900).round(),
            "ratio": np.where(rng.random(900) < 0.1, np.nan, rng.uniform(0, 9, 900).round(3)),
            "owner": rng.choice(["Yes", "No"], 900),
            "town": rng.choice(["Köln", "Bonn", "Aachen, Nord"], 900),
            "day": pd.to_datetime(rng.integers(15_000, 19_000, 900), unit="D"),
        }
    )
    parts = [table.pay > 9000, table.ratio > 4, table.owner == "No", table.town == "Köln", table.day > "2016"]
    model = pellucid.RuleNetClassifier().fit(table, 3 * sum(parts) + rng.logistic(size=900) > 7)
    assert len(model.spec.network.columns) == 5
    model.save("model.json")
    n_scored = 0
    for _ in range(120):
        rows = table.sample(rng.choice([1, 3, 200]), random_state=rng)
        saved_somehow(rows, rng)
        if (outcome := run("predict", "model.json", "new.csv")).status:
            assert re.search("Error: .*Column '(pay|ratio|day)'", outcome.err), outcome.err
        else:
            np.testing.assert_allclose(outcome.table.p_True, model.predict_proba(rows)[:, 1])
            n_scored += 1
    assert n_scored > 30
