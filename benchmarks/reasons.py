"""Reasons for a million rows beside LightGBM's bare scores, and what the summaries add to a fit, on one thread."""

import numpy as np
from lightgbm import LGBMClassifier
from measure import large_table, report, seconds
from threadpoolctl import threadpool_limits

from pellucid import RuleNetClassifier
from pellucid.network.summaries import summarize
from pellucid.table.labelled import read_examples


def main():
    X, y = large_table(1_000_000)
    model = RuleNetClassifier(n_jobs=1).fit(X[:50_000], y[:50_000])
    peer = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[:50_000], y[:50_000])
    ours, theirs = seconds(lambda: model.explain(X), 2), seconds(lambda: peer.booster_.predict(X, num_threads=1), 1)
    detail = f"{ours:.2f} s against {theirs:.2f} s"
    report("Three reasons for 1,000,000 x 50, over LightGBM's scoring", ours / theirs, at_most=0.5, detail=detail)

    spec = model.spec
    examples = read_examples(X[:700], y[:700], None, spec.columns, spec.network.columns, spec.classes)
    cost = 1000 * seconds(lambda: summarize(spec.network, examples), 50)
    report("Summaries of 700 rows, ms", cost, detail=f"{len(spec.network.columns)} columns")

    names = [column.name for column in spec.columns]
    times = [1000 * seconds(lambda k=k: model.smallest_change(X[[k]], names), 1) for k in range(50)]
    report(
        "Smallest change with every column changeable, median ms", np.median(times), detail=f"worst {max(times):.0f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
