"""The votes of trees that are given: a linear model of their counts, with a ridge.

`features` is by tree and row, in standard units, and ends with a row of ones. So `votes` is by tree
and score, and ends with the biases.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from gatewood.models.sliding.votes import MOST_CURVATURE_FRAMES, Floats, softmax

FITTING_STEPS = 12
SMOOTHING = 0.02
"""This share of each label is spread over all classes, so that no row is ever done with."""
LEAST_CURVATURE = np.float32(0.002)
BIAS_RIDGE = 0.001
"""As a share of the trees'. A full one would take a rare class for a common one."""
CLIPPINGS = 2 ** (-np.arange(12) / 4)
"""The shares of the largest vote at which the range of rounded votes may end."""


@dataclass(frozen=True)
class Goal:
    wanted: Floats
    """By score and row: the classes' chances, or in one line a quantity in standard units."""

    @classmethod
    def of(cls, labels: NDArray, classes: int) -> Self:
        if not classes:
            return cls(labels[None].astype(np.float32))
        is_label = labels == np.arange(classes)[:, None]
        return cls(
            ((1 - SMOOTHING) * is_label + SMOOTHING * is_label.mean(axis=1)[:, None]).astype("f")
        )

    def judge(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's loss, its slope by score, and about how much it curves."""
        if len(scores) == 1:
            errors = scores - self.wanted
            return errors[0] ** 2 / 2, errors, np.ones_like(errors[0])
        chances = softmax(scores)
        curvatures = (1 - (chances**2).sum(axis=0)) / (len(scores) - 1) + LEAST_CURVATURE
        return -(self.wanted * np.log(chances)).sum(axis=0), chances - self.wanted, curvatures


def ridges(ridge: float, count: int) -> Floats:
    """A column, with one for each of so many features."""
    return np.r_[np.full(count - 1, ridge), BIAS_RIDGE * ridge].astype(np.float32)[:, None]


def whitener(features: Floats, curvatures: Floats, ridge: float) -> Floats:
    """W, such that W.T @ W is the inverse of the mean loss's curvature."""
    every = 1 + len(curvatures) // MOST_CURVATURE_FRAMES
    rooted = features[:, ::every] * np.sqrt(curvatures[::every] / len(curvatures[::every]))
    curvature = (rooted @ rooted.T).astype(float) + np.diagflat(ridges(ridge, len(features)))
    lower = cholesky(curvature, lower=True, check_finite=False)
    return solve_triangular(lower, np.eye(len(lower)), lower=True).astype(np.float32)


def fitted(votes: Floats, features: Floats, goal: Goal, ridge: float) -> Floats:
    """Better votes. In whitened terms a few steps come close to the best."""
    white = whitener(features, goal.judge(votes.T @ features)[2], ridge)
    penalties = ridges(ridge, len(votes))

    def moved(by: NDArray) -> Floats:
        return votes + white.T @ by.reshape(votes.shape).astype(np.float32)

    def loss(by: NDArray) -> tuple[float, NDArray]:
        trial = moved(by)
        losses, slopes, _ = goal.judge(trial.T @ features)
        slope = white @ (features @ slopes.T / len(losses) + penalties * trial)
        total = losses.mean(dtype=float) + float((penalties * trial**2).sum()) / 2
        return total, slope.astype(float).ravel()

    options = {"maxfun": FITTING_STEPS, "ftol": 1e-5}
    best = minimize(loss, np.zeros(votes.size), jac=True, method="L-BFGS-B", options=options)
    return moved(best.x)


def rounded(votes: Floats, scales: Floats, inverse: Floats, bits: int) -> tuple[NDArray, float]:
    """Whole votes for each firing, and what a vote of one stands for. There are no biases here.

    A count is `scales` times its feature. Later trees make up for each one's error.
    """
    top, left = 2 ** (bits - 1) - 1, votes.astype(float) / scales[:, None]
    if votes.shape[1] > 1:
        # Only differences matter, and votes of nothing take no adder.
        left -= left[:, :1] if votes.shape[1] == 2 else np.median(left, axis=1, keepdims=True)
    steps = (abs(left).max(initial=1e-6) / top * CLIPPINGS)[:, None, None]
    errors = ((left / steps).round().clip(-top, top) * steps - left) * scales[:, None]
    step = steps.flat[(errors**2).sum(axis=(1, 2)).argmin()]
    order = np.argsort(-abs(left).max(axis=1), kind="stable")
    factor = cholesky((inverse.astype(float) / np.outer(scales, scales))[np.ix_(order, order)])
    left, whole = left[order] / step, np.empty(votes.shape, np.int64)
    for index, row in enumerate(left):
        whole[order[index]] = best = row.round().clip(-top, top)
        left[index + 1 :] -= np.outer(factor[index, index + 1 :] / factor[index, index], row - best)
    return whole, float(step)
