"""The flip-driven engine's weights and fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from myhdl import ConcatSignal, always, always_comb, block, concat, intbv, modbv
from numpy.typing import NDArray

from gatewood.models.encoding.words import from_fields, to_ints
from gatewood.models.hopfield.rules import signed_bits
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.signals import index_bits, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.tables import Table, Tables, table_memory


@dataclass(frozen=True)
class MatrixLayout:
    """A row of weights is added in `turns` clocks, to `lanes` fields in each."""

    units: int
    weight_bits: int
    field_bits: int
    turns: int = 1

    @classmethod
    def of(cls, weights: NDArray) -> Self:
        weight_bits = signed_bits(weights)
        field_bits = 1 + int(np.abs(weights).sum(axis=1).max()).bit_length()
        return cls(len(weights), weight_bits, max(field_bits, weight_bits + 2))

    @classmethod
    def for_any(cls, units: int, weight_bits: int) -> Self:
        """With fields that hold the sum of any row of such weights."""
        largest_field = units * 2 ** (weight_bits - 1) - 1
        return cls(units, weight_bits, max(1 + largest_field.bit_length(), weight_bits + 2))

    @property
    def lanes(self) -> int:
        return -(-self.units // self.turns)

    @property
    def row_bits(self) -> int:
        """What is read in one turn."""
        return self.lanes * self.weight_bits

    def rings(self) -> tuple[Wire, ...]:
        """New registers for the fields: one for each lane, with a field for each turn."""
        return tuple(unsigned(self.turns * self.field_bits) for _ in range(self.lanes))

    def places(self, rings: Sequence[Wire]) -> Iterator[tuple[Wire, int]]:
        """Each unit's ring, and the position just above its field while no row is being added."""
        for unit in range(self.units):
            turn, lane = divmod(unit, self.lanes)
            yield rings[lane], (turn + 1) * self.field_bits

    def table(self, weights: NDArray) -> Table:
        """Entry `turn * units + unit` holds that turn's part of that unit's row."""
        padded = np.pad(weights, ((0, 0), (0, self.turns * self.lanes - self.units)))
        parts = np.vstack(np.hsplit(padded, self.turns))
        rows = tuple(to_ints(from_fields(parts, [self.weight_bits] * self.lanes)))
        # Between rows the address may be any number.
        return Table("weight", self.row_bits, 2 ** index_bits(len(rows)), rows)


class Row:
    """On `start`, the row of `unit` is to be added to the fields, or if not `high` taken off."""

    def __init__(self, units: int) -> None:
        self.start, self.high, self.unit = flag(), flag(), unsigned(index_bits(units))


class _Bus:
    """What reaches every lane."""

    def __init__(self, layout: MatrixLayout, clear: Wire, twice: Wire) -> None:
        self.weights, self.clear, self.twice = unsigned(layout.row_bits), clear, twice
        self.negate, self.carry, self.adding = flag(), flag(), flag()


@block
def _lane(clk: Wire, bus: _Bus, ring: Wire, lane: int, layout: MatrixLayout) -> Logic:
    """Adds its weight to the lowest field of `ring` two clocks later, and moves that to the top."""
    bits, width, ring_bits = layout.weight_bits, layout.field_bits, len(ring)
    low, high = lane * bits, (lane + 1) * bits
    operand = unsigned(bits + 1)
    extended = ConcatSignal(*[operand(bits)] * (width - bits - 1), operand)

    @always(clk.posedge)
    def accumulate() -> None:
        scaled = intbv(0)[bits + 1 :]
        total = modbv(0)[width:]
        turned = intbv(0)[ring_bits + width :]
        if bus.twice:
            scaled[:] = concat(bus.weights[high:low], False)
        else:
            scaled[:] = concat(bus.weights[high - 1], bus.weights[high:low])
        if bus.negate:
            operand.next = ~scaled
        else:
            operand.next = scaled
        if bus.clear:
            ring.next = 0
        elif bus.adding:
            total[:] = ring[width:] + extended + bus.carry
            turned[:] = concat(total, ring)
            ring.next = turned[ring_bits + width : width]

    return accumulate


@block
def _addresses(clk: Wire, row: Row, address: Wire, units: int) -> Logic:
    """Steps through the parts of a row, from the clock of its `start`."""
    first, following = widened(row.unit, len(address)), wrapping(len(address))

    @always_comb
    def choose() -> None:
        address.next = first if row.start else following

    @always(clk.posedge)
    def follow() -> None:
        following.next = address + units

    return choose, follow


@block
def fields(
    clk: Wire,
    rst: Wire,
    clear: Wire,
    twice: Wire,
    row: Row,
    rings: Sequence[Wire],
    wanted: Wire,
    layout: MatrixLayout,
    tables: Tables,
    write: WritePort | None,
) -> Logic:
    """Keeps the fields, negated, so that each sign bit is the value that its unit should have.

    A row may start every `turns` clocks, and shows in `wanted` `turns` + 2 clocks later. It counts
    double if `twice` is high after its start. `clear` must follow `rst` by a clock.
    """
    bus = _Bus(layout, clear, twice)
    turns_left, all_turns = unsigned(layout.turns), 2**layout.turns - 1
    signs = ConcatSignal(*reversed([ring(end - 1) for ring, end in layout.places(rings)]))
    parts = [_lane(clk, bus, ring, lane, layout) for lane, ring in enumerate(rings)]
    address = row.unit
    if layout.turns > 1:
        address = unsigned(index_bits(tables[0].depth))
        parts.append(_addresses(clk, row, address, layout.units))
    parts.append(table_memory(clk, address, bus.weights, tables, "weight", write))

    @always(clk.posedge)
    def follow() -> None:
        if rst:
            turns_left.next = 0
        elif row.start:
            turns_left.next = all_turns
        else:
            turns_left.next = turns_left >> 1
        if row.start:
            bus.negate.next = row.high
        bus.carry.next = bus.negate
        bus.adding.next = turns_left[0]

    @always_comb
    def connect() -> None:
        wanted.next = signs

    return parts, follow, connect
