"""Kohonen's rule: each sample draws the nearest unit, and that unit's neighbours, toward itself."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kohonen.training_kernels import present
from gatewood.models.progress import progress_bar
from gatewood.models.splits import FEW_LEVELS

UNITS_PER_ROOT, LARGEST_DEFAULT_SIDE = 5, 16
STEPS_PER_UNIT, FEWEST_STEPS = 500, 10_000
STAGES = 100
"""The radius and the rate shrink this many times, each time by the same factor."""
FIRST_RATE, LAST_RATE = 0.5, 0.02
LAST_RADIUS = 0.7
WIDTHS_IN_A_RADIUS = 3
"""The pull falls off as a Gaussian, and ends at the radius."""


def default_side(samples: NDArray[np.uint8]) -> int:
    """That of a square of about 5 sqrt(rows) units, or of one for each row of a truth table."""
    side = round((UNITS_PER_ROOT * len(samples) ** 0.5) ** 0.5)
    rows = _table_rows(samples, LARGEST_DEFAULT_SIDE**2)
    return min(max(side, ceil(len(rows) ** 0.5)), LARGEST_DEFAULT_SIDE)


def default_steps(units: int) -> int:
    return max(STEPS_PER_UNIT * units, FEWEST_STEPS)


def organise(
    samples: NDArray[np.uint8], grid: tuple[int, int], steps: int, seed: int
) -> NDArray[np.uint8]:
    """The weights after so many samples have been shown, in a row for each unit."""
    rng, (rows, columns) = np.random.default_rng(seed), grid
    weights = samples[rng.integers(len(samples), size=rows * columns)].astype(np.float32)
    order = rng.permutation(len(samples))
    apart = np.hypot(*np.indices(grid))
    radii = np.geomspace(max(grid), LAST_RADIUS, STAGES)
    rates = np.geomspace(FIRST_RATE, LAST_RATE, STAGES)
    ends = np.linspace(0, steps, STAGES + 1).astype(int)
    with progress_bar("Training", steps, unit="row") as bar:
        for radius, rate, start, end in zip(radii, rates, ends, ends[1:], strict=False):
            near = apart[: int(radius) + 1, : int(radius) + 1]
            pulls = (
                rate * np.exp(-((WIDTHS_IN_A_RADIUS * near / radius) ** 2) / 2) * (near <= radius)
            )
            present(weights, samples, order, start, end, pulls.astype(np.float32), columns)
            bar.update(end - start)
    # The rule can leave two rows of a truth table on one unit, while other units win none.
    if len(table := _table_rows(samples, len(weights))):
        # These take longer to import than most maps take to train.
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        weights[linear_sum_assignment(cdist(table, weights))[1]] = table
    return weights.round().astype(np.uint8)


def _table_rows(samples: NDArray[np.uint8], most: int) -> NDArray[np.uint8]:
    """The distinct rows, if there are at most so many and each feature has few levels."""
    if any(len(np.unique(feature)) > FEW_LEVELS for feature in samples.T):
        return samples[:0]
    distinct = np.unique(samples, axis=0)
    return distinct if len(distinct) <= most else samples[:0]
