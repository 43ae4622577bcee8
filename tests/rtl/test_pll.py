"""The dividers, against the calculators that come with nextpnr."""

import re
import sys

import pytest

from gatewood.boards.board import load_board
from gatewood.flows.tools import run_program
from gatewood.models.errors import InputError
from gatewood.rtl.pll import plan_pll


def calculate(family, tool, board, mhz, folder):
    code = f"import sys, yowasp_nextpnr_{family} as tools; tools.run_{tool}(sys.argv[1:])"
    arguments = ["-i", str(board.clock_hz / 1e6), "-o", str(mhz), "-f", "pll.v"]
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


@pytest.mark.parametrize(
    ("name", "mhz"),
    [("ulx3s-85f", 60), ("ulx3s-85f", 100), ("orangecrab-25f", 72), ("ecp5-evn", 50.5)],
)
def test_ecp5_dividers_are_ecppll_s(tmp_path, name, mhz):
    board = load_board(name)
    theirs, ours = calculate("ecp5", "ecppll", board, mhz, tmp_path), plan_pll(board, mhz)
    for name in ("CLKI_DIV", "CLKFB_DIV", "CLKOP_DIV"):
        assert parameter(name, ours.verilog) == parameter(name, theirs)


def test_only_a_clock_on_the_pll_s_pad_takes_the_pad_primitive():
    assert "SB_PLL40_PAD" in plan_pll(load_board("icebreaker"), 24).verilog
    assert "SB_PLL40_CORE" in plan_pll(load_board("upduino"), 24).verilog


@pytest.mark.parametrize("mhz", [0, -5, 15, 300, float("nan"), float("inf")])
def test_clock_out_of_range_is_refused(mhz):
    with pytest.raises(InputError, match="16 to 275 MHz"):
        plan_pll(load_board("icebreaker"), mhz)
