"""The inner loop of `distortion`."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import fast_kernel


@fast_kernel
def resample(pictures: NDArray, matrices: NDArray, shifts: NDArray) -> NDArray[np.float32]:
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
