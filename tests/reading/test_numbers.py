import numpy as np
import pyarrow as pa
import pytest

from pellucid.errors import PellucidError
from pellucid.reading import numbers
from pellucid.reading.sources import Origin
from pellucid.table.notation import find_notation


def parse_numbers(texts, name):
    found = numbers.parse_numbers(pa.array(texts, pa.string()))
    mark = find_notation(name, found, texts, Origin()).decimal
    return found.read(mark), found.stray(mark)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([" 1.5 ", "1e3", "+2", ".5", "1.234"], [1.5, 1000, 2, 0.5, 1.234]),
        (["1", "", " ", "?", "N/A", "#DIV/0!", "-"], [1] + [np.nan] * 6),
        (["1,234", "1,234.5", "12,34,567"], [1234, 1234.5, 1234567]),
        (["1,234", "1.234,5", "1.234"], [1.234, 1234.5, 1234]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["−5", "(5)", "5-", "１２", "-inf"], [-5, -5, -5, 12, -np.inf]),
        (["$5", "-$6", "$-7", "($8)", "9"], [5, -6, -7, -8, 9]),
        (["40%", "2.5 %", "0"], [40, 2.5, 0]),
        (["70 kg", "80kg"], [70, 80]),
        (['="21"', "'22", '=" 23"'], [21, 22, 23]),
        ([], []),
    ],
)
def test_numbers_as_written(texts, expected):
    values, stray = parse_numbers(texts, "x")
    np.testing.assert_array_equal(values, expected)
    assert not stray.any()


@pytest.mark.parametrize(
    "texts",
    [
        ["1", "2", "about 40"],
        ["1", "2", "1_000"],
        ["1", "2", "12A"],
        ["1", "2", "2024-01-02"],
        ["1", "2", "1.2.3"],
        ["1.5", "2.5", "3,5"],
        ["1 kg", "2 kg", "3 lb"],
        ["$1", "$2", "€3"],
        ["10%", "20%", "0.3"],
        ["5k", "6k", "500"],
    ],
)
def test_the_odd_one_is_stray(texts):
    values, stray = parse_numbers(texts, "x")
    assert stray.tolist() == np.isnan(values).tolist() == [False, False, True]


def test_an_unclear_mark_is_refused():
    with pytest.raises(PellucidError, match=r"'pay'.*'1,234'.*--decimal.*decimal="):
        parse_numbers(["1,234", "12"], "pay")


@pytest.mark.parametrize("mark", [".", ","])
def test_bare_numbers_parse_as_dressed_ones_do(mark):
    values = [round(value, k % 6) for k, value in enumerate(np.random.default_rng(0).normal(0, 1e3, 500).tolist())]
    texts = [str(value).replace(".", mark) for value in values] + ["12", f"1{mark}5e1", f"0{mark}125"]
    bare, dressed = (numbers.parse_numbers(pa.array([text + unit for text in texts])) for unit in ("", " kg"))
    np.testing.assert_array_equal(bare.read(mark), [*values, 12, 15, 0.125])
    np.testing.assert_array_equal(bare[:3], dressed[:3])
