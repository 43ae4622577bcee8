"""Loading a build onto its board with openFPGALoader, and checking the board's answers."""

import re
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import TimeoutExpired
from typing import TypeVar

import numpy as np
from serial.tools.list_ports import comports

from gatewood.boards.board import Board, built_in_boards
from gatewood.boards.driver import Device, PortError
from gatewood.flows.build.folder import Build, read_build
from gatewood.flows.errors import ToolError
from gatewood.flows.tools import require, run_program, work_folder
from gatewood.models.encoding.words import random_words
from gatewood.models.errors import GatewoodError, InputError
from gatewood.models.faults.checks import directed_checks
from gatewood.models.progress import log

PROGRAMMER = "openFPGALoader"
PROGRAMMER_SECONDS = 900
PORT_SECONDS = 5
"""How long a serial port may take to come back after the programmer has used its chip."""
CHECK_SECONDS = 10
"""How long the words that check a board may take on the line, at worst."""
RANDOM_WORDS = 256

Opened = TypeVar("Opened")

_FAILURE = re.compile(r"\b(FAIL|Fail)\b|Verification failed")
_RULES = "install 99-openfpgaloader.rules"
# openFPGALoader's own rules leave this board's bootloader out.
_ORANGECRAB_RULE = (
    'put the line SUBSYSTEMS=="usb", ATTRS{idVendor}=="1209", ATTRS{idProduct}=="5af0", '
    'GROUP="plugdev", MODE="0664" in /etc/udev/rules.d/50-orangecrab.rules'
)
_UDEV = "{rules}, join the group plugdev and replug the board"
# The first pattern that openFPGALoader's output matches gives the remedy.
_REMEDIES = {
    r"ftdi device: -4|[Pp]ermission|ERROR_ACCESS": f"permission is denied; {_UDEV}",
    r"ftdi device: -5": "another program holds the board; close it",
    r"ftdi device: -3": "no board was found; plug it in with a cable that carries data",
    # For these two kinds of programmer it cannot tell an absent board from a forbidden one.
    r"No DFU compatible|[Nn]o device found": f"no board was found; plug it in, or else {_UDEV}",
    r"mismatch between target's idcode": (
        "the board has another chip than the bitstream is for; build again with the right --board"
    ),
    r"cannot find board": f"this {PROGRAMMER} does not know the board; upgrade it",
}


def flash(
    folder: str | Path,
    *,
    board: Board | None = None,
    port: str | None = None,
    persist: bool = False,
    dry_run: bool = False,
) -> list[str]:
    """Load the build in `folder`, check the board's answers, and return the programmer's command.

    The load is volatile unless `persist` is set or the board has no other way. `board` is the
    board that the caller knows to be attached.
    """
    build = read_build(folder)
    built_for = build.board
    if board and board != built_for:
        raise InputError(
            f"{build.bitstream} was built for {built_for.name}, "
            f"which differs from the board {board.name}; build again with that --board"
        )
    is_checked = build.answers_on_uart and not dry_run
    if is_checked and not (port or built_for.usb_id):
        raise InputError(
            f"{built_for.name} has no serial bridge of its own; "
            "give your adapter's --port, through which the board is checked"
        )
    if board is None and not dry_run:
        _refuse_other_board(built_for)
    command = load_bitstream(build.bitstream, built_for, persist, dry_run)
    if is_checked:
        check_board(build, port)
    elif not dry_run:
        log.info("The board is loaded. It is not checked, since it has no link on its UART.")
    return command


def load_bitstream(
    bitstream: Path, board: Board, persist: bool = False, dry_run: bool = False
) -> list[str]:
    arguments, place = _way_to_load(board, persist)
    command = [PROGRAMMER, *arguments, str(bitstream.absolute())]
    log.info("%s %s.", "This would write" if dry_run else "Writing", place)
    if board.programming_hint:
        log.info("%s", board.programming_hint)
    if not dry_run:
        _program(command, board)
    return command


def _way_to_load(board: Board, persist: bool) -> tuple[tuple[str, ...], str]:
    if board.load_arguments and not persist:
        return board.load_arguments, f"the SRAM of {board.name}: volatile, lost at power-off"
    if not board.flash_arguments:
        raise InputError(
            f"the board file of {board.name} has no flash_arguments; add those of {PROGRAMMER} "
            "and build again, or load the bitstream with a programmer of your own"
        )
    why = "" if board.load_arguments else ", the only way to load it"
    return board.flash_arguments, f"the flash of {board.name}{why}: this replaces what it holds"


def _refuse_other_board(board: Board) -> None:
    """An iCE40 cannot be asked what it is, but some boards give their name over USB."""
    products = {port.product or "" for port in comports() if (port.vid, port.pid) == board.usb_id}
    for other in built_in_boards():
        if other.usb_product in ("", board.usb_product):
            continue
        for product in products:
            if product.startswith(other.usb_product):
                raise InputError(
                    f"the bitstream is for {board.name}, but the programmer could take "
                    f"the attached {product!r} for it; unplug that board or build for it. "
                    "If it is the right board, say so with --board"
                )


def _program(command: list[str], board: Board) -> None:
    program = require(PROGRAMMER)
    with work_folder() as folder:
        try:
            result = run_program([program, *command[1:]], folder, timeout=PROGRAMMER_SECONDS)
        except TimeoutExpired:
            raise ToolError(f"{PROGRAMMER} hung; replug the board and try again") from None
    # With an iCE40 it exits with 0 even when the flash reads back wrong or the chip does not start.
    if result.returncode or _FAILURE.search(result.stdout):
        remedy = next(
            (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, result.stdout)),
            f"the board did not take the bitstream; check that it is {board.name}, and its jumpers",
        )
        remedy = remedy.replace("{rules}", _ORANGECRAB_RULE if "orangeCrab" in command else _RULES)
        lines = result.stdout.strip().splitlines()
        # A bare "Fail" follows the line that names the step.
        said = "\n".join(
            line
            for n, line in enumerate(lines)
            if n >= len(lines) - 5 or _FAILURE.search(f"{line} {lines[n + 1]}")
        )
        raise ToolError(f"{remedy}.\n{shlex.join(command)} said:\n{said}")


def check_board(build: Build, port: str | None = None) -> None:
    """Send the directed words, best first, and then random ones, and compare with the model."""
    if not build.answers_on_uart:
        raise InputError("this build has no link on its UART, so it cannot be checked from here")
    model = build.model
    checks = directed_checks(model)
    noise = random_words(RANDOM_WORDS, model.input_bits, np.random.default_rng(0))
    with when_ready(lambda: Device(model, port, build.baud, build.board)) as device:
        inputs = np.concatenate([checks.words, noise])[: device.rows_within(CHECK_SECONDS)]
        answers = device.evaluate(inputs)
    expected = model.evaluate(inputs)
    wrong = np.flatnonzero((answers != expected).any(axis=1))
    if len(wrong):
        word, answer, right = (
            w[wrong[0], ::-1].tobytes().hex() for w in (inputs, answers, expected)
        )
        raise GatewoodError(
            f"the board gave {len(wrong)} wrong answers of {len(inputs)}: for the input 0x{word} "
            f"it gave 0x{answer}, not 0x{right}; check its power, or build with a lower --mhz"
        )
    log.info("The board answered all %d known vectors as the model does.", len(inputs))
    log.info("%s", checks.coverage(inputs))


def when_ready(opening: Callable[[], Opened]) -> Opened:
    """A port comes back a while after the programmer ends, and gets its permissions later yet."""
    deadline = time.monotonic() + PORT_SECONDS
    while True:
        try:
            return opening()
        except PortError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
