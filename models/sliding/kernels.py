"""Where sliding trees fire, and the best literal for a slot. `trees.py` describes the arrays."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import inline_kernel, kernel
from gatewood.models.sliding.trees import BLOCK
from gatewood.models.wide import count_ones, store, vectors

WORDS = BLOCK // 64
COST_BITS = 7
load, repeat = vectors(WORDS)


@inline_kernel
def _hits(bits: NDArray, row: int, literals: NDArray):  # type: ignore[no-untyped-def]
    hits = repeat(-1)
    for slot in range(len(literals)):
        hits = hits & (load(bits, (row + literals[slot, 0]) * WORDS) ^ (literals[slot, 1] - 1))
    return hits


@kernel
def fire(bits: NDArray, positions: NDArray, literals: NDArray, fired: NDArray) -> None:
    """Set a bit of `fired` for each frame on which one tree fires."""
    for block in range(len(bits)):
        anywhere = repeat(0)
        for position in positions:
            anywhere = anywhere | _hits(bits, block * bits.shape[1] + position, literals)
        store(fired, block * WORDS, anywhere)


@kernel
def fire_all(bits: NDArray, positions: NDArray, spans: NDArray, literals: NDArray) -> NDArray:
    fired = np.empty((len(spans), len(bits) * WORDS), np.uint64)
    for tree in range(len(spans)):
        fire(bits, positions[spans[tree, 0] : spans[tree, 1]], literals[tree], fired[tree])
    return fired


@inline_kernel
def _add_costs(fired, digits: NDArray, block: int, sums: NDArray, row: int) -> None:  # type: ignore[no-untyped-def]
    """Horner's rule, from the sign down."""
    at = block * COST_BITS * WORDS
    total = (count_ones(fired & load(digits, at)) ^ -1) + 1
    for digit in range(1, COST_BITS):
        total = total + total + count_ones(fired & load(digits, at + digit * WORDS))
    store(sums, row * WORDS, load(sums, row * WORDS) + total)


@kernel
def literal_costs(
    bits: NDArray, positions: NDArray, others: NDArray, taps: NDArray, digits: NDArray
) -> NDArray:
    """What the frames cost on which a tree fires, if its last literal is each tap, with each value.

    `digits` are the frames' costs in two's complement, by block, digit and word. The taps go in
    pairs, which keeps the processor busy, so their number must be even.
    """
    sums = np.zeros((2 * len(taps), WORDS), np.int64)
    hits, live = np.empty((len(positions), WORDS), np.uint64), np.empty(len(positions), np.int64)
    for block in range(len(bits)):
        origin, count = block * bits.shape[1], 0
        for position in positions:
            store(hits, count * WORDS, _hits(bits, origin + position, others))
            # In a large region, most positions have no hit in any frame of the block.
            live[count], anywhere = position, np.uint64(0)
            for word in range(WORDS):
                anywhere |= hits[count, word]
            count += anywhere != 0
        for pair in range(0, len(taps), 2):
            first, second = origin + taps[pair], origin + taps[pair + 1]
            first_low = first_high = second_low = second_high = repeat(0)
            for index in range(count):
                hit = load(hits, index * WORDS)
                one = load(bits, (first + live[index]) * WORDS)
                other = load(bits, (second + live[index]) * WORDS)
                first_low, first_high = first_low | hit & (one ^ -1), first_high | hit & one
                second_low, second_high = second_low | hit & (other ^ -1), second_high | hit & other
            _add_costs(first_low, digits, block, sums, 2 * pair)
            _add_costs(first_high, digits, block, sums, 2 * pair + 1)
            _add_costs(second_low, digits, block, sums, 2 * pair + 2)
            _add_costs(second_high, digits, block, sums, 2 * pair + 3)
    costs = np.zeros(len(sums), np.int64)
    for row in range(len(sums)):
        for word in range(WORDS):
            costs[row] += sums[row, word]
    return costs
