"""Synthetic rows for pictures: each is moved, turned, stretched and sheared a little."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.resampling import resample

SHIFT = 0.03
"""At a strength of one, the standard deviation of a move, as a share of the picture's side."""
WARP = 0.08
"""The same for each entry of the matrix that turns, stretches and shears."""


class Distortion(NamedTuple):
    strength: float
    mirror: bool = False

    def __str__(self) -> str:
        return f"distortions of strength {self.strength:g}{' and mirroring' * self.mirror}"

    def apply(self, pictures: NDArray, rng: np.random.Generator) -> NDArray:
        count, height, width = pictures.shape
        matrices = np.eye(2) + self.strength * WARP * rng.normal(size=(count, 2, 2))
        if self.mirror:
            matrices[:, :, 1] *= rng.choice([-1, 1], (count, 1))
        shifts = self.strength * SHIFT * rng.normal(size=(count, 2)) * (height, width)
        return resample(pictures, matrices.astype(np.float32), shifts.astype(np.float32))
