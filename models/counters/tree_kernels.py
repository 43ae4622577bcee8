"""The inner loops of `tree`, which says how the nodes are numbered."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import kernel

Rows = NDArray[np.uint8]
"""One example to a row, with eight input bits to a byte, lowest first."""

AND, LEFT, RIGHT, OR = range(4)
"""Bit 0 of a gate's kind is its output for the inputs 10, and bit 1 that for 01."""
_UNKNOWN = 2


class Responsibility(IntEnum):
    """When a responsible gate makes a child responsible too."""

    TRUE = 0
    """If flipping the child would flip the gate."""
    SIBLING_ERROR = 1
    """Then, and also if the sibling differs from the desired output."""
    LATEST_ERROR = 2
    """If the sibling has the value that it had when it last differed from the desired output."""


@kernel
def _matters(kind: int, side: int, sibling: int) -> bool:
    """Whether flipping the left (0) or right (1) input flips the gate."""
    return (kind >> (side ^ sibling)) & 1 != sibling


@kernel
def _value(top: int, wiring: NDArray, kinds: NDArray, row: NDArray, values: NDArray) -> int:
    """Lazy evaluation of a subtree. It notes in `values` each node that it visits."""
    node = top
    while True:
        while node < len(wiring):
            node = 2 * node + (kinds[node] == RIGHT)
        leaf = wiring[node - len(wiring)]
        value = (row[leaf >> 4] >> (leaf >> 1 & 7) ^ leaf) & 1
        values[node] = value
        # The last input that a gate needs is also its output.
        while node != top and (node & 1 or not _matters(kinds[node >> 1], 1, value)):
            node >>= 1
            values[node] = value
        if node == top:
            return value
        node += 1


@kernel
def evaluate(wiring: NDArray, kinds: NDArray, rows: Rows) -> tuple[NDArray, int]:
    outputs, values = np.empty(len(rows), np.bool_), np.empty(2 * len(wiring), np.uint8)
    visited = 0
    for index in range(len(rows)):
        values[:] = _UNKNOWN
        outputs[index] = _value(np.int64(1), wiring, kinds, rows[index], values)
        for gate in range(len(wiring)):
            visited += values[gate] != _UNKNOWN
    return outputs, visited


@kernel
def adapt(
    wiring: NDArray,
    kinds: NDArray,
    counters: NDArray,
    latest_errors: NDArray,
    rows: Rows,
    desired: NDArray,
    order: NDArray,
    rule: int,
    reach: int,
) -> int:
    """Parents go before their children, so each gate sees the tree as the example found it."""
    values, queue = np.empty(2 * len(wiring), np.uint8), np.ones(2 * len(wiring), np.int64)
    responsible = 0
    for example in order:
        row, wanted = rows[example], np.int64(desired[example])
        values[:] = _UNKNOWN
        head, tail = 0, 1
        while head < tail and queue[head] < len(wiring):
            gate = queue[head]
            head += 1
            for child in range(2 * gate, 2 * gate + 2):
                if values[child] == _UNKNOWN:
                    _value(child, wiring, kinds, row, values)
            for side in range(2):
                sibling = 2 * gate + 1 - side
                value = np.int64(values[sibling])
                passes = _matters(kinds[gate], side, value)
                if rule == Responsibility.SIBLING_ERROR:
                    passes |= value != wanted
                elif rule == Responsibility.LATEST_ERROR:
                    if value != wanted:
                        latest_errors[sibling] = value
                    passes = value == latest_errors[sibling]
                queue[tail] = 2 * gate + side
                tail += passes
            left, right = values[2 * gate], values[2 * gate + 1]
            count = counters[gate, right] + (left != right) * (2 * wanted - 1)
            counters[gate, right] = min(max(count, -reach), reach - 1)
            kinds[gate] = (counters[gate, 0] >= 0) + 2 * (counters[gate, 1] >= 0)
        responsible += head
    return responsible
