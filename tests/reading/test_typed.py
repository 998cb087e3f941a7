import datetime
import gzip
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from pellucid.errors import PellucidError
from pellucid.reading.typed import is_arff, open_binary, open_folder, read_arff


def whole(typed):
    table = pa.concat_tables(typed.batches)
    assert len(table) == typed.n_rows
    return table


def parquet(table, **options):
    pq.write_table(table, stream := io.BytesIO(), **options)
    return stream


def statistical(tmp_path, kind, columns, **options):
    getattr(pyreadstat, f"write_{kind}")(pd.DataFrame(columns), str(tmp_path / "table"), **options)
    return (tmp_path / "table").read_bytes()


def read(content):
    return whole(open_binary(gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(content)))))


@pytest.mark.parametrize("text", [b"", b"a,b\n1,2\n", b"PAR1,PAR2\n1,2\n"])
def test_text_is_not_binary(text):
    assert open_binary(io.BytesIO(text)) is None


@pytest.mark.parametrize("n_rows", [0, 70_000])
def test_parquet_keeps_its_types_and_loses_its_index(n_rows):
    grades = pd.Categorical(["b"] * n_rows, pd.Index(["b", "a"], dtype=object), ordered=True)
    frame = pd.DataFrame({"x": pd.array([0.3] * n_rows, "float32"), "grade": grades})
    typed = open_binary(parquet(pa.Table.from_pandas(frame, preserve_index=True)))
    table = whole(typed)
    assert (table.column_names, table["x"].type, len(table)) == (["x", "grade"], pa.float32(), n_rows)
    assert not n_rows or table["grade"].type.ordered


def test_spark_timestamps_reach_9999():
    table = pa.table({"end": [datetime.datetime(9999, 12, 31)]})
    assert read(parquet(table, use_deprecated_int96_timestamps=True, store_schema=False).getvalue()) == table


def test_a_folder_is_one_table(tmp_path):
    parts = {
        "year=2/zip=02139/part-10.parquet": {"x": [2.5], "late": ["a"]},
        "year=2/zip=02139/part-9.parquet": {"x": [1]},
        "year=10/zip=a%2Fb/0": {"x": [3]},
        "year=__HIVE_DEFAULT_PARTITION__/zip=1/0": {"x": [4]},
        "_temporary/0": {"x": [5]},
    }
    for name, columns in parts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "._SUCCESS.crc").touch()
    assert whole(open_folder(tmp_path)).to_pydict() == {
        "x": [1, 2.5, 3, 4],
        "year": [2, 2, 10, None],
        "zip": ["02139", "02139", "a/b", "1"],
        "late": [None, "a", None, None],
    }


@pytest.mark.parametrize(
    ("name", "message"), [(".a", "no Parquet"), ("a.csv", "a.csv is not"), ("_delta_log", "Delta")]
)
def test_another_folder_is_refused(tmp_path, name, message):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(PellucidError, match=message):
        open_folder(tmp_path)


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_statistical_files_are_read_unless_cut_short(tmp_path, kind):
    columns = {"X": [1.5, None], "T": ["a", None], "D": [datetime.date(9999, 12, 31), None]}
    content = statistical(tmp_path, kind, columns | {"T": ["a", ""]})
    assert read(content).to_pydict() == columns
    with pytest.raises(PellucidError, match="damaged"):
        read(content[:490] if kind == "por" else content[:200])


def test_damaged_parquet_is_refused():
    content = parquet(pa.table({"x": range(1000)})).getvalue()
    for damaged in content[:-20], content[:5] + bytes(100) + content[105:]:
        with pytest.raises(PellucidError, match="damaged"):
            read(damaged)


def test_spss_labels_and_missing_values(tmp_path):
    content = statistical(
        tmp_path,
        "sav",
        {"pain": [2, 1, 9, 3], "days": [0, 8, 9, 3]},
        variable_value_labels={"pain": {1: "mild", 2: "bad", 9: "refused"}, "days": {7: "?", 8: "n/a", 9: "refused"}},
        missing_ranges={"pain": [9], "days": [{"lo": 7, "hi": 9}]},
        variable_measure={"pain": "ordinal"},
        compress=True,
    )
    table = read(content)
    assert table.to_pydict() == {"pain": ["bad", "mild", None, "3"], "days": [0, None, None, 3]}
    assert table["pain"].type.ordered
    assert table["pain"].chunk(0).dictionary.to_pylist() == ["mild", "bad", "3"]


@pytest.mark.parametrize("kind", ["sav", "dta"])
@pytest.mark.parametrize(
    ("codes", "categories"),
    [([0, 1], True), ([1, 2, 9], True), ([10, 20, 30], True), ([99], False), ([97, 98, 99], False), ([1, 4, 7], False)],
)
def test_labels_apply_whatever_the_rows(tmp_path, kind, codes, categories):
    labels = {"x": {code: f"label {code}" for code in codes}}
    for values in codes, [*codes, 5, 6], [float("nan")]:
        table = read(statistical(tmp_path, kind, {"x": values}, variable_value_labels=labels))
        assert pa.types.is_dictionary(table["x"].type) == categories


def test_an_old_stata_file_keeps_single_precision():
    pd.DataFrame({"x": [0.3]}, dtype="float32").to_stata(stream := io.BytesIO(), version=114, write_index=False)
    assert read(stream.getvalue()) == pa.table({"x": pa.array([0.3], pa.float32())})


def test_arff():
    text = (
        "% it's a note\r\n@RELATION\tr\r\n@attribute 'net pay' integer % euros\r\n@attribute day date \"yy-MM-dd\"\r\n"
        "\t@attribute\tk\t{50%,'a % b'}\t% kinds\r\n@attribute at DATE \"d MMM yyyy'T'HH:mm\"\r\n@data\r\n"
        "1.5,20-01-31,'a % b','2 Jan 2024T10:30' % first\r\n?\t68-12-01\t50%\t?\r\n"
    )
    assert is_arff(text)
    assert not is_arff("a,b\n@relation r\n")
    table = whole(read_arff(text))
    assert pa.types.is_dictionary(table["k"].type)
    assert table.to_pydict() == {
        "net pay": [1.5, None],
        "day": ["2020-01-31", "1968-12-01"],
        "k": ["a % b", "50%"],
        "at": ["2024-01-02 10:30:00", None],
    }


@pytest.mark.parametrize(("kind", "row"), [("numeric", "1,2"), ("{a}", "b"), ("{a}", "5%,%d"), ("date yyyy", "soon")])
def test_malformed_arff_is_refused(kind, row):
    with pytest.raises(PellucidError, match="malformed"):
        read_arff(f"@relation r\n@attribute a {kind}\n@data\n{row}\n")
