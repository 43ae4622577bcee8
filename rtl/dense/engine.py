"""The core of a model made of layers: one unit at a time, and several of its inputs a clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from myhdl import Constant, always, always_comb, block, concat, intbv

from gatewood.models.dense.golden import Dense, Layer
from gatewood.models.encoding.targets import Quantity
from gatewood.models.encoding.words import to_ints
from gatewood.models.errors import InputError
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.dense.arithmetic import (
    PRODUCT_BITS,
    SHIFT_BITS,
    dot_product,
    unit_sums,
)
from gatewood.rtl.dense.layout import LaneLayout, choose_layout, shortfall
from gatewood.rtl.dense.loader import Bytes, loader, row_memory
from gatewood.rtl.lib.arithmetic import requantise
from gatewood.rtl.lib.choice import choose
from gatewood.rtl.lib.memory import memory
from gatewood.rtl.lib.signals import index_bits, signed, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned


@dataclass(frozen=True, kw_only=True)
class DenseCore(Core):
    model: Dense
    layout: LaneLayout
    dsps: int = 0
    """The board's DSP blocks that are to hold the multipliers."""

    @block
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        return engine(clk, rst, s_axis, m_axis, self.model, self.layout)

    def details(self) -> dict[str, Any]:
        return {"lanes": self.layout.lanes, "dsps": self.dsps, "weights": self.layout.shape.weights}


def plan_core(model: Dense, options: CoreOptions) -> DenseCore:
    shape, board = model.shape, options.board
    if reason := shortfall(shape, board):
        raise InputError(
            f"this model {reason}. Train it again with --board, or choose a larger one"
        )
    quickest = options.optimize == "latency"
    lanes = choose_layout(shape, board, model.lut_budget, quickest=quickest, mhz=options.mhz).lanes
    return replace(plan_lanes(model, lanes), dsps=lanes if board and board.dsps else 0)


def plan_lanes(model: Dense, lanes: int) -> DenseCore:
    layout = LaneLayout(model.shape, lanes)
    return DenseCore(
        model=model,
        input=Port.for_word(model.input_bits, model.shape.beat_bits),
        output=Port.for_word(model.output_bits),
        latency=layout.latency,
        interval=layout.interval,
        layout=layout,
    )


def _weight_rows(layers: Sequence[Layer], lanes: int) -> list[int]:
    """Each weight lies in the lane in which `row_memory` leaves its input."""
    table = []
    for layer in layers:
        units, inputs = layer.weights.shape
        rows = np.zeros((units, -(-inputs // lanes), lanes), np.int8)
        for row, start in enumerate(range(0, inputs, lanes)):
            newest_first = layer.weights[:, start : start + lanes][:, ::-1]
            rows[:, row, : newest_first.shape[1]] = newest_first
        table += to_ints(rows.reshape(-1, lanes).view(np.uint8))
    return table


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
    clk: Wire, layer: Wire, total: Wire, shift: Wire, output: Wire, hidden: Sequence[Layer]
) -> Logic:
    """Takes three clocks. The tables of all hidden layers lie end to end."""
    table, count = np.concatenate([each.table for each in hidden]).tolist(), len(hidden)
    level, address = unsigned(8), unsigned(index_bits(len(table)))
    width = len(address)

    @always_comb
    def locate() -> None:
        both = intbv(0)[len(layer) + 8 :]
        both[:] = concat(layer, level)
        if layer < count:
            address.next = both[width:]
        else:
            address.next = 0

    rom = named("activation_rom", memory(clk, address, output, table))
    return locate, requantise(clk, total, shift, level), rom


@block
def engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, model: Dense, layout: LaneLayout
) -> Logic:
    """Answers `layout.latency` clocks after a word's last beat, and then takes the next word.

    Each layer waits for the one before it to leave the pipeline.
    """
    layers, lanes, last_layer = model.layers, layout.lanes, len(model.layers) - 1
    constants = [
        pair
        for each in layers
        for pair in zip(each.biases.tolist(), each.shifts.tolist(), strict=True)
    ]
    largest = max(2 * each.largest_dot() + int(np.abs(each.biases).max()) for each in layers)
    dot = signed(PRODUCT_BITS + (lanes - 1).bit_length())
    total, shift = signed(2 + max(largest.bit_length() - 1, len(dot))), unsigned(SHIFT_BITS)

    now, features, given = _Schedule(layout), Bytes(), Bytes()
    inputs, weights = unsigned(8 * lanes), unsigned(8 * lanes)
    output = unsigned(8) if last_layer else Constant(intbv(0)[8:])
    restart, stored, answering, final = flag(), flag(), flag(), flag()
    result, answer = unsigned(model.output_bits), unsigned(len(m_axis.tdata))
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

    parts = [
        loader(
            clk, restart, s_axis, features, layout.shape.fields, model.ramps, model.encoder.words
        ),
        row_memory(clk, restart, given, stored, now.row, inputs, sum(layout.rows)),
        _sequencer(clk, restart, stored, now, layout),
        named("weight_rom", memory(clk, now.step, weights, _weight_rows(layers, lanes))),
        dot_product(clk, inputs, weights, dot),
        unit_sums(
            clk, restart, dot, now.continues(at_dot), now.unit_ends(at_dot), total, shift, constants
        ),
    ]
    if last_layer:
        parts.append(_activation(clk, now.layer, total, shift, output, layers[:-1]))
    if isinstance(model.target, Quantity):
        parts.append(requantise(clk, total, shift, result))
    else:
        # With no hidden layer nothing reads the shift, of which MyHDL would warn.
        shift.read = True
        argmax = choose(clk, stored, now.unit_ends(at_total), total, result, flag(), model.answer)
        parts.append(named("argmax", argmax))
    return connect, route, offer, parts
