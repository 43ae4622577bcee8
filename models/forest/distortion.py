"""Synthetic rows for pictures: each is moved, turned, stretched and sheared a little."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import fast_kernel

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
        return _resample(pictures, matrices.astype(np.float32), shifts.astype(np.float32))


@fast_kernel
def _resample(pictures: NDArray, matrices: NDArray, shifts: NDArray) -> NDArray[np.float32]:
    """Bilinear, about the centre. Beyond the border, the nearest pixel goes on."""
    count, height, width = pictures.shape
    bottom, right, half = np.float32(height - 1), np.float32(width - 1), np.float32(0.5)
    result = np.empty((count, height, width), np.float32)
    padded = np.zeros((height + 1, width + 1), np.float32)
    for index in range(count):
        for row in range(height):
            for column in range(width):
                padded[row, column] = pictures[index, row, column]
        matrix, shift = matrices[index], shifts[index]
        for row in range(height):
            down = np.float32(row) - half * bottom
            y0 = half * bottom + shift[0] + matrix[0, 0] * down
            x0 = half * right + shift[1] + matrix[1, 0] * down
            for column in range(width):
                across = np.float32(column) - half * right
                y = min(max(y0 + matrix[0, 1] * across, np.float32(0)), bottom)
                x = min(max(x0 + matrix[1, 1] * across, np.float32(0)), right)
                i, j = np.uint32(y), np.uint32(x)
                dy, dx = y - np.float32(i), x - np.float32(j)
                upper = padded[i, j] + dx * (padded[i, j + 1] - padded[i, j])
                lower = padded[i + 1, j] + dx * (padded[i + 1, j + 1] - padded[i + 1, j])
                result[index, row, column] = upper + dy * (lower - upper)
    return result
