"""The committee: its gap beside its members', two cores beside one, and the paper's comparison of combiners.

usage: committee.py [gap] [cores] [paper]
"""

import sys
import time
import warnings
from dataclasses import replace

import harness
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import large_table, peak_bytes, report, seconds
from scipy.stats import f_oneway
from sklearn.model_selection import RepeatedStratifiedKFold

from pellucid import CommitteeClassifier
from pellucid.methods.committee.combining import COMBINERS, Combining, combine, support_table
from pellucid.methods.committee.members import named_members
from pellucid.methods.committee.pool import NetworkMember, fit_pool
from pellucid.network import scoring
from pellucid.table.examples import Examples
from pellucid.table.frames import as_frame
from pellucid.table.inference import infer_table
from pellucid.table.target import encode_target
from pellucid.training.gp import Search


def table_scores(name):
    warnings.simplefilter("ignore")
    table, rows, evolved = harness.load(name), [], 0
    for X, y, X_test, y_test in harness.folds(table):
        committee = CommitteeClassifier().fit(X, y)
        models = {"committee": committee, **committee.members_}
        chances = {peer: model.predict_proba(X_test) for peer, model in models.items()}
        chances["mean"] = np.mean([chances[member] for member in committee.members_], axis=0)
        rows.append({peer: harness.auc(y_test, found, committee.classes_) for peer, found in chances.items()})
        evolved += bool(committee.spec.outline.formulas)
    return 100 * (harness.best_auc(table) - pd.DataFrame(rows).mean()), table.target.nunique(), evolved


def gap():
    gaps, n_classes, evolved = zip(*Parallel(-1)(map(delayed(table_scores), harness.names())), strict=True)
    kinds = pd.Series(["two classes" if n == 2 else "more" for n in n_classes])
    for kind, row in pd.DataFrame(gaps).groupby(kinds).mean().iterrows():
        others, uses = row.drop("committee"), pd.Series(evolved)[kinds == kind]
        detail = ", ".join(f"{peer} {value:.2f}" for peer, value in others.items())
        detail += f"; an evolved formula in {uses.sum()} of {5 * len(uses)} fits"
        report(
            f"the default committee's mean gap, {kind}", row.committee, at_most=round(others.min(), 3), detail=detail
        )


def cores():
    X, y = large_table(1500, 20)
    one, two = (
        seconds(lambda n=n: CommitteeClassifier(10, "mean", n_jobs=n).fit(X, y), 2, time.perf_counter) for n in (1, 2)
    )
    report("a pool of 10 perceptrons, two cores' speed / one's", one / two, at_least=1.7, detail=f"{one:.1f} s on one")
    small, large = (peak_bytes(lambda n=n: CommitteeClassifier(2).fit(*large_table(n, 20))) for n in (4000, 40_000))
    report("memory at ten times the rows", large / small, at_most=12)


def fold_accuracies(examples, train, test, seed):
    """One pool of the paper's ten perceptrons serves every combiner."""
    rng, training = np.random.default_rng(seed), examples.take(train)
    members = [NetworkMember(name, build, training) for name, build in named_members(10, None).items()]
    pool = fit_pool(members, training, 2, rng, 1, None)
    held_out = replace(training.take(pool.rows), table=support_table(pool.supports))
    supports = np.stack([scoring.probabilities(network, examples.table.take(test)) for network in pool.fitted], axis=1)
    accuracies = {"one member": (supports.argmax(axis=2) == examples.y[test, None]).mean()}
    for combiner in COMBINERS:
        how = Combining(combiner, "formula", Search(), None)
        network = combine(held_out, [member.name for member in members], how, rng).network
        accuracies[combiner] = (scoring.winners(network, support_table(supports)) == examples.y[test]).mean()
    return accuracies


def paper():
    results, chances = {}, {}
    for name in ("australian", "german", "liver"):
        table = harness.load(name)
        target = encode_target(table.pop("target"))
        examples = Examples(infer_table(as_frame(table), target)[0], target.codes, target.counts, 2)
        splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0).split(table, target.codes)
        folds = pd.DataFrame(
            Parallel(-1)(delayed(fold_accuracies)(examples, *split, k) for k, split in enumerate(splits))
        )
        results[name], chances[name] = folds.mean(), f_oneway(*(folds[combiner] for combiner in COMBINERS)).pvalue
    print(pd.concat([pd.DataFrame(results), pd.DataFrame(chances, ["ANOVA over combiners, p"])]).round(3))


def main(*parts):
    warnings.simplefilter("ignore")
    for part in (gap, cores, paper):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
