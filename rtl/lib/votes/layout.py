"""Where each vote lies in block RAM, and what adding them up takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import AnswerWord
from gatewood.rtl.lib.choice import CHOICE_CLOCKS
from gatewood.rtl.needs import BLOCK_SHAPES, SHALLOWEST_BLOCK_ROM

FEWEST_ROM_BITS = 4096
"""Yosys builds a smaller table from an ECP5's LUTs."""
BLOCK_COSTS = {"ice40": 64, "ecp5": 128}
"""What Yosys thinks that a block RAM is worth, where an input of a multiplexer is worth a half."""


@dataclass(frozen=True)
class VoteLayout:
    """The flags stand in `lanes` rings, which turn once for each class, a step a clock.

    The places that no tree takes hold flags that are always set, and whose votes are the biases.
    A turn's last step has no votes: it is the clock in which the score is compared and cleared.
    """

    votes: NDArray[np.int64]
    """By flag and class. None is negative."""
    lanes: int
    pipelined: bool
    family: str
    packed: bool = False
    """Whether the table ends with its last row. If not, its address counter needs no adder."""
    word: AnswerWord | None = None
    """The answer's fields, if it has more than the class."""

    @classmethod
    def of(
        cls,
        votes: NDArray,
        biases: Sequence[int],
        lanes: int,
        pipelined: bool,
        family: str,
        word: AnswerWord | None = None,
    ) -> Self:
        """What all classes gain alike changes no answer. How far a hopeless one trails changes only
        a score.
        """
        word = None if word is None or word.is_plain else word
        votes = votes - votes.min(axis=1, keepdims=True)
        top, lead = 2 ** int(votes.max(initial=1)).bit_length() - 1, max(biases)
        reaches = zip(biases, votes.sum(axis=0).tolist(), strict=True)
        starts = np.array([max(bias - lead, -reach - 1) for bias, reach in reaches])
        starts = np.array(biases) if word else starts
        starts -= starts.min()
        shares = starts - np.arange(0, max(1, starts.max()), top)[:, None]
        votes = np.concatenate([votes, shares.clip(0, top)])
        return cls(votes, lanes, pipelined, family, word=word)

    @property
    def classes(self) -> int:
        return self.votes.shape[1]

    @property
    def steps(self) -> int:
        return max(2, -(-len(self.votes) // self.lanes)) + 1

    @cached_property
    def vote_bits(self) -> int:
        return int(self.votes.max(initial=1)).bit_length()

    @cached_property
    def score_bits(self) -> int:
        return max(int(self.votes.sum(axis=0).max()).bit_length(), self.sum_bits(self.lanes))

    def sum_bits(self, lanes: int) -> int:
        return (lanes * (2**self.vote_bits - 1)).bit_length()

    @property
    def sum_clocks(self) -> int:
        """From a step's flags to the sum of its votes."""
        return 1 + (self.lanes - 1).bit_length()

    @property
    def rom_clocks(self) -> int:
        return 1 + self.pipelined

    @property
    def lead(self) -> int:
        """From a row's address to its sum."""
        return self.rom_clocks + self.sum_clocks

    @property
    def latency(self) -> int:
        """From the first address to the answer."""
        choosing = CHOICE_CLOCKS - 1 if self.word else self.pipelined
        return self.lead + self.classes * self.steps + choosing

    @property
    def row_bits(self) -> int:
        return self.lanes * self.vote_bits

    @property
    def depth(self) -> int:
        """The address runs on until the answer is given."""
        depth = max(self.latency + 2, SHALLOWEST_BLOCK_ROM, -(-FEWEST_ROM_BITS // self.row_bits))
        return depth if self.packed else 1 << (depth - 1).bit_length()

    @property
    def slices(self) -> list[range]:
        """A row's bits, by ROM. Left to itself, Yosys spends LUTs to save an ECP5's block RAMs."""
        if self.family == "ice40":
            return [range(self.row_bits)]
        widest = next((wide for deep, wide in BLOCK_SHAPES["ecp5"] if deep >= self.depth), 1)
        count = -(-self.row_bits // widest)
        return [
            range(*ends) for ends in pairwise(self.row_bits * i // count for i in range(count + 1))
        ]

    def place(self, flag: int) -> tuple[int, int]:
        """Its lane and step."""
        return divmod(flag, self.steps - 1)

    def rows(self) -> list[int]:
        """The votes of each class and step, with lane 0 lowest."""
        table = np.zeros((self.classes, self.steps, self.lanes), object)
        for flag, votes in enumerate(self.votes.tolist()):
            lane, step = self.place(flag)
            table[:, step, lane] = [vote << lane * self.vote_bits for vote in votes]
        return table.sum(axis=2).ravel().tolist()

    def blocks(self, family: str) -> tuple[int, int]:
        """The table's block RAMs, and the most banks between which a bit of a row is chosen."""
        counts, banks = zip(
            *(rom_blocks(self.depth, len(bits), family) for bits in self.slices), strict=True
        )
        return sum(counts), max(banks)


def rom_blocks(depth: int, width: int, family: str) -> tuple[int, int]:
    """The block RAMs and banks that Yosys chooses. Banks may share a block RAM."""
    banks = [(-(-depth // deep), wide) for deep, wide in BLOCK_SHAPES[family]]
    shapes = [(-(-count * width // wide), count) for count, wide in banks]
    return min(shapes, key=lambda shape: BLOCK_COSTS[family] * shape[0] + shape[1] * width / 2)
