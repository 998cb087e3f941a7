"""`pellucid show`"""

from pellucid.cli import console
from pellucid.cli.options import ModelFile


def show(model: ModelFile, /, *, full: bool = False) -> None:
    """Print a model's rules.

    Parameters
    ----------
    full
        Print a large network whole, not as a summary.
    """
    from pellucid.model import load

    loaded = load(model)
    console.note(*loaded.notes_)
    console.result(loaded.rules(full))
