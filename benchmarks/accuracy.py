"""The rule network's gap to the best black box, at each budget, beside the readable peers.

usage: accuracy.py [normal] [high] [crisp]
"""

import sys
import warnings
from functools import partial

import pandas as pd
from measure import bench_module, report
from threadpoolctl import threadpool_limits

from pellucid import RuleNetClassifier

SETTINGS = {"normal": {}, "high": {"effort": "high"}, "crisp": {"crisp": True}}
CRISP_PEERS = ["cart", "figs", "sirus", "l0_steps", "risk_score", "scorecard"]
PEERS = [*CRISP_PEERS, "rulefit", "sparse_logistic", "best_subset", "mars", "mars_pairs", "stepwise"]
# With two classes, what is aimed at beyond leading the peers.
AIMS = {10: 1.55, 20: 0.57}


def compare(setting, budget):
    gap = bench_module("gap")
    ours = gap.score(partial(RuleNetClassifier, budget, n_jobs=1, **SETTINGS[setting]))
    rows = gap.gaps(pd.read_csv(gap.SCORES), ours, budget)
    for kind, part in rows[rows.budget == budget].groupby("kind"):
        table = part.pivot(index="table", columns="peer", values="gap").dropna(axis=1)
        peers = CRISP_PEERS if setting == "crisp" else PEERS if kind == "two classes" else ["mars"]
        best = table[table.columns.intersection(peers)].mean().idxmin()
        aim = AIMS.get(budget) if kind == "two classes" and setting != "crisp" else None
        lead, others = table[best] - table.OURS, table.drop("tic_tac_toe", errors="ignore")
        detail = (
            f"{best} {table[best].mean():.2f}; won {(lead > 0.05).sum()}, lost {(lead < -0.05).sum()}; "
            f"without tic_tac_toe {others.OURS.mean():.2f} and {others[best].mean():.2f}"
        )
        report(
            f"{setting}, {budget} conditions, {kind}",
            table.OURS.mean(),
            at_most=aim or round(table[best].mean(), 2),
            detail=detail,
        )


def main(*settings):
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for setting in settings or SETTINGS:
            for budget in (5, 10, 20):
                compare(setting, budget)


if __name__ == "__main__":
    main(*sys.argv[1:])
