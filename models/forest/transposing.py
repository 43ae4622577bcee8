"""Turning a matrix of bits, so that a row's signals lie side by side, or a signal's rows."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import Planes
from gatewood.models.kernels import kernel
from gatewood.models.wide import store, vectors

TILES = 8
"""So many tiles of 64 by 64 bits are turned at once."""
load, _ = vectors(TILES)


@kernel
def transpose(planes: Planes, lines: NDArray, places: NDArray, result: Planes) -> None:
    """Bit i of row j of `result` becomes bit `places[j]` of plane `lines[i]`. Places must rise."""
    length, tiles = planes.shape[1], np.zeros((64, TILES), np.uint64)
    for band in range(result.shape[1]):
        row, some = 0, lines[64 * band : 64 * band + 64]
        for start in range(0, length, TILES):
            for i, line in enumerate(some):
                if start + TILES <= length:
                    store(tiles, TILES * i, load(planes, line * length + start))
                else:
                    for column in range(length - start):
                        tiles[i, column] = planes[line, start + column]
            tiles[len(some) :] = 0
            span, mask = 32, np.uint64(0xFFFFFFFF)
            while span:
                shift = np.uint64(span)
                for pair in range(32):
                    at = TILES * ((pair & -span) + pair)
                    low, high = load(tiles, at), load(tiles, at + TILES * span)
                    swapped = (low >> shift ^ high) & mask
                    store(tiles, at, low ^ swapped << shift)
                    store(tiles, at + TILES * span, high ^ swapped)
                span //= 2
                mask ^= mask << np.uint64(span)
            while row < len(places) and places[row] < 64 * (start + TILES):
                result[row, band] = tiles[places[row] & 63, (places[row] >> 6) & TILES - 1]
                row += 1


def transposed(planes: Planes) -> Planes:
    """The whole matrix with rows and columns swapped, each padded with zeros to whole words."""
    result = np.empty((64 * planes.shape[1], -(-len(planes) // 64)), np.uint64)
    transpose(planes, np.arange(len(planes)), np.arange(len(result)), result)
    return result
