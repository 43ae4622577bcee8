"""Trees of AND and OR gates over literals, as pruning holds them.

A tree is an array in postfix order, so each subtree is a slice that ends in its root. A leaf is
twice its literal's index, plus one for the complement.
"""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import TABLE, Planes, unpack
from gatewood.models.kernels import kernel

Tree = NDArray[np.int32]
AND, OR = -1, -2


@kernel
def starts(tree: Tree) -> NDArray[np.int64]:
    """Where each node's subtree starts. Gate v has the children v - 1 and starts[v - 1] - 1."""
    first = np.empty(len(tree), np.int64)
    for node in range(len(tree)):
        first[node] = node if tree[node] >= 0 else first[first[node - 1] - 1]
    return first


@kernel
def node_values(tree: Tree, planes: Planes) -> Planes:
    first = starts(tree)
    values = np.empty((len(tree), planes.shape[1]), np.uint64)
    for node in range(len(tree)):
        value = values[node]
        if tree[node] >= 0:
            literal, complement = planes[tree[node] >> 1], np.uint64(-(tree[node] & 1))
            for word in range(value.size):
                value[word] = literal[word] ^ complement
        else:
            left, right = values[first[node - 1] - 1], values[node - 1]
            either = np.uint64(-np.int64(tree[node] == OR))
            for word in range(value.size):
                value[word] = left[word] & right[word] | (left[word] | right[word]) & either
    return values


@kernel
def firing(tree: Tree, planes: Planes) -> NDArray[np.uint8]:
    fired = np.empty(64 * planes.shape[1], np.uint8)
    unpack(node_values(tree, planes)[-1], fired)
    return fired


@kernel
def packed(tree: Tree, first_signal: int) -> NDArray[np.int32]:
    """The tree in few gates of four inputs, whose outputs are numbered from `first_signal`.

    A run of ANDs or of ORs may take its operands in any order, so this packs bins: the widest
    operand takes in the widest others that fit, and becomes a gate if any are left over.
    """
    first = starts(tree)
    parent_kind = np.zeros(len(tree), np.int32)
    for node in range(len(tree)):
        if tree[node] < 0:
            parent_kind[node - 1] = parent_kind[first[node - 1] - 1] = tree[node]
    gates, count = np.zeros((len(tree), TABLE + 1), np.int32), 0
    # Operands wait at their first leaf's index, as gates with `widths` inputs so far.
    operands, widths = np.zeros((len(tree), TABLE + 1), np.int32), np.zeros(len(tree), np.int32)
    for node in range(len(tree)):
        if tree[node] >= 0:
            operands[node, 0], widths[node] = tree[node] >> 1, 1
            operands[node, TABLE] = 0x5555 if tree[node] & 1 else 0xAAAA
        elif tree[node] != parent_kind[node]:
            run, waiting = widths[first[node] : node], operands[first[node] : node]
            host = _widest(run, np.int64(4), np.int64(-1))
            while _widest(run, np.int64(4), host) >= 0:
                guest = _widest(run, 4 - run[host], host)
                if guest >= 0:
                    _take_in(waiting[host], run[host], waiting[guest], run[guest], tree[node])
                    run[host], run[guest] = run[host] + run[guest], 0
                else:
                    for column in range(TABLE + 1):
                        gates[count, column], waiting[host, column] = waiting[host, column], 0
                    waiting[host, 0], waiting[host, TABLE] = first_signal + count, 0xAAAA
                    run[host], count = 1, count + 1
                    host = _widest(run, np.int64(4), np.int64(-1))
    root = _widest(widths, np.int64(4), np.int64(-1))
    for column in range(TABLE + 1):
        gates[count, column] = operands[root, column]
    return gates[: count + 1]


@kernel
def _widest(widths: NDArray, most: int, other_than: int) -> int:
    """The last of the widest operands of at most `most` inputs, or -1."""
    best, width = -1, 1
    for index in range(len(widths)):
        if width <= widths[index] <= most and index != other_than:
            best, width = index, widths[index]
    return best


@kernel
def _take_in(host: NDArray, host_width: int, guest: NDArray, guest_width: int, kind: int) -> None:
    for slot in range(guest_width):
        host[host_width + slot] = guest[slot]
    moved = 0
    for cell in range(16):
        moved |= (guest[TABLE] >> (cell >> host_width) & 1) << cell
    host[TABLE] = host[TABLE] & moved if kind == AND else host[TABLE] | moved
