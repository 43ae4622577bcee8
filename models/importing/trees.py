"""Decision trees in one form, whichever library grew them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Split(NamedTuple):
    """A value goes right if an odd number of the rising `thresholds` are at most it.

    That covers `<` and `<=` in any precision, sets of categories, and values that mean missing.
    A category's value is its index, and a missing value is NaN.
    """

    column: int
    thresholds: tuple[float, ...]
    missing_goes_right: bool

    @classmethod
    def at(cls, column: int, least: float, missing_goes_right: bool) -> Self:
        """Values from `least` on go right. If that is infinite, none does."""
        return cls(column, (least,) * (least < inf), missing_goes_right)

    @classmethod
    def among(
        cls, column: int, ranges: Iterable[tuple[float, float]], missing_goes_right: bool
    ) -> Self:
        """Values go right from the start of each range to just below its end. None overlap."""
        thresholds: set[float] = set()
        for ends in ranges:
            thresholds ^= set(ends)
        return cls(column, tuple(sorted(thresholds)), missing_goes_right)

    def goes_right(self, values: Floats) -> NDArray[np.bool_]:
        odd = np.searchsorted(self.thresholds, values, "right") % 2 == 1
        return np.where(np.isnan(values), self.missing_goes_right, odd)

    def with_missing(self, low: float, end: float) -> Self:
        """The split for which values from `low` to just below `end` are missing too."""
        points = np.array(sorted({*self.thresholds, low, end}))
        sides = self.goes_right(np.where((low <= points) & (points < end), np.nan, points))
        return self._replace(thresholds=tuple(points[np.diff(sides, prepend=False)].tolist()))


class Branch(NamedTuple):
    split: Split
    left: int
    right: int


@dataclass(frozen=True)
class Tree:
    branches: dict[int, Branch]
    """By node, each after its parent. Node 0 is the root, and any node not here is a leaf."""
    values: Floats
    """A row for each node, which a leaf adds to the scores from `first_score` on."""
    first_score: int = 0

    @classmethod
    def from_root(
        cls, branches: dict[int, Branch], values: Floats, first_score: int, columns: int
    ) -> Self:
        """Of the nodes that the root reaches. A `ValueError` says that they are no tree."""
        reached, seen = [0], {0}
        for node in reached:
            if node in branches:
                split, *children = branches[node]
                seen.update(children)
                reached += children
                if len(seen) < len(reached) or not 0 <= split.column < columns:
                    raise ValueError("a branch is wrong")
        if min(reached) < 0 or max(reached) >= len(values):
            raise ValueError("a leaf is lost")
        ordered = {node: branches[node] for node in reached if node in branches}
        tree = cls(ordered, values.reshape(len(values), -1), first_score)
        if not np.isfinite(tree.values[tree.leaves]).all():
            raise ValueError("a leaf has no value")
        return tree

    @property
    def leaves(self) -> list[int]:
        children = (child for _, *pair in self.branches.values() for child in pair)
        return [node for node in (0, *children) if node not in self.branches]

    @property
    def scores(self) -> slice:
        return slice(self.first_score, self.first_score + self.values.shape[1])

    def from_zero(self) -> Self:
        """The tree less its lowest leaf for each score, and with no value but at its leaves."""
        leaves, values = self.leaves, np.zeros(self.values.shape)
        values[leaves] = self.values[leaves] - self.values[leaves].min(axis=0)
        return replace(self, values=values)

    def pruned(self) -> Self:
        """With one leaf for each subtree whose leaves are all alike."""
        values, kept = self.values.tolist(), {}
        for node, branch in reversed(self.branches.items()):
            _, left, right = branch
            if left in kept or right in kept or values[left] != values[right]:
                kept[node] = branch
            else:
                values[node] = values[left]
        return replace(self, branches=dict(reversed(kept.items())), values=np.array(values))

    def walk(self, columns: Floats) -> NDArray[np.unsignedinteger]:
        """The leaf of each row, from a row of values for each column."""
        leaves = np.empty(columns.shape[1], np.min_scalar_type(len(self.values)))
        waiting = [(0, np.arange(len(leaves)))]
        while waiting:
            node, rows = waiting.pop()
            if node not in self.branches:
                leaves[rows] = node
            elif len(rows):
                split, left, right = self.branches[node]
                goes_right = split.goes_right(columns[split.column][rows])
                waiting += (left, rows[~goes_right]), (right, rows[goes_right])
        return leaves


def above(values: Floats) -> Floats:
    """The least double that is above each."""
    return np.nextafter(values, inf)


def rounding_to(floats: NDArray[np.float32]) -> Floats:
    """The least double that rounds to each float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        halfway = (np.nextafter(floats, np.float32(-inf)).astype(float) + floats) / 2
        return np.where(halfway.astype(np.float32) < floats, above(halfway), halfway)


def rounding_above(values: NDArray[np.floating]) -> Floats:
    """The least double that is above each, once it is rounded to a float32."""
    with np.errstate(over="ignore"):
        floats = values.astype(np.float32)
        return rounding_to(np.where(floats > values, floats, np.nextafter(floats, np.float32(inf))))


def bits_set(words: NDArray[np.uint32]) -> list[int]:
    """The members of a set that has a bit for each, lowest first."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return np.flatnonzero(bits).tolist()
