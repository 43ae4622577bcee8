"""Proposing a change to one voter, and making it if it lowers the loss plus the LUTs' price."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import shapes, softmax, squares
from gatewood.models.forest.bitslice import Planes
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.sampling import draw
from gatewood.models.forest.trees import Tree, firing
from gatewood.models.forest.voting import Terms, best_vote, score_luts, votes_luts
from gatewood.models.kernels import kernel

MOVES = 3
NEW_TREE_MOVES = 9
"""The steps of descent in one visit. A new tree needs more before it can pay for itself."""
PERTURBATION_CHANCE = 0.5
"""So many visits start with a random move, to leave a local minimum. The rest only descend."""


class Rows(NamedTuple):
    """The rows on which a sweep works."""

    planes: Planes
    transposed: Planes
    """Each row's values of the literals on offer, side by side."""
    offered: NDArray[np.int64]
    fit: Fit
    draw_words: int
    initial_weight: int
    """A new tree starts with a vote of this size, or twice it."""


class Voter(NamedTuple):
    tree: Tree
    weights: NDArray[np.int32]
    """One for each score. A voter with none is not in the forest."""


class Usage(NamedTuple):
    """What the forest uses so far, which sets the price of anything more."""

    literal_luts: Floats
    uses: NDArray[np.int32]
    """How many leaves read each literal. Only the first pays for it."""
    spans: NDArray[np.int32]
    """The sum of the sizes of each score's weights."""


class Change(NamedTuple):
    voter: Voter
    biases: NDArray[np.float64]
    before: NDArray[np.uint8]
    after: NDArray[np.uint8]


@kernel
def _scaled(weights: NDArray, step: float) -> Floats:
    votes = np.empty(len(weights), np.float32)
    for candidate in range(len(weights)):
        votes[candidate] = weights[candidate] * step
    return votes


@kernel
def count_usage(voter: Voter, usage: Usage, exactness: float, sign: int) -> float:
    """Add a voter to the usage, or with a sign of -1 take it out. Gives the change in LUTs."""
    luts, classes = votes_luts(voter.weights), len(voter.weights)
    if luts == 0:
        return 0.0
    luts = sign * (luts + shapes.tree_luts(voter.tree, exactness))
    for node in voter.tree:
        if node >= 0:
            uses = usage.uses[node >> 1]
            luts += usage.literal_luts[node >> 1] * ((uses + sign > 0) - (uses > 0))
            usage.uses[node >> 1] += sign
    for candidate in range(classes):
        span = np.int64(usage.spans[candidate])
        usage.spans[candidate] = new_span = span + sign * abs(voter.weights[candidate])
        luts += score_luts(new_span, classes) - score_luts(span, classes)
    return luts


@kernel
def _unshared_luts(voter: Voter, usage: Usage) -> Floats:
    """What each literal costs this voter: nothing if another pays for it."""
    uses, luts = usage.uses.copy(), usage.literal_luts.copy()
    if votes_luts(voter.weights):
        for node in voter.tree:
            uses[max(node, 0) >> 1] -= node >= 0
    for literal in range(len(luts)):
        luts[literal] *= uses[literal] == 0
    return luts


@kernel
def reshape(rows: Rows, usage: Usage, terms: Terms, voter: Voter, seed: int) -> Change:
    """A better tree for a voter, or for an empty one a first vote and a tree to suit."""
    np.random.seed(seed)
    tree, weights, moves = voter.tree, voter.weights, MOVES
    perturb = np.random.random() < PERTURBATION_CHANCE
    if not votes_luts(weights):
        tree, weights, moves, perturb = tree.copy(), weights.copy(), NEW_TREE_MOVES, False
        tree[0] = 2 * rows.offered[np.random.randint(rows.offered.size)] + np.random.randint(2)
        candidate = np.random.randint(np.int64(len(weights) == 2), len(weights))
        weights[candidate] = rows.initial_weight * (-2, -1, 1, 2)[np.random.randint(4)]
    fired = firing(tree, rows.planes)
    question = rows.fit, fired, _scaled(voter.weights, terms.step), _scaled(weights, terms.step)
    costs = (
        squares.firing_costs(*question) if len(weights) == 1 else softmax.firing_costs(*question)
    )
    problem = shapes.Problem(
        rows.planes,
        costs,
        draw(rows.transposed, costs, rows.draw_words),
        rows.offered,
        _unshared_luts(voter, usage),
        terms.lut_price,
        terms.exactness,
    )
    shaped = shapes.improve(tree, problem, moves, perturb)
    after = fired if shaped is tree else firing(shaped, rows.planes)
    return Change(Voter(shaped, weights), np.zeros(len(weights)), fired, after)


@kernel
def refit_votes(rows: Rows, usage: Usage, terms: Terms, voter: Voter, seed: int) -> Change:
    fired, literal_luts = firing(voter.tree, rows.planes), _unshared_luts(voter, usage)
    tree_luts = shapes.tree_luts(voter.tree, terms.exactness)
    for node in voter.tree:
        if node >= 0:
            tree_luts += literal_luts[node >> 1]
    candidate, weight, bias = best_vote(
        rows.fit, fired, voter.weights, usage.spans, terms, tree_luts
    )
    weights, biases = voter.weights, np.zeros(len(voter.weights))
    if candidate >= 0:
        weights = weights.copy()
        weights[candidate], biases[candidate] = weight, bias
    return Change(Voter(voter.tree, weights), biases, fired, fired)


@kernel
def accept_if_better(
    fit: Fit,
    usage: Usage,
    terms: Terms,
    old: Voter,
    change: Change,
    excess: float,
    room: float,
) -> tuple[bool, float]:
    """Whether the change was made, and the LUTs that it added.

    It may add no more than `room`, and earns nothing for saving more than `excess`.
    """
    new, enter, leave = change.voter, np.int64(1), np.int64(-1)
    if new.tree is old.tree and new.weights is old.weights:
        return False, 0.0
    luts = count_usage(old, usage, terms.exactness, leave) + count_usage(
        new, usage, terms.exactness, enter
    )
    shifts = np.empty((len(old.weights), 3), np.float32)
    allowance = -terms.lut_price * max(luts, -excess)
    for candidate in range(len(shifts)):
        lost, gained = old.weights[candidate] * terms.step, new.weights[candidate] * terms.step
        shifts[candidate, 0] = change.biases[candidate] * terms.step
        shifts[candidate, 1], shifts[candidate, 2] = -lost, gained
        allowance -= terms.ridge * (gained**2 - lost**2)
    move = fit, change.before, change.after, shifts, allowance
    if luts <= room and (
        squares.move_if_cheaper(*move) if len(shifts) == 1 else softmax.move_if_cheaper(*move)
    ):
        return True, luts
    count_usage(new, usage, terms.exactness, leave)
    count_usage(old, usage, terms.exactness, enter)
    return False, 0.0
