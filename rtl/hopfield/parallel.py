"""The parallel engine: an update unit for each neuron, its weights folded into an adder tree."""

from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from math import inf
from typing import Any

from myhdl import ConcatSignal, Constant, Signal, always, always_comb, block, enum, intbv, modbv

from gatewood.models.hopfield.golden import STATUS_BITS, Hopfield
from gatewood.models.logic.arithmetic import offset_sum
from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.core import Port
from gatewood.rtl.hopfield.descent import Course
from gatewood.rtl.hopfield.requests import Cut
from gatewood.rtl.hopfield.search import Search, next_unit, plan_search, units_after
from gatewood.rtl.hopfield.shared import (
    HopfieldCore,
    Outcome,
    stop_check,
    tie_free,
    whole_answer,
)
from gatewood.rtl.hopfield.surest import SurestPlan, plan_surest, surest_unit
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.schedule import Pipeline, schedule
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned

Phase = enum("IDLE", "RAISE", "FILL", "RECALL", "ANSWER")
SHORT_PIPELINE = 2
"""Sums in so few stages mean a slow clock, in which a search for the surest unit fits whole."""


@dataclass(frozen=True, kw_only=True)
class ParallelCore(HopfieldCore):
    engine = "parallel"
    sums: Pipeline
    """From the state to each unit's sum, whose top bit is the value that the unit should have."""
    ends: tuple[int, ...]
    """The position just above each unit's sum."""
    filling: Pipeline
    """From two such sets of sums to the top bit of each unit's total."""
    search: Pipeline | SurestPlan | None
    """A synchronous memory needs none."""

    @block
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        return named("parallel", parallel_engine(clk, rst, s_axis, m_axis, self))

    def details(self) -> dict[str, Any]:
        name = "clocks_per_flip" if self.search else "clocks_per_step"
        return super().details() | {name: _round_clocks(self.sums, self.search)}


def _round_clocks(sums: Pipeline, search: Pipeline | SurestPlan | None) -> int:
    """From one change of the state to the next."""
    return sums.latency + 1 + (search.latency if isinstance(search, SurestPlan) else bool(search))


def plan_parallel(memory: Hopfield, period: float, most_stages: float = inf) -> ParallelCore:
    """Stages take `period` gate delays, or as many more as keeps them to `most_stages`."""
    netlist = Netlist(memory.units, "field")
    # With bits b in place of signs, the field 2 (row . b) - sum(row) is odd, and never zero.
    totals = [
        offset_sum(netlist, zip(netlist.inputs, row, strict=True), -(sum(row) + 1) // 2)
        for row in tie_free(memory.matrix()).tolist()
    ]
    outputs = [bit for total in totals for bit in total]
    schedules = (schedule(netlist, outputs, longer) for longer in count(period))
    sums = next(pipeline for pipeline in schedules if pipeline.latency <= most_stages)

    ends = tuple(accumulate(map(len, totals)))
    pairs = Netlist(2 * len(outputs), "fill")
    lowered, raised = pairs.inputs[: len(outputs)], pairs.inputs[len(outputs) :]
    carries = [pairs.add(lowered[a:b], raised[a:b])[-1] for a, b in pairwise((0, *ends))]
    filling = schedule(pairs, carries, inf)

    search: Pipeline | SurestPlan | None = None
    latency = sums.latency + filling.latency + 3
    if memory.thresholds:
        cuts: list[Cut] = ["picking"] if sums.latency > SHORT_PIPELINE else []
        search = plan_surest(memory.units, memory.thresholds, *cuts)
        latency += search.most_clocks
    elif not memory.synchronous:
        search = plan_search(memory.units, synchronous=False)
    rounds = 1 + memory.max_steps * (1 if memory.synchronous else memory.units)
    latency += rounds * _round_clocks(sums, search)
    return ParallelCore(
        model=memory,
        input=Port.for_word(memory.input_bits),
        output=Port.for_word(memory.output_bits),
        latency=latency,
        interval=latency + 1,
        sums=sums,
        ends=ends,
        filling=filling,
        search=search,
    )


@block
def _update_units(
    clk: Wire, state: Wire, sums: Wire, wanted: Wire, filled: Wire, core: ParallelCore
) -> Logic:
    """`sums` and `wanted` answer `state` after `sums.latency` clocks, and `filled` a clock later.

    The trees take no unknown input. But the field from the known units is the mean of two that
    they can find, with the unknown ones all low and all high. `filled` is the sign of that mean,
    over two successive states.
    """
    earlier = unsigned(len(sums))
    tops = ConcatSignal(*(sums(end - 1) for end in reversed(core.ends)))

    @always(clk.posedge)
    def delay() -> None:
        earlier.next = sums

    @always_comb
    def connect() -> None:
        wanted.next = tops

    return (
        (delay, connect),
        pipelined(clk, state, sums, core.sums),
        pipelined(clk, ConcatSignal(sums, earlier), filled, core.filling),
    )


@block
def _all_at_once(search: Search, outcome: Outcome, changed: Wire) -> Logic:
    """A synchronous step. Combinational."""

    @always_comb
    def step() -> None:
        changed.next = search.wanted
        search.ready.next = search.settled
        search.within_step.next = False
        outcome.moving.next = search.state != search.wanted
        outcome.repeats.next = search.begun and (search.state ^ search.wanted) == search.pending

    return step


@block
def _flipped(search: Search, changed: Wire) -> Logic:
    """The state after the flip that the search names. Combinational."""
    units = len(changed)
    # While the search settles it may name any number, and VHDL stops at an index out of range.
    numbers = 2 ** len(search.unit)

    @always_comb
    def flip() -> None:
        state = modbv(0)[numbers:]
        state[:] = search.state
        state[search.unit] = search.high
        changed.next = state[units:]

    return flip


@block
def _in_turn(
    clk: Wire, restart: Wire, changing: Wire, search: Search, outcome: Outcome, plan: Pipeline
) -> Logic:
    """The next flip in index order, a clock after `wanted`."""
    later = unsigned(len(search.state))

    @always(clk.posedge)
    def advance() -> None:
        if restart:
            search.ahead.next = 0
        elif changing:
            search.ahead.next = later

    return advance, units_after(search.unit, later), next_unit(clk, search, outcome, plan)


@block
def _surest_first(
    clk: Wire, restart: Wire, sums: Wire, search: Search, outcome: Outcome, core: ParallelCore
) -> Logic:
    """The next flip under thresholds, with the timing of `surest_unit`."""
    assert isinstance(core.search, SurestPlan)
    course = Course(core.model.units, core.search.thresholds, restart, fills=False)
    width = len(sums)
    below_tops = Constant(intbv(2**width - 1 - sum(1 << end - 1 for end in core.ends))[width:])
    negated = unsigned(width, int(below_tops))
    halves = [negated(end, start) for start, end in pairwise((0, *core.ends))]
    # This search does not read `begun`, of which MyHDL would warn.
    search.begun.read = True

    @always_comb
    def negate() -> None:
        negated.next = sums ^ below_tops

    @always_comb
    def keep() -> None:
        if course.marking:
            course.kept.next = 0
        else:
            course.kept.next = course.allowed

    return negate, keep, surest_unit(clk, search, course, halves, outcome, core.search)


@block
def parallel_engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, core: ParallelCore
) -> Logic:
    """Takes a cue in one beat. A synchronous step takes `sums.latency` + 1 clocks, a flip + 2.

    It takes as long again to find that the recall is over, and one clock to answer. Filling in, if
    any unit is unknown, takes `sums.latency` + 3. A search for the surest unit takes the clocks of
    `surest_unit`.
    """
    units, synchronous = core.model.units, core.model.synchronous
    search, outcome, sums = Search(units), Outcome(), unsigned(core.ends[-1])
    filled, changed, word = unsigned(units), unsigned(units), unsigned(len(s_axis.tdata))
    highs, hidden = (
        ConcatSignal(*(word(2 * unit + bit) for unit in reversed(range(units)))) for bit in (0, 1)
    )
    phase, status = Signal(Phase.IDLE), unsigned(STATUS_BITS)
    idle, answering, changing, stepping = flag(), flag(), flag(), flag()
    round_wait = core.sums.latency
    fill_wait = core.sums.latency + core.filling.latency
    timer = unsigned(fill_wait.bit_length())

    @always_comb
    def decide() -> None:
        search.settled.next = phase == Phase.RECALL and timer == 0
        changing.next = search.ready and (search.within_step or not outcome.stop)
        stepping.next = search.ready and not search.within_step
        idle.next = phase == Phase.IDLE
        s_axis.tready.next = phase == Phase.IDLE
        answering.next = phase == Phase.ANSWER

    @always_comb
    def copy() -> None:
        # MyHDL cannot take single bits of a port.
        word.next = s_axis.tdata

    @always(clk.posedge)
    def sequence() -> None:
        if rst or (answering and m_axis.tready):
            phase.next = Phase.IDLE
        elif idle:
            search.state.next = highs & ~hidden
            search.pending.next = hidden
            search.begun.next = False
            timer.next = round_wait
            if s_axis.tvalid:
                if hidden == 0:
                    phase.next = Phase.RECALL
                else:
                    phase.next = Phase.RAISE
        elif phase == Phase.RAISE:
            search.state.next = search.state | search.pending
            timer.next = fill_wait
            phase.next = Phase.FILL
        elif timer != 0:
            timer.next = timer - 1
        elif phase == Phase.FILL:
            search.state.next = search.state & (filled | ~search.pending)
            search.pending.next = 0
            timer.next = round_wait
            phase.next = Phase.RECALL
        elif changing:
            search.state.next = changed
            if synchronous:
                search.pending.next = search.state ^ changed
            search.begun.next = True
            timer.next = round_wait
        elif search.ready:
            status.next = outcome.status
            phase.next = Phase.ANSWER

    if core.search is None:
        stepper = _all_at_once(search, outcome, changed)
    elif isinstance(core.search, SurestPlan):
        stepper = _flipped(search, changed), _surest_first(clk, idle, sums, search, outcome, core)
    else:
        in_turn = _in_turn(clk, idle, changing, search, outcome, core.search)
        stepper = _flipped(search, changed), in_turn
    return (
        (decide, copy, sequence, stepper),
        _update_units(clk, search.state, sums, search.wanted, filled, core),
        stop_check(clk, idle, stepping, outcome, core.most_steps),
        whole_answer(answering, search.state, status, m_axis),
    )
