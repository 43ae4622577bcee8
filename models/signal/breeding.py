"""Random trees over a pool of comparisons, and variations on good ones, as rows of `as_array`."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gatewood.models.signal.bank import Comparison
from gatewood.models.signal.trees import MOST_LAG, MOST_LITERALS, UNUSED

SEEDLINGS, GENERATIONS, PARENTS, CHILDREN, FINALISTS = 500, 3, 48, 250, 192
LAGS = np.array([0, 0, 0, 0, 1, 2, 3, 4, 6, 8, 11, MOST_LAG])
SPAN_PARTS = 8
"""A tree starts and stops at an edge of one of so many parts of the window."""
PARTIAL_SHARE, NEAR_SHARE = 0.25, 0.25
"""Of random trees, those that watch a part; of their literals, those on the first one's signal."""


class Breeder:
    def __init__(self, steps: int, pool: Sequence[Comparison], rng: np.random.Generator) -> None:
        """Neighbours in the sorted `pool` mostly differ only in their thresholds."""
        self._steps, self._pool, self._rng = steps, len(pool), rng
        operands = np.unique(np.array(pool)[:, :2], axis=0, return_inverse=True)[1]
        self._operands = np.r_[1 + operands, 0]

    def finalists(self, merits_of: Callable[[NDArray], NDArray]) -> NDArray[np.int64]:
        trees = self._mended(self._spans(SEEDLINGS, PARTIAL_SHARE), self._literals(SEEDLINGS, 0.4))
        merits = merits_of(trees)
        for _ in range(GENERATIONS):
            children = self._children(self._fittest(trees, merits, PARENTS))
            trees, merits = np.r_[trees, children], np.r_[merits, merits_of(children)]
        return self._fittest(trees, merits, FINALISTS)

    def _children(self, parents: NDArray) -> NDArray[np.int64]:
        """Each has a new span, or one literal that is new, a mate's, nudged or lagged."""
        rng, each = self._rng, np.arange(CHILDREN)
        trees, mates = parents[rng.integers(len(parents), size=(2, CHILDREN))]
        spans, literals = trees[:, :2], trees[:, 2:].reshape(CHILDREN, -1, 3)
        slots = rng.integers(MOST_LITERALS, size=CHILDREN)
        old, new = literals[each, slots], self._literals(CHILDREN, 0.8)[each, slots]
        crossed = np.column_stack([mates[:, 2], new[:, 1:]])
        nudged = np.column_stack([self._near(old[:, 0]), old[:, 1:]])
        lagged = np.column_stack([old[:, 0], new[:, 1], old[:, 2]])
        is_used = old[:, :1] != UNUSED
        choices = (
            old,
            new,
            crossed,
            np.where(is_used, nudged, new),
            np.where(is_used, lagged, crossed),
        )
        changes = rng.integers(len(choices), size=CHILDREN)
        literals[each, slots] = np.stack(choices)[changes, each]
        spans = np.where(changes[:, None] == 0, self._spans(CHILDREN, 2 * PARTIAL_SHARE), spans)
        return self._mended(spans, literals)

    def _fittest(self, trees: NDArray, merits: NDArray, count: int) -> NDArray[np.int64]:
        """The best, but only one of those that read the same signals."""
        trees = trees[np.argsort(-merits, kind="stable")]
        read = np.sort(self._operands[trees[:, 2::3]]) @ (self._pool + 1) ** np.arange(
            MOST_LITERALS
        )
        return trees[np.sort(np.unique(read, return_index=True)[1])[:count]]

    def _literals(self, count: int, fullness: float) -> NDArray[np.int64]:
        """By tree and slot. Each slot after the first is used with the chance `fullness`."""
        rng, shape = self._rng, (count, MOST_LITERALS)
        read = rng.integers(self._pool, size=shape)
        read = np.where(rng.random(shape) < NEAR_SHARE, self._near(read[:, [0] * shape[1]]), read)
        read[:, 1:][rng.random((count, MOST_LITERALS - 1)) > fullness] = UNUSED
        return np.stack([read, rng.choice(LAGS, shape), rng.integers(2, size=shape)], axis=-1)

    def _near(self, comparisons: NDArray) -> NDArray[np.int64]:
        return (comparisons + self._rng.integers(-1, 2, comparisons.shape)).clip(0, self._pool - 1)

    def _spans(self, count: int, partial_share: float) -> NDArray[np.int64]:
        edges = np.sort(self._rng.integers(SPAN_PARTS, size=(count, 2))) + np.arange(2)
        edges[self._rng.random(count) > partial_share] = 0, SPAN_PARTS
        return edges * self._steps // SPAN_PARTS

    def _mended(self, spans: NDArray, literals: NDArray) -> NDArray[np.int64]:
        """Some literal has no lag, and none reaches back past step 0."""
        is_used, lags = literals[..., 0] != UNUSED, literals[..., 1]
        lags -= np.where(is_used, lags, MOST_LAG).min(axis=1, keepdims=True)
        lags[:] = (lags * is_used).clip(max=self._steps // 4)
        starts = np.maximum(spans[:, 0], lags.max(axis=1))
        stops = np.maximum(spans[:, 1], starts + 1)
        return np.column_stack([starts, stops, literals.reshape(len(spans), -1)])
