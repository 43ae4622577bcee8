"""Making a folded tree smaller, by turning the gates that do least into LEFT or RIGHT."""

from typing import NamedTuple

import numpy as np

from gatewood.models.counters.postfix import Tree
from gatewood.models.counters.pruning_kernels import weakest_subtree
from gatewood.models.forest.bitslice import Planes


class Pruned(NamedTuple):
    tree: Tree | bool
    """A tree with no leaves is a constant."""
    errors: int

    @property
    def leaves(self) -> int:
        return 0 if isinstance(self.tree, bool) else (len(self.tree) + 1) // 2


def prunings(tree: Tree, inputs: Planes, desired: Planes) -> list[Pruned]:
    """The tree and ever smaller ones, down to a constant, each with its number of errors."""
    result = []
    while True:
        errors, start, end, parent = weakest_subtree(tree, inputs, desired)
        result.append(Pruned(tree, errors))
        if len(tree) == 1:
            break
        tree = np.concatenate((tree[:start], tree[end:parent], tree[parent + 1 :]))
    ones, zeros = (int(np.bitwise_count(plane).sum()) for plane in (desired, ~desired))
    return [*result, Pruned(ones > zeros, min(ones, zeros))]


def best_at(leaf_price: float, choices: list[Pruned]) -> Tree | bool:
    """The tree with the fewest errors, if each leaf counts as `leaf_price` of them."""
    return min(choices, key=lambda choice: choice.errors + leaf_price * choice.leaves).tree
