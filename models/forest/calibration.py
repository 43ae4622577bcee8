"""The last word on a classifier's biases.

The ridge and the blends make a forest less sure than it should be. That changes no answer between
equally common classes, but between others it favours the common one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.pool import Shard
from gatewood.models.forest.search import Search
from gatewood.models.forest.steering import round_biases

SHARPENING = (1.0, 1.3)
"""A forest is surer still of the rows that it learned from, so they may ask for too much."""
PRIOR_ROWS = 4
"""Keeps a bias from following a few rows."""


def calibrate(search: Search, shard: Shard, objective: Objective) -> None:
    logits = search.scorer()(shard.planes)[:, : len(shard.labels)]
    corrections = _corrections(logits, shard.targets(objective))
    search.biases = search.biases + corrections / search.terms.step
    round_biases(search)


def _corrections(logits: NDArray, targets: NDArray) -> NDArray:
    """What to add to each class's logits, so that they fit best once they are sharpened."""

    def loss(guess: NDArray) -> tuple[float, NDArray]:
        sharpening, shifts = guess[0], guess[1:]
        logs = log_softmax(sharpening * logits + shifts[:, None], axis=0)
        excess = np.exp(logs) - targets
        slopes = np.r_[(excess * logits).sum(), excess.sum(axis=1) + PRIOR_ROWS * shifts]
        return PRIOR_ROWS / 2 * (shifts**2).sum() - (targets * logs).sum(), slopes

    bounds = [SHARPENING] + [(-np.inf, np.inf)] * len(logits)
    best = minimize(loss, np.r_[1, np.zeros(len(logits))], jac=True, bounds=bounds, tol=1e-6).x
    return best[1:] / best[0]
