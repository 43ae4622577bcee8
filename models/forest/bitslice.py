"""Bit-sliced evaluation. A plane holds one signal for many rows, 64 to a machine word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.literals import AtLeast, Literal
from gatewood.models.kernels import kernel

Planes = NDArray[np.uint64]
TABLE = 4
"""A gate is a row of four inputs and then its truth table."""

_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)
GATHER = np.uint64(0x0102040810204080)
"""Multiplying by this brings the lowest bits of eight bytes together in the top one."""


def plane_maker(literals: Sequence[Literal]) -> Callable[[NDArray], Planes]:
    """A function from one row of codes for each field to one plane for each literal."""
    tests = [(item.field, item.threshold if isinstance(item, AtLeast) else 0) for item in literals]
    fields, thresholds = np.array(tests, np.int64).reshape(-1, 2).T.copy()
    others = [(index, item) for index, item in enumerate(literals) if not isinstance(item, AtLeast)]

    def make(codes: NDArray) -> Planes:
        kind = np.uint16 if codes.itemsize <= 2 else np.uint32
        planes = _compare(np.ascontiguousarray(codes, kind), fields, thresholds.astype(kind))
        for index, literal in others:
            bits = np.packbits(literal.holds(codes[literal.field]), bitorder="little")
            planes[index].view(np.uint8)[: len(bits)] = bits
        return planes

    return make


@kernel
def _compare(codes: NDArray, fields: NDArray, thresholds: NDArray) -> Planes:
    planes = np.empty((len(fields), (codes.shape[1] + 63) // 64), np.uint64)
    holds = np.zeros(64 * planes.shape[1], np.uint8)
    for index in range(len(fields)):
        column, threshold = codes[fields[index]], thresholds[index]
        for row in range(column.size):
            holds[row] = column[row] >= threshold
        eights, packed = holds.view(np.uint64), planes[index].view(np.uint8)
        for i in range(packed.size):
            packed[i] = eights[i] * GATHER >> np.uint64(56)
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
def signal(literals: Planes, outputs: Planes, index: int) -> Planes:
    return literals[index] if index < len(literals) else outputs[index - len(literals)]


@kernel
def run_gate(gate: NDArray, table: int, literals: Planes, outputs: Planes, output: Planes) -> None:
    """Apply `table` to the inputs of `gate`."""
    a, b = signal(literals, outputs, gate[0]), signal(literals, outputs, gate[1])
    c, d = signal(literals, outputs, gate[2]), signal(literals, outputs, gate[3])
    for i in range(output.size):
        low = _choose(c[i], _quarter(table, a[i], b[i]), _quarter(table >> 4, a[i], b[i]))
        high = _choose(c[i], _quarter(table >> 8, a[i], b[i]), _quarter(table >> 12, a[i], b[i]))
        output[i] = _choose(d[i], low, high)


@kernel
def run_gates(gates: NDArray, literals: Planes) -> Planes:
    outputs = np.empty((len(gates), literals.shape[1]), np.uint64)
    for index in range(len(gates)):
        run_gate(gates[index], gates[index, TABLE], literals, outputs, outputs[index])
    return outputs


@kernel
def unpack(plane: Planes, bits: NDArray[np.uint8]) -> None:
    """One byte for each bit of the plane."""
    packed, spread = plane.view(np.uint8), bits.view(np.uint64)
    for i in range(packed.size):
        spread[i] = _SPREAD[packed[i]]


@kernel
def transpose(planes: Planes) -> Planes:
    """The bit matrix with rows and columns swapped, each padded with zeros to whole words."""
    height, length = planes.shape
    result = np.empty((64 * length, (height + 63) // 64), np.uint64)
    tile = np.empty(64, np.uint64)
    for column in range(length):
        for band in range(result.shape[1]):
            tile[:] = 0
            for i in range(min(64, height - 64 * band)):
                tile[i] = planes[64 * band + i, column]
            span, mask = 32, np.uint64(0xFFFFFFFF)
            while span:
                shift = np.uint64(span)
                for pair in range(32):
                    i = (pair & -span) + pair
                    swapped = (tile[i] >> shift ^ tile[i + span]) & mask
                    tile[i] ^= swapped << shift
                    tile[i + span] ^= swapped
                span //= 2
                mask ^= mask << np.uint64(span)
            for i in range(64):
                result[64 * column + i, band] = tile[i]
    return result


@kernel
def tally(literals: Planes, gates: NDArray, votes: NDArray, biases: NDArray) -> NDArray[np.int32]:
    """The score of each class on each row of the planes."""
    outputs = run_gates(gates, literals)
    fired = np.empty(64 * literals.shape[1], np.uint8)
    scores = np.empty((len(biases), fired.size), np.int32)
    for candidate in range(len(biases)):
        scores[candidate] = biases[candidate]
    for v in range(len(votes)):
        if v == 0 or votes[v, 0] != votes[v - 1, 0]:
            unpack(signal(literals, outputs, votes[v, 0]), fired)
        score, weight = scores[votes[v, 1]], votes[v, 2]
        for row in range(score.size):
            score[row] += weight if fired[row] else 0
    return scores


@kernel
def leaders(scores: NDArray) -> NDArray[np.int32]:
    """As `scores.argmax(axis=0)`, which would first copy the scores."""
    best, places = scores[0].copy(), np.zeros(scores.shape[1], np.int32)
    for candidate in range(1, len(scores)):
        score = scores[candidate]
        for row in range(best.size):
            places[row] = candidate if score[row] > best[row] else places[row]
            best[row] = max(best[row], score[row])
    return places
