"""Improving one tree, given what its firing costs on each row.

A node is *responsible* on a row when flipping it flips the root. Summing the cost over those rows
alone, by the node's value and for each literal, gives the gain of every move at once: rewiring a
subtree to a literal, grafting a literal on with AND or OR, and pruning a subtree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import Planes
from gatewood.models.forest.sampling import Sample, add_costs, fill_plane, place_of_lane
from gatewood.models.forest.trees import AND, OR, Tree, firing, node_values, packed, spliced, starts
from gatewood.models.kernels import fast_kernel, kernel

MOST_NODES = 127
LEAF_LUTS = 0.37
"""A gate of four inputs adds three leaves to a tree, and not every gate is full."""
LEAST_GAIN = 0.5
"""In draws, which are whole, so a move must gain at least one."""
HIGHEST_PRICE = 8000
"""In draws. With a sum of draws added, it must still fit 16 bits."""
REWIRE, PRUNE = 0, 1
"""With AND and OR, the kinds of move."""


class Problem(NamedTuple):
    """The best tree has the lowest total of the costs where it fires and the price of its LUTs."""

    planes: Planes
    costs: NDArray[np.float32]
    sample: Sample
    offered: NDArray[np.int64]
    """The literal at each place in the sample's rows."""
    literal_luts: NDArray[np.float32]
    lut_price: float
    exactness: float


@kernel
def tree_luts(tree: Tree, exactness: float) -> float:
    """Between a price for each leaf, which lets trees grow, and the gates that they really take."""
    gates = len(packed(tree, np.int64(0))) if len(tree) > 1 else 0
    return exactness * gates + (1 - exactness) * LEAF_LUTS * (len(tree) + 1) / 2


@fast_kernel
def _total(tree: Tree, problem: Problem) -> np.floating:
    fired = firing(tree, problem.planes)
    costs, total = problem.costs, np.float32(0)
    for row in range(fired.size):
        total += costs[row] * np.float32(fired[row])
    luts = tree_luts(tree, problem.exactness)
    for node in tree:
        if node >= 0:
            luts += problem.literal_luts[node >> 1]
    return total + problem.lut_price * luts


@kernel
def _responsible_sums(tree: Tree, values: Planes, sample: Sample) -> tuple[NDArray, NDArray]:
    """[node, its value] -> the sampled cost where it is responsible: in all, and by literal."""
    first, words, columns = starts(tree), values.shape[1], sample.literals.shape[1]
    totals = np.zeros((len(tree), 2), np.int16)
    sums = np.zeros((len(tree), 2, 64 * columns), np.int16)
    responsible, rows = np.empty_like(values), np.empty(words, np.uint64)
    responsible[-1] = ~np.uint64(0)
    chosen, lanes = np.empty(len(sample.literals) + 2, np.uint32), np.empty((8, columns), np.uint64)
    for node in range(len(tree) - 1, -1, -1):
        own = responsible[node]
        if tree[node] >= 0:
            for value in range(2):
                wanted, leaf = np.uint64(value - 1), values[node]
                for word in range(words):
                    rows[word] = own[word] & (leaf[word] ^ wanted)
                totals[node, value] = add_costs(sample, rows, sums[node, value], chosen, lanes)
        else:
            # A child is responsible unless its sibling decides the gate. Only rows on which both
            # decide it are summed here; the children pass up the rest.
            deciding = int(tree[node] == OR)
            left, right, flip = first[node - 1] - 1, node - 1, np.uint64(deciding - 1)
            on_left, on_right = responsible[left], responsible[right]
            left_value, right_value = values[left], values[right]
            for word in range(words):
                on_left[word] = own[word] & ~(right_value[word] ^ flip)
            for word in range(words):
                on_right[word] = own[word] & ~(left_value[word] ^ flip)
            for word in range(words):
                rows[word] = own[word] & ~(on_left[word] | on_right[word])
            totals[node, deciding] = add_costs(sample, rows, sums[node, deciding], chosen, lanes)
    for node in range(len(tree)):
        if tree[node] < 0:
            deciding, left, right = int(tree[node] == OR), first[node - 1] - 1, node - 1
            for child, value in (left, deciding), (right, deciding), (left, 1 - deciding):
                totals[node, value] += totals[child, value]
                into, added = sums[node, value], sums[child, value]
                for lane in range(into.size):
                    into[lane] += added[lane]
    return totals, sums


@kernel
def _best_leaf(sums: NDArray, total: int, prices: NDArray, bar: float) -> tuple[np.int16, int]:
    """The least sum, with its price, of any literal or complement; and which, if it beats `bar`."""
    least, whole = np.int16(32767), np.int16(total)
    for lane in range(sums.size):
        cheaper = min(sums[lane], np.int16(whole - sums[lane]))
        least = min(least, np.int16(cheaper + prices[lane]))
    if least < bar:
        # Starting anywhere gives equally good literals an equal chance.
        offset = np.random.randint(sums.size)
        for lane in range(offset - sums.size, offset):
            if min(sums[lane], whole - sums[lane]) + prices[lane] == least:
                return least, 2 * (lane % sums.size) + (whole - sums[lane] < sums[lane])
    return least, -1


@kernel
def _best_move(tree: Tree, values: Planes, problem: Problem, prices: NDArray) -> Tree:
    """The tree after the move that gains most on the sample, or as it is if none gains."""
    totals, sums = _responsible_sums(tree, values, problem.sample)
    first, scale = starts(tree), problem.lut_price / problem.sample.unit
    leaf_price = scale * LEAF_LUTS
    worth, both = np.empty(len(tree)), np.empty_like(prices)
    best, move, place, operand = -LEAST_GAIN, PRUNE, -1, -1
    for node in range(len(tree)):
        if tree[node] >= 0:
            worth[node] = leaf_price + scale * problem.literal_luts[tree[node] >> 1]
        else:
            left, right = first[node - 1] - 1, node - 1
            worth[node] = worth[left] + worth[right]
            for child in left, right:
                change = totals[child, 0] if tree[node] == AND else -totals[child, 1]
                if change - worth[child] < best:
                    best, move, place, operand = change - worth[child], PRUNE, node, child
        low, high = sums[node, 0], sums[node, 1]
        for lane in range(both.size):
            both[lane] = low[lane] + high[lane]
        for kind in REWIRE, AND, OR:
            if kind == REWIRE or len(tree) < MOST_NODES:
                counted = both if kind == REWIRE else high if kind == AND else low
                total = totals[node, 0] * (kind != AND) + totals[node, 1] * (kind != OR)
                base = leaf_price - totals[node, 1] * (kind != OR) - worth[node] * (kind == REWIRE)
                least, found = _best_leaf(counted, total, prices, best - base)
                if found >= 0:
                    best, move, place = base + least, kind, node
                    literal = problem.offered[place_of_lane(found >> 1, prices.size)]
                    operand = 2 * literal + (found & 1)
    return tree if place < 0 else _moved(tree, move, place, operand)


@kernel
def _moved(tree: Tree, move: int, place: int, operand: int) -> Tree:
    """The operand is the new leaf, or for a pruning the child that goes."""
    first = starts(tree)
    if move == REWIRE:
        return spliced(tree, first[place], place + 1, operand, operand, np.int64(1))
    if move == PRUNE:
        orphaned = spliced(tree, place, place + 1, operand, operand, np.int64(0))
        return spliced(orphaned, first[operand], operand + 1, operand, operand, np.int64(0))
    return spliced(tree, place + 1, place + 1, operand, move, np.int64(2))


@kernel
def improve(tree: Tree, problem: Problem, moves: int, perturb: bool) -> Tree:
    """Descend by the best moves, after a random one if `perturb`. Gives the best tree seen."""
    sample, offered = problem.sample, problem.offered
    prices = np.empty(offered.size, np.int16)
    for lane in range(prices.size):
        literal = offered[place_of_lane(lane, prices.size)]
        price = problem.literal_luts[literal] * problem.lut_price / sample.unit
        prices[lane] = min(price + 0.5, HIGHEST_PRICE)
    sampled = np.empty((len(problem.planes), sample.negative.size), np.uint64)
    filled = np.zeros(len(sampled), np.bool_)
    trial, best = tree, _total(tree, problem)
    if perturb:
        leaf = 2 * offered[np.random.randint(offered.size)] + np.random.randint(2)
        move = (REWIRE, REWIRE, AND, OR)[np.random.randint(4 if len(tree) < MOST_NODES else 2)]
        trial = _moved(tree, move, np.random.randint(len(tree)), leaf)
    for _ in range(moves):
        for node in trial:
            # A literal's plane on the sample is made when it is first needed.
            if node >= 0 and not filled[node >> 1]:
                fill_plane(sample, problem.planes[node >> 1], sampled[node >> 1])
                filled[node >> 1] = True
        moved = _best_move(trial, node_values(trial, sampled), problem, prices)
        if moved is trial:
            break
        trial, total = moved, _total(moved, problem)
        if total < best:
            tree, best = trial, total
    return tree
