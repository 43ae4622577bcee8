"""Lowering cross-entropy plus the price of the LUTs, one tree at a time.

Changes to a batch of trees are proposed in parallel, and then checked and made one by one. The
batch is the same size on every machine, so the number of threads does not change the result.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import loss, shapes
from gatewood.models.forest.bitslice import TABLE, Planes, kernel, unpack
from gatewood.models.forest.loss import Floats, Softmax
from gatewood.models.forest.sampling import draw
from gatewood.models.forest.trees import Tree, node_values, packed
from gatewood.models.forest.voting import best_vote, score_luts, votes_luts

BATCH = 8
MOVES = 3
SEEDLING_MOVES = 9
KICK_CHANCE = 0.5
VOTE_ROUNDS = 2


class Rows(NamedTuple):
    """The rows on which a sweep works."""

    planes: Planes
    transposed: Planes
    """Each row's values of the literals on offer, side by side."""
    offered: NDArray[np.int64]
    softmax: Softmax
    draws: int


class Voter(NamedTuple):
    tree: Tree
    weights: NDArray[np.int32]
    """One for each class. A voter with none is not in the forest."""


class Ledger(NamedTuple):
    """What the forest has bought so far, which sets the price of anything more."""

    literal_luts: Floats
    uses: NDArray[np.int32]
    """How many leaves read each literal. Only the first pays for it."""
    spans: NDArray[np.int32]
    """The sum of the sizes of each class's weights."""


class Terms(NamedTuple):
    step: float
    """The logit that a weight of one stands for."""
    lut_price: float
    """The loss that a LUT must save."""
    exactness: float = 0.0
    """From 0 to 1: see `shapes.tree_luts`."""
    whole_biases: bool = False


class Change(NamedTuple):
    voter: Voter
    biases: NDArray[np.float64]
    before: NDArray[np.uint8]
    after: NDArray[np.uint8]


@kernel
def _fired(tree: Tree, planes: Planes) -> NDArray[np.uint8]:
    fired = np.empty(64 * planes.shape[1], np.uint8)
    unpack(node_values(tree, planes)[-1], fired)
    return fired


@kernel
def _logits(weights: NDArray, step: float) -> Floats:
    logits = np.empty(len(weights), np.float32)
    for candidate in range(len(weights)):
        logits[candidate] = weights[candidate] * step
    return logits


@kernel
def book(voter: Voter, ledger: Ledger, exactness: float, sign: int) -> float:
    """Enter a voter in the ledger, or with a sign of -1 take it out. Gives the change in LUTs."""
    luts, classes = votes_luts(voter.weights), len(voter.weights)
    if luts == 0:
        return 0.0
    luts = sign * (luts + shapes.tree_luts(voter.tree, exactness))
    for node in voter.tree:
        if node >= 0:
            uses = ledger.uses[node >> 1]
            luts += ledger.literal_luts[node >> 1] * ((uses + sign > 0) - (uses > 0))
            ledger.uses[node >> 1] += sign
    for candidate in range(classes):
        span = np.int64(ledger.spans[candidate])
        ledger.spans[candidate] = new_span = span + sign * abs(voter.weights[candidate])
        luts += score_luts(new_span, classes) - score_luts(span, classes)
    return luts


@kernel
def _unshared_luts(voter: Voter, ledger: Ledger) -> Floats:
    """What each literal costs this voter: nothing if another pays for it."""
    uses, luts = ledger.uses.copy(), ledger.literal_luts.copy()
    if votes_luts(voter.weights):
        for node in voter.tree:
            uses[max(node, 0) >> 1] -= node >= 0
    for literal in range(len(luts)):
        luts[literal] *= uses[literal] == 0
    return luts


@kernel
def _reshape(rows: Rows, ledger: Ledger, terms: Terms, voter: Voter, seed: int) -> Change:
    """A better tree for a voter, or for an empty one a first vote and a tree to suit."""
    np.random.seed(seed)
    tree, weights, moves = voter.tree, voter.weights, MOVES
    kick = np.random.random() < KICK_CHANCE
    if not votes_luts(weights):
        tree, weights, moves, kick = tree.copy(), weights.copy(), SEEDLING_MOVES, False
        tree[0] = 2 * rows.offered[np.random.randint(rows.offered.size)] + np.random.randint(2)
        candidate = np.random.randint(np.int64(len(weights) == 2), len(weights))
        weights[candidate] = (-2, -1, 1, 2)[np.random.randint(4)]
    fired = _fired(tree, rows.planes)
    present, logits = _logits(voter.weights, terms.step), _logits(weights, terms.step)
    costs = loss.firing_costs(rows.softmax, fired, present, logits)
    problem = shapes.Problem(
        rows.planes,
        costs,
        draw(rows.transposed, costs, rows.draws),
        rows.offered,
        _unshared_luts(voter, ledger),
        terms.lut_price,
        terms.exactness,
    )
    shaped = shapes.improve(tree, problem, moves, kick)
    after = fired if shaped is tree else _fired(shaped, rows.planes)
    return Change(Voter(shaped, weights), np.zeros(len(weights)), fired, after)


@kernel
def _revote(rows: Rows, ledger: Ledger, terms: Terms, voter: Voter, seed: int) -> Change:
    fired, literal_luts = _fired(voter.tree, rows.planes), _unshared_luts(voter, ledger)
    tree_luts = shapes.tree_luts(voter.tree, terms.exactness)
    for node in voter.tree:
        if node >= 0:
            tree_luts += literal_luts[node >> 1]
    candidate, weight, bias = best_vote(
        loss.class_moments(rows.softmax, fired),
        voter.weights,
        ledger.spans,
        terms.step,
        terms.lut_price,
        tree_luts,
        terms.whole_biases,
    )
    weights, biases = voter.weights, np.zeros(len(voter.weights))
    if candidate >= 0:
        weights = weights.copy()
        weights[candidate], biases[candidate] = weight, bias
    return Change(Voter(voter.tree, weights), biases, fired, fired)


@kernel
def _try(
    softmax: Softmax, ledger: Ledger, terms: Terms, old: Voter, change: Change, room: float
) -> tuple[bool, float]:
    """Make the change if it pays and adds no more than `room` LUTs. Also gives those it adds."""
    new, enter, leave = change.voter, np.int64(1), np.int64(-1)
    if new.tree is old.tree and new.weights is old.weights:
        return False, 0.0
    luts = book(old, ledger, terms.exactness, leave) + book(new, ledger, terms.exactness, enter)
    shifts = np.empty((len(old.weights), 3), np.float32)
    for candidate in range(len(shifts)):
        shifts[candidate, 0] = change.biases[candidate] * terms.step
        shifts[candidate, 1] = -old.weights[candidate] * terms.step
        shifts[candidate, 2] = new.weights[candidate] * terms.step
    allowance = -terms.lut_price * luts
    if luts <= room and loss.move_if_cheaper(
        softmax, change.before, change.after, shifts, allowance
    ):
        return True, luts
    book(new, ledger, terms.exactness, leave)
    book(old, ledger, terms.exactness, enter)
    return False, 0.0


@dataclass
class Search:
    ledger: Ledger
    terms: Terms
    biases: NDArray[np.float64]
    voters: list[Voter] = field(default_factory=list)
    luts: float = 0.0
    """By the prices, which leave out the last adders and the handshake."""

    def recount(self) -> None:
        """Price the forest anew, after its terms or voters were set from outside."""
        self.ledger.uses[:] = self.ledger.spans[:] = 0
        self.luts = sum(book(voter, self.ledger, self.terms.exactness, 1) for voter in self.voters)

    def sweep(
        self, rows: Rows, seedlings: int, ceiling: float, rng: np.random.Generator, run: Callable
    ) -> None:
        """Reshape every tree, try some new ones and refit the votes. `run` is a parallel `map`."""
        empty = Voter(np.zeros(1, np.int32), np.zeros(len(self.biases), np.int32))
        revise = partial(self._revise, rows, ceiling, rng, run)
        unsettled, settled = revise(_reshape, self.voters + [empty] * seedlings)
        unsettled, self.voters = unsettled + settled, []
        for _ in range(VOTE_ROUNDS):
            unsettled, settled = revise(_revote, unsettled)
            self.voters += settled
        self.voters += unsettled

    def _revise(
        self,
        rows: Rows,
        ceiling: float,
        rng: np.random.Generator,
        run: Callable[..., Iterable[Change]],
        propose: Callable[..., Change],
        voters: list[Voter],
    ) -> tuple[list[Voter], list[Voter]]:
        """The voters that changed and those that did not, less any that have no votes."""
        results: tuple[list[Voter], list[Voter]] = [], []
        voters = [voters[index] for index in rng.permutation(len(voters))]
        seeds = rng.integers(2**31, size=len(voters)).tolist()
        proposer = partial(propose, rows, self.ledger, self.terms)
        for start in range(0, len(voters), BATCH):
            batch = voters[start : start + BATCH]
            changes = list(run(proposer, batch, seeds[start : start + BATCH]))
            for voter, change in zip(batch, changes, strict=True):
                room = max(0.0, ceiling - self.luts) + 1e-6
                made, luts = _try(rows.softmax, self.ledger, self.terms, voter, change, room)
                if made:
                    voter = change.voter
                    self.luts += luts
                    self.biases += change.biases
                if voter.weights.any():
                    results[not made].append(voter)
            loss.refresh(rows.softmax)
        return results

    def circuit(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The gates and votes, as `bitslice.tally` takes them."""
        gates, votes = [np.empty((0, TABLE + 1), np.int32)], []
        signals = len(self.ledger.uses)
        for tree, weights in self.voters:
            gates.append(packed(tree, signals))
            signals += len(gates[-1])
            votes += [
                (signals - 1, c, weight) for c, weight in enumerate(weights.tolist()) if weight
            ]
        return np.concatenate(gates), np.array(votes, np.int32).reshape(-1, 3)
