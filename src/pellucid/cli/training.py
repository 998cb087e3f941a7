"""The steps of every command that learns from a table."""

import math
import warnings
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pellucid.arrays import Array
from pellucid.cli import console
from pellucid.cli.options import DECIDING, Deciding, Method, Reading, Roles, Running
from pellucid.errors import PellucidError, suggestion
from pellucid.estimators.methods import estimator_for
from pellucid.rules.page import aligned
from pellucid.table.encoding import encode_table
from pellucid.table.frames import as_frame
from pellucid.table.reading import read_table
from pellucid.table.schema import Column

_LISTED = 12  # columns named in a message


@dataclass(frozen=True)
class Labelled:
    X: pd.DataFrame
    y: "pd.Series[Any]"
    weights: Array | None = None
    column_types: dict[str, str] | None = None


def read_labelled(file: Path, roles: Roles, reading: Reading) -> Labelled:
    kinds = roles.column_types
    options = reading.keywords
    options["text"] = [name for name, kind in kinds.items() if kind not in ("number", "ignore")]
    table = read_table(file, **options)
    _check_column(table, roles.target, file)
    if table.shape[1] == 1:
        raise PellucidError(f"{file} has no column besides {roles.target!r}. If it should have, give --delimiter.")
    if kinds.pop(roles.target, "category") != "category":
        raise PellucidError(f"The target {roles.target!r} can only have the kind category, which keeps it as written.")
    weights = None
    if roles.weight is not None:
        _check_column(table, roles.weight, file)
        if roles.weight == roles.target:
            raise PellucidError(f"{roles.target!r} cannot be both the target and the weight.")
        weights = encode_table(as_frame(table), [Column(roles.weight, "number")], [0])[0]
        kinds[roles.weight] = "ignore"
    return Labelled(table.drop(columns=roles.target), table[roles.target], weights, kinds or None)


def train(data: Labelled, method: Method, running: Running, deciding: Deciding = DECIDING) -> Any:
    """Fit the estimator, and pass on its notes."""
    model = estimator_for(method.method, column_types=data.column_types, **method.parameters)
    settings = {"n_jobs": running.jobs, "random_state": running.seed}
    model.set_params(**{name: value for name, value in settings.items() if name in model.get_params()})
    if method.method == "rulenet":
        from pellucid.builders.rulenet import is_compiled

        if not is_compiled():
            console.note("Compiling for this machine. Only the first fit has to wait for that.")
    with warnings.catch_warnings():
        if deciding.sets_cutoff:
            warnings.filterwarnings("ignore", ".*this cut-off flags nobody")
        model.fit(data.X, data.y, sample_weight=data.weights)
    model = deciding.applied(model, data.X, data.y, data.weights)
    console.note(*model.notes_)
    if method.method == "transparent" and len(hard := model.hard_examples(data.X, data.y)):
        console.note(f"The rows that stay hardest, and may be mislabelled: {', '.join(map(str, hard.row))}.")
    return model


def present(model: Any, data: Labelled, running: Running) -> None:
    """Print the rules, then how well they do on unseen rows."""
    from pellucid.review.validation import held_out

    console.result(model.rules())
    if not running.folds:
        return
    validation = held_out(
        model, data.X, data.y, data.weights, n_folds=running.folds, n_jobs=running.jobs, random_state=running.seed
    )
    rows: list[tuple[str, ...]] = [("", "AUC", "accuracy", "log loss")]
    for name, scores in (("This model", validation.scores), ("Majority class", validation.baseline)):
        rows.append((name, *("-" if math.isnan(score) else f"{score:.3f}" for score in astuple(scores))))
    console.result(f"\n{validation.summary}\n\n{aligned(rows)}")


def _check_column(table: pd.DataFrame, name: str, file: Path) -> None:
    if name not in table.columns:
        names = list(table.columns)
        listed = ", ".join(map(repr, names[:_LISTED])) + (f", ..., {names[-1]!r}" if len(names) > _LISTED else "")
        raise PellucidError(f"{file} has no column {name!r}.{suggestion(name, names) or f' It has {listed}.'}")
