import pickle
import re
import subprocess
from dataclasses import asdict

import pytest
from random_models import random_forest

from gatewood.boards.board import board_names, load_board, make_board
from gatewood.cli import main
from gatewood.flows.build.constraints import lpf, pcf
from gatewood.flows.size import core_budget
from gatewood.models.errors import InputError
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.top import plan_top

OWN = """
device = "hx8k"
package = "cb132"
clock_hz = 100_000_000
clock_pin = "P7"
rx_pin = "P14"
tx_pin = "M9"
"""


def top_on(board):
    return plan_top(plan_core(random_forest(1)), CoreOptions(board=board))


def test_twelve_boards_hold_a_core():
    assert len(board_names()) == 12
    for board in map(load_board, board_names()):
        assert 0 < core_budget(board, 64) < board.luts
        assert board.flash_arguments
        assert hash(pickle.loads(pickle.dumps(board))) == hash(board)


def test_pins_that_must_be_high_are_constrained():
    top = top_on(load_board("upduino"))
    assert "set_io high 16" in pcf(top.board, top.ports)
    for size in (12, 25, 45, 85):
        top = top_on(load_board(f"ulx3s-{size}f"))
        text = lpf(top.board, top.ports)
        assert re.findall(r'"high\[\d\]" SITE "(\w+)"', text) == ["L2", "F1"]


def test_own_file_needs_only_the_chip_clock_and_serial_pins(tmp_path):
    (file := tmp_path / "my board.toml").write_text(OWN)
    board = load_board(str(file))
    assert (board.name, board.family, board.luts, board.usb_id) == ("my board", "ice40", 7680, None)


@pytest.mark.parametrize(
    ("cut", "missing"), [("rx_pin", "rx_pin and tx_pin"), ("tx_pin", "tx_pin")]
)
def test_serial_pins_are_needed_only_by_a_design_that_has_a_uart(tmp_path, cut, missing):
    (file := tmp_path / "bare.toml").write_text(OWN.partition(cut)[0])
    board = load_board(file)
    assert board.request("clock") == {"clk": ("P7",)}
    assert main(["boards", str(file)]) == 0
    with pytest.raises(InputError, match=f"uart pins of bare; add {missing} to"):
        top_on(board)


def test_a_build_from_before_boards_had_baud_rates_is_still_for_its_board(tmp_path):
    board = load_board("colorlight-i5")
    keys = {key: value for key, value in asdict(board).items() if "baud" not in key}
    assert make_board(keys.pop("name"), keys | {"notes": ["older"]}, origin=tmp_path) == board
    assert make_board(board.name, keys | {"rx_pin": "A1"}, origin=tmp_path) != board


def test_own_file_may_extend_a_built_in_board(tmp_path):
    (file := tmp_path / "pmod.toml").write_text('extends = "icebreaker"\nrx_pin = "4"')
    board = load_board(file)
    assert (board.rx_pin, board.tx_pin, board.usb_id) == ("4", "9", (0x0403, 0x6010))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("device = ", "not a TOML board file"),
        ("", "lacks device, package, clock_hz"),
        (OWN + "colour = 1", "unknown key 'colour'"),
        (OWN.replace("hx8k", "xc7a35t"), "device must be one of"),
        (OWN.replace('"P7"', "35"), "clock_pin must be a pin in quotes"),
        (OWN.replace("100_000_000", "12"), "clock_hz must be a whole number from 1,000,000"),
        (OWN.replace("cb132", "cb 132"), "package must be"),
        (OWN + 'led_pins = "A1"', "led_pins must be a list"),
        (OWN + 'led_pins = ["M9"]', "pin M9 has two uses"),
        (OWN + 'serial_usb_id = "ftdi"', "serial_usb_id must be"),
        (OWN + 'led_pins = ["A1\\n"]', "led_pins must be a list in which each item is a pin"),
        (OWN + "speed = true", "speed must be a whole number from 6 to 8, not True"),
        (OWN + "pll_from_pad = 1", "pll_from_pad must be true or false"),
        (OWN + "baud_rates = [9600, 0]", "baud_rates must be a list of baud rates"),
        (OWN + "baud = 0", "baud must be a whole number from 300"),
        (OWN.replace("clock_pin", "clockpin"), "unknown key 'clockpin'"),
        ('extends = "nothing"', "extends must be one of"),
    ],
)
def test_bad_file_is_refused_with_its_name_and_fault(tmp_path, text, complaint):
    (file := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml.*{complaint}"):
        load_board(file)


def test_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="icebreaker, icestick"):
        load_board("icebraker")


def test_boards_command_gives_capacity_and_notes(capsys):
    assert main(["boards"]) == 0
    listing = capsys.readouterr().out
    assert all(name in listing for name in board_names())
    assert "5280" in listing and "R16" in listing


def test_programmer_knows_every_argument(debian_program):
    """Only its lists are asked for, so that a board attached to this machine is left alone."""
    program = debian_program("openFPGALoader")
    known = " ".join(
        subprocess.run([program, option], capture_output=True, text=True).stdout
        for option in ("--help", "--list-boards", "--list-cables")
    ).split()
    for board in map(load_board, board_names()):
        assert {*board.load_arguments, *board.flash_arguments} <= set(known)
