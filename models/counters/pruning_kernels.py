"""The inner loop of `pruning`."""

import numpy as np

from gatewood.models.counters.postfix import OR, Tree, node_values, starts
from gatewood.models.forest.bitslice import Planes
from gatewood.models.kernels import kernel


@kernel
def _ones(word: np.uint64) -> np.int64:
    """LLVM knows this idiom for a population count."""
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + (word >> np.uint64(2) & pairs)
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(word * np.uint64(0x0101010101010101) >> np.uint64(56))


@kernel
def weakest_subtree(tree: Tree, inputs: Planes, desired: Planes) -> tuple[int, int, int, int]:
    """The tree's errors; the slice whose loss adds the fewest for each node; and its parent."""
    first, values = starts(tree), node_values(tree, inputs)
    wrong, responsible, errors = np.empty_like(desired), np.empty_like(values), 0
    for word in range(len(desired)):
        wrong[word] = values[-1, word] ^ desired[word]
        responsible[-1, word] = ~np.uint64(0)
        errors += _ones(wrong[word])
    least, weakest = np.inf, (0, 0, 0)
    for gate in range(len(tree) - 1, 0, -1):
        if tree[gate] >= 0:
            continue
        left, right = first[gate - 1] - 1, gate - 1
        # An input lets the other through while it is 1 at an AND, or 0 at an OR.
        invert = np.uint64(-np.int64(tree[gate] == OR))
        for child, sibling in (left, right), (right, left):
            added = 0
            for word in range(len(desired)):
                decides = responsible[gate, word] & (values[sibling, word] ^ invert)
                responsible[child, word] = decides
                flipped = decides & ~(values[child, word] ^ invert)
                added += _ones(flipped) - 2 * _ones(flipped & wrong[word])
            if added / (child - first[child] + 2) < least:
                least, weakest = added / (child - first[child] + 2), (first[child], child + 1, gate)
    return errors, *weakest
