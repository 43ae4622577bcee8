"""The PLLs of both families, with dividers for a wanted clock, and the UP5K's own oscillator.

The iCE40's limits are icepll's. The ECP5's are those of LiteX, which keeps the phase detector at
10 MHz or more: ecppll goes down to 3.125 MHz, where jitter is not guaranteed.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from myhdl import always, always_comb, block

from gatewood.boards.board import OSCILLATOR_HZ, Board
from gatewood.models.errors import InputError
from gatewood.rtl.lib.stream import Logic, Wire

MHZ = 1_000_000
OUTPUT_MHZ = {"ice40": (16, 275), "ecp5": (10, 400)}


@dataclass(frozen=True)
class Pll:
    hz: Fraction
    verilog: str
    """The primitive, between the signals `$reference`, `$clock` and `$locked`."""


def _ice40_settings(board: Board) -> Iterator[Pll]:
    kind, pin = ("PAD", "PACKAGEPIN") if board.pll_from_pad else ("CORE", "REFERENCECLK")
    for divr, divf, divq in product(range(16), range(128), range(1, 7)):
        compared = Fraction(board.clock_hz, divr + 1)
        vco = compared * (divf + 1)
        if 10 * MHZ <= compared <= 133 * MHZ and 533 * MHZ <= vco <= 1066 * MHZ:
            filter_range = 1 + bisect_right([17, 26, 44, 66, 101], compared / MHZ)
            yield Pll(
                vco / 2**divq,
                f"""SB_PLL40_{kind} #(
    .FEEDBACK_PATH("SIMPLE"), .DIVR(4'd{divr}), .DIVF(7'd{divf}), .DIVQ(3'd{divq}),
    .FILTER_RANGE(3'd{filter_range})
) pll (.{pin}($reference), .PLLOUTCORE($clock), .LOCK($locked), .RESETB(1'b1), .BYPASS(1'b0));""",
            )


def _ecp5_settings(board: Board) -> Iterator[Pll]:
    """The VCO itself is fed back, through CLKOS, which leaves the clock's divider free."""
    vcos: dict[Fraction, tuple[int, int]] = {}
    for divide, multiply in product(range(1, board.clock_hz // (10 * MHZ) + 1), range(1, 81)):
        if 400 * MHZ <= (vco := Fraction(board.clock_hz * multiply, divide)) <= 800 * MHZ:
            vcos.setdefault(vco, (divide, multiply))
    # Of equals the first is taken: the fastest phase detector, and then the VCO's mid-range.
    for vco in sorted(vcos, key=lambda vco: (vcos[vco][0], abs(vco - 600 * MHZ))):
        divide, multiply = vcos[vco]
        for output_divider in range(1, 81):
            yield Pll(
                vco / output_divider,
                f"""(* ICP_CURRENT="6", LPF_RESISTOR="16" *)
(* MFG_ENABLE_FILTEROPAMP="1", MFG_GMCREF_SEL="2" *)
EHXPLLL #(
    .CLKI_DIV({divide}), .CLKFB_DIV({multiply}), .FEEDBK_PATH("INT_OS"),
    .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV({output_divider}), .CLKOP_CPHASE({output_divider - 1}),
    .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV(1), .CLKOS_CPHASE(0)
) pll (.CLKI($reference), .CLKOP($clock), .LOCK($locked), .RST(1'b0), .STDBY(1'b0));""",
            )


def plan_pll(board: Board, mhz: float) -> Pll:
    """The setting whose output is nearest to `mhz`."""
    if board.internal_oscillator:
        raise InputError(
            f"{board.name} runs from its internal oscillator; leave out --mhz, and set clock_hz "
            "in its board file"
        )
    low, high = OUTPUT_MHZ[board.family]
    if not low <= mhz <= high:
        raise InputError(
            f"the PLL of {board.name} makes {low} to {high} MHz, not {mhz:g}; choose --mhz in that "
            f"range, or leave it out for the board's own {board.clock_hz / MHZ:g} MHz"
        )
    settings = {"ice40": _ice40_settings, "ecp5": _ecp5_settings}[board.family](board)
    usable = [pll for pll in settings if low * MHZ <= pll.hz <= high * MHZ]
    if not usable:
        raise InputError(f"the clock of {board.name} is too slow for its PLL; leave out --mhz")
    return min(usable, key=lambda pll: abs(pll.hz - mhz * MHZ))


@block
def pll_primitive(reference: Wire, clock: Wire, locked: Wire, pll: Pll) -> Logic:
    """`locked` rises, unrelated to any edge, once `clock` is steady."""

    @always_comb
    def stand_in() -> None:
        clock.next = reference
        locked.next = True

    clock.driven = locked.driven = "wire"
    reference.read = True
    pll_primitive.verilog_code = pll.verilog
    return stand_in


@block
def oscillator_primitive(clock: Wire, hz: int) -> Logic:
    """`clock` is steady 100 microseconds after configuration."""

    @always(clock.posedge)
    def stand_in() -> None:
        pass

    clock.driven = "wire"
    oscillator_primitive.verilog_code = (
        f'SB_HFOSC #(.CLKHF_DIV("0b{OSCILLATOR_HZ.index(hz):02b}")) '
        "oscillator (.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF($clock));"
    )
    return stand_in
