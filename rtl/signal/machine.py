"""The stored engine's filters and comparisons: one instruction a clock, on one accumulator.

An instruction's source is addressed in the clock in which it is fetched. In the next it changes
the accumulator, and in the third that is written or compared. A result is out in the fourth.
"""

from math import inf

from myhdl import ConcatSignal, Constant, Signal, always, always_comb, block, concat, intbv, modbv

from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.schedule import schedule
from gatewood.rtl.lib.signals import signed, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.lib.wires import delay, join, split
from gatewood.rtl.signal.layout import Layout
from gatewood.rtl.signal.program import (
    AMOUNT_BITS,
    LOGARITHM_BITS,
    OPCODE_BITS,
    SHIFT_BITS,
    Compare,
    Move,
    Opcode,
)
from gatewood.rtl.signal.steps import find_steps, logarithm

# MyHDL converts plain numbers only.
WAIT, END, TAKE, DOUBLE, COMPARE, SUM, DIFFERENCE, MOVE = map(int, Opcode)
LOAD, INPUT, AVERAGE, ENVELOPE, ADD = map(int, Move)
LEVEL, RATIO, REFERENCE = map(int, Compare)


class Fetch:
    """The program's port, and the fields of its word."""

    def __init__(self, layout: Layout) -> None:
        self.address = wrapping(layout.sizes.instructions.bit_length())
        self.word = unsigned(layout.shapes["program"].width)
        self.opcode, self.amount, self.source, self.target = split(
            self.word, layout.fields["program"]
        )
        _, self.shift, self.mode = split(
            self.word, [OPCODE_BITS, SHIFT_BITS, AMOUNT_BITS - SHIFT_BITS]
        )


class Results:
    """The results of a step's comparisons, one after another from `rewind` on."""

    def __init__(self, layout: Layout) -> None:
        self.rewind, self.valid, self.holds = flag(), flag(), flag()
        self.step = Signal(modbv(-1, min=0, max=2**layout.step_bits))
        """The last that the trees have taken over, and at first -1."""
        self.complete, self.taken = flag(), flag()
        """The machine waits from the last result until the trees have taken the step over."""


@block
def machine(
    clk: Wire, restart: Wire, s_axis: Stream, fetch: Fetch, results: Results, layout: Layout
) -> Logic:
    """Takes a beat, and runs the program on it. After a window's last it waits for `restart`."""
    bank = layout.model.bank
    no_step, last_but_one = int(results.step), bank.steps - 2
    last_time = layout.memories["state"].depth - 1
    ready, first, young = flag(True), flag(True), flag(True)
    taken, running, ending, finished, at_step, stale = (flag() for _ in range(6))
    time = wrapping(layout.address_bits)
    scaled, source, accumulator = (unsigned(bank.bits) for _ in range(3))
    target = unsigned(layout.target_bits)

    @always_comb
    def handshake() -> None:
        s_axis.tready.next = ready
        taken.next = s_axis.tvalid and ready
        ending.next = running and fetch.opcode == END and (fetch.shift == 1 or not at_step)
        stale.next = young and time[AMOUNT_BITS:] < fetch.amount

    @always(clk.posedge)
    def sequence() -> None:
        running.next = not restart and (taken or (running and not ending))
        finished.next = not restart and ending
        if restart or ending or not running:
            fetch.address.next = 0
        else:
            fetch.address.next = fetch.address + 1
        if restart:
            ready.next = True
            results.complete.next = False
            results.step.next = no_step
        elif results.taken:
            ready.next = results.step != last_but_one
            results.complete.next = False
            results.step.next = results.step + 1
        elif finished:
            ready.next = not at_step
            results.complete.next = at_step
        elif taken:
            ready.next = False

    @always(clk.posedge)
    def age() -> None:
        if restart:
            time.next = 0
            first.next = True
            young.next = True
        elif finished:
            if time == last_time:
                time.next = 0
            else:
                time.next = time + 1
            first.next = False
            young.next = young and time[AMOUNT_BITS:] != 2**AMOUNT_BITS - 1

    return (
        handshake,
        sequence,
        age,
        find_steps(clk, restart, finished, at_step, bank),
        _scaler(clk, taken, s_axis, fetch, scaled, layout),
        named("target", delay(clk, fetch.target, target, 2)),
        _state(clk, time, fetch, source, target, accumulator, layout),
        _arithmetic(clk, first, stale, fetch, scaled, source, accumulator, layout.shift_bits),
        _comparator(clk, fetch, target, accumulator, results),
    )


@block
def _scaler(
    clk: Wire, taken: Wire, s_axis: Stream, fetch: Fetch, scaled: Wire, layout: Layout
) -> Logic:
    """`scaled` is a channel's signal a clock after its `INPUT` is fetched, and otherwise 0."""
    words, width, bits = layout.model.source.words, layout.sizes.scaler_bits, len(scaled)
    beat, widest, sign = unsigned(len(s_axis.tdata)), max(word.bits for word in words), width - 1
    samples, number = [unsigned(widest) for _ in words], wrapping(width)
    sample, head = signed(width), samples[0]
    take, double, overflow, doubles = flag(), flag(), flag(), Constant(layout.doubles)
    offset = Constant(intbv(0)[width:])
    if layout.has_offsets:
        offset = fetch.word(OPCODE_BITS + width, OPCODE_BITS)
    padded, lowest = ConcatSignal(number, "0" * bits), 2 ** (bits - 1)

    @always_comb
    def decode() -> None:
        beat.next = s_axis.tdata
        sample.next = head.signed()
        take.next = fetch.opcode == TAKE
        double.next = fetch.opcode == DOUBLE and doubles

    @always(clk.posedge)
    def scale() -> None:
        if take:
            number.next = sample[width:] + offset
            overflow.next = False
        elif double:
            number.next = concat(number[sign], number[sign - 1 :], False)
            overflow.next = overflow or number[sign] != number[sign - 1]
        if fetch.opcode != MOVE or fetch.mode != INPUT:
            scaled.next = 0
        elif not overflow:
            scaled.next = padded[width + bits : width]
        elif number[sign]:
            scaled.next = lowest
        else:
            scaled.next = lowest - 1

    fields = split(beat, [word.bits for word in words])
    queue = zip(words, fields, [*samples[1:], samples[-1]], samples, strict=True)
    return decode, scale, [_sample(clk, taken, take, word.signed, *rest) for word, *rest in queue]


@block
def _sample(
    clk: Wire, taken: Wire, take: Wire, is_signed: bool, field: Wire, behind: Wire, sample: Wire
) -> Logic:
    """Holds a channel's word as `centred` has it, and at each `take` that of the next channel."""
    width, padding, word = len(sample), len(sample) - len(field), unsigned(len(sample))
    middle = Constant(intbv((not is_signed) << width - 1)[width:])

    @always(clk.posedge)
    def hold() -> None:
        if taken:
            sample.next = word << padding ^ middle
        elif take:
            sample.next = behind

    return hold, connect(field, word)


@block
def _state(
    clk: Wire, time: Wire, fetch: Fetch, source: Wire, target: Wire, result: Wire, layout: Layout
) -> Logic:
    """The memory of the signals, which turns with `time`."""
    bits, depth, writes = layout.address_bits, layout.memories["state"].depth, flag()
    address, write = unsigned(bits), WritePort(flag(), unsigned(bits), result)

    @always_comb
    def decode() -> None:
        writes.next = fetch.opcode >= SUM

    return (
        decode,
        _turned(fetch.source, time, address, depth),
        _turned(target(bits, 0), time, write.address, depth),
        named("writes", delay(clk, writes, write.enable, 2)),
        named("state", memory(clk, address, source, [0] * depth, write)),
    )


@block
def _turned(place: Wire, time: Wire, address: Wire, depth: int) -> Logic:
    """(place + time) % depth. The depth's trailing zeros leave only a few bits to look up."""
    bits, low = len(address), (depth & -depth).bit_length() - 2
    total, high = unsigned(bits + 1), unsigned(bits - low)
    remainders = tuple(each % (depth >> low) for each in range(2 ** (bits + 1 - low)))

    @always_comb
    def add() -> None:
        total.next = place + time

    @always_comb
    def wrap() -> None:
        high.next = remainders[int(total[bits + 1 : low])]

    return add, wrap, join([total(low, 0), high], address)


@block
def _arithmetic(
    clk: Wire,
    first: Wire,
    stale: Wire,
    fetch: Fetch,
    scaled: Wire,
    source: Wire,
    result: Wire,
    shift_bits: int,
) -> Logic:
    """result = (left + right) >> shift. A `stale` source is from before the window."""
    bits, sign = len(result), len(result) - 1
    acts, keeps, rectifies, reads, subtracts = (flag() for _ in range(5))
    left, right, shift = unsigned(bits), unsigned(bits), wrapping(shift_bits)
    carried, total, shifted = wrapping(bits + 2), signed(bits + 1), signed(bits + 1)

    @always(clk.posedge)
    def decode() -> None:
        acts.next = fetch.opcode >= COMPARE
        rectifies.next = fetch.opcode == MOVE and fetch.mode == ENVELOPE
        shift.next = fetch.shift
        if fetch.opcode == SUM or fetch.opcode == DIFFERENCE:
            keeps.next = not stale
            reads.next = not stale
            subtracts.next = fetch.opcode == DIFFERENCE and not stale
            shift.next = 1
        elif fetch.opcode == MOVE and fetch.mode >= AVERAGE:
            keeps.next = True
            reads.next = not first
            subtracts.next = fetch.mode != ADD and not first
            if first and fetch.mode == AVERAGE:
                shift.next = 0
        else:
            keeps.next = False
            reads.next = fetch.opcode != MOVE or fetch.mode == LOAD
            subtracts.next = False

    @always_comb
    def choose() -> None:
        if not keeps:
            left.next = 0
        elif rectifies and result[sign]:
            left.next = ~result
        else:
            left.next = result
        if not reads:
            right.next = scaled
        elif subtracts:
            right.next = ~source
        else:
            right.next = source

    @always_comb
    def add() -> None:
        carried.next = concat(left[sign], left, subtracts) + concat(right[sign], right, subtracts)

    @always_comb
    def drop_carry() -> None:
        total.next = carried[bits + 2 : 1].signed()

    @always_comb
    def scale() -> None:
        shifted.next = total >> shift

    @always(clk.posedge)
    def accumulate() -> None:
        if acts:
            result.next = shifted[bits:]

    return decode, choose, add, drop_carry, scale, accumulate


@block
def _comparator(clk: Wire, fetch: Fetch, target: Wire, value: Wire, results: Results) -> Logic:
    """A ratio's reference is an instruction ahead, so its logarithm meets the ratio's threshold."""
    netlist = Netlist(len(value), "logarithm")
    pipeline = schedule(netlist, logarithm(netlist, netlist.inputs[:-1]), inf)
    top = LOGARITHM_BITS + 2
    log, debt, lead = unsigned(LOGARITHM_BITS), signed(top), signed(top + 1)
    margin = signed(max(len(value), len(target)) + 1)
    ends, compares, of_ratio, is_ratio, reaches = (flag() for _ in range(5))

    @always_comb
    def decode() -> None:
        ends.next = fetch.opcode == END
        compares.next = fetch.opcode == COMPARE and fetch.mode != REFERENCE
        of_ratio.next = fetch.mode == RATIO
        margin.next = value.signed() + target.signed()
        lead.next = log + debt

    @always(clk.posedge)
    def compare() -> None:
        reaches.next = not margin[len(margin) - 1]
        debt.next = ~(log + target[LOGARITHM_BITS + 1 :].signed())

    @always_comb
    def choose() -> None:
        if is_ratio:
            results.holds.next = not lead[top]
        else:
            results.holds.next = reaches

    late = (ends, results.rewind, 2), (compares, results.valid, 3), (of_ratio, is_ratio, 3)
    flags = [named("comparing", delay(clk, *each)) for each in late]
    return decode, compare, choose, flags, named("logarithm", pipelined(clk, value, log, pipeline))
