"""The steps of every command that learns from a table."""

import math
import warnings
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pellucid.arrays import Array
from pellucid.cli import console
from pellucid.cli.labelled import read_for
from pellucid.cli.options import (
    DECIDING,
    JUDGING,
    READING,
    Deciding,
    Judging,
    Method,
    Reading,
    Reporting,
    Roles,
    Running,
)
from pellucid.errors import PellucidError, suggestion
from pellucid.estimators.methods import estimator_for
from pellucid.rules.page import aligned
from pellucid.table.encoding import encode_table
from pellucid.table.frames import as_frame
from pellucid.table.reading import read_table
from pellucid.table.schema import Column

if TYPE_CHECKING:
    from pellucid.review.validation import Validation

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
    check_columns(table, file, roles.target)
    if table.shape[1] == 1:
        raise PellucidError(f"{file} has no column besides {roles.target!r}. If it should have, give --delimiter.")
    if kinds.pop(roles.target, "category") != "category":
        raise PellucidError(f"The target {roles.target!r} can only have the kind category, which keeps it as written.")
    weights = None
    if roles.weight is not None:
        if roles.weight == roles.target:
            raise PellucidError(f"{roles.target!r} cannot be both the target and the weight.")
        weights = read_weights(table, roles.weight, file)
        kinds[roles.weight] = "ignore"
    return Labelled(table.drop(columns=roles.target), table[roles.target], weights, kinds or None)


def read_weights(table: pd.DataFrame, name: str, file: Path) -> Array:
    check_columns(table, file, name)
    return encode_table(as_frame(table), [Column(name, "number")], [0])[0]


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


def present(
    model: Any, data: Labelled, running: Running, judging: Judging = JUDGING, reading: Reading = READING
) -> None:
    """Print the rules, then how well they do on unseen rows."""
    from pellucid.review.validation import held_out

    console.result(model.rules())
    if running.folds or judging != JUDGING:
        _print_scores(held_out(model, data.X, data.y, data.weights, **_split(model, running, judging, reading)))


def present_report(
    model: Any, data: Labelled, running: Running, judging: Judging, reading: Reading, reporting: Reporting, path: Path
) -> None:
    """Print what `present` does, with the scores taken from the report that this writes."""
    from pellucid.review.report import report

    console.result(model.rules())
    contents: dict[str, Any] = {"by": reporting.by, "show_values": reporting.show_values, "n_refits": reporting.refits}
    page = report(
        model, data.X, data.y, data.weights, path=path, **contents, **_split(model, running, judging, reading)
    )
    console.tell(f"Saved the report to {path}")
    _print_scores(page.findings.validation)


def _split(model: Any, running: Running, judging: Judging, reading: Reading) -> dict[str, Any]:
    return {
        "test": read_for(model.spec, judging.test, reading) if judging.test else None,
        "group_by": judging.group_by,
        "time_by": judging.time_by,
        "n_folds": running.folds,
        "n_jobs": running.jobs,
        "random_state": running.seed,
    }


def _print_scores(validation: "Validation") -> None:
    rows: list[tuple[str, ...]] = [("", "AUC", "accuracy", "log loss")]
    for name, scores in (("This model", validation.scores), ("Majority class", validation.baseline)):
        rows.append((name, *("-" if math.isnan(score) else f"{score:.3f}" for score in astuple(scores))))
    console.result(f"\n{validation.summary}\n\n{aligned(rows)}")


def check_columns(table: pd.DataFrame, file: Path, *wanted: str | None) -> None:
    name = next((name for name in wanted if name is not None and name not in table.columns), None)
    if name is not None:
        names = list(table.columns)
        listed = ", ".join(map(repr, names[:_LISTED])) + (f", ..., {names[-1]!r}" if len(names) > _LISTED else "")
        raise PellucidError(f"{file} has no column {name!r}.{suggestion(name, names) or f' It has {listed}.'}")
