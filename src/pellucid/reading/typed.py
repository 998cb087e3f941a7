"""Files that declare their columns and need no tidying: Parquet, SPSS, Stata, SAS and ARFF."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from pellucid.errors import PellucidError, import_extra

_STATISTICAL = re.compile(  # how each kind of file starts, under pyreadstat's name for it
    rb"(?s)(?P<sav>\$FL[23]@)|(?P<por>.{456,480}SPSSPORT)|(?P<dta><stata_dta>|[h-s][\x01\x02]\x01)"
    rb"|(?P<sas7bdat>\0{12}\xc2\xea\x81\x60)|(?P<xport>HEADER RECORD\*{7}LIB)"
)
_QUOTED = r"""'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+\""""
_ARFF_COMMENT = re.compile(rf"""({_QUOTED})|(?<![^\s'"}}])%.*|% +[^\s,}}].*""")  # the sign in 50% starts none
_ARFF_TAB = re.compile(rf"({_QUOTED})|(?<=[^\s,]) *\t\s*(?=[^\s,])")
_ARFF_KINDS = r"""(?P<integer>integer$)|(?P<date>date)\b\s*(?P<quote>['"]?)(?P<form>.*)(?P=quote)$|.*"""
_ARFF_TYPE = re.compile(rf"(?i)(@attribute\s+(?:{_QUOTED}|\S+)\s+)({_ARFF_KINDS})")
_JAVA_DATE = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "H": "%H", "h": "%I"}
_JAVA_DATE |= {"m": "%M", "s": "%S", "S": "%f", "a": "%p", "EEEE": "%A", "E": "%a", "Z": "%z", "X": "%z", "z": "%Z"}


class Typed(NamedTuple):
    n_rows: int
    batches: Iterator[pa.Table]  # at least one, and all of one schema


def open_binary(stream: IO[bytes]) -> Typed | None:
    """Open a Parquet, SPSS, Stata or SAS file, known by its first bytes. Give None for any other."""
    stream.seek(0)
    head = stream.read(512)
    stream.seek(0)
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", head):
        return _parquet({stream: {}})
    return _statistical(stream, str(kind.lastgroup)) if (kind := _STATISTICAL.match(head)) else None


def open_folder(path: Path) -> Typed:
    """Open the parts of a Parquet table. Folders named like ``year=2024`` give columns."""
    files = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    names = [name for name in files if not re.search(r"(^|/)(\.|_[^=/]*(/|$))", name)]  # not _SUCCESS or .crc
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    if not names or (path / "_delta_log").exists():  # the parts of a Delta table may hold deleted rows
        raise PellucidError("The folder holds no Parquet files, or is a Delta table. Name a file or plain Parquet.")
    keys = [dict(re.findall(r"([^/=]+)=([^/]*)/", name.replace("=__HIVE_DEFAULT_PARTITION__", "="))) for name in names]
    texts = {key for part in keys for key in part if not re.fullmatch(r"0?|-?[1-9][0-9]{0,17}", part[key])}
    values = [{unquote(k): unquote(v) if k in texts else int(v) for k, v in part.items() if v} for part in keys]
    return _parquet({path / name: part for name, part in zip(names, values, strict=True)})


@contextmanager
def _refusing(what: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, EOFError, ValueError, OverflowError, *errors) as error:
        # liac-arff cannot print an error that quotes a % sign.
        detail = vars(error).get("message", "").replace("%d", str(vars(error).get("line"))) or str(error)
        raise PellucidError(f"{what} ({detail.strip()}).") from error


def _in_batches(table: pa.Table) -> Typed:
    size = _batch_rows(table.num_columns)
    return Typed(len(table), (table.slice(start, size) for start in range(0, len(table) or 1, size)))


def _batch_rows(n_columns: int) -> int:
    return min(max(200_000 // max(n_columns, 1), 256), 65_536)


@contextmanager
def _opened(part: Any) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with _refusing(f"{part.name if isinstance(part, Path) else 'The file'} is not Parquet, or is damaged"):
        yield pq.ParquetFile(part, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us")


def _parquet(parts: dict[Any, dict[str, Any]]) -> Typed:
    """Read paths or streams as one table. Each comes with the values that all its rows share."""

    def batches() -> Iterator[pa.Table]:
        for part, shared in parts.items():
            with _opened(part) as file:
                for batch in file.iter_batches(_batch_rows(len(schema)), use_threads=False):
                    own = dict(zip(batch.schema.names, batch.columns, strict=True))
                    columns = [own[n] if n in own else pa.repeat(shared.get(n), len(batch)) for n in schema.names]
                    yield pa.Table.from_arrays(columns, schema=schema)

    n_rows, schemas = 0, []
    for part, shared in parts.items():
        with _opened(part) as file:
            n_rows += file.metadata.num_rows
            fields = [(f.name, f.type) for f in file.schema_arrow if not re.match("__(index_level|null_dask)_", f.name)]
        schemas.append(pa.schema(fields + [(k, pa.scalar(v).type) for k, v in shared.items() if k not in dict(fields)]))
    with _refusing("The folder's files are not parts of one table"):
        schema = pa.unify_schemas(schemas, promote_options="permissive") if len(schemas) > 1 else schemas[0]
    return Typed(n_rows, batches() if n_rows else iter([schema.empty_table()]))


def _statistical(stream: IO[bytes], kind: str) -> Typed:
    library = import_extra("pyreadstat", "stats")
    with _refusing("The SPSS, Stata or SAS file is damaged", library.ReadstatError, library.PyreadstatError):
        data, meta = getattr(library, f"read_{kind}")(stream, output_format="dict")
        stream.seek(0)
        declared = library.read_sav(stream, metadataonly=True, user_missing=True)[1] if kind == "sav" else meta
    columns = {}
    for name, values in data.items():
        stored, measure = meta.readstat_variable_types[name], meta.variable_measure.get(name)
        column = pa.array([None if value == "" else value for value in values], from_pandas=True)
        if pa.types.is_null(column.type) or pa.types.is_floating(column.type):
            column = column.cast({"string": "string", "float": "float32"}.get(stored, "float64"))
        labels, gaps = meta.variable_value_labels.get(name, {}), declared.missing_ranges.get(name, [])
        labels = {c: labels[c] for c in labels if isinstance(c, str) == (stored == "string")}  # not Stata's .a to .z
        labels = {c: labels[c] for c in labels if not any(gap["lo"] <= c <= gap["hi"] for gap in gaps)}
        if labels and (stored == "string" or _are_categories(labels, measure == "nominal")):
            codes = sorted({*labels, *column.drop_null().to_pylist()})
            texts = {code: labels.get(code) or str(code).removesuffix(".0") for code in codes}
            column = _categories(map(texts.get, column.to_pylist()), texts.values(), ordered=measure == "ordinal")
        columns[name] = column
    return _in_batches(pa.table(columns))


def _are_categories(labelled: Iterable[float], nominal: bool) -> bool:
    """Tell categories from a quantity with a few labels. The rows have no say, so that files of one layout agree."""
    codes = {code for code in labelled if not re.fullmatch(r"-.*|9+\d", f"{code:.0f}")}  # -1 and 98 are for "refused"
    # A scale that starts at 0 or 1 may have labels on just its ends and its middle.
    return {0, 1} <= codes or {1, 2} <= codes or len(codes) >= (2 if nominal else 4 if codes & {0, 1} else 3)


def _categories(cells: Iterable[str | None], names: Iterable[str], *, ordered: bool = False) -> pa.Array:
    places: dict[str | None, int] = {name: place for place, name in enumerate(dict.fromkeys(names))}
    indices = pa.array(map(places.get, cells), pa.int32())
    return pa.DictionaryArray.from_arrays(indices, pa.array(list(places), pa.string()), ordered=ordered)


def is_arff(head: str) -> bool:
    return re.match(r"(?i)(?:[ \t]*(?:%[^\r\n]*)?[\r\n])*+[ \t]*@relation\s", head) is not None


def read_arff(text: str) -> Typed:
    """Read numeric attributes as floats, nominal ones as categories, strings as text and dates as ISO text."""
    import arff

    # liac-arff knows no dates, tabs or trailing comments, and truncates a fraction in an integer attribute.
    lines, forms, columns = [], [], {}
    for line in re.split(r"\r\n?|\n", text):
        line = (_ARFF_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
        if "\t" in line:
            line = _ARFF_TAB.sub(lambda found: found[1] or (" " if found.string[0] in "@{" else ","), line)
        if declared := _ARFF_TYPE.match(line):
            forms.append(declared["form"])
            line = declared[1] + ("string" if declared["date"] else "real" if declared["integer"] else declared[2])
        lines.append(line)
    with _refusing("The ARFF file is malformed", arff.ArffException):
        content = arff.load(lines)
        for place, (name, kind) in enumerate(content["attributes"]):
            cells = [row[place] for row in content["data"]]
            cells = [cell and _iso_date(cell, forms[place]) for cell in cells] if forms[place] else cells
            plain = pa.string() if kind == "STRING" else pa.float64()
            columns[name] = _categories(cells, filter(None, kind)) if type(kind) is list else pa.array(cells, plain)
    return _in_batches(pa.table(columns))


def _iso_date(cell: str, java_form: str) -> str:
    form = re.sub(r"'(.*?)'|(\w)\2*", lambda m: m[1] or _JAVA_DATE.get(m[0]) or _JAVA_DATE.get(m[2], m[0]), java_form)
    moment, latest = datetime.strptime(cell, form), datetime.now().year + 20  # Weka's century for two digits ends there
    moment = moment.replace(year=latest - (latest - moment.year) % 100) if "%y" in form else moment
    return str(moment if re.search("%[HI]", form) else moment.date())
