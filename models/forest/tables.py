"""Choosing a gate's truth table, given its inputs and what its being high costs on each row."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import SPREAD, TABLE, Planes
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.network import NOTHING
from gatewood.models.kernels import fast_kernel, kernel
from gatewood.models.wide import ones

CELLS = 16
INPUT_TABLES = np.array([0xAAAA, 0xCCCC, 0xF0F0, 0xFF00], np.uint16)
MOST_LEAVES, ANY_LEAVES = 8, 10
"""The tables that need more leaves than the first are taken to need the second."""


@cache
def repeated_leaves() -> Floats:
    """For each table, how many more leaves than inputs its smallest tree of ANDs and ORs has."""
    leaves, tables = np.full(2**CELLS, ANY_LEAVES), np.arange(2**CELLS, dtype=np.uint16)
    leaves[[0, -1]], leaves[INPUT_TABLES], leaves[~INPUT_TABLES] = 0, 1, 1
    for size in range(2, MOST_LEAVES + 1):
        for left in range(1, size // 2 + 1):
            one, other = tables[leaves == left], tables[leaves == size - left]
            ands = np.bincount((one[:, None] & other).ravel(), minlength=len(tables)) > 0
            # Their complements are the ORs.
            leaves[(ands | ands[::-1]) & (leaves > size)] = size
    reads = [(tables & high) >> 2**i != tables & ~high for i, high in enumerate(INPUT_TABLES)]
    return (leaves - np.sum(reads, axis=0)).astype(np.float32)


@kernel
def cell_costs(
    planes: Planes, gate: NDArray, present: Planes, rows: NDArray, costs: Floats
) -> NDArray:
    """[the `present` output, the cell of the gate's table] -> the sum of the rows' costs."""
    eights = np.zeros(8 * present.size, np.uint64)
    for slot in range(TABLE + 1):
        packed = (present if slot == TABLE else planes[gate[slot]]).view(np.uint8)
        for index in range(eights.size):
            eights[index] |= SPREAD[packed[index]] << np.uint64(slot)
    # Neighbouring rows add to different sums, so that neither waits for the other.
    cells, parts = eights.view(np.uint8), np.zeros((4, 2 * CELLS), np.float32)
    for index in range(rows.size):
        parts[np.uint64(index & 3), np.uint64(cells[rows[index]])] += costs[index]
    sums = np.zeros((2, CELLS))
    for part in parts:
        for cell in range(2 * CELLS):
            sums[cell // CELLS, cell % CELLS] += part[cell]
    return sums


@kernel
def gather_inputs(gate: NDArray) -> int:
    """Move a gate's different inputs to the front. Gives their number."""
    width = 0
    for slot in range(TABLE):
        source, gate[slot] = gate[slot], NOTHING
        if source != NOTHING and source != gate[0] and source != gate[1] and source != gate[2]:
            gate[width], width = source, width + 1
    return width


@kernel
def leaning(planes: Planes, gate: NDArray, present: Planes, cell: int) -> float:
    """Near 1 if the `present` output is mostly low in a cell, and near -1 if mostly high."""
    a, b, c, d = planes[gate[0]], planes[gate[1]], planes[gate[2]], planes[gate[3]]
    p, q = np.uint64((cell & 1) - 1), np.uint64((cell >> 1 & 1) - 1)
    r, s = np.uint64((cell >> 2 & 1) - 1), np.uint64((cell >> 3 & 1) - 1)
    lead = np.int64(0)
    for word in range(present.size):
        inside = (a[word] ^ p) & (b[word] ^ q) & (c[word] ^ r) & (d[word] ^ s)
        lead += np.int64(ones(inside)) - 2 * np.int64(ones(inside & present[word]))
    return float(lead / (abs(lead) + 1))


@fast_kernel
def best_table(costs: NDArray, width: int, repeats: Floats, price: np.float32) -> int:
    """The least total of the costs of its high cells and the `price` of its repeated leaves."""
    halves = np.zeros((2, 256), np.float32)
    for cell in range(1 << width):
        half, bit = halves[cell >> 3], 1 << (cell & 7)
        for byte in range(bit):
            half[bit + byte] = half[byte] + costs[cell]
    lows, highs, best, choice = halves[0], halves[1], np.float32(1e30), 0
    if width < TABLE:
        copies = 0xFFFF // ((1 << (1 << width)) - 1)
        for low in range(1 << (1 << width)):
            total = lows[low] + price * repeats[low * copies]
            if total < best:
                best, choice = total, low * copies
        return choice
    for high in range(256):
        some, better = repeats[256 * high : 256 * high + 256], 0
        # Counting vectorises, and mostly spares the search.
        for low in range(256):
            better += highs[high] + lows[low] + price * some[low] < best
        for low in range(256 * (better > 0)):
            total = highs[high] + lows[low] + price * some[low]
            if total < best:
                best, choice = total, 256 * high + low
    return choice
