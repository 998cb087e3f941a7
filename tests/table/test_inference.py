"""Typing the columns of a training table."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from msgspec.structs import replace
from scipy import sparse

from pellucid.errors import PellucidError, PellucidWarning
from pellucid.table import dates
from pellucid.table.dates import format_date
from pellucid.table.frames import as_frame
from pellucid.table.inference import infer_table
from pellucid.table.schema import BLANK
from pellucid.table.target import encode_target

pytestmark = pytest.mark.filterwarnings("ignore:Too few rows", "ignore:.*may leak")


class Frozen(dt.datetime):
    @classmethod
    def now(cls, zone=None):
        return cls(2027, 1, 1)


def infer(X, y=None, weights=None, **types):
    frame = as_frame(X)
    return infer_table(frame, encode_target(np.arange(frame.n_rows) % 2 if y is None else y, weights), types)


def kinds(table):
    return {column.name: column.kind for column in table.columns}


def noise(n):
    return np.random.default_rng(0).normal(size=n)


DATA = {
    "age": [30, None, 41, 52],
    "town": ["b", "a", None, "b"],
    "owner": [True, False, None, True],
    "since": [dt.date(1970, 1, 2), None, dt.date(1970, 1, 11), dt.date(1969, 12, 31)],
}
ROWS = [list(row) for row in zip(*DATA.values(), strict=True)]


@pytest.mark.parametrize(
    "X",
    [
        DATA,
        ROWS,
        np.array(ROWS, dtype=object),
        [dict(zip(DATA, row, strict=True)) for row in ROWS],
        pd.DataFrame(DATA).convert_dtypes(),
        pd.DataFrame(DATA).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(DATA).astype({"town": pd.CategoricalDtype(["z", "b", "a"]), "since": "datetime64[s]"}),
        pd.DataFrame(DATA).astype({"town": pd.StringDtype("python")}),
        pl.DataFrame(DATA),
        pl.DataFrame(DATA).cast({"town": pl.Categorical, "age": pl.Decimal(5, 1), "since": pl.Datetime("ns", "UTC")}),
        pl.DataFrame(DATA).cast({"town": pl.Categorical}),
        pl.DataFrame(DATA).to_arrow(),
    ],
)
def test_every_container_gives_the_same_table(X):
    table, notes = infer(X)
    assert list(kinds(table).values()) == ["number", "category", "category", "date"]
    assert [column.levels for column in table.columns[1:3]] == [("a", "b"), ("False", "True")]
    expected = [30, np.nan, 41, 52], [1, 0, BLANK, 1], [1, 0, BLANK, 1], [1, np.nan, 10, -1]
    np.testing.assert_array_equal(table.arrays, expected)
    assert "(1 row)" in notes[-1]


def test_names():
    assert as_frame(pd.DataFrame([[1, 2]], columns=[2020, 2021])).names == ("2020", "2021")
    unnamed = as_frame(pd.DataFrame([[1, 2]]))
    assert (unnamed.names, unnamed.named) == (("column_1", "column_2"), False)
    assert as_frame(unnamed) is unnamed
    odd = ["2nd loan", "a<=b", "order", 'x"y', "[low]", "<b>", "Возраст"]
    table, _ = infer({name: ["O'Neil", "Ng"] for name in odd})
    assert list(kinds(table)) == odd
    assert table.columns[0].levels == ("Ng", "O'Neil")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), "repeated: 'a'"),
        (sparse.eye_array(2), "Sparse"),
        (np.ones((2, 2), complex), "Complex data not supported"),
        (np.ones(4), "Reshape your data"),
        (np.ones((0, 2)), "no rows"),
        (np.ones((2, 0)), r"0 feature\(s\)"),
        (np.ones((2, 20_001)), "limit is 20,000"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [1]}, "not a table"),
        ("loans.csv", "read_table"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(PellucidError, match=message):
        infer(X)


def test_x_and_y_must_be_as_long():
    with pytest.raises(PellucidError, match="X has 2 rows, but y has 3"):
        infer([[1], [2]], [0, 1, None])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("wrap", [np.asarray, lambda X: pd.DataFrame(X, copy=False)])
def test_floats_are_not_copied(dtype, wrap):
    X = noise((50, 3)).astype(dtype)
    assert all(np.shares_memory(values, X) for values in infer(wrap(X))[0].arrays)


def test_constant_and_blank_columns_are_left_out():
    table, notes = infer({"one": [1] * 4, "word": ["a", "a ", "a", "a"], "none": [None] * 4, "flag": [1, None] * 2})
    assert table.usable == [3]
    assert notes[:2] == ["Left out 'one', 'word': the same in every row.", "Left out 'none': blank in every row."]


def test_fifty_thousand_distinct_strings_are_an_id():
    table, notes = infer({"key": [f"K{n}x" for n in range(50_000)], "x": noise(50_000)})
    assert table.usable == [1]
    assert "'key': an id" in notes[0]
    assert "K1" not in " ".join(notes)


@pytest.mark.parametrize("share", [1, 0.8])
def test_running_numbers_are_left_out(share):
    rng = np.random.default_rng(1)
    n = np.arange(300)
    X = pd.DataFrame({"n": n, "down": 900 - n, "userId": rng.permutation(n) * 7, "order_no": rng.permutation(n) * 3})
    X = X.assign(rank=rng.permutation(n), year=n + 1500, store_id=n % 7, x=noise(300)).sample(
        frac=share, random_state=0
    )
    table, _ = infer(X.sort_index(), X.sort_index().n > 150)
    assert [table.columns[index].name for index in table.usable] == ["rank", "year", "store_id", "x"]


def test_a_lone_running_number_years_and_ages_are_data():
    x = np.arange(100)
    assert infer({"x": x}, x > 10)[0].usable == [0]
    assert infer({"a": x + 1920, "b": x + 18, "x": noise(100)})[0].usable == [0, 1, 2]


def test_blank_markers_among_numbers():
    table, _ = infer({"x": ["1.5", " ", "?", "n/a", "-2", None]})
    np.testing.assert_array_equal(table[0], [1.5, np.nan, np.nan, np.nan, -2, np.nan])


@pytest.mark.parametrize("n_values", [4, 40])
def test_stray_text_is_named_with_its_row_in_the_users_table(n_values):
    cells = [str(n % n_values) for n in range(60)]
    cells[13] = "about 40"
    with pytest.raises(PellucidError, match=r"'age' holds numbers, but row 14 has 'about 40'.*--type 'age=category'"):
        infer({"age": cells}, [None, None] + [0, 1] * 29)


@pytest.mark.parametrize(
    "cells", [["1", "2", "3+"], ["2WD", "4WD"], ["2", "4", "more"], ["1", "2", "3", "4+"], [1, 2, 3, "other"] * 9]
)
def test_mixed_columns_are_categories(cells):
    assert set(infer({"x": cells})[0].columns[0].levels) == set(map(str, cells))


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["2020-03-04", "2021-01-01"], "2020-03-04"),
        (["2020/3/4", "2021/1/1"], "2020-03-04"),
        (["04/03/2020", "13/01/2021"], "2020-03-04"),
        (["3/4/20 1:30 PM", "1/13/21 12:00 AM"], "2020-03-04 13:30:00"),
        (["4.3.2020", "13.01.2021"], "2020-03-04"),
        (["04-Mar-99", "1 January 2021"], "1999-03-04"),
        (["March 4th, 2020", "Fri, Jan 1 2021"], "2020-03-04"),
        (["2020-03", "2021-01"], "2020-03-01"),
        (["2020-03-04T01:00:00+02:00", "2021-01-01T00:00Z"], "2020-03-03 23:00:00"),
        (pd.to_datetime(["2020-03-04 01:00", "2021-01-01 00:00"]).tz_localize("Etc/GMT-2"), "2020-03-03 23:00:00"),
        (pd.period_range("2020-03", periods=2, freq="M"), "2020-03-01"),
    ],
)
def test_dates(cells, first):
    table, notes = infer({"day": cells})
    assert format_date(table[0][0]) == first
    assert notes[0].startswith("Read as dates: 'day'")


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("20. 6. 2020", "2020-06-20"),
        ("2020.06.20.", "2020-06-20"),
        ("2020年6月20日", "2020-06-20"),
        ("2020-Jun-20", "2020-06-20"),
        ("20. June 2020", "2020-06-20"),
        ("20th of June 2020", "2020-06-20"),
        ("6/2020", "2020-06-01"),
        ("20JUN2020:15:30:00", "2020-06-20 15:30:00"),
        ("Sat Jun  6 15:30:00 2020", "2020-06-06 15:30:00"),
        ("6/20/2020 3:30\u202fPM", "2020-06-20 15:30:00"),
        ("June 20, 2020 at 12:30 a.m.", "2020-06-20 00:30:00"),
    ],
)
def test_dates_as_other_programs_write_them(text, moment):
    table, _ = infer({"day": [text, "1999-01-01"]})
    assert format_date(table[0][0]) == moment


def test_day_or_month_first_is_never_guessed():
    X = {"day": ["01/02/2020", "03/04/2020"]}
    with pytest.raises(PellucidError, match=r"day or month first.*day=date-dmy"):
        infer(X)
    with pytest.raises(PellucidError, match="mixes"):
        infer({"day": ["13/02/2020", "03/14/2020"]})
    assert format_date(infer(X, day="date-dmy")[0][0][0]) == "2020-02-01"
    assert format_date(infer(X, day="date-mdy")[0][0][0]) == "2020-01-02"


def test_a_bad_date_is_named_and_versions_are_not_dates():
    with pytest.raises(PellucidError, match="holds dates, but row 30 has '2021-02-30'"):
        infer({"day": [f"2020-02-{day:02}" for day in range(1, 30)] + ["2021-02-30"]})
    assert kinds(infer({"version": ["1.2.10", "1.2.11", "10.2.14"]})[0]) == {"version": "category"}


def test_spellings_are_merged_and_noted():
    table, notes = infer({"sex": ["male"] * 40 + ["Male "] * 20 + ["café"] * 3 + ["cafe\u0301"]})
    assert table.columns[0].levels == ("café", "male")
    assert "'Male' as 'male'" in notes[0]


def test_common_spellings_that_differ_in_class_rate_stay_apart():
    genes = ["AA"] * 40 + ["Aa"] * 40 + ["aa"] * 30 + ["aA"]
    y = [1] * 36 + [0] * 4 + [1, 0] * 20 + [0] * 31
    assert infer({"gene": genes}, y)[0].columns[0].levels == ("AA", "Aa", "aa")
    assert len(infer({"gene": genes}, y, gene="exact")[0].columns[0].levels) == 4


def test_column_types_overrule_each_guess():
    n = np.arange(30)
    X = {"id": n, "zip": n % 2 + 7.0, "day": 20200101 + n, "x": noise(30), "name": [f"n{i}" for i in n]}
    types = {"id": "number", "zip": "category", "day": "date", "x": "ignore", "name": "category"}
    table, _ = infer(X, **types)
    assert kinds(table) == types
    assert table.columns[1].levels == ("7", "8")
    assert format_date(table[2][29]) == "2020-01-30"
    with pytest.raises(PellucidError, match="Did you mean 'zip'"):
        infer(X, zipp="number")
    with pytest.raises(PellucidError, match="Did you mean 'category'"):
        infer(X, zip="categorical")


@pytest.mark.parametrize("n_rows", [200, 20_000])
def test_a_column_that_gives_the_class_away_is_used_with_a_warning(n_rows):
    y = noise(n_rows) > 1
    X = {"refund": noise(n_rows), "state": np.where(y, "shut", "open"), "left": np.where(y, 1, np.nan)}
    with pytest.warns(PellucidWarning, match="^'refund' or 'state' or 'left' alone .* leak"):
        assert infer(X | {"fair": noise(n_rows) + noise(n_rows)[::-1]}, y)[0].usable == [0, 1, 2, 3]


def test_no_leak_is_suspected_in_a_tiny_table():
    with warnings.catch_warnings(action="error"):
        infer({"x": np.arange(12.0) / 2}, np.arange(12) > 5)


@pytest.mark.parametrize("seed", range(10))
def test_whole_weights_are_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"id": rng.permutation(60), "name": ["n" * (i + 1) for i in range(60)]})
    X["word"] = rng.choice(["a", "A", "b", "B ", None], 60)
    X["mixed"] = ["only here", *map(str, rng.integers(0, 4, 59))]
    y, weights = (X.word == "a") ^ (rng.random(60) < 0.2), np.r_[0, rng.integers(0, 2 + seed % 4, 59)]
    weighted, _ = infer(X, y, weights)
    repeated, _ = infer(X.loc[X.index.repeat(weights)], y.repeat(weights))
    # Whether a value is too rare to list depends on how many rows hold it, whatever they weigh.
    # An id is left out of both, but it groups only rows that are written twice.
    assert [replace(c, few=(), reason="") for c in weighted.columns] == [
        replace(c, few=(), reason="") for c in repeated.columns
    ]
    for column in weighted.usable:
        np.testing.assert_array_equal(weighted[column].repeat(weights[weights > 0]), repeated[column])


@pytest.mark.parametrize("share", [1, 0.8])
@pytest.mark.parametrize(
    ("file", "target", "ids"),
    [
        ("titanic.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
        ("Telco-Customer-Churn.csv", "Churn", ["customerID"]),
    ],
)
def test_only_ids_are_left_out_of_raw_files(shared, file, target, ids, share):
    X = pd.read_csv(shared / "data/raw" / file).sample(frac=share, random_state=0)
    table, _ = infer(X.drop(columns=target), X[target])
    assert [column.name for column in table.columns if column.kind == "ignore"] == ids


def test_no_predictor_is_left_out_of_the_public_tables(shared):
    for path in (shared / "data/tables").iterdir():
        X = pd.read_csv(path)
        table, _ = infer(X.drop(columns="target"), X.target)
        assert all(X[c.name].nunique() == 1 for c in table.columns if c.kind == "ignore"), path.name


def test_a_categorical_dtype_is_a_category_even_of_numbers():
    for X in pd.DataFrame({"x": pd.Categorical([3, 1, 2])}), pl.DataFrame({"x": list("312")}, {"x": pl.Categorical}):
        assert infer(X, [0, 1, None])[0].columns[0].levels == ("1", "3")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("order", "CF")
def test_blanks_and_infinity_are_found_far_down_a_matrix(order):
    X = noise((10_000, 3)).astype(np.float32, order=order)
    X[5000, 1], X[0, 0] = np.nan, 3e38
    assert infer(X)[1] == ["Rows with blanks were kept. The blanks are in 'column_2' (1 row)."]
    X[9000, 2] = np.inf
    values = infer(X)[0][2]
    assert values[9000] == values.max() < 3 * np.sort(values)[-2]


@pytest.mark.parametrize(("first", "last"), [(1940, 1999), (1935, 2005), (1995, 2020), (1931, 1950)])
def test_two_digit_years_lie_together_and_not_far_ahead(first, last, monkeypatch):
    monkeypatch.setattr(dates, "datetime", Frozen)
    table, _ = infer({"born": [f"15-Mar-{year % 100:02}" for year in range(first, last + 1)]})
    assert (format_date(table[0].min()), format_date(table[0].max())) == (f"{first}-03-15", f"{last}-03-15")


def test_two_digit_years_that_fit_two_centuries_or_two_ends_are_refused(monkeypatch):
    monkeypatch.setattr(dates, "datetime", Frozen)
    with pytest.raises(PellucidError, match="2020 to 2050 or a century earlier"):
        infer({"day": [f"15-Mar-{year}" for year in range(20, 51)]})
    with pytest.raises(PellucidError, match="either end"):
        infer({"day": ["20-01-21", "21-03-15"]})
    assert format_date(infer({"day": ["20-01-21", "21-03-15"]}, day="date-dmy")[0][0][0]) == "2021-01-20"


def test_codes_with_leading_zeros_are_categories():
    assert infer({"zip": ["02139", "10001", "94105"] * 9})[0].columns[0].levels == ("02139", "10001", "94105")


def test_spellings_of_yes_and_no_are_one_category():
    assert infer({"owner": ["Yes", "No"] * 20 + ["Y", "false", "1"]})[0].columns[0].levels == ("No", "Yes")
