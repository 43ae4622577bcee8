"""The cross-entropy of classes. `squares` has the same functions for a quantity."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.kernels import fast_kernel, fast_log

ONE = np.float32(1)
LEAST_RATIO = np.float32(1e-6)
"""A total that seems to fall by more than this is lost in rounding."""


@fast_kernel
def firing_costs(fit: Fit, fired: NDArray, present: Floats, logits: Floats) -> Floats:
    """For each row, the loss if a tree adds `logits` less the loss if it adds nothing.

    So far the tree adds `present` where it has `fired`.
    """
    silent, firing = fit.totals.copy(), fit.totals.copy()
    costs = np.zeros(fired.size, np.float32)
    for candidate in range(len(logits)):
        if logits[candidate] or present[candidate]:
            odds, targets = fit.outputs[candidate], fit.targets[candidate]
            logit = logits[candidate]
            down, up = np.exp(-present[candidate]), np.exp(logit)
            for row in range(fired.size):
                without = odds[row] * (down if fired[row] else ONE)
                silent[row] += without - odds[row]
                firing[row] += without * up - odds[row]
                costs[row] -= logit * targets[row]
    totals, weights = fit.totals, fit.weights
    for row in range(fired.size):
        least = LEAST_RATIO * totals[row]
        costs[row] += weights[row] * fast_log(max(firing[row], least) / max(silent[row], least))
    return costs


@fast_kernel
def move_if_cheaper(
    fit: Fit, before: NDArray, after: NDArray, shifts: Floats, allowance: float
) -> bool:
    """Move the logits, if that raises the loss by less than `allowance`.

    Class c moves by shifts[c, 0], plus shifts[c, 1] where `before` and shifts[c, 2] where `after`.
    """
    moving = [c for c in range(len(shifts)) if shifts[c, 0] or shifts[c, 1] or shifts[c, 2]]
    moved, totals = np.empty((len(moving), before.size), np.float32), fit.totals.copy()
    rise = np.float32(0)
    for index, candidate in enumerate(moving):
        always, lost, gained = shifts[candidate, 0], shifts[candidate, 1], shifts[candidate, 2]
        base, down, up = np.exp(always), np.exp(lost), np.exp(gained)
        odds, targets, new = fit.outputs[candidate], fit.targets[candidate], moved[index]
        for row in range(before.size):
            was, now = np.float32(before[row]), np.float32(after[row])
            factor = base * (ONE + was * (down - ONE)) * (ONE + now * (up - ONE))
            new[row] = odds[row] * factor
            rise -= (always + lost * was + gained * now) * targets[row]
        for row in range(before.size):
            totals[row] += new[row] - odds[row]
    old, weights = fit.totals, fit.weights
    for row in range(before.size):
        rise += weights[row] * fast_log(max(totals[row] / old[row], LEAST_RATIO))
    if not rise < allowance:
        return False
    for index, candidate in enumerate(moving):
        odds, new = fit.outputs[candidate], moved[index]
        for row in range(before.size):
            odds[row] = new[row]
    for row in range(before.size):
        old[row] = totals[row]
    return True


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
    inverse, weights = ONE / fit.totals, fit.weights
    for candidate in range(len(moments)):
        odds, targets = fit.outputs[candidate], fit.targets[candidate]
        p0 = q0 = y0 = p1 = q1 = y1 = np.float32(0)
        for row in range(fired.size):
            share, on = odds[row] * inverse[row], np.float32(fired[row])
            predicted = share * weights[row]
            p0, q0, y0 = p0 + predicted, q0 + predicted * share, y0 + targets[row]
            p1, q1, y1 = p1 + on * predicted, q1 + on * predicted * share, y1 + on * targets[row]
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
