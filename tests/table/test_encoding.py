"""Reading new rows by a stored schema."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pellucid.errors import PellucidError, PellucidWarning
from pellucid.table.categories import known_spellings
from pellucid.table.dates import format_date
from pellucid.table.encoding import encode_table, warn_unseen
from pellucid.table.frames import as_frame
from pellucid.table.inference import infer_table
from pellucid.table.schema import BLANK, UNSEEN, Column
from pellucid.table.target import encode_target

COLUMNS = Column("age", "number"), Column("sex", "category", ("female", "male")), Column("day", "date")


def encode(X, columns=COLUMNS, needed=(0, 1)):
    return encode_table(as_frame(X), columns, needed)


def read(column, cells):
    return encode({column.name: cells}, [column], [0])[0].tolist()


def learn(cells):
    return infer_table(as_frame({"x": cells}), encode_target([0, 1] * 5))[0].columns[0]


@pytest.mark.parametrize(
    "X",
    [{"extra": [0], "sex": ["male"], "age": [3]}, {" SEX": "Male ", "Age": "3"}, [[3, "male", "not read"]]],
)
def test_columns_are_matched_by_name_or_else_by_position(X):
    table = encode(X)
    assert (table[0].tolist(), table[1].tolist(), table.usable) == ([3], [1], [0, 1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"agee": [1]}, "lacks 2 columns that the model uses: 'age', 'sex'. Did you mean 'agee'"),
        ({"Age": [1], "AGE": [2], "sex": ["male"]}, "lacks 1 column"),
        ([[1, "male"]], "X has 2 features, but Pellucid is expecting 3"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(PellucidError, match=message):
        encode(X)


def test_a_model_trained_without_names_reads_by_position():
    columns = Column("column_1", "number"), Column("column_2", "number")
    assert encode({"b": [1], "a": [2]}, columns)[1].tolist() == [2]
    with pytest.raises(PellucidError, match="lacks"):
        encode(pd.DataFrame([[1, 2]])[[1, 0]], columns)


def test_rows_are_numbered_through_a_stream():
    with pytest.raises(PellucidError, match="row 1002 has 'old'"):
        encode(as_frame({"age": ["1", "old"]}, first_row=1000), needed=[0])


def test_unseen_categories_are_counted_for_one_warning():
    table = encode({"sex": ["other", "MALE", None, " ", "other"]}, needed=[1])
    assert table[1].tolist() == [UNSEEN, 1, BLANK, BLANK, UNSEEN]
    with pytest.warns(PellucidWarning, match=r"'sex' \(2 rows\)"):
        warn_unseen(table.unseen, table.n_rows)


@pytest.mark.filterwarnings("error")
def test_values_that_were_rare_in_training_get_a_warning_only_once_common():
    column = Column("town", "category", ("Bonn",), unlisted=0.1)
    warn_unseen({column: 110}, 1000)
    with pytest.warns(PellucidWarning, match="200 rows"):
        warn_unseen({column: 200}, 1000)


@pytest.mark.parametrize(
    "cells", [[1, 0], [1.0, 0.0], ["1.0", "0"], [True, False], ["true", "FALSE"], ["Y", "n"], ["t", "f"]]
)
@pytest.mark.parametrize("levels", [("0", "1"), ("False", "True"), ("No", "Yes"), ("N", "Y")])
def test_numbers_and_booleans_match_in_any_form(levels, cells):
    assert read(Column("x", "category", levels), cells) == [1, 0]


@pytest.mark.parametrize(
    "X",
    [pd.DataFrame({"x": [None]}, dtype=d) for d in (object, float, "str", "Int64", "category", "M8[s]", "boolean")]
    + [pl.DataFrame({"x": [None]}, {"x": d}) for d in (pl.Null, pl.String, pl.Boolean, pl.Int8, pl.Date)],
)
def test_blank_and_empty_columns_of_any_dtype(X):
    for kind, blank in ("number", np.nan), ("date", np.nan), ("category", BLANK):
        np.testing.assert_array_equal(encode(X, [Column("x", kind)], [0])[0], [blank])
        assert len(encode(X[:0], [Column("x", kind)], [0])[0]) == 0


def test_the_decimal_mark_and_date_order_of_training_hold():
    assert read(learn(["1.234,5", "2,25"] * 5), ["1,234", "1.234"]) == [1.234, 1234]
    assert read(learn(["1,234.5", "2.25"] * 5), ["1,234", "1.234"]) == [1234, 1.234]
    day_first = learn(["13/01/2020", "01/02/2020"] * 5)
    assert list(map(format_date, read(day_first, ["03/04/2021", "2021-04-03"]))) == ["2021-04-03"] * 2
    with pytest.raises(PellucidError, match=r"row 1 has '01/13/2020'.*day comes first"):
        read(day_first, ["01/13/2020"])
    with pytest.raises(PellucidError, match="day or month first"):
        read(COLUMNS[2], ["03/04/2021", "12/04/2021"])


def test_known_spellings_are_those_that_python_matches():
    assert known_spellings(Column("x", "category", ("male",), (("mALE", 0),)), 0) == ["male", "mALE", "MALE", "Male"]
    genes = Column("x", "category", ("AA", "aa"))
    assert known_spellings(genes, 0) == ["AA"]
    assert read(genes, ["aa ", "Aa"]) == [1, UNSEEN]
    assert known_spellings(Column("x", "category", ("male",), exact=True), 0) == ["male"]


@pytest.mark.parametrize("levels", [("F", "M"), ("E", "N", "S"), ("DE", "NO"), ("0", "1", "2")])
def test_a_letter_among_other_letters_is_no_truth_value(levels):
    assert read(Column("x", "category", levels), ["false"]) == [UNSEEN]
