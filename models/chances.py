"""Fitting the chances of classes to their logits, which are by class and row."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

PRIOR_ROWS = 4
"""Keeps a shift from following a few rows."""
SHARPENING = (0.2, 3.0)


def best_fit(logits: NDArray, targets: NDArray, limits: tuple[float, float]) -> NDArray:
    """What to multiply the logits by, within `limits`, and then what to add to each class's."""

    def loss(guess: NDArray) -> tuple[float, NDArray]:
        sharpening, shifts = guess[0], guess[1:]
        logs = log_softmax(sharpening * logits + shifts[:, None], axis=0)
        excess = np.exp(logs) - targets
        slopes = np.r_[(excess * logits).sum(), excess.sum(axis=1) + PRIOR_ROWS * shifts]
        return PRIOR_ROWS / 2 * (shifts**2).sum() - (targets * logs).sum(), slopes

    bounds = [limits] + [(-np.inf, np.inf)] * len(logits)
    return minimize(loss, np.r_[1, np.zeros(len(logits))], jac=True, bounds=bounds, tol=1e-6).x


def fit_chances(logits: NDArray, labels: NDArray) -> tuple[float, NDArray]:
    """The factor and the shifts that calibrate logits, from rows that did not fit the model.

    A few rows that are all right do not show certainty, so one row's worth is taken as a guess.
    """
    targets = labels == np.arange(len(logits))[:, None]
    targets = targets + (targets.mean(axis=1, keepdims=True) - targets) / (len(labels) + 1)
    best = best_fit(logits.astype(float), targets, SHARPENING)
    return float(best[0]), best[1:]
