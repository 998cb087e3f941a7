"""Time `read_table`, and `pellucid predict` and `explain` as whole processes, beside pandas."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import pandas as pd
from measure import report, seconds

import pellucid

PEER = """
import sys, numpy, pandas
table = pandas.read_csv(sys.argv[1])
chances = numpy.random.default_rng(0).random(len(table))
table.assign(prediction=table.target, p_no=chances, p_yes=1 - chances).to_csv(sys.argv[2], index=False)
"""


# A process starts with its parent's peak memory, so a small one stands between.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def process(*argv):
    """A process's CPU seconds and peak megabytes: the best of three runs."""
    command = [sys.executable, "-c", WATCHER, sys.executable, *map(str, argv)]
    return min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows, adult = parser.parse_args().rows, harness.load("adult")
    with tempfile.TemporaryDirectory() as name:
        rows, longer, model, out = (Path(name, file) for file in ("rows.csv", "longer.csv", "model.json", "out.csv"))
        pellucid.RuleNetClassifier().fit(adult.drop(columns="target"), adult.target).save(model)
        header, *lines = adult.to_csv(index=False).splitlines(keepends=True)
        for path, count in (rows, n_rows), (longer, 4 * n_rows):
            with path.open("w") as file:
                file.write(header)
                file.writelines(lines[k % len(lines)] for k in range(count))
        peer, _ = process("-c", PEER, rows, out)
        (ours, memory), (explain, _), (_, more_memory) = (
            process("-m", "pellucid", command, model, path, "--out", out)
            for command, path in (("predict", rows), ("explain", rows), ("predict", longer))
        )
        report("predict / pandas reading and writing", ours / peer, at_most=0.5, detail=f"{ours:.2f} s, {peer:.2f} s")
        report("explain / predict", explain / ours, at_most=1.5)
        report(
            "Memory of predict, at four times the rows", more_memory / memory, at_most=1.2, detail=f"{memory:.0f} MB"
        )
        ours, peer = seconds(lambda: pellucid.read_table(rows)), seconds(lambda: pd.read_csv(rows))
        report("read_table / pandas.read_csv", ours / peer, detail=f"{ours:.2f} s, {peer:.2f} s")


if __name__ == "__main__":
    main()
