"""A balanced tree of adaptive gates, which learns from one example at a time.

Node 1 is the root, and gate g has the children 2g and 2g + 1. The later half are leaves.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.counters import postfix
from gatewood.models.counters.tree_kernels import (
    AND,
    LEFT,
    RIGHT,
    Responsibility,
    Rows,
    adapt,
    evaluate,
)


@dataclass
class AdaptiveTree:
    wiring: NDArray[np.int32]
    """For each leaf, twice the index of its input bit, plus one for the complement."""
    counters: NDArray[np.int16]
    """For each gate, those of the inputs 10 and 01. The output is 1 unless it is negative."""
    latest_errors: NDArray[np.uint8]
    """For each node, its value when it last was wrong under a responsible gate."""

    @classmethod
    def random(cls, wiring: NDArray, rng: np.random.Generator) -> Self:
        """Each gate is of a random kind, and one step from changing. Leaves are a power of two."""
        counters = rng.integers(-1, 1, (len(wiring), 2), np.int16)
        return cls(wiring.astype(np.int32), counters, rng.integers(0, 2, 2 * len(wiring), np.uint8))

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return ((self.counters >= 0) @ [1, 2]).astype(np.uint8)

    def evaluate(self, rows: Rows) -> tuple[NDArray[np.bool_], int]:
        """Each row's output, and how many gates lazy evaluation visited in all."""
        return evaluate(self.wiring, self.kinds, rows)

    def adapt(
        self, rows: Rows, desired: NDArray, order: NDArray, rule: Responsibility, states: int
    ) -> int:
        """Learn from the rows that `order` lists, with counters of an even number of `states`.

        Gives how many gates were responsible in all. No other gate's counters are visited.
        """
        state = self.wiring, self.kinds, self.counters, self.latest_errors
        return adapt(*state, rows, desired, order, int(rule), states // 2)

    def folded(self) -> postfix.Tree:
        """The same function with no LEFT or RIGHT gate, and nothing that they ignore."""
        kinds, gates = self.kinds.tolist(), len(self.wiring)

        def nodes(node: int) -> list[int]:
            if node >= gates:
                return [self.wiring[node - gates]]
            if kinds[node] in (LEFT, RIGHT):
                return nodes(2 * node + (kinds[node] == RIGHT))
            kind = postfix.AND if kinds[node] == AND else postfix.OR
            return [*nodes(2 * node), *nodes(2 * node + 1), kind]

        return np.array(nodes(1), np.int32)
