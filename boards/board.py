"""Boards, each described by one TOML file. docs/boards.md lists the keys."""

import tomllib
from collections import Counter
from dataclasses import field
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from gatewood.boards.devices import DEVICES
from gatewood.boards.protocol import DEFAULT_BAUD
from gatewood.models.errors import InputError

BUILT_IN = Path(__file__).parent

Ports = dict[str, tuple[str, ...]]
"""The pins of each of a top level's ports, bit 0 first."""


def _text(wanted: str, pattern: str) -> Any:
    return Field(pattern=f"^({pattern})$", description=wanted)


def _whole(low: int, high: int) -> Any:
    wanted = f"a whole number from {low:,} to {high:,}"
    return Field(strict=True, ge=low, le=high, description=wanted)


# A description ends the sentence "KEY must be". Pins, packages and standards go into constraint
# files and commands, so they are plain words.
_PIN, _A_PIN = "[A-Z]{0,2}[0-9]{1,3}", 'a pin in quotes, such as "35" or "G2"'
Pin = Annotated[str, _text(_A_PIN, _PIN)]
OptionalPin = Annotated[str, _text(_A_PIN, f"{_PIN}|")]
Pins = Annotated[tuple[Pin, ...], Field(description=f"a list in which each item is {_A_PIN}")]
Baud = Annotated[int, _whole(300, 100_000_000)]
Flag = Annotated[bool, Field(strict=True, description="true or false")]
Text = Annotated[str, Field(description="text")]
Texts = Annotated[tuple[str, ...], Field(description="a list in which each item is text")]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Board:
    """A board's chip, wiring and programmer. Each field is a key of its file.

    Advice and baud rates are not compared: a build is still for its board when they change.
    """

    name: Text
    device: Annotated[str, _text(f"one of {', '.join(DEVICES)}", "|".join(DEVICES))]
    package: Annotated[str, _text('nextpnr\'s name, such as "sg48"', "[A-Za-z0-9][A-Za-z0-9:]*")]
    speed: Annotated[int, _whole(6, 8)] = 6
    """An ECP5's speed grade. The default is the slowest, so timing errs on the safe side."""

    clock_hz: Annotated[int, _whole(1_000_000, 400_000_000)]
    clock_pin: Pin
    pll_from_pad: Flag = False
    """On iCE40, whether the clock pin is the PLL's own pad, which needs another primitive."""
    rx_pin: OptionalPin = ""
    tx_pin: OptionalPin = ""
    led_pins: Pins = ()
    leds_active_low: Flag = False
    high_pins: Pins = ()
    """Pins that are driven high to keep other chips on the board quiet."""
    io_standard: Annotated[str, _text('a name such as "LVCMOS33"', "[A-Z0-9_]+")] = "LVCMOS33"
    led_io_standard: Annotated[str, _text('a name such as "LVCMOS25"', "[A-Z0-9_]*")] = ""

    serial_usb_id: Annotated[str, _text('like "0403:6010"', "(?i)[0-9a-f]{4}:[0-9a-f]{4}|")] = ""
    serial_usb_interface: Annotated[int, _whole(0, 255)] = 0
    usb_product: Text = ""
    """How the bridge's product name starts, where that tells the board from others."""
    baud: Baud = field(default=DEFAULT_BAUD, compare=False)
    baud_rates: Annotated[tuple[Baud, ...], Field(description="a list of baud rates")] = field(
        default=(), compare=False
    )

    load_arguments: Texts = ()
    """openFPGALoader's arguments for a volatile load, if the board allows one."""
    flash_arguments: Texts = ()
    programming_hint: Text = field(default="", compare=False)
    notes: Texts = field(default=(), compare=False)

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
    def dsps(self) -> int:
        return DEVICES[self.device].dsps

    @property
    def usb_id(self) -> tuple[int, int] | None:
        """The serial bridge's vendor and product, as numbers."""
        vendor, _, product = self.serial_usb_id.partition(":")
        return (int(vendor, 16), int(product, 16)) if vendor else None

    def ports(self, *groups: str) -> Ports:
        """The ports of these `PIN_GROUPS`, or of all. Those that have no pins are left out."""
        keys = {
            port: key for name in groups or PIN_GROUPS for port, key in PIN_GROUPS[name].items()
        }
        given = {port: pins for port, key in keys.items() if (pins := getattr(self, key))}
        return {port: (pins,) if isinstance(pins, str) else pins for port, pins in given.items()}

    def request(self, group: str) -> Ports:
        """The ports of a group that a design cannot do without."""
        if missing := [key for key in PIN_GROUPS[group].values() if not getattr(self, key)]:
            raise InputError(
                f"this needs the {group} pins of {self.name}; "
                f"add {' and '.join(missing)} to its board file"
            )
        return self.ports(group)


PIN_GROUPS = {
    "clock": {"clk": "clock_pin"},
    "uart": {"rx": "rx_pin", "tx": "tx_pin"},
    "leds": {"leds": "led_pins"},
    "high": {"high": "high_pins"},
}
"""For each group, its ports and the keys that give their pins."""


def board_names() -> list[str]:
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def built_in_boards() -> list[Board]:
    return [load_board(name) for name in board_names()]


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
    keys = {"name": name, **keys}
    try:
        board = Board(**keys)
    except ValidationError as error:
        known = Board.__pydantic_fields__  # type: ignore[attr-defined]
        faulty = [str(fault["loc"][0]) for fault in error.errors()]
        key = next((key for key in faulty if key in keys), None)
        if key is None:
            cause = f" lacks {', '.join(faulty)}; a board file must give each"
        elif key in known:
            cause = f": {key} must be {known[key].description}, not {keys[key]!r}"
        else:
            cause = f": unknown key {key!r}; the keys are {', '.join(known)}"
        raise InputError(f"{origin}{cause}") from None
    uses = Counter(pin for pins in board.ports().values() for pin in pins)
    if shared := [pin for pin, count in uses.items() if count > 1]:
        raise InputError(f"{origin}: pin {shared[0]} has two uses; give each its own pin")
    return board
