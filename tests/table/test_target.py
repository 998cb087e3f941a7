"""Labels and weights."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pellucid.errors import PellucidError, PellucidWarning
from pellucid.table.target import class_factors, default_positive, encode_target, find_label

pytestmark = pytest.mark.filterwarnings("ignore:Too few rows")


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pd.array, pd.Categorical, pd.DataFrame])
@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [1, 2]])
@pytest.mark.parametrize("blanks", [[], [None]])
def test_the_users_labels_come_back(wrap, labels, blanks):
    target = encode_target(wrap(labels[::-1] + blanks))
    assert repr(target.classes.tolist()) == repr(labels)
    assert target.codes.tolist() == [1, 0]


def test_blank_labels_and_zero_weights_are_dropped():
    target = encode_target(pd.Series(["a", " ", "b", None, "c", "a"], name="y"), [2, 1, 1, 1, 0, 3])
    assert (target.classes.tolist(), target.rows.tolist(), target.counts.tolist()) == (
        ["a", "b"],
        [0, 2, 5],
        [2, 1, 3],
    )
    assert target.notes == ["Left out 2 rows where 'y' is blank."]


def test_weights():
    y = [0, 0, 0, 1]
    assert encode_target(y, [0.1, 0.1, 0.2, 0.4]).counts == pytest.approx([0.5, 0.5, 1, 2])
    assert encode_target(y, [1, 1, 4, 2]).counts.tolist() == [1, 1, 4, 2]


def test_class_weights():
    classes, totals = np.array(["no", "yes"]), np.array([6, 2])
    assert class_factors("balanced", classes, totals) == pytest.approx([0.25, 0.75])
    assert class_factors({"yes": 4}, classes, totals) == pytest.approx([0.2, 0.8])
    for wrong, message in (({"yess": 2}, "Did you mean 'yes'"), ({"yes": 0}, "above 0"), ("even", "'balanced'")):
        with pytest.raises(PellucidError, match=message):
            class_factors(wrong, classes, totals)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([None], "requires y"),
        ([["a", "a"]], "only one class, 'a'"),
        ([[0, 1], [0, 1]], "only one class"),
        ([[0.5, 1.5]], "continuous"),
        ([np.arange(300)], "300 distinct values.*continuous"),
        ([[np.nan, np.nan]], "blank"),
        ([[1, "a"]], "Unknown label type"),
        ([np.ones((3, 2))], "1d array"),
        ([[0, 1], [1, -1]], "Row 2 has the weight -1"),
        ([[0, 1], [1, np.nan]], "Row 2 has the weight nan"),
        ([[0, 1], [0, 0]], "weight is zero"),
        ([[0, 1], [1]], "shape"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(PellucidError, match=message):
        encode_target(*arguments)


def test_stray_spellings_of_a_label_are_merged():
    target = encode_target(["Yes"] * 20 + ["yes "] * 2 + ["No"] * 9)
    assert np.bincount(target.codes).tolist() == [9, 22]
    assert target.notes == ["In 'class', the label 'yes ' was read as 'Yes'."]
    assert encode_target(["AA", "Aa", "aa"] * 9).classes.tolist() == ["AA", "Aa", "aa"]


def test_a_rare_class_is_named():
    with pytest.warns(PellucidWarning, match=r"'e' \(1 row\)"):
        assert len(encode_target(list("aaabbbcccdde")).classes) == 5


def test_the_positive_class():
    for labels, index in ([0, 1], 1), ([0.0, 1.0], 1), ([False, True], 1), (["YES", "no"], 0):
        assert default_positive(np.array(labels), np.array([5, 9])) == (index, True)
    assert default_positive(np.array([1, 2]), np.array([9, 5])) == (1, False)
    assert default_positive(np.array(["bad", "good"]), np.array([3, 7])) == (0, False)


def test_labels_are_found_by_their_text():
    assert find_label(np.array([1, 2]), "2") == find_label(np.array([False, True]), "true") == 1
    with pytest.raises(PellucidError, match="Did you mean 'good'"):
        find_label(np.array(["bad", "good"]), "god")


@pytest.mark.parametrize("stray", ["NA", ".", "#N/A", "NULL", "n/a", "nan", "None", "-"])
def test_marks_of_a_missing_label_are_no_class(stray):
    target = encode_target(["Yes", "yes", "No", "N"] * 9 + [stray] * 3)
    assert (len(target.classes), len(target.codes)) == (2, 36)
    assert target.notes[0] == "Left out 3 rows where 'class' is blank."


@pytest.mark.parametrize("labels", [["None", "mild", "severe"], ["EU", "NA", "APAC"], ["+", "-"], ["none", "some"]])
def test_such_a_mark_among_its_like_is_a_class(labels):
    assert encode_target(labels * 9).classes.tolist() == sorted(labels)
