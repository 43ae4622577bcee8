"""The core of a model made of layers: one unit at a time, and several of its inputs a clock."""

from dataclasses import dataclass, replace
from typing import Any

from myhdl import Constant, always, always_comb, block, concat, intbv

from gatewood.models.decision import AnswerWord
from gatewood.models.dense.golden import Dense
from gatewood.models.errors import InputError
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.dense.arithmetic import (
    PRODUCT_BITS,
    SHIFT_BITS,
    dot_product,
    unit_sums,
)
from gatewood.rtl.dense.capacity import capacity_of, largest_sum, layout_of
from gatewood.rtl.dense.content import tables_of
from gatewood.rtl.dense.layout import LaneLayout, choose_layout, shortfall, with_room
from gatewood.rtl.dense.loader import Bytes, loader, row_memory
from gatewood.rtl.lib.arithmetic import requantise
from gatewood.rtl.lib.choice import choose
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.signals import index_bits, signed, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.tables import Capacity, table_memory


@dataclass(frozen=True, kw_only=True)
class DenseCore(Core):
    model: Dense
    layout: LaneLayout
    total_bits: int
    answer: AnswerWord
    """The model's, but a reloadable map's has room for all the core's units."""
    dsps: int = 0
    """The board's DSP blocks that are to hold the multipliers."""

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        return engine(clk, rst, s_axis, m_axis, write, self)

    def details(self) -> dict[str, Any]:
        return {"lanes": self.layout.lanes, "dsps": self.dsps, "weights": self.model.shape.weights}


def plan_core(model: Dense, options: CoreOptions) -> DenseCore:
    if options.engine:
        raise InputError("a network or a map has one engine; leave out --engine")
    board, capacity = options.board, options.capacity
    if capacity is None:
        layout = _layout(model, options)
        capacity = capacity_of(model, layout) if options.reloadable else None
    core = _plan(model, layout_of(model, capacity) if capacity else layout, capacity)
    return replace(core, dsps=core.layout.lanes if board and board.dsps else 0)


def plan_lanes(model: Dense, lanes: int) -> DenseCore:
    return _plan(model, LaneLayout(model.shape, lanes))


def _layout(model: Dense, options: CoreOptions) -> LaneLayout:
    """A reloadable core has as much room for other models as the board leaves."""
    board, reloadable = options.board, options.reloadable
    for shape in (with_room(model.shape, share) for share in (1, 0.5) if reloadable):
        if not shortfall(shape, board, reloadable=True):
            break
    else:
        shape = model.shape
    if reason := shortfall(shape, board, reloadable=reloadable):
        raise InputError(
            f"this model {reason}. Train it again with --board, or choose a larger one"
        )
    quickest, luts = options.optimize == "latency", model.lut_budget
    return choose_layout(
        shape, board, luts, quickest=quickest, mhz=options.mhz, reloadable=reloadable
    )


def _plan(model: Dense, layout: LaneLayout, capacity: Capacity | None = None) -> DenseCore:
    shape, answer = layout.shape, model.answer
    sum_bits = int(capacity["sum_bits"]) if capacity else 1 + largest_sum(model).bit_length()
    total_bits = max(sum_bits, 2 + _dot_bits(layout.lanes))
    if answer.classes:
        answer = replace(answer, classes=shape.units[-1], index_bits=index_bits(shape.units[-1]))
    return DenseCore(
        model=model,
        input=Port(shape.beat_bits, shape.fields),
        output=Port.for_word(answer.bits),
        latency=layout.latency,
        interval=layout.interval,
        tables=tables_of(model, layout, total_bits),
        capacity=capacity,
        layout=layout,
        total_bits=total_bits,
        answer=answer,
    )


def _dot_bits(lanes: int) -> int:
    return PRODUCT_BITS + (lanes - 1).bit_length()


class _Schedule:
    """Where the engine reads, and what it knows of the reads that are still under way.

    Bit i of each history tells of the step that was taken i + 1 clocks ago.
    """

    def __init__(self, layout: LaneLayout) -> None:
        self.layer = wrapping(index_bits(len(layout.rows)))
        self.row, self.step = (
            wrapping(index_bits(sum(layout.rows))),
            wrapping(index_bits(sum(layout.steps))),
        )
        self.continues, self.unit_ends, self.layer_ends = (
            unsigned(layout.dot_clocks + 5) for _ in range(3)
        )


@block
def _sequencer(clk: Wire, restart: Wire, start: Wire, now: _Schedule, layout: LaneLayout) -> Logic:
    """From the clock after `start`, steps through every row of every unit of the next layer."""
    last_rows, last_steps, kept = layout.last_rows, layout.last_steps, len(now.continues) - 1
    first_row, last_row = unsigned(len(now.row)), unsigned(len(now.row))
    last_step, running, coming = unsigned(len(now.step)), flag(), wrapping(len(now.layer))

    @always(clk.posedge)
    def advance() -> None:
        continues = bool(running and now.row != first_row)
        unit_ends = bool(running and now.row == last_row)
        layer_ends = bool(running and now.step == last_step)
        now.continues.next = concat(now.continues[kept:], continues)
        now.unit_ends.next = concat(now.unit_ends[kept:], unit_ends)
        now.layer_ends.next = concat(now.layer_ends[kept:], layer_ends)
        if start:
            running.next = True
            coming.next = coming + 1
            now.layer.next = coming
            last_row.next = last_rows[int(coming)]
            last_step.next = last_steps[int(coming)]
            if coming != 0:
                now.step.next = now.step + 1
                now.row.next = now.row + 1
                first_row.next = now.row + 1
        elif layer_ends:
            running.next = False
        elif running:
            now.step.next = now.step + 1
            if unit_ends:
                now.row.next = first_row
            else:
                now.row.next = now.row + 1
        if restart:
            running.next = False
            coming.next = 0
            first_row.next = 0
            now.step.next = 0
            now.row.next = 0
            now.continues.next = 0
            now.unit_ends.next = 0
            now.layer_ends.next = 0

    return advance


@block
def _activation(
    clk: Wire,
    layer: Wire,
    total: Wire,
    shift: Wire,
    output: Wire,
    write: WritePort | None,
    core: DenseCore,
) -> Logic:
    """Takes three clocks. The tables of all hidden layers lie end to end."""
    count = len(core.layout.rows) - 1
    level, address = unsigned(8), unsigned(index_bits(count << 8))
    width = len(address)

    @always_comb
    def locate() -> None:
        both = intbv(0)[len(layer) + 8 :]
        both[:] = concat(layer, level)
        if layer < count:
            address.next = both[width:]
        else:
            address.next = 0

    table = table_memory(clk, address, output, core.tables, "activation", write)
    return locate, requantise(clk, total, shift, level), table


@block
def engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None, core: DenseCore
) -> Logic:
    """Answers `layout.latency` clocks after a word's last beat, and then takes the next word.

    Each layer waits for the one before it to leave the pipeline.
    """
    layout, tables, word = core.layout, core.tables, core.answer
    lanes, last_layer, units = layout.lanes, len(layout.rows) - 1, sum(layout.shape.units)
    dot, total, shift = signed(_dot_bits(lanes)), signed(core.total_bits), unsigned(SHIFT_BITS)
    unit, constants = wrapping(index_bits(units)), unsigned(len(total) + SHIFT_BITS)

    now, features, given = _Schedule(layout), Bytes(), Bytes()
    inputs, weights = unsigned(8 * lanes), unsigned(8 * lanes)
    output = unsigned(8) if last_layer else Constant(intbv(0)[8:])
    restart, stored, answering, final = flag(), flag(), flag(), flag()
    result, answer = unsigned(word.bits), unsigned(len(m_axis.tdata))
    padded = widened(result, len(answer))
    # The bits of a history that tell of `dot`, `total`, a level and a table's output.
    at_dot = layout.dot_clocks - 1
    at_total, at_level, at_output = at_dot + 2, at_dot + 4, at_dot + 5

    @always_comb
    def connect() -> None:
        restart.next = rst or (answering and m_axis.tready)
        final.next = now.layer == last_layer
        m_axis.tvalid.next = answering
        m_axis.tdata.next = answer

    @always_comb
    def route() -> None:
        given.valid.next = features.valid or (now.unit_ends[at_output] and not final)
        if features.valid:
            given.value.next = features.value
            given.last.next = features.last
        else:
            given.value.next = output
            given.last.next = now.layer_ends[at_output]

    @always(clk.posedge)
    def offer() -> None:
        if restart:
            answering.next = False
        elif final and now.layer_ends[at_level]:
            answering.next = True
            answer.next = padded

    marks = now.continues(at_dot), now.unit_ends(at_dot)
    parts = [
        loader(clk, restart, s_axis, features, layout, core.model.encoder.words, tables, write),
        row_memory(clk, restart, given, stored, now.row, inputs, sum(layout.rows)),
        _sequencer(clk, restart, stored, now, layout),
        table_memory(clk, now.step, weights, tables, "weight", write),
        dot_product(clk, inputs, weights, dot),
        unit_sums(clk, restart, dot, *marks, total, shift, unit, constants, units),
        table_memory(clk, unit, constants, tables, "bias", write),
    ]
    if last_layer:
        parts.append(_activation(clk, now.layer, total, shift, output, write, core))
    if not word.classes:
        parts.append(requantise(clk, total, shift, result))
    else:
        # With no hidden layer nothing reads the shift, of which MyHDL would warn.
        shift.read = True
        argmax = choose(clk, stored, now.unit_ends(at_total), total, result, flag(), word)
        parts.append(named("argmax", argmax))
    return connect, route, offer, parts
