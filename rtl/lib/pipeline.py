"""A scheduled netlist in MyHDL.

MyHDL converts and simulates a few wide blocks far faster than a block for each gate. So a layer's
gates work side by side, each on its own bit of the same vectors.
"""

from collections.abc import Iterable, Iterator, Sequence

from myhdl import ConcatSignal, Constant, always, always_comb, block, intbv

from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Adder, Bit, Gate
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned

CHAIN_BITS = 12
"""Adders share a carry chain up to this length. Yosys gives no chain to a sum under five bits."""


class _Wiring:
    """Where each bit of the netlist is to be found in the stage that is being built."""

    def __init__(self) -> None:
        self._homes: dict[Bit, tuple[Wire, int]] = {}
        self._taps: dict[Bit, Wire] = {ZERO: False, ONE: True}

    def assign(self, bits: Iterable[Bit], vector: Wire) -> None:
        for place, bit in enumerate(bits):
            self._homes[bit] = vector, place
            self._taps.pop(bit, None)

    def drive(self, bits: Sequence[Bit], initial: int = 0) -> Wire:
        vector = unsigned(len(bits), initial)
        self.assign(bits, vector)
        return vector

    def gather(self, bits: Sequence[Bit]) -> Wire:
        for bit in bits:
            if bit not in self._taps:
                vector, place = self._homes[bit]
                self._taps[bit] = vector(place)
        if len(bits) == 1:
            return self._taps[bits[0]] if bits[0] > ONE else Constant(bits[0] == ONE)
        return ConcatSignal(*(self._taps[bit] for bit in reversed(bits)))


@block
def _gates(tables: Sequence[int], a: Wire, b: Wire, c: Wire, d: Wire, outputs: Wire) -> Logic:
    """Output i is the entry of table i that bit i of `a` to `d` numbers. Combinational."""
    width = len(tables)
    columns = (sum((table >> row & 1) << i for i, table in enumerate(tables)) for row in range(16))
    t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13, t14, t15 = (
        Constant(intbv(column)[width:]) for column in columns
    )

    @always_comb
    def look_up() -> None:
        # Variables make this a procedural block, which Icarus runs three times as fast.
        q0 = intbv(0)[width:]
        q1 = intbv(0)[width:]
        q2 = intbv(0)[width:]
        q3 = intbv(0)[width:]
        q0[:] = (t0 & ~a | t1 & a) & ~b | (t2 & ~a | t3 & a) & b
        q1[:] = (t4 & ~a | t5 & a) & ~b | (t6 & ~a | t7 & a) & b
        q2[:] = (t8 & ~a | t9 & a) & ~b | (t10 & ~a | t11 & a) & b
        q3[:] = (t12 & ~a | t13 & a) & ~b | (t14 & ~a | t15 & a) & b
        outputs.next = (q0 & ~c | q1 & c) & ~d | (q2 & ~c | q3 & c) & d

    return look_up


@block
def _add(left: Wire, right: Wire, carry: Wire, total: Wire) -> Logic:
    """Combinational."""

    @always_comb
    def add() -> None:
        total.next = left + right + carry

    return add


@block
def _register(clk: Wire, enable: Wire, value: Wire, held: Wire) -> Logic:
    """Takes `value` on each clock at which `enable` is high."""

    @always(clk.posedge)
    def hold() -> None:
        if enable:
            held.next = value

    return hold


@block
def _connect(source: Wire, destination: Wire) -> Logic:
    @always_comb
    def connect() -> None:
        destination.next = source

    return connect


@block
def _gate_layer(wiring: _Wiring, gates: Sequence[tuple[Gate, range]]) -> Logic:
    # A lone gate's block would wait on bits of other vectors, and Icarus leaves such a block stale
    # after a glitch. With a twin, which nothing reads, it waits on vectors of its own.
    gates = [*gates, *gates] if len(gates) == 1 else gates
    pins = zip(*((gate.inputs + (ZERO,) * 3)[:GATE_INPUTS] for gate, _ in gates), strict=True)
    inputs = [wiring.gather(bits) for bits in pins]
    tables, values = [gate.table for gate, _ in gates], [int(vector) for vector in inputs]
    # A simulator may not run a procedural block until an input changes, so it must start right.
    rows = (sum((v >> i & 1) << pin for pin, v in enumerate(values)) for i in range(len(gates)))
    initial = sum((tables[i] >> row & 1) << i for i, row in enumerate(rows))
    return _gates(tables, *inputs, wiring.drive([wires[0] for _, wires in gates], initial))


def _chains(adders: Sequence[tuple[Adder, range]]) -> Iterator[tuple[Adder, list[Bit]]]:
    """Join adders end to end.

    At a joint, both operands hold the upper adder's carry. That passes the carry up whatever comes
    from below, and the joint's sum is the lower adder's top bit.
    """
    chain, outputs = adders[0][0], list(adders[0][1])
    for adder, wires in adders[1:]:
        if len(outputs) + len(wires) > CHAIN_BITS:
            yield chain, outputs
            chain, outputs = adder, list(wires)
        else:
            left = (*chain.left, adder.carry, *adder.left)
            right = (*chain.right, adder.carry, *adder.right)
            chain, outputs = Adder(left, right, chain.carry), [*outputs, *wires]
    yield chain, outputs


@block
def _adder_layer(wiring: _Wiring, adders: Sequence[tuple[Adder, range]]) -> Logic:
    parts = []
    for chain, outputs in _chains(adders):
        operands = [wiring.gather(bits) for bits in (chain.left, chain.right, [chain.carry])]
        parts.append(_add(*operands, wiring.drive(outputs, sum(map(int, operands)))))
    return parts


@block
def pipelined(
    clk: Wire, inputs: Wire, outputs: Wire, pipeline: Pipeline, enables: Sequence[Wire] = ()
) -> Logic:
    """`outputs` answers `inputs` after `pipeline.latency` clocks. Each stage may have an enable."""
    enables = enables or [Constant(True)] * pipeline.latency
    wiring, copy = _Wiring(), unsigned(len(inputs))
    # MyHDL names a module's ports last, and would leave taps on a port with its former name.
    parts = [_connect(inputs, copy)]
    # A model with one answer for everything reads no input, of which MyHDL would warn.
    copy.read = True
    wiring.assign(pipeline.inputs, copy)
    for stage, enable in zip(pipeline.stages, enables, strict=True):
        for layer in stage.layers:
            if layer.gates:
                parts.append(_gate_layer(wiring, layer.gates))
            if layer.adders:
                parts.append(_adder_layer(wiring, layer.adders))
        if bits := stage.registered:
            parts.append(_register(clk, enable, wiring.gather(bits), wiring.drive(bits)))
    padding = [ZERO] * (len(outputs) - len(pipeline.outputs))
    return parts, _connect(wiring.gather(pipeline.outputs + padding), outputs)


@block
def _pace(clk: Wire, rst: Wire, answering: Wire, taken: Wire, advance: Wire) -> Logic:
    """`advance` falls a clock after an answer is not taken, and rises a clock after it is."""

    @always(clk.posedge)
    def pace() -> None:
        advance.next = rst or taken or (advance and not answering)

    return pace


@block
def streamed(clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, pipeline: Pipeline) -> Logic:
    """Takes a beat every clock and answers it `pipeline.latency` clocks later.

    An answer that meets a low `m_axis.tready` steps aside into a spare register. From the next
    clock until it is taken, the pipeline stands still and `s_axis.tready` is low. So the enable of
    every stage comes straight from a register, which a fast clock needs. Each group of stages has
    its own copy, and synthesis does not merge these, since each reads itself.
    """
    depth, width = pipeline.latency, len(m_axis.tdata)
    advance, answering, offering, occupied = flag(True), flag(), flag(), unsigned(depth)
    answer, spare = unsigned(width), unsigned(width)

    @always_comb
    def offer() -> None:
        answering.next = occupied[depth - 1]
        offering.next = occupied[depth - 1] or not advance
        m_axis.tdata.next = answer if advance else spare

    @always(clk.posedge)
    def follow() -> None:
        if rst:
            occupied.next = 0
        elif advance:
            occupied.next[0] = s_axis.tvalid
            for stage in range(1, depth):
                occupied.next[stage] = occupied[stage - 1]

    groups = pipeline.groups
    copies = [advance, *(flag(True) for _ in range(groups[0]))]
    paces = [_pace(clk, rst, answering, m_axis.tready, copy) for copy in copies]
    datapath = pipelined(clk, s_axis.tdata, answer, pipeline, [copies[group] for group in groups])
    ports = _connect(advance, s_axis.tready), _connect(offering, m_axis.tvalid)
    return offer, follow, paces, datapath, _register(clk, advance, answer, spare), ports
