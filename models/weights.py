"""Weights on rows, as repeats of them. Any trainer takes those, and holds copies out together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.errors import InputError

MOST_GROWTH, FEW_ROWS = 4, 1000
"""The rows grow by at most this factor, or to so many."""


def checked_weights(sample_weight: Any, count: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight, float)
    weights = weights if weights.ndim else np.full(count, weights)
    if weights.shape != (count,):
        raise InputError(f"sample_weight has the shape {weights.shape}, and there are {count} rows")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("sample_weight must hold finite numbers, and none may be negative")
    if not weights.any():
        raise InputError("every sample weight is zero, so there is nothing to learn from")
    return weights / weights.max()


def weighted_rows(weights: NDArray, seed: int) -> NDArray[np.intp]:
    """Indices of rows, by weights above 0. The lightest comes once, if that takes few enough.

    A part of a repeat is rounded at random. Copies come last, so that a log keeps its order.
    """
    count = len(weights)
    shares = weights / max(weights.min(), weights.sum() / max(MOST_GROWTH * count, FEW_ROWS))
    times = np.floor(shares.round(6) + np.random.default_rng(seed).random(count)).astype(int)
    return np.r_[np.flatnonzero(times), np.repeat(np.arange(count), (times - 1).clip(0))]
