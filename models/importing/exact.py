"""A forest that answers as imported trees do.

One leaf of a tree is reached at a time. So each bit of the tree's value is a function of its
splits, and casts one vote: fewer LUTs than a vote for each leaf would take.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce

import numpy as np

from gatewood.models.chances import best_fit
from gatewood.models.decision import Decision
from gatewood.models.encoding.fields import RawField
from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.forest.compaction import AND, XOR, compact
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.importing.literals import code_splits
from gatewood.models.importing.rows import Rows
from gatewood.models.importing.trees import Split, Tree
from gatewood.models.importing.votes import Rounding
from gatewood.models.logic.arithmetic import select
from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Bit, Netlist

FIRST_SIGNAL = ONE + 1
"""A netlist numbers its inputs and gates as a forest does, but after its two constants."""
AND_NOT = 0b0010
CHANCE_ROWS, SHARPENING = 4096, (0.01, 100)

ValueBits = dict[tuple[int, int], Bit]
"""By score and weight, the wire of each bit of a value that is ever set."""


def exact_forest(rounding: Rounding, rows: Rows, declared: tuple[RawField, ...] = ()) -> Forest:
    trees = [tree.pruned() for tree in rounding.trees]
    splits = dict.fromkeys(split for tree in trees for split, *_ in tree.branches.values())
    fields, parities = code_splits(splits, rows, declared)
    literals = dict.fromkeys(each for parity in parities.values() for each in parity.literals)
    netlist = Netlist(len(literals))
    wires = dict(zip(literals, netlist.inputs, strict=True))
    goes_right = {
        split: reduce(
            lambda odd, literal: netlist.lookup(XOR, [odd, wires[literal]]), parts, int(inverted)
        )
        for split, (inverted, parts) in parities.items()
    }
    # Of two classes, only the second needs a score.
    skipped = max(0, len(rows.classes) - len(rounding.biases))
    weights: Counter[tuple[Bit, int]] = Counter()
    choose = cache(partial(select, netlist))
    for tree in trees:
        if tree.values.shape[1] == 1:
            bits = _multiplexed(tree, goes_right, choose)
        else:
            bits = _decoded(tree, goes_right, netlist)
        for (score, weight), wire in bits.items():
            weights[wire, skipped + score] += weight
    biases = np.r_[np.zeros(skipped), rounding.biases]
    biases += [weights[ONE, score] for score in range(len(biases))]
    votes = tuple(
        Vote(wire - FIRST_SIGNAL, score, weight)
        for (wire, score), weight in sorted(weights.items())
        if wire > ONE
    )
    target: Target = Classes(rows.classes)
    if not rows.classes:
        width = max(1, sum(vote.weight for vote in votes).bit_length())
        target = Quantity(width, float(rounding.step * biases[0]), float(rounding.step))
        biases[0] = 0
    forest = Forest(
        encoder=rows.encoder(fields),
        literals=tuple(literals),
        gates=tuple(
            Gate(gate.table, tuple(wire - FIRST_SIGNAL for wire in gate.inputs))
            for gate in netlist.gates.values()
        ),
        votes=votes,
        biases=tuple(map(int, biases)),
        target=target,
    )
    forest = compact(forest)
    return _with_chances(forest, rows, rounding.step) if rows.classes else forest


def _leaf_bits(tree: Tree) -> dict[int, ValueBits]:
    values = tree.values.astype(int).tolist()
    return {
        leaf: {
            (score, 1 << place): ONE
            for score, value in enumerate(values[leaf], tree.first_score)
            for place in range(value.bit_length())
            if value >> place & 1
        }
        for leaf in tree.leaves
    }


def _multiplexed(
    tree: Tree, goes_right: dict[Split, Bit], choose: Callable[[Bit, Bit, Bit], Bit]
) -> ValueBits:
    """Each split chooses between the bits of its two sides."""
    bits = _leaf_bits(tree)
    for node, (split, *children) in reversed(tree.branches.items()):
        left, right = map(bits.pop, children)
        bits[node] = {
            key: choose(goes_right[split], left.get(key, ZERO), right.get(key, ZERO))
            for key in left | right
        }
    return bits[0]


def _decoded(tree: Tree, goes_right: dict[Split, Bit], netlist: Netlist) -> ValueBits:
    """Each bit is an OR of leaves. Where few leaves set each, that shares the paths to them."""
    reached, setters = {0: ONE}, defaultdict(list)
    for node, (split, left, right) in tree.branches.items():
        for child, table in (left, AND_NOT), (right, AND):
            reached[child] = netlist.lookup(table, [reached[node], goes_right[split]])
    for leaf, bits in _leaf_bits(tree).items():
        for key in bits:
            setters[key].append(reached[leaf])
    for wires in setters.values():
        while len(wires) > 1:
            some = wires[:GATE_INPUTS]
            wires[:] = [*wires[GATE_INPUTS:], netlist.lookup(2**2 ** len(some) - 2, some)]
    return {key: wire for key, (wire,) in setters.items()}


def _with_chances(forest: Forest, rows: Rows, step: float) -> Forest:
    """They are fitted to the original's own, since not every library's scores are log odds."""
    some = np.arange(0, len(rows.table), 1 + len(rows.table) // CHANCE_ROWS)
    logits = step * forest.scores(forest.encoder.codes(rows.table.take(some)))
    factor, *offsets = best_fit(
        logits, rows.original.chances(rows.features.iloc[some]).T, SHARPENING
    )
    decision = Decision(step=float(factor * step), offsets=tuple(map(float, offsets)))
    return replace(forest, decision=decision)
