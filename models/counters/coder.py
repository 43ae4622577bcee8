"""The bits that the trees read, and the words that they are taught to give."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gatewood.models.counters.walks import Code, flipping_steps, random_walk
from gatewood.models.encoding.fields import Field, NumericField
from gatewood.models.forest.bitslice import Planes, plane_maker
from gatewood.models.forest.candidates import candidate_literals
from gatewood.models.forest.literals import Literal

INPUT_LEVELS = 16
LEAST_LEVELS_IN_ALL, MOST_LEVELS_IN_ALL = 256, 4096
"""A few fields get more levels each. Many get fewer, so that time and memory grow slowly."""
INPUT_FLIPS = 3
INPUT_ROOM, OUTPUT_ROOM = 4, 8
"""Bits of a word for each flip of its walk. With more, it more seldom turns back on itself."""


class Coder:
    """Thresholds cut each number into levels, and a random walk gives each level a word.

    So a bit of a word is the parity of the thresholds at which the walk flips it, or else the
    complement, which a leaf may take anyway. A category's bits are tests of its code.
    """

    def __init__(
        self, fields: Sequence[Field], codes: NDArray, labels: NDArray, rng: np.random.Generator
    ) -> None:
        in_all = min(max(INPUT_LEVELS * len(fields), LEAST_LEVELS_IN_ALL), MOST_LEVELS_IN_ALL)
        levels = max(2, in_all // len(fields))
        self.literals: list[Literal] = []
        self.bits: list[tuple[int, ...]] = []
        """For each bit, the literals of which it is the parity."""
        candidates = candidate_literals(fields, codes, labels, levels - 1)
        for index, group in groupby(candidates, lambda literal: literal.field):
            literals = list(group)
            bits: list[tuple[int, ...]] = [(step,) for step in range(len(literals))]
            if isinstance(fields[index], NumericField):
                literals.sort(key=lambda literal: literal.threshold)  # type: ignore[union-attr]
                length = INPUT_ROOM * INPUT_FLIPS * len(literals)
                walk = random_walk(len(literals) + 1, length, INPUT_FLIPS, rng)
                bits = [steps for steps in dict.fromkeys(flipping_steps(walk)) if steps]
            self.bits += [tuple(len(self.literals) + step for step in steps) for steps in bits]
            self.literals += literals

    def planes(self, codes: NDArray) -> Planes:
        literals = plane_maker(self.literals)(codes)
        return np.array([np.bitwise_xor.reduce(literals[list(bit)]) for bit in self.bits])


def class_code(classes: int) -> Code:
    """A bit for each class. Two classes need only one."""
    return np.eye(classes, dtype=bool)[:, int(classes == 2) :]


def level_code(levels: int, rng: np.random.Generator) -> Code:
    """A random walk of one flip a step, which is cheap to decode, less its constant bits."""
    walk = random_walk(levels, OUTPUT_ROOM * (levels - 1), 1, rng)
    return walk[:, np.diff(walk, axis=0).any(axis=0)]
