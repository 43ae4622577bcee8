"""A bank of filters as a program for the stored engine's one accumulator.

Signals lie in a memory that turns by one word for each sample, so what was written at an address
is found `d` samples later at that address less `d`. The memory is never cleared: an instruction
reads a zero in place of anything from before the window.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from gatewood.models.encoding.raw import Word
from gatewood.models.signal.bank import NO_REFERENCE, Bank, Comparison, Filter, Operation

OPCODE_BITS, AMOUNT_BITS, SHIFT_BITS = 3, 7, 4
LOGARITHM_BITS = 8
WRITE_CLOCKS = 3
"""A result can be read from memory by the third instruction after its own."""


class Opcode(IntEnum):
    """Those from `SUM` on write the accumulator to their target."""

    WAIT = 0
    END = 1
    """Ends the work on a sample. At a step, only if its amount is 1."""
    TAKE = 2
    """The scaler takes the next channel, and adds the bits above the opcode."""
    DOUBLE = 3
    """The scaler doubles its number, and notes an overflow."""
    COMPARE = 4
    """Loads the source, shifted down. Its target is such that comparing takes only additions."""
    SUM = 5
    DIFFERENCE = 6
    MOVE = 7


class Move(IntEnum):
    """The bits of a `MOVE`'s amount above its shift."""

    LOAD = 0
    INPUT = 1
    """From the scaler."""
    AVERAGE = 2
    """The accumulator less the source, shifted down."""
    ENVELOPE = 3
    """The same, with the accumulator's magnitude."""
    ADD = 4


class Compare(IntEnum):
    """The bits of a `COMPARE`'s amount above its shift."""

    LEVEL = 0
    """The target is the threshold, negated."""
    RATIO = 1
    """To the source of the instruction before. The target is the threshold less 1."""
    REFERENCE = 2
    """Has no result."""


class Instruction(NamedTuple):
    opcode: Opcode
    amount: int = 0
    source: int = 0
    target: int = 0


WAIT = Instruction(Opcode.WAIT)


class Program(NamedTuple):
    """It starts with a `WAIT`, on which the machine idles, and another follows each `END`."""

    instructions: list[Instruction]
    sample_instructions: int
    """Those that run for every sample."""
    state_words: int


def signed_bits(*numbers: int) -> int:
    return 1 + max(max(numbers), ~min(numbers)).bit_length()


def centred(words: Sequence[Word], bank: Bank) -> list[tuple[int, int]]:
    """Each channel's offset and shift, once its word is signed and filled up to the widest."""
    widest = max(word.bits for word in words)
    return [
        (offset - (word.low + word.high + 1) // 2 << widest - word.bits, shift - widest + word.bits)
        for word, (offset, shift) in zip(words, bank.channels, strict=True)
    ]


def scaler_bits(words: Sequence[Word], bank: Bank) -> int:
    """The scaler holds any sample less its offset. A signal is its highest bits."""
    half = 2 ** (max(word.bits for word in words) - 1)
    return max(
        max(signed_bits(-half - offset, half - 1 - offset), bank.bits - shift)
        for offset, shift in centred(words, bank)
    )


def compile_bank(words: Sequence[Word], bank: Bank, scaler_bits: int) -> Program:
    compiler = _Compiler()
    for signal, (offset, shift) in enumerate(centred(words, bank)):
        compiler.add_channel(signal, offset, shift - bank.bits + scaler_bits)
    for signal, each in enumerate(bank.filters, len(words)):
        compiler.add_filter(signal, each)
    compiler.lines += Instruction(Opcode.END), WAIT
    sample_instructions = len(compiler.lines)
    for comparison in bank.comparisons:
        compiler.add_comparison(comparison, bank.bits)
    compiler.lines += Instruction(Opcode.END, 1), WAIT
    state_words = compiler.allocate()
    return Program(compiler.lines, sample_instructions, state_words)


class _Compiler:
    def __init__(self) -> None:
        self.lines = [WAIT]
        self._writer: dict[int, int] = {}
        """The line that writes each signal."""
        self._reads: dict[int, tuple[int, int]] = {}
        """The signal and the delay, by line."""
        self._held = NO_REFERENCE

    def add_channel(self, signal: int, offset: int, doublings: int) -> None:
        self.lines.append(Instruction(Opcode.TAKE, -offset))
        self.lines += [Instruction(Opcode.DOUBLE)] * doublings
        self.lines.append(Instruction(Opcode.MOVE, Move.INPUT << SHIFT_BITS))
        self._finish(signal)

    def add_filter(self, signal: int, each: Filter) -> None:
        operation, first, second, amount = each
        if operation == Operation.SUM and not amount and second == self._held:
            first, second = second, first
        if first != self._held:
            self._read(Opcode.MOVE, Move.LOAD << SHIFT_BITS, first)
        if operation in (Operation.SUM, Operation.DIFFERENCE):
            self._read(Opcode[operation.name], amount, second, amount)
        else:
            self._read(Opcode.MOVE, Move[operation.name] << SHIFT_BITS | amount, signal, 1)
            self._read(Opcode.MOVE, Move.ADD << SHIFT_BITS, signal, 1)
        self._finish(signal)

    def add_comparison(self, comparison: Comparison, bits: int) -> None:
        signal, reference, threshold = comparison
        limit = 2 ** (bits - 1) if reference == NO_REFERENCE else 2**LOGARITHM_BITS - 1
        threshold = min(max(threshold, -limit), limit)
        if reference == NO_REFERENCE:
            # The table is spared a threshold's trailing zeros. A narrow signal needs a short shift.
            zeros = (threshold & -threshold or 1).bit_length() - 1
            shift = min(zeros, max(0, bits - LOGARITHM_BITS - 1), 2**SHIFT_BITS - 1)
            self._read(Opcode.COMPARE, shift, signal, target=-threshold >> shift)
        else:
            self._read(Opcode.COMPARE, Compare.REFERENCE << SHIFT_BITS, reference)
            self._read(Opcode.COMPARE, Compare.RATIO << SHIFT_BITS, signal, target=threshold - 1)

    def allocate(self) -> int:
        """Gives each result as many words as its longest delay, and returns their total.

        It takes one more only if its oldest word is read after the next result has been written.
        """
        oldest: dict[int, tuple[int, int]] = {}
        for line, (signal, delay) in self._reads.items():
            writer = self._writer[signal]
            oldest[writer] = max(oldest.get(writer, (0, 0)), (delay, line))
        lines, address = self.lines, 0
        writers = [line for line, each in enumerate(lines) if each.opcode >= Opcode.SUM]
        for writer, following in zip(writers, [*writers[1:], -1], strict=True):
            lines[writer] = Instruction(*lines[writer][:3], address)
            delay, reader = oldest.get(writer, (0, 0))
            address -= delay + (reader > following)
        for line, (signal, delay) in self._reads.items():
            opcode, amount, _, target = lines[line]
            source = lines[self._writer[signal]].target - delay
            lines[line] = Instruction(opcode, amount, source, target)
        return -address

    def _read(
        self, opcode: Opcode, amount: int, signal: int, delay: int = 0, target: int = 0
    ) -> None:
        if not delay:
            self.lines += [WAIT] * (self._writer[signal] + WRITE_CLOCKS - len(self.lines))
        self._reads[len(self.lines)] = signal, delay
        self.lines.append(Instruction(opcode, amount, 0, target))

    def _finish(self, signal: int) -> None:
        self._writer[signal], self._held = len(self.lines) - 1, signal
