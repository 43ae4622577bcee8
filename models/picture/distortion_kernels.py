"""Resampling a batch of pictures."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import fast_kernel

GROUP = 64
"""So many pictures share one distortion, which lets a vector instruction work on them all."""
WEIGHT_BITS = 7
WHOLE = 1 << WEIGHT_BITS
MOST_GAIN = 1.99
"""With no more, a blend of four cells fits 16 bits."""


@fast_kernel
def resample(
    batch: NDArray, bends: NDArray, gains: NDArray, grain: NDArray, smooth: bool
) -> NDArray[np.uint8]:
    """Each cell comes from a place that is quadratic in its own. Both run from -1 to 1.

    `bends` is by group and axis: the factors of y, x, 1, y * y, x * y and x * x. Beyond its border
    a picture goes on as it ends.
    """
    bands, lines, columns, count = batch.shape
    tops, lefts = (
        _places(bends[:, 0], lines, columns, lines, smooth),
        _places(bends[:, 1], lines, columns, columns, smooth),
    )
    source, result = batch.reshape(-1), np.empty(batch.size, np.uint8)
    right, below = np.uint64(count), np.uint64(columns * count)
    for cell in range(bands * lines * columns):
        place = cell % (lines * columns)
        for group in range(len(gains)):
            top, left = tops[group, place], lefts[group, place]
            whole = int(min(gains[group] * grain[place * len(gains) + group], MOST_GAIN) * WHOLE)
            lower = whole * (top & WHOLE - 1) >> WEIGHT_BITS
            b = (whole - lower) * (left & WHOLE - 1) >> WEIGHT_BITS
            d = lower * (left & WHOLE - 1) >> WEIGHT_BITS
            origin = cell - place + (top >> WEIGHT_BITS) * columns + (left >> WEIGHT_BITS)
            at = np.uint64(origin * count + group * GROUP)
            a, c, end = whole - lower - b, lower - d, np.uint64(cell * count + group * GROUP)
            for i in range(np.uint64(GROUP)):
                upper_sum = _times(a, source[at + i]) + _times(b, source[at + right + i])
                lower_sum = _times(c, source[at + below + i]) + _times(
                    d, source[at + below + right + i]
                )
                level = np.uint16(
                    np.uint16(upper_sum) + np.uint16(lower_sum) + np.uint16(WHOLE // 2)
                )
                result[end + i] = min(np.uint16(level >> np.uint16(WEIGHT_BITS)), np.uint16(255))
    return result.reshape(batch.shape)


@fast_kernel
def _places(bends: NDArray, lines: int, columns: int, size: int, smooth: bool) -> NDArray[np.int32]:
    """Along one axis, in fractions of a cell, by group and cell."""
    places = np.empty((len(bends), lines * columns), np.int32)
    ys, xs = np.empty(lines * columns, np.float32), np.empty(lines * columns, np.float32)
    for line in range(lines):
        for column in range(columns):
            ys[line * columns + column] = 2 * line / (lines - 1) - 1
            xs[line * columns + column] = 2 * column / (columns - 1) - 1
    last, mask, nudge = (
        (size - 1) * WHOLE,
        (-1 if smooth else -WHOLE),
        (0 if smooth else WHOLE // 2),
    )
    for group in range(len(bends)):
        a, b, c, d, e, f = bends[group]
        for cell in range(len(ys)):
            y, x = ys[cell], xs[cell]
            place = ((a + d * y + e * x) * y + (b + f * x) * x + c + 1) * (last / 2) + nudge
            places[group, cell] = min(max(int(np.int32(place)) & mask, 0), last - 1)
    return places


@fast_kernel
def _times(weight: int, level: np.uint8) -> np.uint16:
    return np.uint16(np.uint16(weight) * np.uint16(level))
