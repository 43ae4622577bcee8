"""The dividers, against the calculators that come with nextpnr."""

import re
import sys

import pytest

from gatewood.boards.board import load_board
from gatewood.flows.tools import run_program
from gatewood.models.errors import InputError
from gatewood.rtl.pll import plan_pll


def calculate(family, tool, board, mhz, folder, *options):
    code = f"import sys, yowasp_nextpnr_{family} as tools; tools.run_{tool}(sys.argv[1:])"
    arguments = ["-i", str(board.clock_hz / 1e6), "-o", str(mhz), "-f", "pll.v", *options]
    run_program([sys.executable, "-c", code, *arguments], folder)
    return (folder / "pll.v").read_text()


def parameter(name, verilog):
    base, digits = re.search(rf"\.{name}\((?:\d+'([bd]))?(\d+)\)", verilog).groups()
    return int(digits, 2 if base == "b" else 10)


@pytest.mark.parametrize("mhz", [17, 30, 50, 133.3])
def test_ice40_dividers_are_icepll_s(tmp_path, mhz):
    board = load_board("icestick")
    theirs, ours = calculate("ice40", "icepll", board, mhz, tmp_path), plan_pll(board, mhz)
    for name in ("DIVR", "DIVF", "DIVQ", "FILTER_RANGE"):
        assert parameter(name, ours.verilog) == parameter(name, theirs)


@pytest.mark.parametrize("name", ["ulx3s-85f", "orangecrab-25f", "ecp5-evn"])
@pytest.mark.parametrize("mhz", [10, 40, 50.5, 60, 72, 100, 133.3, 400])
def test_an_ecp5_stays_within_its_limits_and_near_the_clock(name, mhz):
    board = load_board(name)
    pll = plan_pll(board, mhz)
    compared = board.clock_hz / 1e6 / parameter("CLKI_DIV", pll.verilog)
    vco = compared * parameter("CLKFB_DIV", pll.verilog) * parameter("CLKOS_DIV", pll.verilog)
    assert compared >= 10 and 400 <= vco <= 800
    assert vco / parameter("CLKOP_DIV", pll.verilog) == pytest.approx(pll.hz / 1e6)
    assert pll.hz / 1e6 == pytest.approx(mhz, rel=0.01)


def test_an_ecp5_s_dividers_are_those_of_ecppll_s_fine_mode(tmp_path):
    """It feeds back the other output, and divides the VCO there rather than after it."""
    board = load_board("ulx3s-85f")
    theirs = calculate("ecp5", "ecppll", board, 60, tmp_path, "--highres")
    ours = plan_pll(board, 60).verilog
    for mine, its in ("CLKI_DIV",) * 2, ("CLKFB_DIV", "CLKOP_DIV"), ("CLKOP_DIV", "CLKOS_DIV"):
        assert parameter(mine, ours) == parameter(its, theirs)


def test_only_a_clock_on_the_pll_s_pad_takes_the_pad_primitive():
    assert "SB_PLL40_PAD" in plan_pll(load_board("icebreaker"), 24).verilog
    assert "SB_PLL40_CORE" in plan_pll(load_board("upduino"), 24).verilog


@pytest.mark.parametrize("mhz", [0, -5, 15, 300, float("nan"), float("inf")])
def test_clock_out_of_range_is_refused(mhz):
    with pytest.raises(InputError, match="16 to 275 MHz"):
        plan_pll(load_board("icebreaker"), mhz)
