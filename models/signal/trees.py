"""Trees over a bank's comparisons, and how often each fires in a window."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.signal.bank import NO_REFERENCE, Bank, Comparison

MOST_LITERALS, MOST_LAG = 3, 14
UNUSED = -1


class Literal(NamedTuple):
    """Holds at a step if the comparison, `lag` steps earlier, had the value."""

    comparison: int
    lag: int
    value: int


class Tree(NamedTuple):
    """Fires at each step, from `start` up to but not including `stop`, at which its literals hold.

    Its *count* is the number of those steps. It has a literal, and none reaches back past step 0.
    """

    start: int
    stop: int
    literals: tuple[Literal, ...]

    @classmethod
    def from_row(cls, row: Sequence[int]) -> "Tree":
        literals = {Literal(*row[slot : slot + 3]) for slot in range(2, len(row), 3)}
        used = sorted(each for each in literals if each.comparison != UNUSED)
        return cls(row[0], row[1], tuple(used))


def as_array(trees: Sequence[Tree]) -> NDArray[np.int64]:
    """A row for each tree: its start and stop, and then three numbers for each literal."""
    rows = np.tile([0, 0, *(UNUSED, 0, 1) * MOST_LITERALS], (len(trees), 1))
    for row, (start, stop, literals) in zip(rows, trees, strict=True):
        row[: 2 + 3 * len(literals)] = start, stop, *chain(*literals)
    return rows


def narrowed(bank: Bank, comparisons: Sequence[Comparison]) -> Bank:
    """A bank with these comparisons, and only the filters that they need, one chain at a time."""
    channels = len(bank.channels)
    places = {signal: signal for signal in (NO_REFERENCE, *range(channels))}
    filters = []

    def place(signal: int) -> int:
        if signal not in places:
            old = bank.filters[signal - channels]
            filters.append(old._replace(first=place(old.first), second=place(old.second)))
            places[signal] = channels + len(filters) - 1
        return places[signal]

    moved = tuple(Comparison(place(a), place(b), threshold) for a, b, threshold in comparisons)
    return replace(bank, filters=tuple(filters), comparisons=moved)


def pruned(bank: Bank, trees: Sequence[Tree]) -> tuple[Bank, tuple[Tree, ...]]:
    """The same trees, over a bank that has nothing that they do not read."""
    read = {literal.comparison for tree in trees for literal in tree.literals}
    order = sorted(read, key=bank.comparisons.__getitem__)
    places = {old: new for new, old in enumerate(order)}

    def moved(tree: Tree) -> Tree:
        literals = (Literal(places[old], lag, value) for old, lag, value in tree.literals)
        return tree._replace(literals=tuple(sorted(literals)))

    return narrowed(bank, [bank.comparisons[old] for old in order]), tuple(map(moved, trees))
