"""A sample of rows on which every signal is tried as a gate's input at once, by counting bits."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import Planes
from gatewood.models.kernels import fast_kernel, kernel
from gatewood.models.wide import store, vectors

WORDS = 8
load, repeat = vectors(WORDS)
_PAIRS = np.uint64(0x5555555555555555)
_NIBBLES = np.uint64(0x3333333333333333)
_BYTES = np.uint64(0x0F0F0F0F0F0F0F0F)
_1, _2, _4 = map(np.uint64, (1, 2, 4))


@fast_kernel
def total_size(costs: NDArray[np.float32]) -> np.float32:
    total = np.float32(1e-9)
    for index in range(costs.size):
        total += abs(costs[index])
    return total


@kernel
def draw(costs: NDArray[np.float32], unit: float, draws: NDArray[np.uint32]) -> int:
    """Fill `draws` with places in `costs`, one for each `unit` of their sizes. Gives how many.

    They lie at even steps through the summed sizes, which varies less than chance.
    """
    scale, last = np.float32(2**16 / unit), np.uint64(len(draws) - 1)
    position = np.uint64(np.random.randint(2**16))
    draws[:] = 0
    # A draw falls on the first cost whose running sum passes it, so count the costs before it.
    for index in range(costs.size):
        position += np.uint64(np.int64(abs(costs[index]) * scale))
        draws[min(position >> np.uint64(16), last)] = index + 1
    count, place = min(position >> np.uint64(16), last), np.uint32(0)
    for index in range(count):
        draws[index] = place = max(place, draws[index])
    return int(count)


def in_lanes(items: NDArray) -> NDArray:
    """From one item for each bit of a row, one for each of the counts of `count_bits`."""
    return items.reshape(-1, 8).T.ravel()


@kernel
def count_bits(
    rows: Planes, starts: NDArray, count: int, sums: NDArray[np.int16], lanes: Planes
) -> None:
    """Count how often each bit is set, in the `count` rows that start at these words of `rows`.

    Bits are added many to a word, in fields that widen from two bits to four and then eight just
    before they could overflow. The last of `rows` must be all 0. `lanes` is scratch space.
    """
    columns = rows.shape[1]
    starts[count] = starts[count + 1] = rows.size - columns
    counts = lanes.view(np.uint8)
    sums[:] = 0
    for block in range(0, count, 255):
        for column in range(0, columns, WORDS):
            b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = repeat(0)
            for part in range(block, min(block + 255, count), 15):
                n0 = n1 = n2 = n3 = repeat(0)
                for i in range(part, min(part + 15, count), 3):
                    at = np.uint64(i)
                    x = load(rows, starts[at] + column)
                    y = load(rows, starts[at + _1] + column)
                    z = load(rows, starts[at + _2] + column)
                    even = (x & _PAIRS) + (y & _PAIRS) + (z & _PAIRS)
                    odd = (x >> _1 & _PAIRS) + (y >> _1 & _PAIRS) + (z >> _1 & _PAIRS)
                    n0, n2 = n0 + (even & _NIBBLES), n2 + (even >> _2 & _NIBBLES)
                    n1, n3 = n1 + (odd & _NIBBLES), n3 + (odd >> _2 & _NIBBLES)
                b0, b4 = b0 + (n0 & _BYTES), b4 + (n0 >> _4 & _BYTES)
                b1, b5 = b1 + (n1 & _BYTES), b5 + (n1 >> _4 & _BYTES)
                b2, b6 = b2 + (n2 & _BYTES), b6 + (n2 >> _4 & _BYTES)
                b3, b7 = b3 + (n3 & _BYTES), b7 + (n3 >> _4 & _BYTES)
            for place, lane in enumerate((b0, b1, b2, b3, b4, b5, b6, b7)):
                store(lanes, place * columns + column, lane)
        for lane in range(sums.size):
            sums[lane] += np.int16(counts[lane])
