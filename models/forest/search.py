"""A forest in training, and one sweep of changes to it.

Changes to a batch of trees are proposed in parallel, and then checked and made one by one. The
batch is the same size on every machine, so the number of threads does not change the result.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import softmax
from gatewood.models.forest.bitslice import TABLE, Planes, tally
from gatewood.models.forest.changes import (
    Change,
    Rows,
    Usage,
    Voter,
    accept_if_better,
    count_usage,
    refit_votes,
    reshape,
)
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.trees import packed
from gatewood.models.forest.voting import Terms

BATCH = 8
VOTE_ROUNDS = 2


class Search:
    def __init__(self, literal_luts: list[float], biases: NDArray, terms: Terms) -> None:
        uses, spans = np.zeros(len(literal_luts), np.int32), np.zeros(len(biases), np.int32)
        self.usage = Usage(np.array(literal_luts, np.float32), uses, spans)
        self.biases, self.terms = biases, terms
        self.voters: list[Voter] = []
        self.luts = 0.0
        """By the prices, which only follow the real size."""
        self.floor, self.ceiling = 0.0, np.inf
        """No change adds LUTs above the ceiling, or is rewarded for saving any below the floor."""

    def set_terms(self, **changes: float) -> None:
        self.terms = self.terms._replace(**changes)  # type: ignore[arg-type]
        self.usage.uses[:] = self.usage.spans[:] = 0
        self.luts = sum(
            count_usage(voter, self.usage, self.terms.exactness, 1) for voter in self.voters
        )

    def sweep(self, rows: Rows, new_trees: int, rng: np.random.Generator, run: Callable) -> None:
        """Reshape every tree, try some new ones and refit the votes. `run` is a parallel `map`."""
        empty = Voter(np.zeros(1, np.int32), np.zeros(len(self.biases), np.int32))
        revise = partial(self._revise, rows, rng, run)
        unsettled, settled = revise(reshape, self.voters + [empty] * new_trees)
        unsettled, self.voters = unsettled + settled, []
        for _ in range(VOTE_ROUNDS):
            unsettled, settled = revise(refit_votes, unsettled)
            self.voters += settled
        self.voters += unsettled

    def _revise(
        self,
        rows: Rows,
        rng: np.random.Generator,
        run: Callable,
        propose: Callable[..., Change],
        voters: list[Voter],
    ) -> tuple[list[Voter], list[Voter]]:
        """The voters that changed and those that did not, less any that have no votes."""
        changed: list[Voter] = []
        unchanged: list[Voter] = []
        voters = [voters[index] for index in rng.permutation(len(voters))]
        seeds = rng.integers(2**31, size=len(voters)).tolist()
        proposer, refreshed = partial(propose, rows, self.usage, self.terms), 0
        for start in range(0, len(voters), BATCH):
            batch = voters[start : start + BATCH]
            changes = list(run(proposer, batch, seeds[start : start + BATCH]))
            for voter, change in zip(batch, changes, strict=True):
                leeway = max(0.0, self.luts - self.floor), max(1e-6, self.ceiling - self.luts)
                made, luts = accept_if_better(
                    rows.fit, self.usage, self.terms, voter, change, *leeway
                )
                if made:
                    voter = change.voter
                    self.luts += luts
                    self.biases += change.biases
                if voter.weights.any():
                    (changed if made else unchanged).append(voter)
            if len(self.biases) > 1 and len(changed) > refreshed:
                refreshed = len(changed)
                softmax.refresh(rows.fit)
        return changed, unchanged

    def scorer(self) -> Callable[[Planes], Floats]:
        """The forest as it is now: from the literals' planes to a row of floats for each score."""
        circuit, biases, step = self.circuit(), self.biases.astype(np.float32), self.terms.step

        def scores(planes: Planes) -> Floats:
            result = tally(planes, *circuit, np.zeros(len(biases), np.int32)).astype(np.float32)
            result += biases[:, None]
            result *= step
            return result

        return scores

    def circuit(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The gates and votes, as `bitslice.tally` takes them."""
        gates, votes = [np.empty((0, TABLE + 1), np.int32)], []
        signals = len(self.usage.uses)
        for tree, weights in self.voters:
            gates.append(packed(tree, signals))
            signals += len(gates[-1])
            votes += [
                (signals - 1, c, weight) for c, weight in enumerate(weights.tolist()) if weight
            ]
        return np.concatenate(gates), np.array(votes, np.int32).reshape(-1, 3)
