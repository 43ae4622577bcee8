"""A sample of rows on which all of a tree's moves are scored at once, by counting bits."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import Planes
from gatewood.models.kernels import fast_kernel, kernel
from gatewood.models.wide import store, vectors

WORDS = 4
load, repeat = vectors(WORDS)
_PAIRS = np.uint64(0x5555555555555555)
_NIBBLES = np.uint64(0x3333333333333333)
_BYTES = np.uint64(0x0F0F0F0F0F0F0F0F)
_1, _2, _4, _6, _63 = map(np.uint64, (1, 2, 4, 6, 63))


class Sample(NamedTuple):
    """Rows drawn in proportion to the size of their cost, so each draw counts as +1 or -1."""

    rows: NDArray[np.uint32]
    literals: Planes
    """Each draw's literals side by side, inverted if its cost is negative. The last is all 0."""
    negative: Planes
    """The plane of the draws whose cost is negative."""
    unit: float
    """The cost that one draw stands for."""


@fast_kernel
def _mass(costs: NDArray[np.float32]) -> np.float32:
    mass = np.float32(1e-9)
    for row in range(costs.size):
        mass += abs(costs[row])
    return mass


@kernel
def draw(transposed: Planes, costs: NDArray[np.float32], words: int) -> Sample:
    """64 draws a word, at even steps through the summed costs, which varies less than chance."""
    draws = 64 * words
    unit = _mass(costs) / draws
    scale = np.float32(2**16 / unit)
    # Draw i falls on the first row whose running cost passes it, so count the rows before it.
    skipped = np.zeros(draws + 1, np.int32)
    position = np.random.randint(2**16)
    for row in range(costs.size - 1):
        position += int(abs(costs[row]) * scale)
        skipped[min(position >> 16, draws)] = row + 1
    columns = transposed.shape[1]
    literals = np.empty((draws + 1, columns), np.uint64)
    literals[draws] = 0
    rows, negative, row = np.empty(draws, np.uint32), np.zeros(words, np.uint64), 0
    for index in range(draws):
        rows[index] = row = max(row, skipped[index])
        inversion = np.uint64(-np.int64(costs[row] < 0))
        negative[index >> 6] |= inversion & _1 << np.uint64(index & 63)
        for column in range(0, columns, WORDS):
            bits = load(transposed, row * columns + column)
            store(literals, index * columns + column, bits ^ inversion)
    return Sample(rows, literals, negative, unit)


@kernel
def fill_plane(sample: Sample, source: Planes, plane: Planes) -> None:
    """A literal's value on each draw, from its value on each row."""
    for word in range(plane.size):
        bits = np.uint64(0)
        for bit in range(64):
            row = np.uint64(sample.rows[np.uint64(64 * word + bit)])
            bits |= (source[row >> _6] >> (row & _63) & _1) << np.uint64(bit)
        plane[word] = bits


@kernel
def place_of_lane(lane: int, lanes: int) -> int:
    """Which bit of a row of literals one of the sums of `add_costs` belongs to."""
    bit, byte = divmod(lane, lanes // 8)
    return 8 * byte + bit


@kernel
def add_costs(
    sample: Sample, rows: Planes, sums: NDArray[np.int16], chosen: NDArray, lanes: Planes
) -> int:
    """Add to each literal's sum the cost of the draws in `rows` where it holds; give their total.

    Bits are added many to a word, in fields that widen from two bits to four and then eight just
    before they could overflow. `chosen` and `lanes` are scratch space.
    """
    count, negatives, columns = 0, 0, sample.literals.shape[1]
    for word in range(rows.size):
        bits, negative = rows[word], sample.negative[word]
        while bits:
            bit: np.uint64 = trailing_zeros(bits)  # type: ignore[call-arg]
            bits &= bits - _1
            chosen[count] = (64 * word + np.int64(bit)) * columns
            negatives += np.int64(negative >> bit & _1)
            count += 1
    chosen[count] = chosen[count + 1] = sample.literals.size - columns
    counts = lanes.reshape(-1).view(np.uint8)
    for block in range(0, count, 255):
        for column in range(0, columns, WORDS):
            b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = repeat(0)
            for part in range(block, min(block + 255, count), 15):
                n0 = n1 = n2 = n3 = repeat(0)
                for i in range(part, min(part + 15, count), 3):
                    at = np.uint64(i)
                    x = load(sample.literals, chosen[at] + column)
                    y = load(sample.literals, chosen[at + _1] + column)
                    z = load(sample.literals, chosen[at + _2] + column)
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
        # An inverted bit less one is the bit's negative.
        offset = np.int16(negatives if block == 0 else 0)
        for lane in range(sums.size):
            sums[lane] += np.int16(counts[lane]) - offset
    return count - 2 * negatives
