"""What the monitor finds, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bin:
    """A range, a value or a row of the card, with its shares of the rows."""

    name: str
    training: float
    now: float


@dataclass(frozen=True)
class CardRow(Bin):
    points: dict[str, float]  # what it adds to the shift of each mean score


@dataclass(frozen=True)
class Check:
    name: str
    psi: float
    p_value: float  # multiplied by the number of checks
    drifted: bool


@dataclass(frozen=True)
class Shift(Check):
    """One column, or one class's chance, against training. The figures are shares of the rows."""

    training_blank: float  # with the special codes
    blank: float
    new: float | None  # beyond the share that rare values had in training; None but for a category
    bins: tuple[Bin, ...]


@dataclass(frozen=True)
class BlockShift(Check):
    """One block of the card against training."""

    column: str
    points: dict[str, float]  # how far it shifted each mean score
    rows: tuple[CardRow, ...]


@dataclass(frozen=True)
class Band:
    """The labelled rows with some range of chances. `low` and `high` bound the seen rate, at 95%."""

    name: str
    rows: float  # weighted, as are the events
    events: float
    expected: float
    seen: float
    low: float
    high: float
    p_value: float  # multiplied by the number of checks and of bands
    drifted: bool


@dataclass(frozen=True)
class Calibration:
    """How often one class was expected and seen."""

    name: str
    overall: Band
    bands: tuple[Band, ...]
    drifted: bool


@dataclass(frozen=True)
class Performance:
    n_rows: int  # those with a label that the model knows
    accuracy: float
    majority_accuracy: float  # of always answering with training's commonest class
    auc: float | None  # None with one class
