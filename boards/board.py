"""Boards, each described by one TOML file. docs/boards.md lists the keys."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any

from gatewood.boards.devices import DEVICES
from gatewood.models.errors import InputError

BUILT_IN = Path(__file__).parent


@dataclass(frozen=True, kw_only=True)
class Board:
    """A board's chip, wiring and programmer. Each field but `name` is a key of its file."""

    name: str
    device: str
    package: str
    speed: int = 6
    """An ECP5's speed grade. The default is the slowest, so timing errs on the safe side."""

    clock_hz: int
    clock_pin: str
    pll_from_pad: bool = False
    """On iCE40, whether the clock pin is the PLL's own pad, which needs another primitive."""
    rx_pin: str
    tx_pin: str
    led_pins: tuple[str, ...] = ()
    leds_active_low: bool = False
    high_pins: tuple[str, ...] = ()
    """Pins that are driven high to keep other chips on the board quiet."""
    io_standard: str = "LVCMOS33"
    led_io_standard: str = ""

    serial_usb_id: str = ""
    """`VID:PID` of the serial bridge, if the board has one."""
    serial_usb_interface: int = 0
    usb_product: str = ""
    """How the bridge's product name starts, where that tells the board from others."""

    load_arguments: tuple[str, ...] = ()
    """openFPGALoader's arguments for a volatile load, if the board allows one."""
    flash_arguments: tuple[str, ...] = ()
    """Its arguments for writing the flash."""
    programming_hint: str = ""
    notes: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        return DEVICES[self.device].family

    @property
    def luts(self) -> int:
        return DEVICES[self.device].luts

    @property
    def block_rams(self) -> int:
        return DEVICES[self.device].block_rams

    @property
    def block_ram_bits(self) -> int:
        """The size of one block RAM."""
        return {"ice40": 4096, "ecp5": 18432}[self.family]

    @property
    def dsps(self) -> int:
        return DEVICES[self.device].dsps

    @property
    def usb_id(self) -> tuple[int, int] | None:
        """The serial bridge's vendor and product, as numbers."""
        vendor, _, product = self.serial_usb_id.partition(":")
        return (int(vendor, 16), int(product, 16)) if vendor else None


_Rule = tuple[str, Callable[[Any], object]]


def _text(wanted: str, pattern: str) -> _Rule:
    return wanted, lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.DOTALL)


def _number(low: int, high: int) -> _Rule:
    wanted = f"a whole number from {low:,} to {high:,}"
    return wanted, lambda value: type(value) is int and low <= value <= high


def _list_of(rule: _Rule) -> _Rule:
    wanted, holds = rule
    return (
        f"a list in which each item is {wanted}",
        lambda value: isinstance(value, list | tuple) and all(map(holds, value)),
    )


# Pins, packages and standards go into constraint files and commands, so they are plain words.
_PIN = _text('a pin in quotes, such as "35" or "G2"', r"[A-Z]{0,2}[0-9]{1,3}")
_TEXT = _text("text", ".*")
_FLAG: _Rule = "true or false", lambda value: isinstance(value, bool)
_RULES: dict[str, _Rule] = {
    "device": _text(f"one of {', '.join(DEVICES)}", "|".join(DEVICES)),
    "package": _text('nextpnr\'s name for it, such as "sg48"', r"[A-Za-z0-9][A-Za-z0-9:]*"),
    "speed": _number(6, 8),
    "clock_hz": _number(1_000_000, 400_000_000),
    "clock_pin": _PIN,
    "pll_from_pad": _FLAG,
    "rx_pin": _PIN,
    "tx_pin": _PIN,
    "led_pins": _list_of(_PIN),
    "leds_active_low": _FLAG,
    "high_pins": _list_of(_PIN),
    "io_standard": _text('a name such as "LVCMOS33"', r"[A-Z0-9_]+"),
    "led_io_standard": _text('a name such as "LVCMOS25"', r"[A-Z0-9_]*"),
    "serial_usb_id": _text('like "0403:6010"', r"([0-9a-fA-F]{4}:[0-9a-fA-F]{4})?"),
    "serial_usb_interface": _number(0, 255),
    "usb_product": _TEXT,
    "load_arguments": _list_of(_TEXT),
    "flash_arguments": _list_of(_TEXT),
    "programming_hint": _TEXT,
    "notes": _list_of(_TEXT),
}


def board_names() -> list[str]:
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def load_board(name_or_path: str | Path) -> Board:
    """A built-in board by its name, or any board by its file."""
    built_in = name_or_path in board_names()
    path = BUILT_IN / f"{name_or_path}.toml" if built_in else Path(name_or_path)
    if not path.is_file():
        raise InputError(
            f"there is no board or board file {str(name_or_path)!r}; "
            f"name your own .toml file or one of {', '.join(board_names())}"
        )
    return make_board(path.stem, _read_keys(path), origin=path)


def _read_keys(path: Path) -> dict[str, Any]:
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not a TOML board file: {error}") from error
    if "extends" not in keys:
        return keys
    base = keys.pop("extends")
    if base not in board_names():
        raise InputError(f"{path}: extends must be one of {', '.join(board_names())}, not {base!r}")
    return _read_keys(BUILT_IN / f"{base}.toml") | keys


def make_board(name: str, keys: dict[str, Any], *, origin: Path) -> Board:
    """Check the keys that were read from the file `origin`, and make a board of them."""
    for key, value in keys.items():
        if key not in _RULES:
            raise InputError(f"{origin}: unknown key {key!r}; the keys are {', '.join(_RULES)}")
        wanted, holds = _RULES[key]
        if not holds(value):
            raise InputError(f"{origin}: {key} must be {wanted}, not {value!r}")
    required = [field.name for field in fields(Board) if field.default is MISSING]
    if missing := [key for key in required if key in _RULES and key not in keys]:
        raise InputError(f"{origin} lacks {', '.join(missing)}; a board file must give each")

    keys = keys | {key: tuple(value) for key, value in keys.items() if isinstance(value, list)}
    board = Board(name=name, **keys)
    pins = Counter([board.clock_pin, board.rx_pin, board.tx_pin, *board.led_pins, *board.high_pins])
    if shared := [pin for pin, uses in pins.items() if uses > 1]:
        raise InputError(f"{origin}: pin {shared[0]} has two uses; give each its own pin")
    return board
