"""One way to load a table into each engine and to query it."""

import sqlite3
from contextlib import closing, contextmanager

import duckdb
import pandas as pd
from postgres import postgres_server

DIALECTS = ["sqlite", "duckdb", "postgres"]
_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, X, table="loans", types=None):
        """Store the rows, with their numbers in a column `id`."""
        X = X.assign(id=range(len(X)))
        types = {name: _TYPES.get(X[name].dtype.kind, "TEXT") for name in X} | (types or {})
        columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), types[name]) for name in X)
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.execute(f"CREATE TABLE {table} ({columns})")
        if self.dialect == "duckdb":
            self.connection.from_df(X).insert_into(table)
            return
        rows = [[_plain(cell) for cell in row] for row in X.astype(object).to_numpy().tolist()]
        marks = ", ".join(["?" if self.dialect == "sqlite" else "%s"] * X.shape[1])
        self.connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def query(self, sql):
        cursor = self.connection.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)

    def score(self, model, table="loans", **options):
        found = self.query(model.to_sql(table, self.dialect, keys=["id"], **options))
        return found.sort_values("id").drop(columns="id").reset_index(drop=True)


@contextmanager
def database(dialect):
    """Sessions are not in UTC, which must change nothing."""
    if dialect == "postgres":
        opened = postgres_server()
    elif dialect == "duckdb":
        opened = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        opened.execute("SET TimeZone = 'Asia/Tokyo'")
    else:
        opened = closing(sqlite3.connect(":memory:", isolation_level=None))
    with opened as connection:
        yield Database(dialect, connection)


def _plain(cell):
    return None if pd.isna(cell) else str(cell) if isinstance(cell, pd.Timestamp) else cell
