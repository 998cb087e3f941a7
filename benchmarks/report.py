"""The report's CPU time against a plain fit, with many classes or columns, and as the rows grow.

python benchmarks/report.py [telco] [classes] [columns] [rows] [--rows 1000000]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import DATA, large_table, report, seconds

import pellucid


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def telco():
    with tempfile.TemporaryDirectory() as folder:
        table = DATA / "raw" / "Telco-Customer-Churn.csv"
        command = [sys.executable, "-m", "pellucid", "fit", table, "--target", "Churn"]

        def timed(*options):
            def run():
                subprocess.run([*command, *options], cwd=folder, check=True, capture_output=True)

            return seconds(run, 2, children_seconds)

        plain, whole = timed(), timed("--report", "report.html")
        report("Telco: fit --report over fit", whole / plain, at_most=3, detail=f"{whole:.1f} s, {plain:.1f} s")
        report("Telco: megabytes", Path(folder, "report.html").stat().st_size / 1e6, at_most=1)


def timed_report(X, y):
    model, start = pellucid.RuleNetClassifier().fit(X, y), time.process_time()
    page = pellucid.report(model, X, y)
    return time.process_time() - start, len(page.encode()) / 1e6


def classes():
    spent, size = timed_report(*large_table(5000, 20, 100))
    report("5,000 rows, 20 columns, 100 classes: seconds", spent, at_most=30, detail=f"{size:.1f} MB")


def columns():
    spent, size = timed_report(*large_table(1000, 5000))
    report("1,000 rows, 5,000 columns: seconds", spent, at_most=60, detail=f"{size:.1f} MB")


def rows(n_rows):
    times = []
    for n in (n_rows // 10, n_rows):
        spent, size = timed_report(*large_table(n, 20))
        report(f"{n:,} rows: megabytes", size, at_most=1, detail=f"{spent:.1f} s")
        times.append(spent)
    report("Time for ten times the rows", times[1] / times[0], at_most=10)


if __name__ == "__main__":
    parts = {"telco": telco, "classes": classes, "columns": columns, "rows": lambda: rows(arguments.rows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name]()
