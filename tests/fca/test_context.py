import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pellucid import PellucidError, PellucidWarning
from pellucid.fca import Context

CROSSES = [[True, False, True], [False, True, True], [False, False, False]]
OBJECTS, ATTRIBUTES = ("duck", "Ёж", "stone"), ("a b", "X", "c")
CXT = "B\n\n3\n3\n\nduck\nЁж\nstone\na b\nX\nc\nX.X\n.XX\n...\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="context.cxt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Context.read(tmp_path / name, **options)

    return read


def content(context):
    return context.to_frame().to_numpy().tolist(), tuple(context.objects), tuple(context.attributes)


def test_a_plain_import_reaches_fca_without_scikit_learn():
    script = "import sys, pellucid; pellucid.fca.Context.from_frame({'a': [1, 2]}); assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_array, sparse.coo_matrix, lambda m: np.array(m, float)])
def test_matrices(form):
    assert content(Context(form(CROSSES), OBJECTS, ATTRIBUTES)) == (CROSSES, OBJECTS, ATTRIBUTES)


@pytest.mark.parametrize("dtype", [bool, int, "boolean", object])
def test_a_frame_brings_its_names(dtype):
    frame = pd.DataFrame(CROSSES, OBJECTS, ATTRIBUTES).astype(dtype)
    assert content(Context(frame)) == (CROSSES, OBJECTS, ATTRIBUTES)


@pytest.mark.parametrize(
    "matrix", [[[0, 2]], [[np.nan]], [["X", ""]], [[1], [1, 0]], [1, 0], "a.cxt", None, sparse.csr_array([[3]])]
)
def test_what_is_no_binary_matrix_is_refused(matrix):
    with pytest.raises(PellucidError):
        Context(matrix)


def test_a_huge_sparse_matrix_is_refused():
    with pytest.raises(PellucidError, match="limit"):
        Context(sparse.coo_array((10**6, 10**6)))


def test_derivation():
    context = Context(CROSSES, OBJECTS, ATTRIBUTES)
    assert context.extent("c") == ("duck", "Ёж")
    assert context.extent([]) == OBJECTS
    assert context.intent([]) == ATTRIBUTES
    assert context.closure(["X"]) == ("X", "c")
    assert context.object_closure(["duck", "stone"]) == OBJECTS
    assert context.complement().intent("duck") == ("X",)
    with pytest.raises(PellucidError, match="Did you mean 'duck'"):
        context.intent("duk")
    with pytest.raises(PellucidError, match="2 objects"):
        Context([[1], [0]], ["a", "a"]).intent("a")


@pytest.mark.parametrize(
    "text",
    [
        CXT,
        CXT.replace("\n", "\r\n"),
        CXT.replace("\n", " \n") + "\n\n",
        CXT.replace("B\n\n", "B\n2024\n"),
        CXT.replace("B\n\n", "B\n"),
        CXT.replace("3\n\n", "3\n"),
        CXT.replace("c\n", "c\n\n").replace("X.X", "x.x").rstrip(),
        CXT.encode("utf-8-sig"),
        gzip.compress(CXT.encode(), mtime=0),
    ],
    ids=range(9),
)
def test_cxt_layouts(read, text):
    assert content(read(text)) == (CROSSES, OBJECTS, ATTRIBUTES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("B", "A", "Line 1 "),
        ("3\n3", "3\nmany", "Line 4 "),
        ("3\n3", "99999999999999\n3", "ends at line 14"),
        (".XX", ".X", "Line 13 has 2 marks"),
        (".XX", ".?X", "Line 13 .*'\\?' at place 2"),
        ("stone\n", "", "ends at line 13"),
        ("...\n", "...\nXXX\n", "Line 15 "),
    ],
)
def test_a_malformed_cxt_gets_its_line(read, old, new, message):
    with pytest.raises(PellucidError, match=message):
        read(CXT.replace(old, new))


@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 0), (1, 1), (70, 130)])
def test_cxt_round_trip(tmp_path, shape):
    context = Context(np.random.default_rng(0).random(shape) < 0.5)
    context.write(tmp_path / "a.cxt")
    assert content(Context.read(tmp_path / "a.cxt")) == content(context)


def test_another_encoding_is_named(read):
    assert content(read(CXT.encode("cp1251"), encoding="cp1251"))[1] == OBJECTS
    with pytest.raises(PellucidError, match="--encoding"):
        read(CXT.encode("cp1251"))


def test_writing(tmp_path):
    Context(CROSSES, OBJECTS, ATTRIBUTES).write(tmp_path / "a.cxt")
    with pytest.raises(PellucidError, match="cannot hold"):
        Context([[1]], ["two\nlines"]).write(tmp_path / "a.cxt")
    assert (tmp_path / "a.cxt").read_text("utf-8") == CXT


def test_dat(read):
    context = read("10 2 2 \r\n\r\n999999999999999999\t2\n\n", "a.dat")
    assert tuple(context.attributes) == ("2", "10", "999999999999999999")
    assert context.to_frame().to_numpy().tolist() == [[1, 1, 0], [0, 0, 0], [1, 0, 1]]
    for line in ("1.5", "-1", "a", "9" * 19):
        with pytest.raises(PellucidError, match="Line 2 "):
            read(f"1 2\n{line}\n", "a.dat")
    with pytest.raises(PellucidError, match="limit"):
        read("\n".join(map(str, range(50_000))), "a.dat")
    with pytest.raises(PellucidError, match="bins"):
        read("1 2", "a.dat", bins=2)


@pytest.mark.parametrize(
    "text",
    [
        ",a b,X,c\nduck,X,,X\nЁж,,X,X\nstone,,,\n",
        "name;a b;X;c\nduck;x;.;x\nЁж;.;x;x\nstone;.;.;.\n",
        "name,a b,X,c\nduck,1,0,1\nЁж,0,1,1\nstone,0,0,0\n",
        "name,a b,X,c\nduck,1,,1\nЁж,,1,1\nstone,,,\n",
        ",a b,X,c\nduck,True,False,True\nЁж,False,True,True\nstone,False,False,False\n",
    ],
)
def test_cross_tables(read, text):
    assert content(read(text, "a.csv")) == (CROSSES, OBJECTS, ATTRIBUTES)


@pytest.mark.parametrize("text", ["a,b,c\n1,0,1\n0,1,1\n0,0,0\n", "1,0,1\n0,1,1\n0,0,0\n", "a,b,c\nX,,X\n,X,X\n.,,\n"])
def test_cross_tables_without_object_names(read, text):
    assert content(read(text, "a.csv"))[0] == CROSSES


def test_a_slip_in_a_cross_table_is_not_scaled(read):
    with pytest.raises(PellucidError, match="row 2 of the column 'c' has 'XX'"):
        read(",a,b,c\nduck,X,,X\nbat,,X,XX\n", "a.csv")


def test_a_blank_among_zeros_gets_a_warning(read):
    with pytest.warns(PellucidWarning, match="1 blank"):
        assert read("a,b\n1,0\n,1\n0,1\n", "a.csv").extent("a") == ("g1",)


def test_a_many_valued_table_is_scaled(read):
    context = read("fruit,colour,grams\nplum,blue,30\nkiwi,green,\nlime,green,65\n", "a.csv", blanks=True)
    assert context.intent("plum") == ("colour = blue", "grams <= 50")
    assert context.intent("kiwi") == ("colour = green", "grams is blank")


def test_scaling():
    days = pd.to_datetime(["2020-01-05", "2021-03-01", "2022-01-01"] * 2)
    frame = pd.DataFrame({"x": [0.0111, 0.0119, 0.0123, 0.0131, 0.0142, np.nan], "day": days}, index=list("abcdef"))
    context = Context.from_frame(frame, cuts={"day": ["2021-03-01"]})
    assert context.intent("c") == ("x > 0.012", "x <= 0.013", "day > 2021-03-01")
    assert context.intent("b")[-1] == "day <= 2021-03-01"
    assert context.intent("f") == ("day > 2021-03-01",)
    for options in ({"bins": 1}, {"cuts": {"y": [1]}}, {"cuts": {"x": ["a"]}}, {"cuts": {"day": ["01/02/2020"]}}):
        with pytest.raises(PellucidError):
            Context.from_frame(frame, **options)


def test_many_categories_are_scaled_as_bits(monkeypatch):
    table = pd.DataFrame({"shop": [f"s{k % 2000}" for k in range(40_000)]})
    Context.from_frame(table[:9], column_types={"shop": "category"})  # compiles
    tracemalloc.start()
    context = Context.from_frame(table, column_types={"shop": "category"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert context.extent("shop = s7") == tuple(f"g{k + 1}" for k in range(7, 40_000, 2000))
    assert peak < 40_000 * 2000 / 2
    monkeypatch.setattr("pellucid.fca.context.MAX_CELLS", 10**7)
    with pytest.raises(PellucidError, match="40,000 objects by 2,000 attributes is over the limit"):
        Context.from_frame(table, column_types={"shop": "category"})
