"""The stored engine's memories: what they hold, how large they are, and the clocks they take."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gatewood.models.signal.bank import NO_REFERENCE, Comparison
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import Literal, Tree
from gatewood.rtl.lib.choice import CHOICE_CLOCKS
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.needs import BLOCK_SHAPES
from gatewood.rtl.reloading import depth_for
from gatewood.rtl.signal.program import (
    AMOUNT_BITS,
    LOGARITHM_BITS,
    OPCODE_BITS,
    SHIFT_BITS,
    Instruction,
    Opcode,
    Program,
    compile_bank,
    scaler_bits,
    signed_bits,
)
from gatewood.rtl.tables import Table, Tables

LEAST_SCALER_BITS, LEAST_VOTE_BITS, MOST_BIAS_TREES = 3, 4, 32
OVERRUN = 3
"""An address may run so far past the last word of its table."""


class Sizes(NamedTuple):
    """What a model needs, or a build holds."""

    instructions: int
    sample_instructions: int
    state_words: int
    comparisons: int
    literals: int
    trees: int
    lag_steps: int
    vote_bits: int
    threshold_bits: int
    scaler_bits: int


class Shape(NamedTuple):
    depth: int
    width: int

    @classmethod
    def of(cls, words: int, width: int) -> Self:
        """It fills an iCE40's block RAM, since Yosys would build a smaller memory from LUTs."""
        least = max((deep for deep, wide in BLOCK_SHAPES["ice40"] if wide >= width), default=0)
        return cls(depth_for(max(words, least)), width)


@dataclass(frozen=True)
class Layout:
    model: SignalForest
    """Its biases have become trees."""
    program: Program
    sizes: Sizes
    reloadable: bool = False

    @classmethod
    def of(cls, model: SignalForest, least_scaler_bits: int = 0) -> Self:
        """Just large enough for the model."""
        model = _without_biases(model)
        words, bank = model.source.words, model.bank
        width = max(scaler_bits(words, bank), least_scaler_bits, LEAST_SCALER_BITS)
        program = compile_bank(words, bank, width)
        thresholds = [each.target for each in program.instructions if each.opcode == Opcode.COMPARE]
        lags = [literal.lag for tree in model.trees for literal in tree.literals]
        sizes = Sizes(
            instructions=len(program.instructions),
            sample_instructions=program.sample_instructions,
            state_words=program.state_words,
            comparisons=len(bank.comparisons),
            literals=len(lags),
            trees=len(model.trees),
            lag_steps=max(lags),
            vote_bits=signed_bits(int(model.vote_table.min()), int(model.vote_table.max())),
            threshold_bits=signed_bits(*thresholds),
            scaler_bits=width,
        )
        return cls(model, program, sizes)

    @cached_property
    def has_offsets(self) -> bool:
        takes = (each for each in self.program.instructions if each.opcode == Opcode.TAKE)
        return self.reloadable or any(each.amount for each in takes)

    @cached_property
    def doubles(self) -> bool:
        return self.reloadable or Instruction(Opcode.DOUBLE) in self.program.instructions

    @cached_property
    def shift_bits(self) -> int:
        shifting = Opcode.MOVE, Opcode.COMPARE
        amounts = (each.amount for each in self.program.instructions if each.opcode in shifting)
        most = max(amount % 2**SHIFT_BITS for amount in amounts)
        return SHIFT_BITS if self.reloadable else index_bits(most + 1)

    @property
    def address_bits(self) -> int:
        return index_bits(self.memories["state"].depth)

    @property
    def target_bits(self) -> int:
        offset = self.has_offsets * self.sizes.scaler_bits - AMOUNT_BITS - self.address_bits
        return max(self.address_bits, self.sizes.threshold_bits, LOGARITHM_BITS + 1, offset)

    @property
    def pair_bits(self) -> int:
        """A word of the history holds the results of two comparisons."""
        return index_bits(-(-self.sizes.comparisons // 2))

    @property
    def lag_bits(self) -> int:
        """The history takes the next step's results while the trees read those before."""
        return (self.sizes.lag_steps + 1).bit_length()

    @property
    def step_bits(self) -> int:
        return max(index_bits(self.model.bank.steps), self.lag_bits)

    @property
    def count_bits(self) -> int:
        return self.model.bank.steps.bit_length()

    @cached_property
    def total_bits(self) -> int:
        model, sizes = self.model, self.sizes
        reach = sizes.trees * model.bank.steps << sizes.vote_bits - 1
        if not self.reloadable:
            counts = [tree.stop - tree.start for tree in model.trees]
            reach = int((counts @ abs(model.vote_table)).max())
        return max(signed_bits(reach), sizes.vote_bits + self.count_bits, model.target.width + 2)

    @cached_property
    def memories(self) -> dict[str, Shape]:
        """Those that a window writes."""
        return {
            "state": Shape.of(self.sizes.state_words, self.model.bank.bits),
            "history": Shape.of(2 ** (self.pair_bits + self.lag_bits), 2),
            "counts": Shape.of(self.sizes.trees + OVERRUN, self.count_bits),
        }

    @property
    def fields(self) -> dict[str, tuple[int, ...]]:
        """The widths of the fields in each table's word, from the lowest."""
        return {
            "program": (OPCODE_BITS, AMOUNT_BITS, self.address_bits, self.target_bits),
            "literals": (1, self.pair_bits, self.lag_bits, 1, 1),
            "trees": (self.step_bits, self.step_bits, 1),
            "votes": (self.sizes.vote_bits,),
        }

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Of the tables."""
        sizes, classes = self.sizes, len(self.model.biases)
        rests = (words + OVERRUN for words in (sizes.literals, sizes.trees, sizes.trees * classes))
        pairs = zip(self.fields.items(), (sizes.instructions, *rests), strict=True)
        return {name: Shape.of(words, sum(widths)) for (name, widths), words in pairs}

    def tables(self) -> Tables:
        model = self.model
        rows: dict[str, Iterable[Iterable[int]]] = {
            "literals": [
                (comparison % 2, comparison // 2, ~lag, value, place == len(tree.literals))
                for tree in model.trees
                for place, (comparison, lag, value) in enumerate(tree.literals, 1)
            ],
            "trees": [
                (tree.start, tree.stop - 1, place == len(model.trees))
                for place, tree in enumerate(model.trees, 1)
            ],
            "votes": model.vote_table.T.reshape(-1, 1).tolist(),
        }
        words = {name: [_packed(row, self.fields[name]) for row in rows[name]] for name in rows}
        # The machine idles on the first instruction, whose amount is a quantity's shift.
        program = [Instruction(Opcode.WAIT, model.shift), *self.program.instructions[1:]]
        words["program"] = [*map(self._word, program)]
        shapes = self.shapes.items()
        return Tables(Table(name, wide, deep, tuple(words[name])) for name, (deep, wide) in shapes)

    def _word(self, instruction: Instruction) -> int:
        opcode, amount, source, target = instruction
        widths, depth = self.fields["program"], self.memories["state"].depth
        if opcode == Opcode.TAKE:
            return _packed((opcode, amount), (OPCODE_BITS, sum(widths[1:])))
        target = target if opcode == Opcode.COMPARE else target % depth
        return _packed((opcode, amount, source % depth, target), widths)

    @property
    def beat_interval(self) -> int:
        """A step's sample waits for the trees of the step before, which run beside the filters."""
        least = 0 if self.reloadable else self._sample_clocks
        return max(self._step_clocks, self._tree_clocks - (self.model.bank.stride - 1) * least)

    @property
    def latency(self) -> int:
        return self.beat_interval - 1 + self._closing_clocks

    @property
    def interval(self) -> int:
        bank = self.model.bank
        between = self._step_clocks + (bank.stride - 1) * self._sample_clocks
        opening = bank.first_step * self._sample_clocks + self._step_clocks
        return opening + (bank.steps - 1) * max(between, self._tree_clocks) + self._closing_clocks

    @property
    def _sample_clocks(self) -> int:
        return self.sizes.sample_instructions + 2

    @property
    def _step_clocks(self) -> int:
        return self.sizes.instructions + 3

    @property
    def _tree_clocks(self) -> int:
        return self.sizes.literals + 3

    @property
    def _closing_clocks(self) -> int:
        votes = len(self.model.biases) * (self.sizes.trees * self.count_bits + 1)
        return self._tree_clocks + votes + CHOICE_CLOCKS


def _packed(fields: Iterable[int], widths: Iterable[int]) -> int:
    word = place = 0
    for field, width in zip(fields, widths, strict=False):
        word, place = word | field % 2**width << place, place + width
    return word


def _without_biases(model: SignalForest) -> SignalForest:
    """The same answers, with trees that always fire in place of the biases. There is at least one.

    What all classes gain alike changes nothing. How far a hopeless one trails changes only a score.
    """
    bank, left = model.bank, np.array(model.biases)
    if model.has_scores:
        if model.answer.is_plain:
            left = left.clip(left.max() - 1 - bank.steps * np.ptp(model.vote_table, axis=1).sum())
        left -= (left.min() + left.max()) // 2
    largest = int(abs(left).max()) // bank.steps // MOST_BIAS_TREES
    bits = signed_bits(int(model.vote_table.min(initial=0)), int(model.vote_table.max(initial=0)))
    top = 2 ** (max(bits, signed_bits(largest), LEAST_VOTE_BITS) - 1) - 1
    always, votes = (Literal(len(bank.comparisons), 0, 1),), []
    trees: list[Tree] = []
    while not trees or left.any():
        count = bank.steps if abs(left).max() > max(top, bank.steps) else 1
        share = ((left + count // 2) // count).clip(-top, top)
        left = left - count * share
        trees.append(Tree(0, count, always))
        votes.append(tuple(share.tolist()))
    holds = Comparison(0, NO_REFERENCE, -(2 ** (bank.bits - 1)))
    return replace(
        model,
        bank=replace(bank, comparisons=(*bank.comparisons, holds)),
        trees=(*model.trees, *trees),
        votes=(*model.votes, *votes),
        biases=(0,) * len(left),
    )
