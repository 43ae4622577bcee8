"""What the training rows say of each unit: how many it wins, and their label."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.kohonen.golden import Kohonen
from gatewood.models.levels import group_means
from gatewood.models.rare import decision_shifts, rare_classes

LABEL_LEVELS = 2**16


def with_labels(kohonen: Kohonen, winners: NDArray, answers: NDArray, classes: tuple) -> Kohonen:
    """A unit takes the commonest class of the rows that it wins, or with no classes their mean.

    A rare class needs only the share of them that finds it best. A unit that wins none takes
    the label of the unit whose weights are nearest.
    """
    weights = kohonen.weights.astype(float)
    counts = np.bincount(winners, minlength=len(weights))
    labels: Target
    if classes:
        votes = np.zeros((len(weights), len(classes)), int)
        np.add.at(votes, (winners, answers), 1)
        # One row more keeps a unit that won few from looking sure.
        shares = votes.T / (counts + 1)
        if (rare := rare_classes(answers)).size:
            shares += _favours(votes, winners, answers, rare)[:, None]
        labels, codes = Classes(classes), shares.argmax(axis=0)
    else:
        labels, codes = group_means(answers, winners, len(weights), LABEL_LEVELS)
    won, idle = weights[counts > 0], weights[counts == 0]
    codes[counts == 0] = codes[counts > 0][(2 * idle @ won.T - (won**2).sum(axis=1)).argmax(axis=1)]
    return replace(kohonen, labels=labels, label_codes=tuple(codes.tolist()))


def _favours(votes: NDArray, winners: NDArray, answers: NDArray, rare: NDArray) -> NDArray:
    """Every row is a validation row, since it is judged by the other rows that its unit wins."""
    others = votes[winners].T - (answers == np.arange(votes.shape[1])[:, None])
    return decision_shifts(others / (others.sum(axis=0) + 1), answers, rare).clip(0)
