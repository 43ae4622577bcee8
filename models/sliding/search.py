"""The search for sliding trees, on any frames that have been turned into bits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.sliding import votes as voting
from gatewood.models.sliding.search_kernels import Batch, accept, plant, propose, sprout
from gatewood.models.sliding.trees import Trees

TOGETHER = 32
"""So many trees are rewired side by side. Each change is then checked against those before it."""
SLOTS_A_VISIT = 2
MOST_TRIES = 150
"""The taps that are tried for a slot."""
SPROUTS = 2
"""A new tree is the best of so many."""
MARGIN = 1.0
"""A change must gain so many standard errors, or the trees would chase the sample's noise."""
NEIGHBOURS, REGIONS_A_VISIT = 12, 3
"""A tree tries some of the regions that are most like its own."""


class Frames(NamedTuple):
    bits: NDArray[np.uint64]
    labels: NDArray[np.int32]
    weights: NDArray[np.float32]
    """The loss is the sum of each frame's, times its weight."""


class Search:
    """A forest with float votes. `run` is a `map`, whose threads change no result."""

    def __init__(
        self,
        regions: Sequence[NDArray],
        taps: NDArray,
        slots: int,
        classes: int,
        rng: np.random.Generator,
        run: Callable = map,
    ) -> None:
        self.regions, self.taps, self.rng, self.run = regions, np.sort(taps), rng, run
        self.homes = np.zeros(0, np.intp)
        """The index of each tree's region."""
        self.literals = np.zeros((0, slots, 2), np.int64)
        self.votes = np.zeros((1, classes), np.float32)
        self.inverse = np.ones((1, 1), np.float32)
        self._positions, self._spans, _ = Trees.listed(regions, [])
        self._likeness, self._kept = _likeness(regions), np.arange(len(regions))
        self._tries = min(MOST_TRIES, len(taps))

    def __len__(self) -> int:
        return len(self.homes)

    def features(self, bits: NDArray) -> voting.Floats:
        trees = Trees(self._positions, self._spans[self.homes], self.literals)
        return voting.features_of(trees.fired(bits))

    def chances(self, bits: NDArray) -> voting.Floats:
        return voting.softmax(self.votes.T @ self.features(bits))

    def fit_votes(self, frames: Frames, rate: float, ridge: float, dropped: int = 0) -> Batch:
        """A few steps of descent, after which the `dropped` weakest trees go."""
        features = self.features(frames.bits)
        self.inverse = voting.inverse_curvature(features)
        voting.descend(self.votes, features, *frames[1:], self.inverse, rate, ridge)
        kept = self.drop(dropped)
        votes = np.zeros((len(features), self.votes.shape[1]), np.float32)
        votes[kept] = self.votes
        return Batch(*frames, voting.softmax(votes.T @ features))

    def drop(self, count: int) -> NDArray[np.intp]:
        kept, self.votes, self.inverse = voting.without_weakest(self.votes, self.inverse, count)
        self.homes, self.literals = self.homes[kept[:-1]], self.literals[kept[:-1]]
        return kept

    def keep_regions(self, count: int) -> None:
        """The least used go, and each of their trees moves to the likest that stays."""
        uses = np.bincount(self.homes, minlength=len(self.regions))[self._kept]
        self._kept = self._kept[np.argsort(-uses, kind="stable")[:count]]
        self.homes = self._nearest()[:, 0]

    def _nearest(self) -> NDArray[np.intp]:
        """For each tree, the regions that are kept, from the most like its own to the least."""
        homes, places = np.unique_inverse(self.homes)
        order = np.argsort(-self._likeness[np.ix_(homes, self._kept)], axis=1, kind="stable")
        return self._kept[order[:, :NEIGHBOURS]][places]

    def rewire(self, batch: Batch) -> None:
        """Visit each tree once."""
        seeds = self.rng.integers(2**32, size=len(self))
        others = self.rng.permuted(self._nearest()[:, 1:NEIGHBOURS], axis=1)[:, :REGIONS_A_VISIT]
        choices, proposed = np.c_[self.homes, others], self.literals.copy()
        # The slots take turns, whether or not they change.
        self.literals = np.roll(self.literals, SLOTS_A_VISIT, axis=1)

        def visit(tree: int) -> int:
            arguments = self._spans[choices[tree]], proposed[tree], self.votes[tree], self.taps
            best = propose(
                batch, self._positions, *arguments, SLOTS_A_VISIT, self._tries, seeds[tree]
            )
            return choices[tree, best]

        for group in np.array_split(self.rng.permutation(len(self)), len(self) // TOGETHER + 1):
            for tree, home in zip(group, list(self.run(visit, group)), strict=True):
                old = self.regions[self.homes[tree]], self.literals[tree]
                new = self.regions[home], proposed[tree]
                is_new = home != self.homes[tree] or (old[1] != new[1]).any()
                if is_new and accept(batch, old, new, self.votes[tree], MARGIN):
                    self.homes[tree], self.literals[tree] = home, proposed[tree]

    def grow(self, batch: Batch, count: int) -> None:
        """Add trees, each of which starts from a frame that the forest gets wrong."""
        while count > 0:
            self._add(batch, added := min(count, 4 + len(self) // 16))
            count -= added

    def _add(self, batch: Batch, count: int) -> None:
        rng, tries, frames = self.rng, SPROUTS * count, np.arange(len(batch.labels))
        errors = batch.weights * (1 - batch.chances[batch.labels, frames].astype(float)).clip(1e-9)
        starts = rng.choice(frames, tries, p=errors / errors.sum())
        homes, seeds = rng.choice(self._kept, tries), rng.integers(2**32, size=tries)
        literals = np.empty((tries, *self.literals.shape[1:]), np.int64)
        votes = np.empty((tries, self.votes.shape[1]), np.float32)

        def try_one(tree: int) -> float:
            arguments = literals[tree], votes[tree], self.taps, starts[tree], self._tries
            return sprout(batch, self.regions[homes[tree]], *arguments, seeds[tree])

        best = np.argsort(list(self.run(try_one, range(tries))), kind="stable")[:count]
        for tree in best:
            plant(batch, self.regions[homes[tree]], literals[tree], votes[tree])
        self.homes, self.literals = (
            np.r_[self.homes, homes[best]],
            np.r_[self.literals, literals[best]],
        )
        self.votes = np.r_[self.votes[:-1], votes[best], self.votes[-1:]]


def _likeness(regions: Sequence[NDArray]) -> NDArray:
    """For each pair, the share of their positions that both have."""
    members = np.zeros((len(regions), max(map(np.max, regions)) + 1), np.float32)
    for row, region in zip(members, regions, strict=True):
        row[region] = 1
    shared, sizes = members @ members.T, members.sum(axis=1)
    return shared / (sizes + sizes[:, None] - shared)
