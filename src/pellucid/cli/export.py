"""`pellucid export`"""

from pathlib import Path
from typing import Literal

from pellucid.cli import console
from pellucid.cli.options import ModelFile, Whole
from pellucid.errors import PellucidError


def export(
    model: ModelFile,
    /,
    *,
    to: Literal["sql", "python", "onnx"],
    dialect: str | None = None,
    table: str | None = None,
    key: list[str] | None = None,
    reasons: Whole | None = None,
    outcome: str | None = None,
    out: Path | None = None,
) -> None:
    """Write a model as a SQL query, a Python module or an ONNX file, to score rows without Pellucid.

    Parameters
    ----------
    to
        What to write.
    dialect
        For SQL: sqlite, duckdb or postgres. Other dialects of sqlglot are translated but untested. [default: sqlite]
    table
        For SQL: the table or view to score, as in loans or risk.loans. [default: data]
    key
        For SQL: a column to copy into the result, such as an id. May be repeated.
    reasons
        For the SQL of a rule network: how many reasons to give each row. [default: 0]
    outcome
        Give every row the reasons towards this class. [default: its prediction]
    out
        Where to write. ONNX needs it. [default: standard output]
    """
    from pellucid.files import atomic_write
    from pellucid.model import load

    for option, value in {
        "--dialect": dialect,
        "--table": table,
        "--key": key,
        "--reasons": reasons,
        "--outcome": outcome,
    }.items():
        if to != "sql" and value is not None:
            raise PellucidError(f"{option} is for --to sql. Leave it out with --to {to}.")
    loaded = load(model)
    if to == "onnx":
        if out is None:
            raise PellucidError("An ONNX model is not text. Name a file for it, as in: --out model.onnx")
        with atomic_write(out, binary=True, inputs=[model]) as file:
            file.write(loaded.to_onnx().SerializeToString())
        return
    if to == "python":
        text = loaded.to_python()
    else:
        source = "data" if table is None else table
        text = loaded.to_sql(source, dialect or "sqlite", keys=key or (), reasons=reasons or 0, outcome=outcome) + ";\n"
        if table is None:
            console.note("The query reads a table named data. Name yours with --table.")
    console.write(text, out, [model])
