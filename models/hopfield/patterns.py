"""Making patterns and cues, and Hebb's sum over patterns."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Units


def random_patterns(count: int, units: int, rng: np.random.Generator) -> Units:
    return 2 * rng.integers(0, 2, (count, units), dtype=np.int8) - 1


def with_noise(patterns: Units, flips: int, rng: np.random.Generator) -> Units:
    """Each pattern with exactly `flips` units flipped, chosen at random."""
    signs = np.ones(patterns.shape, np.int8)
    signs[:, :flips] = -1
    return patterns * rng.permuted(signs, axis=1)


def hebb(patterns: Units) -> NDArray[np.float64]:
    """Hebb's weights without the usual 1/N, so whole numbers."""
    floats = patterns.astype(np.float64)
    return floats.T @ floats - len(patterns) * np.eye(patterns.shape[1])
