import pickle
import re
import subprocess

import pytest

from gatewood.boards.board import board_names, load_board
from gatewood.boards.protocol import DEFAULT_BAUD, check_baud
from gatewood.cli import main
from gatewood.flows.build.constraints import lpf, pcf
from gatewood.flows.size import core_budget
from gatewood.models.errors import InputError

OWN = """
device = "hx8k"
package = "cb132"
clock_hz = 100_000_000
clock_pin = "P7"
rx_pin = "P14"
tx_pin = "M9"
"""


def test_twelve_boards_make_the_default_baud_and_hold_a_core():
    assert len(board_names()) == 12
    for board in map(load_board, board_names()):
        assert check_baud(board.clock_hz, DEFAULT_BAUD) * DEFAULT_BAUD == board.clock_hz
        assert 0 < core_budget(board, 64) < board.luts
        assert board.flash_arguments
        assert hash(pickle.loads(pickle.dumps(board))) == hash(board)


def test_pins_that_must_be_high_are_constrained():
    assert "set_io high 16" in pcf(load_board("upduino"))
    for size in (12, 25, 45, 85):
        text = lpf(load_board(f"ulx3s-{size}f"))
        assert re.findall(r'"high\[\d\]" SITE "(\w+)"', text) == ["L2", "F1"]


def test_own_file_needs_only_the_chip_clock_and_serial_pins(tmp_path):
    (file := tmp_path / "my board.toml").write_text(OWN)
    board = load_board(str(file))
    assert (board.name, board.family, board.luts, board.usb_id) == ("my board", "ice40", 7680, None)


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
