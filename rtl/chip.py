"""What every whole chip has: pins, a clock, a power-on reset and LEDs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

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

from gatewood.boards.board import Board, Ports, check_unshared
from gatewood.models.errors import InputError
from gatewood.rtl.core import CoreOptions
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.pll import MHZ, Pll, oscillator_primitive, plan_pll, pll_primitive

TOP_NAME = "gatewood_top"
BUSES = ("leds", "high", "class_index")
IDLE_HIGH = ("rx", "tx", "spi_cs_n")

# An iCE40's block RAM reads as zero for about 3 us after configuration, whatever the clock.
RESET_SECONDS = 15e-6
OSCILLATOR_RESET_SECONDS = 100e-6

Pins = Mapping[str, Wire]


@dataclass(frozen=True, kw_only=True)
class Chip(ABC):
    """The plan of a chip."""

    board: Board
    pll: Pll | None = None
    primitives: bool = False
    """Whether to include a PLL or oscillator, which only synthesis knows. Else `clk` stands in."""

    def __post_init__(self) -> None:
        check_unshared(self.ports)

    @property
    @abstractmethod
    def pin_groups(self) -> list[str]:
        """Those of the board's that it cannot do without."""

    @abstractmethod
    def instantiate(self, clk: Wire, rst: Wire, uptime: Wire, pins: Pins) -> Logic:
        """All but the clock and the reset. `uptime` counts clocks, and wraps in 1 to 2 seconds."""

    @property
    def clock_hz(self) -> int:
        return clock_of(self.board, self.pll)

    @property
    def ports(self) -> Ports:
        """`clk` and its groups', then `leds` and `high` where the board has such pins."""
        ports = self.board.ports("clock")
        for group in self.pin_groups:
            ports |= self.board.request(group)
        return ports | self.board.ports("leds", "high")

    @property
    def reset_bit(self) -> int:
        """The bit of the uptime counter that ends the power-on reset."""
        seconds = OSCILLATOR_RESET_SECONDS if self.board.internal_oscillator else RESET_SECONDS
        return ceil(seconds * self.clock_hz).bit_length()

    @property
    def reset_clocks(self) -> int:
        """The most clocks from a steady clock until the reset ends."""
        return 2**self.reset_bit + 4

    def elaborate(self) -> Logic:
        wires = {
            port: unsigned(len(pins)) if port in BUSES else flag(port in IDLE_HIGH)
            for port, pins in self.ports.items()
        }
        if not self.primitives:
            wires.setdefault("clk", flag())
        return _chip(self, wires, **wires)


def clock_of(board: Board, pll: Pll | None) -> int:
    return round(pll.hz) if pll else board.clock_hz


def plan_clock(options: CoreOptions) -> tuple[Board, Pll | None]:
    board, mhz = options.board, options.mhz
    if board is None:
        raise InputError("this needs a board; name one from `gatewood boards` with --board")
    return board, None if mhz is None or mhz * MHZ == board.clock_hz else plan_pll(board, mhz)


@block
def _chip(
    chip: Chip,
    pins: Pins,
    clk: Wire = None,
    rx: Wire = None,
    tx: Wire = None,
    spi_cs_n: Wire = None,
    spi_mosi: Wire = None,
    spi_miso: Wire = None,
    spi_sck: Wire = None,
    spi_ready: Wire = None,
    sensor_select: Wire = None,
    sensor_mosi: Wire = None,
    sensor_miso: Wire = None,
    sensor_sck: Wire = None,
    class_valid: Wire = None,
    class_toggle: Wire = None,
    class_lost: Wire = None,
    class_index: Wire = None,
    leds: Wire = None,
    high: Wire = None,
) -> Logic:
    # MyHDL makes a port only of a named argument, so each of `pins` is given again as one.
    parts: list[Any] = []
    if clk is None:
        clock, locked = flag(), True
        parts.append(oscillator_primitive(clock, chip.clock_hz))
    elif chip.pll and chip.primitives:
        clock, locked = flag(), flag()
        parts.append(pll_primitive(clk, clock, locked, chip.pll))
    else:
        clock, locked = clk, True

    rst = ResetSignal(1, active=1, isasync=False)
    uptime = Signal(modbv(0)[chip.clock_hz.bit_length() :])
    parts.append(_power_on(clock, locked, rst, uptime, chip.reset_bit))
    parts.append(chip.instantiate(clock, rst, uptime, pins))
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
def lights(
    clk: Wire, rst: Wire, uptime: Wire, answers: Any, leds: Wire, board: Board, beats: int = 1
) -> Logic:
    """LED 0 blinks. The others show the last answer's low bits, a clock after the core gives it.

    A lone LED does both: it is mostly dark after an even answer and mostly lit after an odd one.
    """
    count, high = len(leds), len(uptime) - 1
    width = min(max(count - 1, 1), len(answers.tdata))
    inverted = 2**count - 1 if board.leds_active_low else 0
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
