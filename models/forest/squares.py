"""Half the squared error of a quantity. `softmax` has the same functions for classes."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.kernels import fast_kernel

HALF = np.float32(0.5)


@fast_kernel
def firing_costs(fit: Fit, fired: NDArray, present: Floats, votes: Floats) -> Floats:
    estimates, targets, weights, vote = fit.outputs[0], fit.targets[0], fit.weights, votes[0]
    costs = np.empty(fired.size, np.float32)
    for row in range(fired.size):
        halfway = estimates[row] - present[0] * np.float32(fired[row]) + HALF * vote
        costs[row] = vote * (weights[row] * halfway - targets[row])
    return costs


@fast_kernel
def move_if_cheaper(
    fit: Fit, before: NDArray, after: NDArray, shifts: Floats, allowance: float
) -> bool:
    estimates, targets, weights = fit.outputs[0], fit.targets[0], fit.weights
    always, lost, gained = shifts[0, 0], shifts[0, 1], shifts[0, 2]
    moves, rise = np.empty(before.size, np.float32), np.float32(0)
    for row in range(before.size):
        moves[row] = move = (
            always + lost * np.float32(before[row]) + gained * np.float32(after[row])
        )
        rise += move * (weights[row] * (estimates[row] + HALF * move) - targets[row])
    if not rise < allowance:
        return False
    for row in range(before.size):
        estimates[row] += moves[row]
    return True


@fast_kernel
def parabola(fit: Fit, fired: NDArray) -> tuple[float, float, float, float]:
    """The mean excess, the share of rows that fire, and a slope and a bend.

    The last two are of the loss as the tree's vote rises, while the bias keeps the mean right.
    """
    estimates, targets, weights = fit.outputs[0], fit.targets[0], fit.weights
    mass = excess = firing_mass = firing_excess = np.float32(0)
    for row in range(fired.size):
        on, error = np.float32(fired[row]), weights[row] * estimates[row] - targets[row]
        mass, excess = mass + weights[row], excess + error
        firing_mass, firing_excess = firing_mass + on * weights[row], firing_excess + on * error
    share = float(firing_mass / mass)
    slope, bend = firing_excess - share * excess, firing_mass * (1 - share)
    return float(excess / mass), share, float(slope), float(bend)
