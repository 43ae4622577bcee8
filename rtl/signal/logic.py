"""The logic engine: every filter, comparison and tree laid out, for a sample on each clock.

Nothing in it ever waits. Flags travel beside each sample, and enable the registers that remember.
A window's last sample is taken only when there is sure to be a place for its answer.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from myhdl import Constant, Signal, always, always_comb, block, intbv

from gatewood.models.errors import InputError
from gatewood.models.signal.bank import NO_REFERENCE, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.lfsr import lfsr, lfsr_bits, lfsr_states
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.schedule import stage_period
from gatewood.rtl.lib.signals import signed, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.lib.wires import delay, join, split
from gatewood.rtl.signal.filters import average, comb, countdown, envelope, line
from gatewood.rtl.signal.plan import Plan, longest_delays
from gatewood.rtl.signal.size import check_room, logic_luts, logic_needs
from gatewood.rtl.signal.steps import find_steps


@dataclass(frozen=True, kw_only=True)
class LogicSignalCore(Core):
    model: SignalForest
    plan: Plan
    counts_block_ram_apart = True

    @block
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        plan, bank, stages = self.plan, self.plan.model.bank, _Stages()
        taken, at_step, ends = flag(), flag(), stages.add(flag(), 0, rst)
        valid, stepping, closes = (stages.add(flag(n), 1, rst) for n in (False, False, True))
        signals = [stages.add(unsigned(bank.bits), clock) for clock in plan.clocks]
        results, totals = unsigned(len(bank.comparisons)), unsigned(sum(plan.total_bits))
        queue = [*(Stream(len(m_axis.tdata)) for _ in range(plan.slots)), m_axis]

        @always(clk.posedge)
        def follow() -> None:
            valid.next = taken and not rst
            closes.next = ends or rst

        @always_comb
        def find() -> None:
            stepping.next = valid and at_step

        return (
            follow,
            find,
            _admit(clk, rst, s_axis, m_axis, taken, ends, plan),
            find_steps(clk, closes, valid, at_step, bank),
            _bank(clk, s_axis.tdata, valid, closes, signals, stages, plan),
            _comparisons(clk, signals, results, stages, plan),
            _totals(clk, results, stepping, closes, totals, stages, plan),
            named("answer", pipelined(clk, totals, queue[0].tdata, plan.answering)),
            connect(stages.at(ends, plan.answer_clock), queue[0].tvalid),
            [_slot(clk, rst, *pair) for pair in pairwise(queue)],
            stages.registers(clk),
        )

    def details(self) -> dict[str, Any]:
        return {"engine": "logic", "planned_luts": logic_luts(self.plan)}


def plan_core(model: SignalForest, options: CoreOptions) -> LogicSignalCore:
    if options.reloadable or options.capacity:
        raise InputError("the logic engine has its model in its gates; add --engine stored")
    plan = Plan.of(model, stage_period(options))
    check_room(logic_needs(plan, options), options.board, "logic", reloadable=False)
    return LogicSignalCore(
        model=model,
        input=Port.for_word(model.input_bits, model.beat_bits),
        output=Port.for_word(model.output_bits),
        latency=plan.answer_clock + plan.slots,
        interval=model.bank.window,
        plan=plan,
    )


class _Stages:
    """Gives a wire at any clock after its own, counted from the beat."""

    def __init__(self) -> None:
        self._copies: dict[int, tuple[int, list[Wire], Wire]] = {}

    def add(self, wire: Wire, clock: int, clear: Wire = None) -> Wire:
        """`clear` gives every later copy the wire's first value."""
        self._copies[id(wire)] = clock, [wire], clear
        # A model need not read every channel, of which MyHDL would warn.
        wire.read = True
        return wire

    def at(self, wire: Wire, clock: int) -> Wire:
        own, copies, _ = self._copies[id(wire)]
        copies += [Signal(wire.val) for _ in range(own + len(copies), clock + 1)]
        return copies[clock - own]

    @block
    def registers(self, clk: Wire) -> Logic:
        """For all the copies that have been asked for."""
        chains = self._copies.values()
        return [delay(clk, *pair, 1, clear) for _, each, clear in chains for pair in pairwise(each)]


@block
def _bank(
    clk: Wire,
    beat: Wire,
    valid: Wire,
    closes: Wire,
    signals: list[Wire],
    stages: _Stages,
    plan: Plan,
) -> Logic:
    bank, bits, clocks = plan.model.bank, plan.model.bank.bits, plan.clocks
    channels, longest = unsigned(bits * len(bank.channels)), longest_delays(bank)
    pasts = {source: unsigned(bits * samples) for source, samples in longest.items()}
    reach = max([1, *longest.values()])
    to_come = stages.add(unsigned(reach, 2**reach - 1), 1)
    early = [stages.add(to_come(place), 1) for place in range(reach)]
    blocks = [
        named("scale", pipelined(clk, beat, channels, plan.scaling)),
        [*map(connect, split(channels, [bits] * len(bank.channels)), signals)],
        [line(clk, stages.at(valid, clocks[i]), signals[i], past) for i, past in pasts.items()],
        countdown(clk, closes, valid, to_come),
    ]
    for signal, (operation, first, second, amount) in enumerate(bank.filters, len(bank.channels)):
        clock = max(clocks[first], clocks[second])
        a, b, y = stages.at(signals[first], clock), signals[second], signals[signal]
        if operation == Operation.ENVELOPE:
            flags = (stages.at(wire, clock + 1) for wire in (valid, closes))
            blocks.append(envelope(clk, *flags, a, y, amount))
        elif operation == Operation.AVERAGE:
            flags = (stages.at(wire, clock) for wire in (valid, early[0]))
            blocks.append(average(clk, *flags, a, y, amount))
        else:
            stale = Constant(False)
            if amount:
                b = stages.add(pasts[second](bits * amount, bits * (amount - 1)), clocks[second])
                stale = stages.at(early[amount - 1], clock)
            subtracts = operation == Operation.DIFFERENCE
            blocks.append(comb(clk, stale, a, stages.at(b, clock), y, subtracts))
    return blocks


@block
def _comparisons(
    clk: Wire, signals: list[Wire], results: Wire, stages: _Stages, plan: Plan
) -> Logic:
    bits, blocks, operands = plan.logarithm_bits, [], []
    if plan.logged:
        envelopes = [stages.at(signals[signal], plan.logged_clock) for signal in plan.logged]
        logged, taken = unsigned(sum(map(len, envelopes))), unsigned(bits * len(envelopes))
        logs = dict(zip(plan.logged, split(taken, [bits] * len(envelopes)), strict=True))
        blocks.append(join(envelopes, logged))
        blocks.append(named("logarithm", pipelined(clk, logged, taken, plan.logarithms)))
    for signal, reference in plan.thresholds:
        operand = signals[signal]
        if reference != NO_REFERENCE:
            operand = stages.add(unsigned(bits + 1), plan.ratio_clock)
            blocks.append(_ratio(clk, logs[signal], logs[reference], operand))
        operands.append(stages.at(operand, plan.operand_clock))
    inputs = unsigned(sum(map(len, operands)))
    comparing = named("comparison", pipelined(clk, inputs, results, plan.comparing))
    return blocks, join(operands, inputs), comparing


@block
def _totals(
    clk: Wire, results: Wire, valid: Wire, closes: Wire, totals: Wire, stages: _Stages, plan: Plan
) -> Logic:
    """`valid` marks the steps."""
    clock, later = plan.history_clock, plan.model.bank.steps - 1
    history, to_come = unsigned(len(results) * plan.lags), unsigned(later, 2**later - 1)
    inputs, gains = unsigned(len(history) + later), unsigned(sum(plan.gain_bits))
    each_total = [unsigned(bits) for bits in plan.total_bits]
    flags = [stages.at(wire, plan.gain_clock) for wire in (closes, valid)]
    parts = zip(split(gains, plan.gain_bits), each_total, plan.bounds[0], strict=True)
    return (
        named("history", line(clk, stages.at(valid, clock - 1), results, history)),
        countdown(clk, stages.at(closes, clock), stages.at(valid, clock), to_come),
        join([history, to_come], inputs),
        named("tree", pipelined(clk, inputs, gains, plan.voting)),
        [_total(clk, *flags, gain, total, low - plan.floor) for gain, total, low in parts],
        join(each_total, totals),
    )


@block
def _admit(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, taken: Wire, ends: Wire, plan: Plan
) -> Logic:
    """A beat is `taken`, and `ends` its window, in the same clock."""
    window, slots = plan.model.bank.window, plan.slots
    place, owed = unsigned(lfsr_bits(window)), wrapping(slots.bit_length())
    last_but_one = lfsr_states(len(place), window - 1)[-1]
    is_last, ready, restart, paid = flag(), flag(), flag(), flag()

    @always_comb
    def decide() -> None:
        ready.next = not (is_last and owed == slots)
        paid.next = m_axis.tvalid and m_axis.tready

    @always_comb
    def handshake() -> None:
        s_axis.tready.next = ready
        taken.next = s_axis.tvalid and ready
        ends.next = s_axis.tvalid and ready and is_last
        restart.next = rst or is_last

    @always(clk.posedge)
    def count() -> None:
        if rst:
            is_last.next = False
            owed.next = 0
        else:
            if taken:
                is_last.next = place == last_but_one and not is_last
            if ends and not paid:
                owed.next = owed + 1
            elif paid and not ends:
                owed.next = owed - 1

    return decide, handshake, count, named("place", lfsr(clk, restart, taken, place))


@block
def _ratio(clk: Wire, log: Wire, reference: Wire, ratio: Wire) -> Logic:
    """In two's complement, a clock later."""
    bits, exact = len(ratio), signed(len(ratio))

    @always_comb
    def subtract() -> None:
        exact.next = log - reference

    @always(clk.posedge)
    def hold() -> None:
        ratio.next = exact[bits:]

    return subtract, hold


@block
def _total(clk: Wire, closes: Wire, valid: Wire, gain: Wire, total: Wire, start: int) -> Logic:
    """`total` is a window's in the clock after it `closes`."""
    so_far, more, first = (
        unsigned(len(total), start),
        wrapping(len(total)),
        Constant(intbv(start)[len(total) :]),
    )

    @always_comb
    def add() -> None:
        more.next = so_far + gain

    @always(clk.posedge)
    def accumulate() -> None:
        total.next = more
        if closes:
            so_far.next = first
        elif valid:
            so_far.next = more

    return add, accumulate


@block
def _slot(clk: Wire, rst: Wire, arriving: Stream, leaving: Stream) -> Logic:
    """Holds one answer, from the clock after it arrives."""
    data, full, free = unsigned(len(leaving.tdata)), flag(), flag()

    @always_comb
    def offer() -> None:
        free.next = leaving.tready or not full
        leaving.tvalid.next = full
        leaving.tdata.next = data

    @always(clk.posedge)
    def hold() -> None:
        full.next = not rst and (arriving.tvalid or not free)
        if free:
            data.next = arriving.tdata

    arriving.tready.read = True
    return offer, hold, connect(free, arriving.tready)
