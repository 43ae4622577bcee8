"""Bit-sliced evaluation. A plane holds one signal for many rows, 64 to a machine word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf
from gatewood.models.kernels import kernel

Planes = NDArray[np.uint64]
TABLE = 4
"""A gate is a row of four inputs and then its truth table."""

SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)
GATHER = np.uint64(0x0102040810204080)
"""Multiplying by this brings the lowest bits of eight bytes together in the top one."""


def plane_maker(literals: Sequence[Literal]) -> Callable[[NDArray], Planes]:
    """A function from one row of codes for each field to one plane for each literal."""
    fields, masks, thresholds = np.array([*map(_test, literals)], np.int64).reshape(-1, 3).T.copy()
    others = [(index, item) for index, item in enumerate(literals) if isinstance(item, OneOf)]

    def make(codes: NDArray) -> Planes:
        kind = np.uint16 if codes.itemsize <= 2 else np.uint32
        tests = fields, masks.astype(kind), thresholds.astype(kind)
        planes = _compare(np.ascontiguousarray(codes, kind), *tests)
        for index, literal in others:
            bits = np.packbits(literal.holds(codes[literal.field]), bitorder="little")
            planes[index].view(np.uint8)[: len(bits)] = bits
        return planes

    return make


def _test(literal: Literal) -> tuple[int, int, int]:
    """A field, a mask of its bits, and the least value that they must have. A set has none."""
    if isinstance(literal, HasBit):
        return literal.field, 1 << literal.place, 1
    return literal.field, -1, literal.threshold if isinstance(literal, AtLeast) else 0


@kernel
def _compare(codes: NDArray, fields: NDArray, masks: NDArray, thresholds: NDArray) -> Planes:
    planes = np.empty((len(fields), (codes.shape[1] + 63) // 64), np.uint64)
    holds = np.zeros(64 * planes.shape[1], np.uint8)
    for index in range(len(fields)):
        column, mask, threshold = codes[fields[index]], masks[index], thresholds[index]
        for row in range(column.size):
            holds[row] = column[row] & mask >= threshold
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
    apply_table(table, a, b, c, d, output)


@kernel
def apply_table(table: int, a: Planes, b: Planes, c: Planes, d: Planes, output: Planes) -> None:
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
        spread[i] = SPREAD[packed[i]]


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
