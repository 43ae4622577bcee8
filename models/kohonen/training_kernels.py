"""The inner loop of `training`."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import fast_kernel


@fast_kernel
def present(
    weights: NDArray,
    samples: NDArray,
    order: NDArray,
    start: int,
    end: int,
    pulls: NDArray,
    columns: int,
) -> None:
    """`pulls[i, j]` is the rate for a unit that lies i rows and j columns from the winner."""
    units, width = weights.shape
    sample, (high, wide) = np.empty(width, np.float32), pulls.shape
    for step in range(start, end):
        chosen = samples[order[step % len(order)]]
        for index in range(width):
            # Weights that closed in on zero would become subnormal numbers, which are very slow.
            sample[index] = chosen[index] + np.float32(1e-3)
        winner, least = 0, np.float32(1e30)
        for unit in range(units):
            distance = np.float32(0)
            for index in range(width):
                gap = sample[index] - weights[unit, index]
                distance += gap * gap
            if distance < least:
                winner, least = unit, distance
        y, x = winner // columns, winner % columns
        for row in range(max(0, y - high + 1), min(units // columns, y + high)):
            for column in range(max(0, x - wide + 1), min(columns, x + wide)):
                pull = pulls[abs(row - y), abs(column - x)]
                if pull > 0:
                    moved = weights[row * columns + column]
                    for index in range(width):
                        moved[index] += pull * (sample[index] - moved[index])
