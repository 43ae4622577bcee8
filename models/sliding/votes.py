"""The votes of trees that are given: fitting them, finding the trees to spare, and rounding.

`votes` is by tree and class, and its last row is the biases. So `features`, by tree and frame, ends
with a row of ones.
"""

from itertools import pairwise, starmap

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack

Floats = NDArray[np.float32]
FRAMES_A_STEP = MOST_CURVATURE_FRAMES = 4096
LEAST_LOGIT = -30
"""Smaller chances would be denormal numbers, which are slow."""
JITTER = 0.01
"""Keeps the curvature from being singular where two trees are alike."""
CLIPPED_SHARE = {4: 0.05, 3: 0.1, 2: 0.5}
"""The share of trees whose votes may spread wider than so many bits hold."""
LEAST_STEP = 0.02
"""Votes that are all smaller than this say nothing, and must not make the biases huge."""


def features_of(fired: NDArray[np.uint8]) -> Floats:
    features = np.ones((len(fired) + 1, fired.shape[1]), np.float32)
    features[:-1] = fired
    return features


def softmax(scores: Floats) -> Floats:
    """By class and frame."""
    odds = np.exp(np.maximum(scores - scores.max(axis=0), LEAST_LOGIT))
    return odds / odds.sum(axis=0)


def inverse_curvature(features: Floats) -> Floats:
    """Frames are drawn by their doubt, so each adds about as much curvature as any other."""
    some = features[:, :: -(-features.shape[1] // MOST_CURVATURE_FRAMES)].copy()
    curvature = some @ some.T / some.shape[1] + JITTER * np.eye(len(some), dtype=np.float32)
    upper = lapack.spotri(cholesky(curvature, check_finite=False))[0]
    return upper + np.triu(upper, 1).T


def descend(
    votes: Floats,
    features: Floats,
    labels: NDArray,
    weights: Floats,
    inverse: Floats,
    rate: float,
    ridge: float,
) -> None:
    """A step for each part of the frames: a share `rate` of the way to the least along a line."""
    steps = max(1, len(labels) // FRAMES_A_STEP)
    for part in starmap(slice, pairwise(np.linspace(0, len(labels), steps + 1, dtype=int))):
        seen, weight = features[:, part], weights[part] * np.float32(steps)
        chances = softmax(votes.T @ seen)
        errors = chances.copy()
        errors[labels[part], np.arange(len(weight))] -= 1
        slope = seen @ (errors * weight).T
        slope[:-1] += ridge * votes[:-1]
        direction = inverse @ slope
        moves = direction.T @ seen
        variances = (chances * moves**2).sum(axis=0) - (chances * moves).sum(axis=0) ** 2
        curvature = variances @ weight + ridge * (direction[:-1] ** 2).sum()
        length = rate * (slope * direction).sum() / (curvature + 1e-20)
        # Where the frames are all answered with confidence, the curvature promises too much.
        votes -= min(length, 1 / (moves.std() + 1e-20)) * direction


def without_weakest(
    votes: Floats, inverse: Floats, count: int, prices: NDArray | int = 1
) -> tuple[NDArray, Floats, Floats]:
    """The rows that stay, their votes and inverse. They stand in for the others if they can."""
    votes, inverse, kept = votes.copy(), inverse.copy(), np.ones(len(votes), bool)
    for _ in range(count):
        sizes = votes[:-1].var(axis=1) if votes.shape[1] > 1 else votes[:-1, 0] ** 2
        worth = sizes / inverse.diagonal()[:-1].clip(1e-9) / prices
        weakest = np.where(kept[:-1], worth, np.inf).argmin()
        shares = inverse[weakest] / inverse[weakest, weakest]
        votes -= np.outer(shares, votes[weakest])
        inverse -= np.outer(shares, inverse[weakest])
        kept[weakest] = False
    return np.flatnonzero(kept), votes[kept], inverse[np.ix_(kept, kept)]


def vote_step(votes: Floats, bits: int) -> float:
    """The log odds for which a rounded vote of one stands."""
    spread = np.quantile([0, *np.ptp(votes[:-1], axis=1)], 1 - CLIPPED_SHARE[bits])
    return max(LEAST_STEP, spread / (2**bits - 1))


def rounded(votes: Floats, inverse: Floats, bits: int) -> NDArray[np.int64]:
    """In whole steps. Later trees, and at last the biases, make up for each one's error."""
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    spreads = np.ptp(votes[:-1], axis=1)
    step = vote_step(votes, bits)
    order = np.r_[np.argsort(-spreads, kind="stable"), len(spreads)]
    left, factor = votes[order] / step, cholesky(inverse[np.ix_(order, order)].astype(float))
    whole = np.empty(votes.shape, np.int64)
    # Only the differences between a tree's votes matter, so they may all move together.
    offsets = np.arange(low, high, 1 / 8)[:, None]
    for index, row in enumerate(left[:-1]):
        choices = (row - row.mean() + offsets).round().clip(low, high)
        whole[order[index]] = best = choices[(choices - row).var(axis=1).argmin()]
        left[index + 1 :] -= np.outer(factor[index, index + 1 :] / factor[index, index], row - best)
    whole[-1] = (left[-1] - left[-1].mean()).round()
    return whole
