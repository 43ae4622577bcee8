"""The machine's instructions, and how they lie in a word. docs/reloading.md lists them too."""

from enum import IntEnum
from typing import NamedTuple

from gatewood.rtl.lib.signals import index_bits

HEAD_BITS, TABLE_BITS = 6, 4
REACH = 31
"""The farthest that a test can jump."""
FIRST, INVERT = 1, 2
"""What a `TAKE` has in place of a table: whether it starts a code, and inverts its higher bit."""


class Op(IntEnum):
    """The head of a word. Signals a and b are bits 0 and 1 of an index into a table."""

    SET = 0
    """A class's total becomes a number."""
    VOTE = 1
    """It gains a number."""
    REPORT = 2
    """It goes to the answer."""
    FINISH = 3
    """So does the last class's, which ends the program."""
    STORE = 4
    """The next free signal becomes a table's entry."""
    COMPARE = 5
    """It becomes whether the code is at least a number."""
    TAKE = 6
    """Signals b and a are shifted into the code."""
    JUMP = 7
    """The program goes on a number of words further."""
    TEST = 32
    """It does so if a table's entry is 1. The head's other bits hold the distance."""


class Instruction(NamedTuple):
    op: Op
    number: int = 0
    table: int = 0
    signals: tuple[int, ...] = ()
    candidate: int | None = None


class Sizes(NamedTuple):
    """What a program needs of a machine, or what a machine holds."""

    instructions: int
    input_bits: int
    signals: int
    """Beside the input's bits."""
    field_bits: int
    classes: int
    """None, for a quantity."""
    total_bits: int
    beat_bits: int = 8
    """A byte, or all the input's bits."""

    @property
    def signal_bits(self) -> int:
        return index_bits(self.input_bits + self.signals)

    @property
    def class_bits(self) -> int:
        return index_bits(self.classes)

    @property
    def word_bits(self) -> int:
        return HEAD_BITS + max(
            TABLE_BITS + 2 * self.signal_bits,
            self.field_bits,
            self.class_bits + self.total_bits,
            index_bits(self.instructions),
        )

    def word(self, instruction: Instruction, input_bits: int) -> int:
        """`input_bits` are the model's own. Its other signals move up past the machine's."""
        op, number, table, signals, candidate = instruction
        if candidate is not None:
            operand = number % 2**self.total_bits << self.class_bits | candidate
        elif signals:
            a, b = (s + (self.input_bits - input_bits) * (s >= input_bits) for s in signals)
            operand = (b << self.signal_bits | a) << TABLE_BITS | table
        else:
            operand = number
        return operand << HEAD_BITS | op + number * (op == Op.TEST)
