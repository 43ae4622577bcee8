"""The chip that a host speaks to: a core behind the link."""

from dataclasses import dataclass

from myhdl import block

from gatewood.boards.baud import DIVIDER_ERROR, check_baud
from gatewood.boards.board import Board
from gatewood.models.errors import InputError
from gatewood.rtl.chip import TOP_NAME as TOP_NAME
from gatewood.rtl.chip import Chip, Pins, clock_of, lights, plan_clock
from gatewood.rtl.core import Core, CoreOptions
from gatewood.rtl.lib.stream import Logic, Stream, Wire, reset_signal
from gatewood.rtl.link.link import link
from gatewood.rtl.link.spi import Spi
from gatewood.rtl.link.uart import Uart


@dataclass(frozen=True, kw_only=True)
class Top(Chip):
    core: Core
    transport: Uart | Spi

    @property
    def pin_groups(self) -> list[str]:
        return [self.transport.pin_group]

    @property
    def baud(self) -> int | None:
        return self.transport.baud

    @block
    def instantiate(self, clk: Wire, rst: Wire, uptime: Wire, pins: Pins) -> Logic:
        core, core_rst, controls = self.core, reset_signal(), self.core.controls()
        to_core, from_core = Stream(core.input.bits), Stream(core.output.bits)
        parts = [
            link(clk, rst, pins, core_rst, to_core, from_core, core, self.transport, **controls),
            core.instantiate(clk, core_rst, to_core, from_core, **controls),
        ]
        if "leds" in pins:
            beats = core.output.beats
            parts.append(lights(clk, core_rst, uptime, from_core, pins["leds"], self.board, beats))
        return parts


def plan_top(core: Core, options: CoreOptions, baud: int | None = None) -> Top:
    """With no `baud`, the rate is the board's own."""
    board, pll = plan_clock(options)
    return Top(core=core, board=board, transport=plan_transport(options, baud), pll=pll)


def plan_transport(options: CoreOptions, baud: int | None) -> Uart | Spi:
    board, pll = plan_clock(options)
    if options.sensor or options.link not in (None, "uart", "spi"):
        raise InputError(
            "a host speaks to a chip that has --link uart or spi; --link none is for building "
            "with --sensor or --top, and such a chip answers no host"
        )
    board.request(options.link or "uart")
    if options.link == "spi":
        if baud is not None:
            raise InputError("on SPI the host sets the rate; leave out --baud")
        return Spi(clock_of(board, pll))
    return plan_uart(board, clock_of(board, pll), baud)


def plan_uart(board: Board, clock_hz: int, baud: int | None) -> Uart:
    if board.clock_tolerance > DIVIDER_ERROR:
        raise InputError(
            f"the internal oscillator of {board.name} may be {board.clock_tolerance:.0%} off, and "
            f"a UART bears {DIVIDER_ERROR:.1%}; use a board file with a clock_pin, or build with "
            "--link spi, or with --sensor and --link none"
        )
    uart = Uart(clock_hz, board.baud if baud is None else baud)
    check_baud(board, clock_hz, uart.baud)
    return uart
