"""From folded trees to an ordinary forest, whose gates hold the coder and the decoder too."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from gatewood.models.counters.coder import Coder
from gatewood.models.counters.postfix import Tree, packed
from gatewood.models.counters.walks import Code
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.logic.arithmetic import (
    Number,
    at_least,
    constant_bits,
    count_ones,
    either,
    greater,
    ripple_add,
    tabled,
    tabulate,
)
from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Bit, Netlist


def majority(netlist: Netlist, bits: Sequence[Bit]) -> Bit:
    return at_least(netlist, count_ones(netlist, bits), len(bits) // 2 + 1)


class _Stretch(NamedTuple):
    """Some levels in a row, each with the step that leaves it."""

    ups: Number
    """How many of the steps lead nearer to the word."""
    lead: Number
    """How much nearer the best level is than the first."""
    best: Number


def nearest_level(netlist: Netlist, code: Code, word: Sequence[Bit]) -> Number:
    """The level whose word is nearest, and the lowest such level on a tie.

    Each step of the walk flips one bit, so it leads one nearer to the word or one farther. Only
    these changes are added up, in a tree, which takes far less than a distance for each level.
    """
    steps = [
        word[bit] if code[level + 1, bit] else netlist.invert(word[bit])
        for level, bit in np.argwhere(np.diff(code, axis=0))
    ]
    return _stretch(netlist, [*steps, ZERO]).best


def _stretch(netlist: Netlist, steps: list[Bit]) -> _Stretch:
    if len(steps) <= GATE_INPUTS:

        def leads(ups: Sequence[int]) -> list[int]:
            return [2 * sum(ups[:level]) - level for level in range(len(steps))]

        return _Stretch(
            count_ones(netlist, steps),
            tabulate(netlist, lambda *ups: max(leads(ups)), steps[:-1]),
            tabulate(netlist, lambda *ups: leads(ups).index(max(leads(ups))), steps[:-1]),
        )
    width = (len(steps) - 1).bit_length()
    half = 2 ** (width - 1)
    low, high = _stretch(netlist, steps[:half]), _stretch(netlist, steps[half:])
    # Both leads are raised by `half`, since the way to the higher half may lead farther.
    high_lead = ripple_add(netlist, [ZERO, *low.ups], high.lead)[: width + 1]
    is_higher = greater(netlist, high_lead, [*low.lead, ONE])
    lowered = ripple_add(netlist, high_lead, constant_bits(half))[:width]
    return _Stretch(
        ripple_add(netlist, low.ups, high.ups)[: len(steps).bit_length()],
        either(netlist, is_higher, low.lead, lowered),
        [*either(netlist, is_higher, low.best, high.best), is_higher],
    )


def assemble(
    voters: Sequence[Sequence[Tree | bool]],
    coder: Coder,
    code: Code,
    encoder: Encoder,
    target: Target,
    outputs_of_levels: Sequence[int] = (),
) -> Forest:
    """The forest in which `voters[bit]`, an odd number of trees or constants, vote on that bit.

    A quantity's output word is its level, unless `outputs_of_levels` gives one for each.
    """
    netlist = Netlist(len(coder.literals))

    @cache
    def input_bit(index: int) -> Bit:
        literals = (netlist.inputs[literal] for literal in coder.bits[index])
        return reduce(lambda *pair: netlist.lookup(0b0110, pair), literals)

    def output(tree: Tree | bool) -> Bit:
        if isinstance(tree, bool):
            return ONE if tree else ZERO
        first = len(coder.bits)
        made: list[Bit] = []
        for *inputs, table in packed(tree, first).tolist():
            sources = [input_bit(i) if i < first else made[i - first] for i in inputs]
            made.append(netlist.lookup(table, sources))
        return made[-1]

    outputs = [[output(tree) for tree in trees] for trees in voters]
    if isinstance(target, Classes):
        # Less a constant, the score is how many trees agree with the class's word.
        votes = [(tree, int(c), 1) for c, bit in np.argwhere(code) for tree in outputs[bit]]
        biases = (-(code.sum(axis=1) * len(voters[0]) // 2)).tolist()
    else:
        level = nearest_level(netlist, code, [majority(netlist, trees) for trees in outputs])
        if outputs_of_levels:
            level = tabled(netlist, outputs_of_levels, level)
        votes, biases = [(bit, 0, 2**place) for place, bit in enumerate(level)], [0]
    # A forest numbers its literals first, and has gates for the constants.
    wires = [*netlist.inputs, ZERO, ONE, *netlist.gates]
    signals = {wire: signal for signal, wire in enumerate(wires)}
    gates = [Gate(g.table, tuple(signals[bit] for bit in g.inputs)) for g in netlist.gates.values()]
    return Forest(
        encoder=encoder,
        target=target,
        literals=tuple(coder.literals),
        gates=(Gate(0, ()), Gate(1, ()), *gates),
        votes=tuple(Vote(signals[bit], *vote) for bit, *vote in votes),
        biases=tuple(biases),
    )
