import json
import re

import pytest
from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.build.own_top import _clock_constraint, _top_module
from gatewood.models.errors import InputError
from gatewood.models.modelfile import save_model

TOP = """
module mine (input CLK, input [3:0] pmod1a, output [1:0] leds);
  wire fast;
  reg [23:0] word = 0;
  wire [7:0] answer;
  SB_PLL40_PAD #(.FEEDBACK_PATH("SIMPLE"), .DIVR(0), .DIVF(63), .DIVQ(5), .FILTER_RANGE(1))
    pll (.PACKAGEPIN(CLK), .PLLOUTCORE(fast), .RESETB(1'b1), .BYPASS(1'b0));
  always @(posedge fast) word <= {word, pmod1a};
  gatewood_core core (.clk(fast), .rst(1'b0), .s_axis_tdata(word), .s_axis_tvalid(1'b1),
    .s_axis_tready(), .m_axis_tdata(answer), .m_axis_tvalid(), .m_axis_tready(1'b1));
  assign leds = answer;
endmodule
"""
BUILD = "bitstream model --board icebreaker -o out --top my.v"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(random_forest(1, trees=4), "model")
    (tmp_path / "my.v").write_text(TOP)


def test_own_top_takes_pins_by_name_and_is_timed_at_its_own_pll_s_clock(run, tmp_path):
    assert "not simulated" in run(BUILD).err
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["clock"]["reached_mhz"] >= report["clock"]["asked_mhz"] == pytest.approx(24, 1e-3)
    assert report["top"] == ["my.v"] and (tmp_path / "out/sources/my.v").read_text() == TOP
    assert "set_io pmod1a[3] 45" in (tmp_path / "out/pins.pcf").read_text()
    assert "gatewood.bin" in run("flash out --dry-run").out
    assert "no link" in run("flash out --check-only", 1).err


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--sensor adxl345", "leave out --sensor"),
        ("--link spi", "leave out --link"),
        ("--top absent.v", "no file absent.v"),
        ("--pins my.v", "in a .pcf file"),
        ("--board icestick", "no pins for the port pmod1a of 4 bits.*j2\\[7:0\\]"),
    ],
)
def test_a_bad_request_is_refused(run, options, complaint):
    assert re.search(complaint, run(f"{BUILD} {options}", 1).err)


def test_the_top_module_is_the_one_that_holds_the_core():
    def modules(**uses):
        return {name: {"cells": {0: {"type": used}}} for name, used in uses.items()}

    assert _top_module(modules(spare="$add", inner="gatewood_core", outer="inner")) == "outer"
    with pytest.raises(InputError, match="none does"):
        _top_module(modules(spare="$add"))
    with pytest.raises(InputError, match="each of a, b does"):
        _top_module(modules(a="gatewood_core", b="gatewood_core"))


def test_own_pins_get_the_frequency_of_the_board_s_clock():
    pcf, lpf = "# set_io old 35\nset_io -nowarn osc 35 # clock\n", 'LOCATE COMP "osc" SITE "G2";'
    assert _clock_constraint(pcf, load_board("icebreaker")) == "\nset_frequency osc 12.0\n"
    assert 'PORT "osc" 25.0 MHZ' in _clock_constraint(lpf, load_board("ulx3s-85f"))
