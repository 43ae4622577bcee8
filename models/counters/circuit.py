"""From folded trees to an ordinary forest, whose gates hold the coder and the decoder too."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from gatewood.models.counters.coder import Coder
from gatewood.models.counters.walks import Code
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.trees import Tree, packed

Number = list[int]
"""The signals of an unsigned number, lowest bit first."""


class Circuit:
    """Gates after some literals. The generator later folds constants and merges small gates."""

    def __init__(self, literals: int) -> None:
        self.literals = literals
        self.gates: list[Gate] = []
        self.zero, self.one = self.add(Gate(0, ())), self.add(Gate(1, ()))

    def add(self, gate: Gate) -> int:
        self.gates.append(gate)
        return self.literals + len(self.gates) - 1

    def lookup(self, function: Callable[..., int], inputs: Sequence[int]) -> Number:
        """The number that a function gives for up to four bits."""
        rows = range(2 ** len(inputs))
        values = [int(function(*(row >> i & 1 for i in range(len(inputs))))) for row in rows]
        tables = (
            sum((value >> place & 1) << row for row, value in enumerate(values))
            for place in range(max(1, max(values).bit_length()))
        )
        return [self.add(Gate(table, tuple(inputs))) for table in tables]

    def constant(self, value: int) -> Number:
        return [
            self.one if value >> place & 1 else self.zero for place in range(value.bit_length())
        ]

    def plus(self, first: Number, second: Number, carry: int | None = None) -> Number:
        total, carry = [], self.zero if carry is None else carry
        for pair in zip_longest(first, second, fillvalue=self.zero):
            bit, carry = self.lookup(lambda *bits: sum(bits), [*pair, carry])
            total.append(bit)
        return [*total, carry]

    def greater(self, first: Number, second: Number) -> int:
        result = self.zero
        for pair in zip_longest(first, second, fillvalue=self.zero):
            (result,) = self.lookup(lambda a, b, below: a + below > b, [*pair, result])
        return result

    def either(self, choice: int, if_zero: Number, if_one: Number) -> Number:
        pairs = zip_longest(if_zero, if_one, fillvalue=self.zero)
        return [self.lookup(lambda a, b, c: b if c else a, [*pair, choice])[0] for pair in pairs]

    def count(self, bits: Sequence[int]) -> Number:
        if len(bits) <= 4:
            return self.lookup(lambda *bits: sum(bits), bits)
        half = len(bits) // 2
        total = self.plus(self.count(bits[:half]), self.count(bits[half:-1]), bits[-1])
        return total[: len(bits).bit_length()]

    def majority(self, bits: Sequence[int]) -> int:
        return self.greater(self.count(bits), self.constant(len(bits) // 2))


class _Stretch(NamedTuple):
    """Some levels in a row, each with the step that leaves it."""

    ups: Number
    """How many of the steps lead nearer to the word."""
    lead: Number
    """How much nearer the best level is than the first."""
    best: Number


def nearest_level(circuit: Circuit, code: Code, word: Sequence[int]) -> Number:
    """The level whose word is nearest, and the lowest such level on a tie.

    Each step of the walk flips one bit, so it leads one nearer to the word or one farther. Only
    these changes are added up, in a knock-out, which takes far less than a distance for each level.
    """
    steps = [
        circuit.add(Gate(0b10 if code[level + 1, bit] else 0b01, (word[bit],)))
        for level, bit in np.argwhere(np.diff(code, axis=0))
    ]
    return _stretch(circuit, [*steps, circuit.zero]).best


def _stretch(circuit: Circuit, steps: list[int]) -> _Stretch:
    if len(steps) <= 4:

        def leads(ups: Sequence[int]) -> list[int]:
            return [2 * sum(ups[:level]) - level for level in range(len(steps))]

        return _Stretch(
            circuit.count(steps),
            circuit.lookup(lambda *ups: max(leads(ups)), steps[:-1]),
            circuit.lookup(lambda *ups: leads(ups).index(max(leads(ups))), steps[:-1]),
        )
    width = (len(steps) - 1).bit_length()
    half = 2 ** (width - 1)
    low, high = _stretch(circuit, steps[:half]), _stretch(circuit, steps[half:])
    # Both leads are raised by `half`, since the way to the higher half may lead farther.
    challenger = circuit.plus([circuit.zero, *low.ups], high.lead)[: width + 1]
    upset = circuit.greater(challenger, [*low.lead, circuit.one])
    lowered = circuit.plus(challenger, circuit.constant(half))[:width]
    return _Stretch(
        circuit.plus(low.ups, high.ups)[: len(steps).bit_length()],
        circuit.either(upset, low.lead, lowered),
        [*circuit.either(upset, low.best, high.best), upset],
    )


def assemble(
    voters: Sequence[Sequence[Tree | bool]],
    coder: Coder,
    code: Code,
    encoder: Encoder,
    target: Target,
) -> Forest:
    """The forest in which `voters[bit]`, an odd number of trees or constants, vote on that bit."""
    circuit = Circuit(len(coder.literals))

    @cache
    def input_bit(index: int) -> int:
        return reduce(lambda *pair: circuit.add(Gate(0b0110, pair)), coder.bits[index])

    def output(tree: Tree | bool) -> int:
        if isinstance(tree, bool):
            return circuit.one if tree else circuit.zero
        first = len(coder.bits)
        made: list[int] = []
        for *inputs, table in packed(tree, first).tolist():
            sources = (input_bit(i) if i < first else made[i - first] for i in inputs)
            made.append(circuit.add(Gate(table, tuple(sources))))
        return made[-1]

    outputs = [[output(tree) for tree in trees] for trees in voters]
    if isinstance(target, Classes):
        # Less a constant, the score is how many trees agree with the class's word.
        votes = [Vote(tree, int(c), 1) for c, bit in np.argwhere(code) for tree in outputs[bit]]
        biases = (-(code.sum(axis=1) * len(voters[0]) // 2)).tolist()
    else:
        level = nearest_level(circuit, code, [circuit.majority(trees) for trees in outputs])
        votes, biases = [Vote(bit, 0, 2**place) for place, bit in enumerate(level)], [0]
    return Forest(
        encoder=encoder,
        target=target,
        literals=tuple(coder.literals),
        gates=tuple(circuit.gates),
        votes=tuple(votes),
        biases=tuple(biases),
    )
