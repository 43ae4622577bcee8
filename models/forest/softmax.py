"""The loss of classes. `squares` has the same functions for a quantity.

A row's loss is -log(p + h), where p is the chance of its class. With h = 0 that is the
cross-entropy. A larger h gives up the hopeless rows, as accuracy does. A row's despair is
h / (p + h).
"""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.kernels import fast_kernel, fast_log

ONE = np.float32(1)
MOST_DOUBLINGS = np.float32(20)
NO_WEIGHT = np.float32(1e-9)
"""The rows that fill up a word weigh nothing."""
LEAST_RATIO = np.float32(1e-6)
"""A total that seems to fall by more than this is lost in rounding."""


@fast_kernel
def _exp(value: np.float32) -> np.float32:
    """Unlike the C library's, this one vectorises."""
    scaled = min(max(value * np.float32(1.442695), -MOST_DOUBLINGS), MOST_DOUBLINGS)
    whole = np.rint(scaled)
    x = (scaled - whole) * np.float32(0.6931472)
    tail = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    power = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return power * (ONE + x * (ONE + x * (np.float32(1 / 2) + x * tail)))


@fast_kernel
def shift_costs(fit: Fit, candidates: NDArray, shifts: Floats, costs: Floats) -> None:
    """Fill in the rise in each row's loss, if each candidate's logit moved by its `shifts`."""
    totals, weights, despair, gains = fit.totals, fit.weights, fit.despair, np.zeros_like(costs)
    costs[:] = 0
    for index, candidate in enumerate(candidates):
        odds, targets, moves = fit.outputs[candidate], fit.targets[candidate], shifts[index]
        for row in range(costs.size):
            gains[row] += odds[row] * (_exp(moves[row]) - ONE)
            costs[row] += moves[row] * targets[row]
    for row in range(costs.size):
        crowding = max(ONE + gains[row] / totals[row], LEAST_RATIO)
        # The factor by which the chance of the row's class grows.
        growth = _exp(costs[row] / (weights[row] + NO_WEIGHT)) / crowding
        costs[row] = -weights[row] * fast_log(despair[row] + (ONE - despair[row]) * growth)


@fast_kernel
def shift(fit: Fit, candidates: NDArray, shifts: Floats, costs: Floats, where: NDArray) -> None:
    """Make the moves whose `costs` were found, on the rows `where`."""
    totals, weights, despair = fit.totals, fit.weights, fit.despair
    for row in range(totals.size):
        rise = np.float32(where[row]) * costs[row] / (weights[row] + NO_WEIGHT)
        despair[row] = min(ONE, despair[row] * _exp(rise))
    for index, candidate in enumerate(candidates):
        odds, moves = fit.outputs[candidate], shifts[index]
        for row in range(totals.size):
            new = odds[row] * _exp(moves[row] * np.float32(where[row]))
            totals[row] = max(totals[row] + (new - odds[row]), new)
            odds[row] = new


@fast_kernel
def refresh(fit: Fit) -> None:
    """Scale each row's odds to a fresh total of one, before rounding errors in it can grow."""
    totals = fit.totals
    scales = np.zeros_like(totals)
    for candidate in range(len(fit.outputs)):
        odds = fit.outputs[candidate]
        for row in range(totals.size):
            scales[row] += odds[row]
    for row in range(totals.size):
        scales[row], totals[row] = ONE / scales[row], ONE
    for candidate in range(len(fit.outputs)):
        odds = fit.outputs[candidate]
        for row in range(totals.size):
            odds[row] = max(odds[row] * scales[row], np.float32(1e-20))


@fast_kernel
def brier_scores(chances: Floats, targets: Floats) -> Floats:
    """To be expected on each row: 0 if it is sure and right, 2 if it is sure and wrong."""
    errors = np.ones(chances.shape[1], np.float32)
    for candidate in range(len(chances)):
        shares, wanted = chances[candidate], targets[candidate]
        for row in range(errors.size):
            errors[row] += shares[row] * (shares[row] - np.float32(2) * wanted[row])
    return np.maximum(errors, np.float32(0))


@fast_kernel
def class_moments(fit: Fit, fired: NDArray) -> Floats:
    """[class, whether the tree fires] -> the sums of prediction, its square, and target."""
    moments = np.empty((len(fit.outputs), 2, 3), np.float32)
    inverse, weights, despair = ONE / fit.totals, fit.weights, fit.despair
    for candidate in range(len(moments)):
        odds, targets = fit.outputs[candidate], fit.targets[candidate]
        p0 = q0 = y0 = p1 = q1 = y1 = np.float32(0)
        for row in range(fired.size):
            share, on = odds[row] * inverse[row], np.float32(fired[row])
            hope = ONE - despair[row]
            predicted, wanted = share * weights[row] * hope, targets[row] * hope
            p0, q0, y0 = p0 + predicted, q0 + predicted * share, y0 + wanted
            p1, q1, y1 = p1 + on * predicted, q1 + on * predicted * share, y1 + on * wanted
        side = moments[candidate]
        side[0, 0], side[0, 1], side[0, 2] = p0 - p1, q0 - q1, y0 - y1
        side[1, 0], side[1, 1], side[1, 2] = p1, q1, y1
    return moments


@fast_kernel
def estimated_rise(moments: Floats, shift: float) -> float:
    """The change in loss when one class's logit moves on rows with these moments.

    Treating the rows as alike matches two derivatives and, unlike a parabola, big moves too.
    """
    predicted = max(moments[0], 1e-9)
    share = min(max(moments[1] / predicted, 1e-6), 1.0)
    return predicted / share * np.log1p(share * np.expm1(shift)) - shift * moments[2]
