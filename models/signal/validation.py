"""Judging a forest in training by rows that it does not learn from."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from gatewood.models.chances import fit_chances
from gatewood.models.signal.search import Rows, Search
from gatewood.models.sliding.votes import Floats

CLEAR_SHARE, SMALL_LOSS = 0.1, 0.2
"""A loss is clearly better by more than chance plus this share, of itself and of a small loss."""
QUANTITY_WEIGHT = 200
"""A quantity's loss is then small at an R squared of 0.998."""


class Validation:
    def __init__(self, rows: Rows, classes: int) -> None:
        self._rows, self._classes = rows, classes
        self.labels = rows.goal.wanted.argmax(axis=0)

    def scores(self, search: Search, votes: Floats) -> Floats:
        return votes.T @ search.features(self._rows)

    def losses(self, search: Search, votes: Floats) -> NDArray:
        """Each row's, once calibrated: a ridge makes a classifier timid, which costs no answer."""
        scores = self.scores(search, votes)
        if not self._classes:
            return QUANTITY_WEIGHT * self._rows.goal.judge(scores)[0]
        logs = log_softmax(fit_chances(scores, self.labels)[0] * scores, axis=0)
        return -logs[self.labels, np.arange(len(self.labels))]


def is_clearly_better(losses: NDArray, than: NDArray) -> bool:
    gains = than - losses
    chance = gains.std() / len(gains) ** 0.5
    return bool(gains.mean() > chance + CLEAR_SHARE * (than.mean() + SMALL_LOSS))
