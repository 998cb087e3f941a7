"""The default method."""

from collections.abc import Mapping
from typing import Any

from pellucid.builders import rulenet
from pellucid.estimators.base import Built, Estimator, Task
from pellucid.estimators.parameters import generator, whole
from pellucid.threads import thread_count

MAX_CONDITIONS = 200


class RuleNetClassifier(Estimator):
    """A page of rules with whole points: steps, ramps and categories, each of which may refine another.

    Parameters
    ----------
    max_conditions : the most tests that the page may hold. It holds fewer where more would not pay.
    max_depth : the most conditions in one rule; 1 gives a plain scorecard.
    positive : with two classes, the one that points count towards. By default 1, true or yes, else the rarer.
    crisp : use no ramps, so that every line applies in full or not at all.
    class_weight : "balanced", or a weight for each label.
    column_types : overrule the guessed type of a column: number, category, exact, date, date-dmy, date-mdy or ignore.
    n_jobs : threads on large tables; None means every core. The model does not depend on it.
    random_state : draws the rows that the search sees on a large table.
    """

    _method = "rulenet"

    def __init__(
        self,
        max_conditions: int = 10,
        *,
        max_depth: int = 3,
        positive: Any = None,
        crisp: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        column_types: Mapping[str, str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_conditions = max_conditions
        self.max_depth = max_depth
        self.positive = positive
        self.crisp = crisp
        self.class_weight = class_weight
        self.column_types = column_types
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _build(self, task: Task) -> Built:
        settings = rulenet.Settings(
            max_conditions=whole("max_conditions", self.max_conditions, 1, MAX_CONDITIONS),
            max_depth=whole("max_depth", self.max_depth, 1),
            crisp=bool(self.crisp),
            positive=task.positive,
        )
        card = rulenet.build(task.examples, settings, generator(self.random_state), thread_count(self.n_jobs))
        return Built(card.network())
