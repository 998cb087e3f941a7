"""The report's time against a plain fit, and its size and time as the rows grow.

python benchmarks/report.py [--rows 1000000]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import DATA, large_table, report, seconds

import pellucid


def telco():
    with tempfile.TemporaryDirectory() as folder:
        table = DATA / "raw" / "Telco-Customer-Churn.csv"
        command = [sys.executable, "-m", "pellucid", "fit", table, "--target", "Churn"]

        def timed(*options):
            def run():
                subprocess.run([*command, *options], cwd=folder, check=True, capture_output=True)

            return seconds(run, 2, time.perf_counter)

        plain, whole = timed(), timed("--report", "report.html")
        report("Telco: fit --report over fit", whole / plain, at_most=4, detail=f"{whole:.1f} s, {plain:.1f} s")
        report("Telco: megabytes", Path(folder, "report.html").stat().st_size / 1e6, at_most=1)


def large(n_rows):
    X, y = large_table(n_rows, 20)
    model, start = pellucid.RuleNetClassifier().fit(X, y), time.perf_counter()
    page = pellucid.report(model, X, y)
    spent = time.perf_counter() - start
    report(f"{n_rows:,} rows: megabytes", len(page.encode()) / 1e6, at_most=1, detail=f"{spent:.1f} s")
    return spent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    telco()
    tenth = large(n_rows // 10)
    report("Time for ten times the rows", large(n_rows) / tenth, at_most=10)
