"""A scheduled netlist in MyHDL.

MyHDL converts and simulates a few wide blocks far faster than a block for each gate. So a layer's
gates work side by side, each on its own bit of the same vectors.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import xor
from typing import Any

from myhdl import ConcatSignal, Constant, Signal, always, always_comb, block, intbv, modbv

from gatewood.models.logic.chains import Adders, joined
from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Adder, Bit, Chain, Gate
from gatewood.rtl.lib.registers import connect, register
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned

CHAIN_BITS = 12
"""Adders share a carry chain up to this length. Yosys gives no chain to a sum under five bits."""
FEWEST_SIDE_BY_SIDE = 5
"""Fewer gates take less HDL one by one. It must be above 1: Icarus leaves a procedural block that
waits on single bits of other vectors stale after a glitch."""


class _Wiring:
    """Where each bit of the netlist is to be found in the stage that is being built."""

    def __init__(self) -> None:
        self._homes: dict[Bit, tuple[Wire, int]] = {}

    def assign(self, bits: Iterable[Bit], vector: Wire) -> None:
        self._homes.update((bit, (vector, place)) for place, bit in enumerate(bits))

    def drive(self, bits: Sequence[Bit], initial: int = 0) -> Wire:
        vector = unsigned(len(bits), initial)
        self.assign(bits, vector)
        return vector

    def gather(self, bits: Sequence[Bit]) -> Wire:
        pieces = list(self._pieces(bits))
        if len(bits) == 1:
            return pieces[0] if bits[0] > ONE else Constant(bits[0] == ONE)
        if len(pieces) == 1:
            # A concatenation needs two parts.
            pieces = [*self._pieces(bits[:1]), *self._pieces(bits[1:])]
        return ConcatSignal(*reversed(pieces))

    def _pieces(self, bits: Sequence[Bit]) -> Iterator[Wire | str]:
        """Bits that already lie side by side are one slice, and so one line of HDL."""

        def origin(item: tuple[int, Bit]) -> tuple[int, int] | None:
            index, bit = item
            return (id(self._homes[bit][0]), self._homes[bit][1] - index) if bit > ONE else None

        for source, items in groupby(enumerate(bits), origin):
            run = [bit for _, bit in items]
            if source is None:
                yield "".join(map(str, reversed(run)))
            else:
                vector, low = self._homes[run[0]]
                yield vector(low) if len(run) == 1 else vector(low + len(run), low)


@block
def _gate(table: int, pins: Wire, out: Wire) -> Logic:
    """Combinational."""
    lut = Constant(intbv(table)[2 ** len(pins) :])

    @always_comb
    def look_up() -> None:
        out.next = lut[int(pins)]

    return look_up


@block
def _gates(tables: Sequence[int], a: Wire, b: Wire, c: Wire, d: Wire, out: Wire) -> Logic:
    """Output i is the entry of table i that bit i of `a` to `d` numbers. Combinational."""
    width = len(tables)
    rows = [sum((table >> row & 1) << i for i, table in enumerate(tables)) for row in range(16)]
    # For each value of d, c and b: the outputs while a is low, and those that a flips.
    t0, t1, t2, t3, t4, t5, t6, t7 = rows[::2]
    f0, f1, f2, f3, f4, f5, f6, f7 = map(xor, rows[::2], rows[1::2])

    @always_comb
    def luts() -> None:
        # A variable makes this a procedural block, which Icarus runs three times as fast.
        y = intbv(0)[width:]
        y[:] = (
            ((t0 ^ a & f0) & ~b | (t1 ^ a & f1) & b) & ~c
            | ((t2 ^ a & f2) & ~b | (t3 ^ a & f3) & b) & c
        ) & ~d | (
            ((t4 ^ a & f4) & ~b | (t5 ^ a & f5) & b) & ~c
            | ((t6 ^ a & f6) & ~b | (t7 ^ a & f7) & b) & c
        ) & d
        out.next = y

    return luts


@block
def _adder(a: Wire, b: Wire, carry: Wire, out: Wire) -> Logic:
    """Combinational."""

    @always_comb
    def add() -> None:
        out.next = a + b + carry

    return add


def _gate_ports(wiring: _Wiring, gate: Gate, wires: Sequence[Bit]) -> tuple[Any, ...]:
    pins = wiring.gather(gate.inputs)
    return gate.table, pins, wiring.drive(wires, gate.table >> int(pins) & 1)


def _gates_ports(wiring: _Wiring, gates: Sequence[tuple[Gate, Sequence[Bit]]]) -> tuple[Any, ...]:
    pins = zip(*((gate.inputs + (ZERO,) * 3)[:GATE_INPUTS] for gate, _ in gates), strict=True)
    inputs = [wiring.gather(bits) for bits in pins]
    tables, values = [gate.table for gate, _ in gates], [int(vector) for vector in inputs]
    # A simulator may not run a procedural block until an input changes, so it must start right.
    rows = (sum((v >> i & 1) << pin for pin, v in enumerate(values)) for i in range(len(gates)))
    initial = sum((tables[i] >> row & 1) << i for i, row in enumerate(rows))
    return tables, *inputs, wiring.drive([wires[0] for _, wires in gates], initial)


def _chains(adders: Adders) -> list[tuple[Adder, list[Bit]]]:
    groups: list[Adders] = []
    length = CHAIN_BITS
    for adder, wires in adders:
        length += len(wires)
        if length > CHAIN_BITS or isinstance(adder, Chain):
            groups.append([])
            length = len(wires)
        groups[-1].append((adder, wires))
    return [joined(group) for group in groups]


def _adder_ports(wiring: _Wiring, adder: Adder, outputs: Sequence[Bit]) -> tuple[Wire, ...]:
    operands = [wiring.gather(bits) for bits in (adder.left, adder.right, [adder.carry])]
    total = Signal(modbv(sum(map(int, operands)))[len(outputs) :])
    wiring.assign(outputs, total)
    return *operands, total


@block
def pipelined(
    clk: Wire, inputs: Wire, outputs: Wire, pipeline: Pipeline, enables: Sequence[Wire] = ()
) -> Logic:
    """`outputs` answers `inputs` after `pipeline.latency` clocks. Each stage may have an enable.

    Each block holds cells of one part of the netlist, and bears its name.
    """
    enables = enables or [Constant(True)] * pipeline.latency
    wiring, word, part_of = _Wiring(), unsigned(len(inputs)), pipeline.netlist.part_of
    # MyHDL names a module's ports last, and would leave taps on a port with its former name.
    blocks = [connect(inputs, word)]
    # A model with one answer for everything reads no input, of which MyHDL would warn.
    word.read = True
    wiring.assign(pipeline.netlist.inputs, word)
    for stage, enable in zip(pipeline.stages, enables, strict=True):
        for layer in stage.layers:
            for part, cells in groupby(layer.gates, lambda cell: part_of(cell[1][0])):
                if len(gates := list(cells)) >= FEWEST_SIDE_BY_SIDE:
                    blocks.append(named(part, _gates(*_gates_ports(wiring, gates))))
                else:
                    blocks += [named(part, _gate(*_gate_ports(wiring, *cell))) for cell in gates]
            for chain, sums in _chains(layer.adders):
                adder = _adder(*_adder_ports(wiring, chain, sums))
                blocks.append(named(f"{part_of(sums[0])}_add", adder))
        if bits := stage.registered:
            blocks.append(
                named("stage", register(clk, enable, wiring.gather(bits), wiring.drive(bits)))
            )
    padding = [ZERO] * (len(outputs) - len(pipeline.outputs))
    return blocks, connect(wiring.gather(pipeline.outputs + padding), outputs)


@block
def _stall(clk: Wire, rst: Wire, answering: Wire, taken: Wire, advance: Wire) -> Logic:
    """`advance` falls a clock after an answer is not taken, and rises a clock after it is."""

    @always(clk.posedge)
    def update() -> None:
        advance.next = rst or taken or (advance and not answering)

    return update


@block
def streamed(clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, pipeline: Pipeline) -> Logic:
    """Takes a beat every clock and answers it `pipeline.latency` clocks later.

    An answer that meets a low `m_axis.tready` steps aside into a spare register. From the next
    clock until it is taken, the pipeline stands still and `s_axis.tready` is low. So the enable of
    every stage comes straight from a register, which a fast clock needs. Each group of stages has
    its own copy, and synthesis does not merge these, since each reads itself.
    """
    depth, varying = pipeline.latency, _varying(pipeline)
    advance, answering, offering, occupied = flag(True), flag(), flag(), unsigned(depth)
    # A constant answer leaves these unread. MyHDL would warn of that, and refuse a single bit.
    width = len(varying) or 2
    answer, spare, offered = (unsigned(width) for _ in range(3))
    every_bit = 2**width - 1
    offered.read = True

    @always_comb
    def offer() -> None:
        answering.next = occupied[depth - 1]
        offering.next = occupied[depth - 1] or not advance
        # As a plain choice, Yosys would merge this with the spare register's, on a slow path.
        chosen = intbv(0)[width:]
        chosen[:] = every_bit if advance else 0
        offered.next = answer & chosen | spare & ~chosen

    @always(clk.posedge)
    def follow() -> None:
        if rst:
            occupied.next = 0
        elif advance:
            occupied.next[0] = s_axis.tvalid
            for stage in range(1, depth):
                occupied.next[stage] = occupied[stage - 1]

    groups, wiring = pipeline.groups, _Wiring()
    copies = [advance, *(flag(True) for _ in range(groups[0]))]
    stalls = [_stall(clk, rst, answering, m_axis.tready, copy) for copy in copies]
    enables = [copies[group] for group in groups]
    datapath = pipelined(clk, s_axis.tdata, answer, replace(pipeline, outputs=varying), enables)
    wiring.assign(varying, offered)
    word = wiring.gather(pipeline.outputs + [ZERO] * (len(m_axis.tdata) - len(pipeline.outputs)))
    ports = [(advance, s_axis.tready), (offering, m_axis.tvalid), (word, m_axis.tdata)]
    skid = named("skid", register(clk, advance, answer, spare))
    return offer, follow, stalls, named("input", datapath), skid, [connect(*each) for each in ports]


def handshake_luts(pipeline: Pipeline) -> int:
    """What `streamed` adds: one for `tvalid`, for each enable, and for each bit of the answer."""
    return 2 + pipeline.groups[0] + len(_varying(pipeline))


def _varying(pipeline: Pipeline) -> list[Bit]:
    """The outputs, without constants and repeats."""
    return [bit for bit in dict.fromkeys(pipeline.outputs) if bit > ONE]
