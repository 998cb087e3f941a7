import csv
import datetime
import io
import tempfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pellucid.errors import PellucidError
from pellucid.reading import writing


def written(table, suffix=".csv"):
    writing.write_table([table.slice(0, 1), table.slice(1, 0), table.slice(1)], out := io.BytesIO(), suffix)
    return out.getvalue()


@pytest.mark.parametrize(
    ("cell", "field"),
    [
        *[(cell, cell) for cell in ["-5", "007", "-$1.5", "--", "a-b", " a", "é"]],
        *[(cell, "'" + cell) for cell in ["=1", " @a", "-1+1", "＝1", "\u3000+a", "\xa0=1"]],
        ('a"b', '"a""b"'),
        ("a;b", '"a;b"'),
        ("\ta", '"\'\ta"'),
        ("-5\n", '"\'-5\n"'),
        ("", '""'),
    ],
)
def test_csv_fields(cell, field):
    for column in pa.array(["x", cell, None]), pa.array(["x", cell, None]).dictionary_encode():
        assert written(pa.table({cell: column})).decode() == f'{field}\nx\n{field}\n""\n'


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.none() | st.text('a,"\n é'), st.floats(allow_nan=False)), min_size=1))
def test_csv_reads_back(rows):
    texts, numbers = zip(*rows, strict=True)
    content = written(pa.table({"t": pa.array(texts, pa.string()), "x": numbers})).decode()
    _, *back = csv.reader(io.StringIO(content, newline=""))
    assert [(text, float(number)) for text, number in back] == [(text or "", number) for text, number in rows]


def test_csv_of_other_types():
    cells = [2**60, True, Decimal("-1.50"), datetime.datetime(9999, 12, 31), datetime.date(2024, 1, 2), [1, 2], None]
    columns = [pa.array([cell, None]) for cell in cells]
    columns += [pa.array([0.3, float("nan")], pa.float32()), pa.array(["=a", None], pa.large_string())]
    assert written(pa.table(columns, names=list("abcdefghi"))).decode().splitlines()[1:] == [
        '1152921504606846976,True,-1.50,9999-12-31 00:00:00,2024-01-02,"[1, 2]",,0.3,\'=a',
        ",,,,,,,,",
    ]


def test_parquet_reads_back():
    table = pa.table({"t": ["=1", None], "x": [0.1, None], "k": pa.array(["a", "b"]).dictionary_encode()})
    assert pq.read_table(io.BytesIO(written(table, ".PARQUET"))).to_pydict() == table.to_pydict()


def test_xlsx_keeps_text_as_text():
    texts = ["=1+1", "{=1}", "https://example.org", "007", "1234567890123456", "1e5", "<r><t>a</t></r>"]
    others = ["-12.5", "0", 0.25, True, datetime.datetime(2024, 1, 2, 3), 2**60, float("inf"), float("nan"), None]
    table = pa.table({str(place): [cell] for place, cell in enumerate(texts + others)})
    header, row = openpyxl.load_workbook(io.BytesIO(written(table, ".Xlsx"))).active
    assert [cell.value for cell in header] == table.column_names
    assert [cell.value for cell in row] == [
        *texts,
        -12.5,
        0,
        0.25,
        "True",
        "2024-01-02 03:00:00",
        str(2**60),
        "inf",
        None,
        None,
    ]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in row[: len(texts)])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": pa.nulls(1_048_576)}, "Row 1,048,577 does not fit"),
        ({str(n): [1] for n in range(16_385)}, "Row 1 does not fit"),
        ({"a": ["x" * 32_768]}, "Row 2 does not fit"),
    ],
)
def test_xlsx_refuses_what_a_sheet_cannot_hold(columns, message, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(PellucidError, match=message):
        written(pa.table(columns), ".xlsx")
    assert not list(tmp_path.iterdir())


def test_a_wide_table_keeps_its_cells_in_place():
    rows = [[f"={row},{place}" if place % 7 else place for place in range(3000)] for row in range(9)]
    table = pa.table({str(place): cells for place, cells in enumerate(zip(*rows, strict=True))})
    _, *back = csv.reader(io.StringIO(written(table).decode()))
    assert back == [[str(cell).replace("=", "'=") for cell in row] for row in rows]


def test_a_column_of_no_categories_is_blank():
    assert written(pa.table({"a": pa.array([None], pa.string()).dictionary_encode(), "b": [1]})) == b"a,b\n,1\n"


def test_a_subtraction_among_negative_numbers_is_text():
    assert written(pa.table({"a": ["x", "-1", "", "-1-2"], "b": [1] * 4})) == b"a,b\nx,1\n-1,1\n,1\n'-1-2,1\n"
