"""Changes to sliding trees, judged by the cross-entropy of weighted frames.

A `Batch` holds the frames. Proposals leave it alone, so any number of threads may make them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import GATHER, unpack
from gatewood.models.kernels import fast_kernel, fast_log, kernel
from gatewood.models.sliding.kernels import COST_BITS, WORDS, fire, literal_costs
from gatewood.models.sliding.trees import BLOCK

ZERO, ONE = np.float32(0), np.float32(1)
COST_RANGE = 12
"""Costs are rounded for the search, and cut off at so many times their mean size."""
SEED_LITERALS, SEED_CHOICES = 3, 6
"""A new tree starts from so many literals of one frame, each the rarest of so many."""
DAMPING = np.float32(0.002)
"""The share of the batch's curvature that holds back the votes of a tree that seldom fires."""


class Batch(NamedTuple):
    bits: NDArray[np.uint64]
    labels: NDArray[np.int32]
    weights: NDArray[np.float32]
    chances: NDArray[np.float32]
    """The probability that the forest gives to each class, by class and frame."""


@kernel
def _fired(bits: NDArray, positions: NDArray, literals: NDArray) -> NDArray[np.uint8]:
    words, fired = np.empty(len(bits) * WORDS, np.uint64), np.empty(len(bits) * BLOCK, np.uint8)
    fire(bits, positions, literals, words)
    unpack(words, fired)
    return fired


@fast_kernel
def _costs(batch: Batch, fired: NDArray, votes: NDArray) -> NDArray[np.float32]:
    """Each frame's loss with the votes, less its loss without. It has them where `fired`."""
    totals = np.zeros(len(fired), np.float32)
    for candidate in range(len(votes)):
        chances, up, down = batch.chances[candidate], np.exp(votes[candidate]), ONE
        down /= up
        for frame in range(len(fired)):
            totals[frame] += chances[frame] * (down if fired[frame] else up)
    labels, weights = batch.labels, batch.weights
    for frame in range(len(fired)):
        change = fast_log(totals[frame])
        totals[frame] = -change if fired[frame] else change
    for frame in range(len(fired)):
        totals[frame] = weights[frame] * (totals[frame] - votes[np.uint32(labels[frame])])
    return totals


@fast_kernel
def _cost_of(costs: NDArray, fired: NDArray) -> np.float32:
    total = ZERO
    for frame in range(len(fired)):
        total += costs[frame] * np.float32(fired[frame])
    return total


@fast_kernel
def _digits(costs: NDArray) -> NDArray[np.uint64]:
    size, top = np.float32(1e-9), np.float32(2 ** (COST_BITS - 1) - 1)
    for frame in range(len(costs)):
        size += abs(costs[frame])
    scale, rounded = (
        np.float32(top * len(costs) / (COST_RANGE * size)),
        np.empty(len(costs), np.int8),
    )
    for frame in range(len(costs)):
        rounded[frame] = np.int32(np.rint(min(top, max(-top, scale * costs[frame]))))
    digits = np.empty((len(costs) // BLOCK, COST_BITS, BLOCK // 8), np.uint8)
    eights, lowest = rounded.view(np.uint64), np.uint64(0x0101010101010101)
    for block in range(len(digits)):
        for digit in range(COST_BITS):
            shift, part = np.uint64(COST_BITS - 1 - digit), eights[block * BLOCK // 8 :]
            for byte in range(BLOCK // 8):
                digits[block, digit, byte] = (part[byte] >> shift & lowest) * GATHER >> np.uint64(
                    56
                )
    return digits.reshape(-1).view(np.uint64)


@kernel
def _rewire(
    bits: NDArray,
    positions: NDArray,
    literals: NDArray,
    taps: NDArray,
    digits: NDArray,
    slots: int,
    tries: int,
) -> None:
    """Give each of the last `slots` slots the best of some taps. They then come first."""
    for _ in range(slots):
        # Its own taps come first: so a tie changes nothing, and a repeat can free a slot.
        own = len(literals)
        tried = np.empty((own + tries + 1) & ~1, np.int64)
        for index in range(own):
            tried[index] = literals[-1 - index, 0]
        # The others are one from each stretch of the taps, whose order keeps the cache warm.
        for index in range(len(tried) - own):
            place = (index * len(taps) + np.random.randint(len(taps))) // (len(tried) - own)
            tried[own + index] = taps[place]
        costs, best = literal_costs(bits, positions, literals[:-1], tried, digits), literals[-1, 1]
        for index in range(len(costs)):
            best = index if costs[index] < costs[best] else best
        for slot in range(len(literals) - 1, 0, -1):
            literals[slot, 0], literals[slot, 1] = literals[slot - 1]
        literals[0, 0], literals[0, 1] = tried[best // 2], best % 2


@kernel
def propose(
    batch: Batch,
    positions: NDArray,
    spans: NDArray,
    literals: NDArray,
    votes: NDArray,
    taps: NDArray,
    slots: int,
    tries: int,
    seed: int,
) -> int:
    """Choose among regions, of which the first is the tree's own, and rewire some of its slots."""
    np.random.seed(seed)
    fired = _fired(batch.bits, positions[spans[0, 0] : spans[0, 1]], literals)
    costs = _costs(batch, fired, votes)
    best, least = 0, _cost_of(costs, fired)
    for index in range(1, len(spans)):
        region = positions[spans[index, 0] : spans[index, 1]]
        cost = _cost_of(costs, _fired(batch.bits, region, literals))
        if cost < least:
            best, least = index, cost
    region = positions[spans[best, 0] : spans[best, 1]]
    _rewire(batch.bits, region, literals, taps, _digits(costs), slots, tries)
    return best


@fast_kernel
def accept(batch: Batch, old: tuple, new: tuple, votes: NDArray, margin: float) -> bool:
    """Change the batch to the tree's `new` literals, if those are better."""
    before, after = _fired(batch.bits, *old), _fired(batch.bits, *new)
    costs, rise, spread = _costs(batch, before, votes), ZERO, ZERO
    for frame in range(len(costs)):
        change = costs[frame] * (np.float32(after[frame]) - np.float32(before[frame]))
        rise += change
        spread += change * change
    if rise + margin * np.sqrt(spread) < 0:
        _move(batch.chances, before, after, votes)
        return True
    return False


@fast_kernel
def _move(chances: NDArray, before: NDArray, after: NDArray, votes: NDArray) -> None:
    totals = np.zeros(len(before), np.float32)
    for candidate in range(len(votes)):
        row, up = chances[candidate], np.exp(votes[candidate])
        down = ONE / up
        for frame in range(len(row)):
            row[frame] *= (up if after[frame] else ONE) * (down if before[frame] else ONE)
            totals[frame] += row[frame]
    for frame in range(len(totals)):
        totals[frame] = ONE / totals[frame]
    for candidate in range(len(votes)):
        row = chances[candidate]
        for frame in range(len(row)):
            row[frame] *= totals[frame]


@fast_kernel
def _first_votes(batch: Batch, fired: NDArray, votes: NDArray) -> None:
    """One damped step of Newton's method, from no votes."""
    labels, weights = batch.labels, batch.weights
    for candidate in range(len(votes)):
        chances, slope, curvature, whole = batch.chances[candidate], ZERO, ZERO, np.float32(1e-9)
        for frame in range(len(fired)):
            chance, weight = chances[frame], weights[frame]
            is_right, counted = np.float32(labels[frame] == candidate), np.float32(fired[frame])
            slope += counted * weight * (chance - is_right)
            curvature += counted * weight * chance * (ONE - chance)
            whole += weight * chance * (ONE - chance)
        votes[candidate] = min(2, max(-2, -0.7 * slope / (curvature + DAMPING * whole)))


@kernel
def _seed(bits: NDArray, frame: int, position: int, taps: NDArray, literals: NDArray) -> None:
    word, place = frame % BLOCK // 64, np.uint64(frame % 64)
    for slot in range(len(literals)):
        if slot >= SEED_LITERALS:
            literals[slot, 0], literals[slot, 1] = literals[slot - SEED_LITERALS]
            continue
        fewest = 65
        for _ in range(SEED_CHOICES):
            tap = taps[np.random.randint(len(taps))]
            others = bits[frame // BLOCK, position + tap, word]
            value, alike = others >> place & np.uint64(1), 0
            for other in range(64):
                alike += others >> np.uint64(other) & np.uint64(1) == value
            if alike < fewest:
                fewest, literals[slot, 0], literals[slot, 1] = alike, tap, value


@kernel
def sprout(
    batch: Batch,
    positions: NDArray,
    literals: NDArray,
    votes: NDArray,
    taps: NDArray,
    frame: int,
    tries: int,
    seed: int,
) -> float:
    """Make a tree that helps with one frame, and give the change that it would make to the loss."""
    np.random.seed(seed)
    bits, silent = batch.bits, np.zeros(len(batch.labels), np.uint8)
    _seed(bits, frame, positions[np.random.randint(len(positions))], taps, literals)
    for candidate in range(len(votes)):
        votes[candidate] = (candidate == batch.labels[frame]) - batch.chances[candidate, frame]
    for _ in range(3):
        digits = _digits(_costs(batch, silent, votes))
        _rewire(bits, positions, literals, taps, digits, (len(literals) + 1) // 2, tries)
        fired = _fired(bits, positions, literals)
        _first_votes(batch, fired, votes)
    return _cost_of(_costs(batch, silent, votes), fired)


@kernel
def plant(batch: Batch, positions: NDArray, literals: NDArray, votes: NDArray) -> None:
    """Give a new tree its votes, and add them to the batch."""
    fired = _fired(batch.bits, positions, literals)
    _first_votes(batch, fired, votes)
    _move(batch.chances, np.zeros(len(fired), np.uint8), fired, votes)
