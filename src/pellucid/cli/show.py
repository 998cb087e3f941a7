"""`pellucid show`"""

from pellucid.cli import console
from pellucid.cli.options import ModelFile


def show(model: ModelFile, /) -> None:
    """Print a model's rules."""
    from pellucid.model import load

    loaded = load(model)
    console.note(*loaded.notes_)
    console.result(loaded.rules())
