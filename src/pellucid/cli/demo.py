"""`pellucid demo`"""

from pellucid.cli import console
from pellucid.cli.options import RUNNING, Method

_LABELS = {"bmi": "Body mass index", "bp": "Blood pressure", "s3": "HDL cholesterol", "s6": "Blood sugar"}


def demo() -> None:
    """Learn a card from a sample table. Nothing is written."""
    from sklearn.datasets import load_diabetes

    from pellucid.cli.labelled import Labelled
    from pellucid.cli.training import present, train

    console.note("These are scikit-learn's diabetes patients. Progression over a year is fast if above the median.")
    X, amount = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    y = (amount > amount.median()).map({True: "fast", False: "slow"}).rename("progression")
    data = Labelled(X[list(_LABELS)], y)
    method = Method(positive="fast", label=tuple(f"{name}={label}" for name, label in _LABELS.items()))
    with RUNNING.workers():
        present(train(data, method, RUNNING), data, RUNNING)
    console.tell("Now try a table of your own: pellucid fit FILE --target COLUMN")
