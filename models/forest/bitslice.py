"""Bit-sliced evaluation. A plane holds one signal for many rows, 64 to a machine word."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gatewood.models.forest.literals import Literal

Planes = NDArray[np.uint64]
TABLE = 4
"""A gate is a row of four inputs and then its truth table."""

kernel = njit(cache=True, nogil=True, error_model="numpy")


def literal_planes(literals: Sequence[Literal], codes: NDArray) -> Planes:
    """One plane for each literal, from one row of codes for each field."""
    rows = codes.shape[1]
    planes = np.zeros((len(literals), -(-rows // 64)), np.uint64)
    for plane, literal in zip(planes.view(np.uint8), literals, strict=True):
        plane[: -(-rows // 8)] = np.packbits(literal.holds(codes[literal.field]), bitorder="little")
    return planes


@kernel
def _choose(select: np.uint64, low: np.uint64, high: np.uint64) -> np.uint64:
    return low ^ (select & (low ^ high))


@kernel
def _quarter(table: int, a: np.uint64, b: np.uint64) -> np.uint64:
    """The function of two inputs that the lowest four entries of `table` give."""
    low = _choose(a, np.uint64(-(table & 1)), np.uint64(-(table >> 1 & 1)))
    high = _choose(a, np.uint64(-(table >> 2 & 1)), np.uint64(-(table >> 3 & 1)))
    return _choose(b, low, high)


@kernel
def look_up(table: int, a: Planes, b: Planes, c: Planes, d: Planes, output: Planes) -> None:
    for i in range(output.size):
        low = _choose(c[i], _quarter(table, a[i], b[i]), _quarter(table >> 4, a[i], b[i]))
        high = _choose(c[i], _quarter(table >> 8, a[i], b[i]), _quarter(table >> 12, a[i], b[i]))
        output[i] = _choose(d[i], low, high)


@kernel
def unpack(plane: Planes, bits: NDArray[np.uint8]) -> None:
    """One byte for each row of the plane."""
    packed, spread = plane.view(np.uint8), bits.view(np.uint64)
    for i in range(packed.size):
        lanes = np.uint64(packed[i]) * np.uint64(0x0101010101010101) & np.uint64(0x8040201008040201)
        spread[i] = (lanes + np.uint64(0x7F7F7F7F7F7F7F7F)) >> np.uint64(7) & np.uint64(
            0x0101010101010101
        )


@kernel
def tally(literals: Planes, gates: NDArray, votes: NDArray, biases: NDArray) -> NDArray[np.int32]:
    """The score of each class on each row of the planes."""
    count, length = literals.shape
    outputs = np.empty((len(gates), length), np.uint64)

    def signal(index: int) -> Planes:
        return literals[index] if index < count else outputs[index - count]

    for g in range(len(gates)):
        a, b, c, d, table = gates[g]
        look_up(table, signal(a), signal(b), signal(c), signal(d), outputs[g])
    scores = np.empty((len(biases), 64 * length), np.int32)
    for candidate in range(len(biases)):
        scores[candidate] = biases[candidate]
    fired = np.empty(64 * length, np.uint8)
    for v in range(len(votes)):
        if v == 0 or votes[v, 0] != votes[v - 1, 0]:
            unpack(signal(votes[v, 0]), fired)
        score, weight = scores[votes[v, 1]], votes[v, 2]
        for row in range(score.size):
            score[row] += weight if fired[row] else 0
    return scores
