"""Time `read_table` against `pandas.read_csv` on clean files, and the streaming reader and writer beside them."""

import argparse
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import report, seconds

from pellucid.table.reading import read_chunks, read_table
from pellucid.table.writing import write_csv


def make_table(n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 90, n_rows),
            "income": rng.lognormal(10, 1, n_rows).round(2),
            "visits": rng.poisson(3, n_rows),
            **{f"score_{index}": rng.normal(size=n_rows) for index in range(3)},
            "job": rng.choice(["clerk", "farmer", "nurse", "retired", "student"], n_rows),
            "city": rng.choice(["Austin, TX", "Boston, MA", "Denver, CO"], n_rows),
            "churn": rng.choice(["no", "yes"], n_rows),
            "debt": rng.exponential(500, n_rows).round(2),
        }
    )


def compare(title: str, table: pd.DataFrame, path: Path, repeats: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as out:
        write_csv([table], out)
    pd.testing.assert_frame_equal(read_table(path), table, check_exact=True)
    peer = seconds(lambda: pd.read_csv(path), repeats)
    ours = seconds(lambda: read_table(path), repeats)
    report(f"{title}: read_table / pandas.read_csv", ours / peer, detail=f"{ours:.2f} s, {peer:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    table = make_table(args.rows)
    print(f"{args.rows:,} rows, {table.shape[1]} columns; CPU time, best of {args.repeats}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        compare("No blanks", table, path, args.repeats)
        compare("Blanks in the last column", table.assign(debt=table.debt.mask(table.age > 80)), path, args.repeats)
        numbers = list(table.select_dtypes("number"))
        streaming = seconds(lambda: sum(len(chunk.frame) for chunk in read_chunks(path, numbers=numbers)), 1)
    report("read_chunks, seconds", streaming)
    ours, peer = seconds(lambda: write_csv([table], io.StringIO()), 1), seconds(lambda: table.to_csv(index=False), 1)
    report("write_csv / DataFrame.to_csv", ours / peer, detail=f"{ours:.2f} s, {peer:.2f} s")


if __name__ == "__main__":
    main()
