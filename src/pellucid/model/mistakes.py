"""The rows that a model gets most wrong."""

import numpy as np
import pandas as pd

from pellucid.arrays import Array, Floats, Ints


def hardest_rows(classes: Array, truth: Ints, predicted: Ints, probabilities: Floats, n: int | None) -> pd.DataFrame:
    """`row` counts from 1, and `chance` is that of the row's own label. A truth of -1 is a blank."""
    chances = probabilities[np.arange(len(truth)), truth]
    wrong = np.flatnonzero((truth >= 0) & (predicted != truth))
    rows = wrong[np.argsort(chances[wrong], kind="stable")[:n]]
    return pd.DataFrame(
        {
            "row": rows + 1,
            "label": classes[truth[rows]],
            "prediction": classes[predicted[rows]],
            "chance": chances[rows],
        }
    )
