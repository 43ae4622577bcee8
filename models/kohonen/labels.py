"""What the training rows say of each unit: how many it wins, and their label."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.kohonen.golden import Kohonen

LABEL_BITS = 16


def with_labels(kohonen: Kohonen, winners: NDArray, answers: NDArray, classes: tuple) -> Kohonen:
    """A unit takes the commonest class of the rows that it wins, or with no classes their mean.

    One that wins none takes the label of the unit whose weights are nearest.
    """
    weights = kohonen.weights.astype(float)
    counts = np.bincount(winners, minlength=len(weights))
    labels: Target
    if classes:
        votes = np.zeros((len(weights), len(classes)), int)
        np.add.at(votes, (winners, answers), 1)
        labels, codes = Classes(classes), votes.argmax(axis=1)
    else:
        labels = Quantity(
            LABEL_BITS, float(answers.min()), float(np.ptp(answers)) / (2**LABEL_BITS - 1)
        )
        steps = np.bincount(winners, (answers - labels.offset) / labels.step, len(weights))
        codes = np.round(steps / counts.clip(1)).astype(int)
    won, idle = weights[counts > 0], weights[counts == 0]
    codes[counts == 0] = codes[counts > 0][(2 * idle @ won.T - (won**2).sum(axis=1)).argmax(axis=1)]
    return replace(kohonen, labels=labels, label_codes=tuple(codes.tolist()))
