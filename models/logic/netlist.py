"""The wiring plan of a feed-forward circuit, in the two things that an FPGA does cheaply.

A gate is any function of four bits and takes one LUT4. An adder takes one LUT4 for each bit that
it gives, on a carry chain. `rtl.lib` places the registers and builds the plan in MyHDL.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import TypeAlias

Bit: TypeAlias = int
"""The number of a wire."""
ZERO, ONE = 0, 1
GATE_INPUTS = 4


@dataclass(frozen=True)
class Gate:
    """Input i is bit i of an index into `table`."""

    table: int
    inputs: tuple[Bit, ...]


@dataclass(frozen=True)
class Adder:
    """Gives left + right + carry. The operands are equally long, lowest bit first."""

    left: tuple[Bit, ...]
    right: tuple[Bit, ...]
    carry: Bit

    @property
    def inputs(self) -> tuple[Bit, ...]:
        return (*self.left, *self.right, self.carry)


@dataclass(frozen=True)
class Chain(Adder):
    """An adder that has a carry chain to itself. It may leave out its carry's bit."""


Cell: TypeAlias = Gate | Adder
Placed: TypeAlias = tuple[Cell, Sequence[Bit]]
"""A cell with the wires that it drives."""

# The truth table of each of a gate's inputs, so that bitwise operators work on whole tables.
_PROJECTIONS = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)
_TRUE = 0xFFFF


@lru_cache(maxsize=1 << 14)
def _compose(table: int, operands: tuple[int, ...]) -> int:
    """The truth table of a gate whose inputs have the truth tables `operands`."""
    entries = [_TRUE * (table >> row & 1) for row in range(1 << len(operands))]
    for select in operands:
        pairs = iter(entries)
        entries = [low & ~select | next(pairs) & select for low in pairs]
    return entries[0]


def flipped(table: int, pin: int) -> int:
    """The truth table that gives the same from the complement of one input."""
    return (table & _PROJECTIONS[pin]) >> (1 << pin) | (table & ~_PROJECTIONS[pin]) << (1 << pin)


class Netlist:
    """Builds cells, folding constants and never building the same gate twice."""

    def __init__(self, input_bits: int, part: str = "logic") -> None:
        self.inputs = list(range(ONE + 1, ONE + 1 + input_bits))
        self.cells: list[Placed] = []
        """In an order of evaluation."""
        self.next_wire = ONE + 1 + input_bits
        self.depths = [0] * self.next_wire
        """For each wire, the most cells between it and an input."""
        self.gates: dict[Bit, Gate] = {}
        """The gate behind each wire that has one."""
        self._output_of: dict[Gate, Bit] = {}
        self._parts = [(ZERO, part)]

    def begin(self, part: str) -> None:
        """The cells built from now on belong to this part of the circuit, and bear its name."""
        self._parts.append((self.next_wire, part))

    def part_of(self, bit: Bit) -> str:
        return self._parts[bisect(self._parts, bit, key=itemgetter(0)) - 1][1]

    def needed(self, outputs: Sequence[Bit]) -> list[Placed]:
        """The cells that these wires depend on, in an order of evaluation."""
        needed, cells = set(outputs), []
        for cell, wires in reversed(self.cells):
            if not needed.isdisjoint(wires):
                needed.update(cell.inputs)
                cells.append((cell, wires))
        return cells[::-1]

    def gate(self, function: Callable[..., int], *bits: Bit) -> Bit:
        """A function of up to four bits, given as a Python function of zeros and ones."""
        rows = ([row >> i & 1 for i in range(len(bits))] for row in range(1 << len(bits)))
        return self.lookup(sum(bool(function(*row)) << i for i, row in enumerate(rows)), bits)

    def lookup(self, table: int, bits: Sequence[Bit]) -> Bit:
        """A function of up to four bits, given as a truth table."""
        gate = self._simplest(table, bits)
        if not gate.inputs:
            return gate.table
        if len(gate.inputs) == 1 and gate.table == 0b10:
            return gate.inputs[0]
        if gate not in self._output_of:
            (output,) = self._place(gate, 1)
            self._output_of[gate], self.gates[output] = output, gate
        return self._output_of[gate]

    def invert(self, bit: Bit) -> Bit:
        return self.lookup(0b01, [bit])

    def add(self, left: Sequence[Bit], right: Sequence[Bit], carry: Bit = ZERO) -> list[Bit]:
        """The bits of left + right + carry: one more than each operand has."""
        if len(left) == 1:
            bits = left[0], right[0], carry
            return [self.lookup(0b10010110, bits), self.lookup(0b11101000, bits)]
        return list(self._place(Adder(tuple(left), tuple(right), carry), len(left) + 1))

    def with_cells(self, cells: list[Placed]) -> "Netlist":
        """The same wires, driven by other cells. It is only to be scheduled."""
        other = copy(self)
        other.cells, other._parts = cells, list(self._parts)
        return other

    def new_wires(self, count: int) -> range:
        self.next_wire += count
        return range(self.next_wire - count, self.next_wire)

    def _place(self, cell: Cell, width: int) -> range:
        outputs = self.new_wires(width)
        self.depths += [1 + max(self.depths[bit] for bit in cell.inputs)] * width
        self.cells.append((cell, outputs))
        return outputs

    def _simplest(self, table: int, bits: Sequence[Bit]) -> Gate:
        """The gate that takes in those gates before it for which it has room.

        Synthesis cannot do this where a register comes to lie between the two.
        """
        read = set(bits) - {ZERO, ONE}
        for bit in sorted(read):
            if before := self.gates.get(bit):
                merged = read - {bit} | set(before.inputs)
                read = merged if len(merged) <= GATE_INPUTS else read

        def table_over(inputs: Sequence[Bit]) -> int:
            known = dict.fromkeys([ZERO, *read], 0) | {ONE: _TRUE}
            known.update(zip(inputs, _PROJECTIONS, strict=False))

            def table_of(bit: Bit) -> int:
                if bit in known:
                    return known[bit]
                gate = self.gates[bit]
                return _compose(gate.table, tuple(map(table_of, gate.inputs)))

            return _compose(table, tuple(map(table_of, bits)))

        whole = table_over(sorted(read))
        inputs = tuple(
            bit
            for i, bit in enumerate(sorted(read))
            if (whole & _PROJECTIONS[i]) >> (1 << i) != whole & ~_PROJECTIONS[i]
        )
        whole = whole if len(inputs) == len(read) else table_over(inputs)
        return Gate(whole & (1 << (1 << len(inputs))) - 1, inputs)
