"""How well the forest fits a set of weighted rows, which is kept up to date as gates change."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Fit(NamedTuple):
    """Each matrix has a row for each score and a column for each row of data."""

    outputs: Floats
    """For classes, the exponential of each logit. For a quantity, the estimate."""
    totals: Floats
    """Of each column of the outputs, for classes."""
    targets: Floats
    """What the outputs should come to, times the row's weight."""
    weights: Floats
    despair: Floats
    """From 0 to 1, how far a row is given up: see `softmax`."""
