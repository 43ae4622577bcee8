"""The flip-driven engine: weights in block RAM, fields in registers, work only on flips."""

from dataclasses import dataclass, replace
from typing import Any

from myhdl import Constant, Signal, always, always_comb, block, concat, enum, intbv

from gatewood.models.hopfield.golden import STATUS_BITS, Hopfield
from gatewood.rtl.core import Port
from gatewood.rtl.hopfield.lanes import MatrixLayout, Row, fields
from gatewood.rtl.hopfield.search import Search, next_unit, plan_search, units_after
from gatewood.rtl.hopfield.shared import (
    UNITS_IN_A_BYTE,
    Cue,
    HopfieldCore,
    Outcome,
    cue_reader,
    stop_check,
    tie_free,
    whole_answer,
)
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.tables import Tables

Phase = enum("LOAD", "FILL", "RECALL", "ANSWER", encoding="one_hot")


@dataclass(frozen=True, kw_only=True)
class FlipCore(HopfieldCore):
    engine = "flip"
    layout: MatrixLayout
    search: Pipeline

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        return named("flip", flip_engine(clk, rst, s_axis, m_axis, write, self))

    def details(self) -> dict[str, Any]:
        layout = self.layout
        return super().details() | {"lanes": layout.lanes, "clocks_per_flip": layout.turns + 3}


def plan_flip(memory: Hopfield, turns: int = 1, room: MatrixLayout | None = None) -> FlipCore:
    """`room` has the widths of a reloadable core."""
    weights = tie_free(memory.matrix())
    layout = replace(room or MatrixLayout.of(weights), turns=turns)
    # Every unit may be filled in, and may flip in every step.
    recall = (memory.max_steps + 1) * memory.units * (turns + 3) + 6
    return FlipCore(
        model=memory,
        input=Port.for_word(memory.input_bits, 8),
        output=Port.for_word(memory.output_bits),
        latency=UNITS_IN_A_BYTE * turns + recall,
        interval=memory.units * turns + recall + 1,
        layout=layout,
        tables=Tables([layout.table(weights)]),
        search=plan_search(memory.units, memory.synchronous),
    )


@block
def flip_engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None, core: FlipCore
) -> Logic:
    """Answers N x turns + (turns + 3) x flips + 6 clocks after a cue's first beat.

    A unit that is filled in counts as a flip. A flip reads the row, scales it, adds it in `turns`
    clocks and takes one more to search. Units that are set all at once have their rows added
    afterwards, one by one.
    """
    units, turns, synchronous = core.model.units, core.layout.turns, core.model.synchronous
    cue, row, search, outcome = Cue(), Row(units), Search(units), Outcome()
    phase, status = Signal(Phase.LOAD), unsigned(STATUS_BITS)
    answering, clear, flipping = flag(), flag(), flag()
    loaded, last_unit = wrapping(index_bits(units)), units - 1
    # A single one moves down the timer, and the phase acts when it reaches the bottom.
    timer = unsigned(turns + 3, 1)
    after_load, after_last_load, after_flip = (1 << turns + wait for wait in (-1, 1, 2))
    after_fill = 1 << 1
    # What was chosen in the last clock. The search leaves no time to act on it at once.
    unit, high = unsigned(len(row.unit)), flag()
    taken, flipped, stepping = flag(), flag(), flag()
    later = unsigned(units)
    ahead_at_first = Constant(intbv(2**units - 1 if synchronous else 0)[units:])

    @always_comb
    def decide() -> None:
        cue.listening.next = phase == Phase.LOAD
        cue.take.next = phase == Phase.LOAD and timer[0] and cue.offered
        cue.last.next = loaded == last_unit
        flipping.next = (
            phase == Phase.RECALL and timer[0] and (search.within_step or not outcome.stop)
        )
        answering.next = phase == Phase.ANSWER

    @always_comb
    def choose() -> None:
        row.start.next = flipping or (cue.take and not cue.hidden)
        if phase == Phase.LOAD:
            row.unit.next = loaded
            row.high.next = cue.high
        else:
            row.unit.next = search.unit
            row.high.next = search.high

    @always(clk.posedge)
    def sequence() -> None:
        unit.next = row.unit
        high.next = row.high
        taken.next = cue.take
        flipped.next = flipping
        stepping.next = flipping and not search.within_step
        clear.next = rst or answering
        if rst or (answering and m_axis.tready):
            phase.next = Phase.LOAD
            timer.next = 1
            loaded.next = 0
            search.begun.next = False
        elif not timer[0]:
            timer.next = timer >> 1
        elif cue.take:
            loaded.next = loaded + 1
            timer.next = after_load
            if cue.last:
                phase.next = Phase.FILL
                timer.next = after_last_load
        elif phase == Phase.FILL:
            phase.next = Phase.RECALL
            timer.next = after_fill
        elif phase == Phase.RECALL:
            timer.next = after_flip
            status.next = outcome.status
            if not search.within_step:
                search.begun.next = True
            if not flipping:
                phase.next = Phase.ANSWER

    @always(clk.posedge)
    def update() -> None:
        if phase == Phase.FILL and timer[0]:
            search.state.next = search.state | (search.wanted & search.pending)
        elif synchronous and stepping:
            search.state.next = search.wanted
        elif taken or flipped:
            search.state.next[unit] = high

        if cue.take:
            search.pending.next = concat(cue.hidden, search.pending[units:1])
        elif synchronous and stepping:
            search.pending.next = search.state ^ search.wanted
        elif flipped and not synchronous:
            search.pending.next = search.pending & later

        if taken:
            search.ahead.next = ahead_at_first
        elif flipped and (synchronous or search.begun):
            search.ahead.next = later

    return (
        (decide, choose, sequence, update),
        cue_reader(clk, rst, s_axis, cue),
        fields(clk, rst, clear, search.begun, row, search.wanted, core.layout, core.tables, write),
        units_after(unit, later),
        next_unit(clk, search, outcome, core.search),
        stop_check(clk, cue.listening, stepping, outcome, core.model.max_steps),
        whole_answer(answering, search.state, status, m_axis),
    )
