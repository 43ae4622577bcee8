"""Half the squared error of a quantity. `softmax` has the same functions for classes."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.kernels import fast_kernel

HALF = np.float32(0.5)


@fast_kernel
def shift_costs(fit: Fit, shifts: Floats, costs: Floats) -> None:
    estimates, targets, weights = fit.outputs[0], fit.targets[0], fit.weights
    for row in range(costs.size):
        halfway = estimates[row] + HALF * shifts[row]
        costs[row] = shifts[row] * (weights[row] * halfway - targets[row])


@fast_kernel
def shift(fit: Fit, shifts: Floats, where: NDArray) -> None:
    estimates = fit.outputs[0]
    for row in range(estimates.size):
        estimates[row] += shifts[row] * np.float32(where[row])


@fast_kernel
def total(costs: Floats) -> np.float32:
    result = np.float32(0)
    for row in range(costs.size):
        result += costs[row]
    return result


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
