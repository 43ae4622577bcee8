"""Adding the trees that gain most for their price, with the filters that they need."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.signal import kernels
from gatewood.models.signal.bank import NO_REFERENCE, Bank, Comparison
from gatewood.models.signal.breeding import Breeder
from gatewood.models.signal.gains import Gains
from gatewood.models.signal.prices import Prices
from gatewood.models.signal.proposals import WINDOWS_SEEN, Proposer
from gatewood.models.signal.readout import Goal, fitted, whitener
from gatewood.models.signal.trees import Tree, as_array, narrowed, pruned
from gatewood.models.sliding.votes import Floats, without_weakest
from gatewood.models.threads import in_blocks

DRAWN_ROWS, DRAWN_SAMPLES = 2048, 4_000_000
"""A round chooses on so many rows, or on fewer if they would have more samples than this."""
LEAST_DOUBT = 0.3
"""Rows are drawn by their doubt plus this share of the mean, so that none stands for too many."""
NOISE_A_STEP = 1 / 16
"""Added to a count's variance, so that a tree that seldom fires gets no huge votes."""
FEW_ERRORS, HEEDED_SHARE = 0.005, 0.4
TREES_A_TASK, SAMPLES_A_TASK = 128, 2**20


class Rows(NamedTuple):
    windows: NDArray
    blocks: NDArray[np.int32]
    """The same, as `Bank.blocks` gives them."""
    goal: Goal

    @classmethod
    def of(cls, blank: Bank, windows: NDArray, labels: NDArray, classes: int) -> "Rows":
        return cls(windows, blank.blocks(windows), Goal.of(labels, classes))


class Search:
    """A forest in training. Its trees' literals number the entries of `comparisons`."""

    def __init__(
        self, blank: Bank, rows: Rows, prices: Prices, ridge: float, rng: np.random.Generator
    ) -> None:
        self._blank, self._prices, self.ridge, self._rng = blank, prices, ridge, rng
        self._proposer, self._least_variance = Proposer(blank, rng), NOISE_A_STEP * blank.steps
        self._comparisons: list[Comparison] = []
        self.scarcity = 1.0
        """What the prices of filters are multiplied by."""
        self.trees: list[Tree] = []
        self.means, self.scales = np.zeros((2, 0), np.float32)
        self.votes = np.zeros((1, len(rows.goal.wanted)), np.float32)
        self.learn_from(rows)

    def learn_from(self, rows: Rows) -> None:
        self._rows, self._features = rows, self.features(rows)
        self.votes = self.fitted(self.ridge)

    def fitted(self, ridge: float) -> Floats:
        return fitted(self.votes, self._features, self._rows.goal, ridge)

    def features(self, rows: Rows) -> Floats:
        counts = (self._counts(self.trees, rows) - self.means[:, None]) / self.scales[:, None]
        return np.concatenate([counts, np.ones((1, counts.shape[1]), np.float32)])

    def inverse_curvature(self) -> Floats:
        curvatures = self._rows.goal.judge(self.votes.T @ self._features)[2]
        white = whitener(self._features, curvatures, self.ridge)
        return white.T @ white

    def forest(self, trees: list[Tree]) -> tuple[Bank, tuple[Tree, ...]]:
        return pruned(replace(self._proposer.bank, comparisons=tuple(self._comparisons)), trees)

    def grow(self, count: int) -> None:
        """Adds up to so many trees."""
        windows, gains = self._draw()
        blocks = self._blank.blocks(windows)
        paid = set().union(*map(self._parts, self.trees))
        known = {
            self._comparisons[each.comparison] for tree in self.trees for each in tree.literals
        }
        if not (pool := self._proposer.pool(sorted(known), blocks)):
            return
        results = _compared(narrowed(self._proposer.bank, pool), blocks)[:, : len(windows)].copy()
        unpaid = [sum(map(self._price, self._needs(each) - paid)) for each in pool]
        literal_prices = np.r_[np.add(unpaid, self._prices.literal), 0]

        def prices(trees: NDArray) -> NDArray:
            return 1 - self._prices.literal + literal_prices[trees[:, 2::3]].sum(axis=1)

        def merits(trees: NDArray) -> NDArray:
            def of_part(part: slice) -> Floats:
                return gains.each(kernels.count(results, trees[part]))

            return np.concatenate(in_blocks(of_part, len(trees), TREES_A_TASK)) / prices(trees)

        finalists = Breeder(self._blank.steps, pool, self._rng).finalists(merits)
        chosen = gains.best(kernels.count(results, finalists), prices(finalists), count)
        self._add([self._adopted(Tree.from_row(row), pool) for row in finalists[chosen].tolist()])

    def drop(self, count: int) -> None:
        """Takes out the trees whose loss would matter least for what they alone need."""
        inverse = self.inverse_curvature()
        for _ in range(min(count, len(self.trees))):
            parts = list(map(self._parts, self.trees))
            users = Counter(part for needed in parts for part in needed)
            prices = [1 + sum(self._price(p) / users[p] ** 2 for p in needed) for needed in parts]
            kept, self.votes, inverse = without_weakest(self.votes, inverse, 1, np.array(prices))
            self._features = self._features[kept]
            self.means, self.scales = self.means[kept[:-1]], self.scales[kept[:-1]]
            self.trees = [self.trees[index] for index in kept[:-1]]

    def _draw(self) -> tuple[NDArray, Gains]:
        windows, _, goal = self._rows
        heeded = self._heeded()
        features, votes = self._features[heeded], self.votes[heeded]
        _, slopes, curvatures = goal.judge(votes.T @ features)
        doubts = np.sqrt((slopes**2).sum(axis=0), dtype=float)
        doubts += LEAST_DOUBT * doubts.mean() + 1e-9
        count = min(
            DRAWN_ROWS, len(windows), max(WINDOWS_SEEN, DRAWN_SAMPLES // self._blank.window)
        )
        places = (self._rng.permutation(count) + self._rng.random()) / count * doubts.sum()
        rows = doubts.cumsum()[:-1].searchsorted(places)
        shares = (doubts.mean() / doubts[rows] / count).astype(np.float32)
        state = features[:, rows], votes, slopes[:, rows], curvatures[rows]
        return windows[rows], Gains(*state, shares, self.ridge, self._least_variance)

    def _heeded(self) -> NDArray[np.bool_] | slice:
        """With nothing left to learn, new trees stand in for those on some of the signals.

        Otherwise they would repeat the best few, which a change of conditions can fool together.
        """
        wanted, scores = self._rows.goal.wanted, self.votes.T @ self._features
        if len(wanted) == 1 or np.mean(scores.argmax(axis=0) != wanted.argmax(axis=0)) > FEW_ERRORS:
            return slice(None)
        signals = [self._comparisons[tree.literals[0].comparison].signal for tree in self.trees]
        is_heeded = self._rng.random(max(signals, default=0) + 1) < HEEDED_SHARE
        return np.r_[is_heeded[signals], True]

    def _adopted(self, tree: Tree, pool: list[Comparison]) -> Tree:
        literals = []
        for literal in tree.literals:
            if (comparison := pool[literal.comparison]) not in self._comparisons:
                self._comparisons.append(comparison)
            literals.append(literal._replace(comparison=self._comparisons.index(comparison)))
        return tree._replace(literals=tuple(literals))

    def _add(self, trees: list[Tree]) -> None:
        counts, end = self._counts(trees, self._rows), len(self.trees)
        means, scales = counts.mean(axis=1), np.sqrt(counts.var(axis=1) + self._least_variance)
        self.trees += trees
        self.means, self.scales = np.r_[self.means, means], np.r_[self.scales, scales]
        new = (counts - means[:, None]) / scales[:, None]
        self._features = np.concatenate([self._features[:end], new, self._features[end:]])
        self.votes = np.insert(self.votes, [end] * len(trees), 0, axis=0)
        self.votes = self.fitted(self.ridge)

    def _counts(self, trees: list[Tree], rows: Rows) -> Floats:
        bank, moved = self.forest(trees)
        return kernels.count(_compared(bank, rows.blocks), as_array(moved))[:, : len(rows.windows)]

    def _parts(self, tree: Tree) -> set[Comparison | int]:
        return set().union(*(self._needs(self._comparisons[each[0]]) for each in tree.literals))

    def _needs(self, comparison: Comparison) -> set[Comparison | int]:
        """Itself, and the numbers of the filters that it reads."""
        signals = {comparison.signal, comparison.reference} - {NO_REFERENCE}
        return {comparison}.union(*map(self._proposer.chain, signals))

    def _price(self, part: Comparison | int) -> float:
        if isinstance(part, Comparison):
            return self._prices.of_comparison(part)
        return self.scarcity * self._prices.of_filter(self._proposer.filter(part))


def _compared(bank: Bank, blocks: NDArray) -> NDArray[np.uint64]:
    task = 1 + SAMPLES_A_TASK // blocks[0].size
    parts = in_blocks(lambda part: bank.compared(blocks[part]), len(blocks), task)
    return np.concatenate(parts, axis=1)
