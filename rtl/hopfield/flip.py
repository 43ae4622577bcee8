"""The flip-driven engine: weights in block RAM, fields in registers, work only on flips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from myhdl import Constant, Signal, always, always_comb, block, concat, enum, intbv, modbv

from gatewood.models.hopfield.golden import STATUS_BITS, Hopfield
from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.rtl.core import Port
from gatewood.rtl.hopfield.descent import Course
from gatewood.rtl.hopfield.lanes import MatrixLayout, Row, fields
from gatewood.rtl.hopfield.requests import Cut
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
from gatewood.rtl.hopfield.surest import SurestPlan, plan_surest, surest_unit
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.tables import Tables

Phase = enum("LOAD", "FILL", "RECALL", "ANSWER", encoding="one_hot")
QUICK_SEARCH_UNITS = 64
"""With more, comparing the fields with a threshold takes a clock of its own."""
COMPACT_SEARCH_UNITS, SHORT_PERIOD = 128, 4
"""With more units, in a clock of so few gates, the search is built for speed and not for size."""


@dataclass(frozen=True, kw_only=True)
class FlipCore(HopfieldCore):
    engine = "flip"
    layout: MatrixLayout
    search: Pipeline | SurestPlan

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        return named("flip", flip_engine(clk, rst, s_axis, m_axis, write, self))

    def details(self) -> dict[str, Any]:
        clocks = _flip_clocks(self.layout, self.search)
        return super().details() | {"lanes": self.layout.lanes, "clocks_per_flip": clocks}


def _flip_clocks(layout: MatrixLayout, search: Pipeline | SurestPlan) -> int:
    return layout.turns + 2 + (search.latency if isinstance(search, SurestPlan) else 1)


def _cuts(units: int, period: float) -> tuple[Cut, ...]:
    if units <= QUICK_SEARCH_UNITS:
        return ("picking",)
    fast = units > COMPACT_SEARCH_UNITS and period <= SHORT_PERIOD
    return "requests" if fast else "verdicts", "picking"


def plan_flip(
    memory: Hopfield,
    turns: int = 1,
    period: float = inf,
    room: MatrixLayout | None = None,
    scale: int = 1,
) -> FlipCore:
    """A reloadable core has the widths of `room`, and `scale` times the model's thresholds."""
    weights = tie_free(scale * memory.matrix())
    layout = replace(room or MatrixLayout.of(weights), turns=turns)
    search: Pipeline | SurestPlan
    if memory.thresholds:
        thresholds = Thresholds(scale * memory.thresholds.spacing, memory.thresholds.levels)
        search = plan_surest(memory.units, thresholds, *_cuts(memory.units, period))
        beside_flips = 6 + search.most_clocks
    else:
        search, beside_flips = plan_search(memory.units, memory.synchronous), 6
    # Every unit may be filled in, and each step may have as many flips.
    recall = (memory.max_steps + 1) * memory.units * _flip_clocks(layout, search) + beside_flips
    return FlipCore(
        model=memory,
        input=Port.for_word(memory.input_bits, 8),
        output=Port.for_word(memory.output_bits),
        latency=UNITS_IN_A_BYTE * turns + recall,
        interval=memory.units * turns + recall + 1,
        layout=layout,
        tables=Tables([layout.table(weights)]),
        search=search,
    )


class _Move:
    """What was chosen in the last clock. The search leaves no time to act on it at once."""

    def __init__(self, units: int) -> None:
        self.unit, self.high = unsigned(index_bits(units)), flag()
        self.taken, self.flipped, self.stepping = flag(), flag(), flag()
        self.filling_in = flag()
        """This alone is of the present clock: the fields are those of the cue's known units."""


@block
def _in_turn(
    clk: Wire, cue: Cue, move: _Move, search: Search, outcome: Outcome, core: FlipCore
) -> Logic:
    """The state and the search, for a memory whose steps go through the units in their order."""
    units, synchronous = core.model.units, core.model.synchronous
    later = unsigned(units)
    ahead_at_first = Constant(intbv(2**units - 1 if synchronous else 0)[units:])

    @always(clk.posedge)
    def update() -> None:
        if move.filling_in:
            search.state.next = search.state | (search.wanted & search.pending)
        elif synchronous and move.stepping:
            search.state.next = search.wanted
        elif move.taken or move.flipped:
            search.state.next[move.unit] = move.high

        if cue.take:
            search.pending.next = concat(cue.hidden, search.pending[units:1])
        elif synchronous and move.stepping:
            search.pending.next = search.state ^ search.wanted
        elif move.flipped and not synchronous:
            search.pending.next = search.pending & later

        if move.taken:
            search.ahead.next = ahead_at_first
        elif move.flipped and (synchronous or search.begun):
            search.ahead.next = later

    return update, units_after(move.unit, later), next_unit(clk, search, outcome, core.search)


@block
def _surest_first(
    clk: Wire,
    cue: Cue,
    move: _Move,
    search: Search,
    outcome: Outcome,
    rings: Sequence[Wire],
    core: FlipCore,
) -> Logic:
    """The state and the search, for a memory with thresholds."""
    assert isinstance(core.search, SurestPlan)
    units, width = core.model.units, core.layout.field_bits
    course = Course(units, core.search.thresholds, cue.listening, fills=True)
    chosen, stays_allowed = unsigned(units), flag()
    halves = [ring(end, end - width + 1) for ring, end in core.layout.places(rings)]

    @always_comb
    def decode() -> None:
        one = modbv(0)[units:]
        one[0] = move.taken or move.flipped
        one[:] = one << move.unit
        chosen.next = one

    @always_comb
    def keep() -> None:
        if stays_allowed:
            course.kept.next = course.allowed | chosen
        else:
            course.kept.next = course.allowed & ~chosen

    @always(clk.posedge)
    def update() -> None:
        stays_allowed.next = cue.hidden if cue.listening else not course.filling
        state = modbv(0)[units:]
        state[:] = search.state
        if move.filling_in:
            state[:] = state | (search.wanted & course.allowed)
        if move.high:
            search.state.next = state | chosen
        else:
            search.state.next = state & ~chosen

    return (
        decode,
        keep,
        update,
        surest_unit(clk, search, course, halves, outcome, core.search),
    )


@block
def flip_engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None, core: FlipCore
) -> Logic:
    """Answers N x turns + (turns + 3) x flips + 6 clocks after a cue's first beat.

    A unit that is filled in counts as a flip. A flip reads the row, scales it, adds it in `turns`
    clocks and takes one more to search. Units that are set all at once have their rows added
    afterwards, one by one. A search for the surest unit takes the clocks of `surest_unit`.
    """
    units, turns, rings = core.model.units, core.layout.turns, core.layout.rings()
    cue, row, move, search, outcome = Cue(), Row(units), _Move(units), Search(units), Outcome()
    phase, status = Signal(Phase.LOAD), unsigned(STATUS_BITS)
    answering, clear, flipping = flag(), flag(), flag()
    loaded, last_unit = wrapping(index_bits(units)), units - 1
    # A single one moves down the timer, and the phase acts when it reaches the bottom.
    timer = unsigned(turns + 2, 1)
    after_load, after_row = 1 << turns - 1, 1 << turns + 1

    @always_comb
    def decide() -> None:
        cue.listening.next = phase == Phase.LOAD
        cue.take.next = phase == Phase.LOAD and timer[0] and cue.offered
        cue.last.next = loaded == last_unit
        move.filling_in.next = phase == Phase.FILL and timer[0]
        search.settled.next = phase == Phase.RECALL and timer[0]
        flipping.next = search.ready and (search.within_step or not outcome.stop)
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
        move.unit.next = row.unit
        move.high.next = row.high
        move.taken.next = cue.take
        move.flipped.next = flipping
        move.stepping.next = flipping and not search.within_step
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
                timer.next = after_row
        elif phase == Phase.FILL:
            phase.next = Phase.RECALL
        elif search.ready:
            timer.next = after_row
            status.next = outcome.status
            if not search.within_step:
                search.begun.next = True
            if not flipping:
                phase.next = Phase.ANSWER

    return (
        (decide, choose, sequence),
        cue_reader(clk, rst, s_axis, cue),
        fields(
            clk,
            rst,
            clear,
            search.begun,
            row,
            rings,
            search.wanted,
            core.layout,
            core.tables,
            write,
        ),
        _surest_first(clk, cue, move, search, outcome, rings, core)
        if core.model.thresholds
        else _in_turn(clk, cue, move, search, outcome, core),
        stop_check(clk, cue.listening, move.stepping, outcome, core.most_steps),
        whole_answer(answering, search.state, status, m_axis),
    )
