"""The whole chip: clock, power-on reset, link, core and LEDs."""

from dataclasses import dataclass
from math import ceil

from myhdl import (
    ConcatSignal,
    ResetSignal,
    Signal,
    always,
    always_comb,
    block,
    instances,
    modbv,
)

from gatewood.boards.baud import check_baud
from gatewood.boards.board import Board, Ports
from gatewood.models.errors import InputError
from gatewood.rtl.core import Core, CoreOptions
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal, unsigned
from gatewood.rtl.link.link import link
from gatewood.rtl.link.uart import Uart
from gatewood.rtl.pll import MHZ, Pll, plan_pll, pll_primitive

TOP_NAME = "gatewood_top"

# An iCE40's block RAM reads as zero for about 3 us after configuration, whatever the clock.
RESET_SECONDS = 15e-6


@dataclass(frozen=True, kw_only=True)
class Top:
    """The plan of a chip."""

    core: Core
    board: Board
    transport: Uart
    pll: Pll | None = None
    primitives: bool = False
    """Whether to include the PLL, which only synthesis knows. Without it `clk` is the core's."""

    @property
    def clock_hz(self) -> int:
        """The clock of the core and the link."""
        return self.transport.clock_hz

    @property
    def baud(self) -> int:
        return self.transport.baud

    @property
    def ports(self) -> Ports:
        """`clk` and the transport's, then `leds` and `high` where the board has such pins."""
        needed = self.board.request("clock") | self.board.request(self.transport.pin_group)
        return needed | self.board.ports("leds", "high")

    @property
    def reset_bit(self) -> int:
        """The bit of the uptime counter that ends the power-on reset."""
        return ceil(RESET_SECONDS * self.clock_hz).bit_length()

    @property
    def reset_clocks(self) -> int:
        """The most clocks from a steady clock until the link listens."""
        return 2**self.reset_bit + 4

    def elaborate(self) -> Logic:
        leds, high = (
            unsigned(len(pins)) if pins else None
            for pins in (self.board.led_pins, self.board.high_pins)
        )
        return _chip(flag(), flag(True), flag(True), leds, high, self)


def plan_top(core: Core, options: CoreOptions, baud: int | None = None) -> Top:
    """With no `baud`, the rate is the board's own."""
    board, mhz = options.board, options.mhz
    if board is None:
        raise InputError("this needs a board; name one from `gatewood boards` with --board")
    pll = None if mhz is None or mhz * MHZ == board.clock_hz else plan_pll(board, mhz)
    uart = Uart(round(pll.hz) if pll else board.clock_hz, board.baud if baud is None else baud)
    board.request(uart.pin_group)
    check_baud(board, uart.clock_hz, uart.baud)
    return Top(core=core, board=board, transport=uart, pll=pll)


@block
def _chip(clk: Wire, rx: Wire, tx: Wire, leds: Wire, high: Wire, top: Top) -> Logic:
    if top.pll and top.primitives:
        clock, locked = flag(), flag()
        parts = [pll_primitive(clk, clock, locked, top.pll)]
    else:
        clock, locked = clk, True
        parts = []

    rst, core_rst = ResetSignal(1, active=1, isasync=False), reset_signal()
    # It wraps every 1 to 2 seconds.
    uptime = Signal(modbv(0)[top.clock_hz.bit_length() :])
    to_core, from_core = Stream(top.core.input.bits), Stream(top.core.output.bits)
    pins = {"rx": rx, "tx": tx}
    parts += [
        _power_on(clock, locked, rst, uptime, top.reset_bit),
        link(clock, rst, pins, core_rst, to_core, from_core, top.core, top.transport),
        top.core.instantiate(clock, core_rst, to_core, from_core),
    ]
    if leds is not None:
        parts.append(_lights(clock, core_rst, uptime, from_core, leds, top))
    if high is not None:
        parts.append(_hold_high(high))
    return parts


@block
def _power_on(clk: Wire, locked: Wire, rst: Wire, uptime: Wire, reset_bit: int) -> Logic:
    """Holds `rst` from configuration, or from a loss of lock, for 2**`reset_bit` locked clocks."""
    sampled, steady = flag(), flag()

    @always(clk.posedge)
    def count() -> None:
        sampled.next = locked
        steady.next = sampled
        if steady:
            uptime.next = uptime + 1
            if uptime[reset_bit]:
                rst.next = False
        else:
            uptime.next = 0
            rst.next = True

    return count


@block
def _lights(clk: Wire, rst: Wire, uptime: Wire, answers: Stream, leds: Wire, top: Top) -> Logic:
    """LED 0 blinks. The others show the last answer's low bits, a clock after the core gives it.

    A lone LED does both: it is mostly dark after an even answer and mostly lit after an odd one.
    """
    count, beats, high = len(leds), top.core.output.beats, len(uptime) - 1
    width = min(max(count - 1, 1), len(answers.tdata))
    inverted = 2**count - 1 if top.board.leds_active_low else 0
    place = min(count - 1, 1)
    shown, beat, blink = unsigned(width), unsigned(beats.bit_length()), flag()
    moved, lit = unsigned(count), unsigned(count)

    @always(clk.posedge)
    def remember() -> None:
        blink.next = uptime[high] and uptime[high - 1]
        if rst:
            beat.next = 0
        elif answers.tvalid and answers.tready:
            if beat == 0:
                shown.next = answers.tdata[width:]
            if beat == beats - 1:
                beat.next = 0
            else:
                beat.next = beat + 1

    @always_comb
    def move() -> None:
        moved.next = shown << place

    @always_comb
    def combine() -> None:
        lit.next = moved ^ blink

    @always_comb
    def drive() -> None:
        leds.next = lit ^ inverted

    return instances()


@block
def _hold_high(high: Wire) -> Logic:
    """High from configuration on, with no wait for a clock."""
    width = len(high)
    # A process must read a signal, and a signal made of constants must have two parts.
    ones = ConcatSignal("1", "1" * width)

    @always_comb
    def drive() -> None:
        high.next = ones[width:]

    return drive
