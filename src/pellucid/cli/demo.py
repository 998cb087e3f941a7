"""`pellucid demo`"""

from pellucid.cli import console
from pellucid.cli.options import METHOD, RUNNING


def demo() -> None:
    """Learn rules from a sample table. Nothing is written."""
    from sklearn.datasets import load_breast_cancer

    from pellucid.cli.labelled import Labelled
    from pellucid.cli.training import present, train

    console.note("The table is the Wisconsin breast cancer data that comes with scikit-learn.")
    bunch = load_breast_cancer(as_frame=True)
    data = Labelled(bunch.data, bunch.target.map(dict(enumerate(bunch.target_names.tolist()))).rename("diagnosis"))
    with RUNNING.workers():
        present(train(data, METHOD, RUNNING), data, RUNNING)
    console.tell("Now try a table of your own: pellucid fit FILE --target COLUMN")
