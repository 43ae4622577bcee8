"""The block that sets a sensor up and reads it, on SPI or I2S."""

from collections.abc import Sequence
from fractions import Fraction

from myhdl import Signal, always, always_comb, block, concat, intbv

from gatewood.rtl.chip import Pins
from gatewood.rtl.lib.memory import memory
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.lib.wires import join
from gatewood.rtl.sensors.program import (
    DECIDE,
    DELIVER,
    KEEP,
    OVERRUN,
    PAUSE,
    READY,
    STEP_BITS,
    WANT_HIGH,
    WANT_LOW,
    Program,
)
from gatewood.rtl.sensors.windows import Samples


@block
def reader(
    clk: Wire,
    rst: Wire,
    pins: Pins,
    samples: Samples,
    program: Program,
    clocks: Sequence[int | None],
) -> Logic:
    """Offers each sample for a clock, once the part has settled. A gap comes at a clock of its own.

    Each bit of a sample is the one that arrives at that one of `clocks`, or else 0. A step sets the
    outputs at its start, and takes a bit with the clock's edge in its middle.
    """
    select, mosi, miso, sck = (pins[f"sensor_{pin}"] for pin in ("select", "mosi", "miso", "sck"))
    steps = [*program.opening, *program.waiting, *program.reading]
    loop, settle = len(program.opening), program.sensor.settle_samples
    idle, late = divmod(program.sensor.mode, 2)
    counter, step, action = unsigned(index_bits(len(steps))), unsigned(STEP_BITS), unsigned(4)
    width = max(2, len(program.kept))
    kept, unsettled = unsigned(width), unsigned(index_bits(settle + 1), settle)
    tick, middle, holding, pace, due = (flag() for _ in range(5))
    selected, away, wrong, ready, overrun = (flag() for _ in range(5))
    bits = {clock: kept(place) for place, clock in enumerate(reversed(program.kept))}
    parts = [
        memory(clk, counter, step, [step.code for step in steps]),
        _pulses(clk, holding, tick, program.half_clocks),
        _pulses(clk, rst, pace, program.sample_clocks),
        join([False if clock is None else bits[clock] for clock in clocks], samples.tdata),
    ]

    @always_comb
    def decode() -> None:
        action.next = step[STEP_BITS:3]
        holding.next = rst or (step[STEP_BITS:3] == PAUSE and not due)
        select.next = not selected
        sck.next = away != (idle == 1)

    @always(clk.posedge)
    def drive() -> None:
        if rst:
            middle.next = False
            selected.next = False
            away.next = False
            mosi.next = False
        elif tick:
            middle.next = not middle
            away.next = step[1] and middle != (late == 1)
            selected.next = step[0]
            mosi.next = step[2]

    @always(clk.posedge)
    def run() -> None:
        samples.tvalid.next = False
        samples.gap.next = False
        due.next = due or pace
        if rst:
            counter.next = 0
            unsettled.next = settle
            wrong.next = False
        elif tick and middle:
            if action == DELIVER:
                counter.next = loop
                if unsettled == 0:
                    samples.tvalid.next = True
                else:
                    unsettled.next = unsettled - 1
            elif action == DECIDE:
                samples.gap.next = unsettled == 0 and (wrong or (ready and overrun))
                wrong.next = False
                if wrong:
                    counter.next = 0
                    unsettled.next = settle
                elif ready:
                    counter.next = counter + 1
                else:
                    counter.next = loop
            else:
                counter.next = counter + 1
                if action == KEEP:
                    kept.next = concat(kept[width - 1 :], miso)
                elif action == READY:
                    ready.next = miso
                elif action == OVERRUN:
                    overrun.next = miso
                elif action == PAUSE:
                    due.next = False
                elif (action == WANT_LOW and miso) or (action == WANT_HIGH and not miso):
                    wrong.next = True

    return parts, decode, drive, run


@block
def _pulses(clk: Wire, hold: Wire, pulse: Wire, period: Fraction) -> Logic:
    """A pulse in every `period` clocks on average, each within a clock of its time."""
    # A rate with many decimals must not make the counter wide.
    period = period.limit_denominator(max(1, 2**30 // int(period + 1)))
    rise, fall = period.denominator, period.numerator - period.denominator
    start = -fall
    phase = Signal(intbv(start, min=start, max=rise))

    @always(clk.posedge)
    def count() -> None:
        pulse.next = phase >= 0 and not hold
        if hold:
            phase.next = start
        elif phase >= 0:
            phase.next = phase - fall
        else:
            phase.next = phase + rise

    return count
