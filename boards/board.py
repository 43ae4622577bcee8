"""Boards, each described by one TOML file. docs/boards.md lists the keys."""

from collections import Counter
from dataclasses import field
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from gatewood.boards.devices import DEVICES
from gatewood.boards.keys import Catalogue, Flag, Text, Texts, text, whole
from gatewood.boards.protocol import DEFAULT_BAUD
from gatewood.models.errors import InputError

Ports = dict[str, tuple[str, ...]]
"""The pins of each of a top level's ports, bit 0 first."""

PIN_GROUPS = {
    "clock": {"clk": "clock_pin"},
    "uart": {"rx": "rx_pin", "tx": "tx_pin"},
    "text": {"tx": "tx_pin"},
    "leds": {"leds": "led_pins"},
    "high": {"high": "high_pins"},
}
"""For each group, its ports and the keys that give their pins."""
HEADER_GROUPS = {
    "spi": ("spi_cs_n", "spi_mosi", "spi_miso", "spi_sck", "spi_ready"),
    "sensor": ("sensor_select", "sensor_mosi", "sensor_miso", "sensor_sck"),
    "class": ("class_valid", "class_toggle", "class_lost", "class_index"),
}
"""The ports that take a header's pins in turn. `class_index` takes all that are left."""
OSCILLATOR_HZ = (48_000_000, 24_000_000, 12_000_000, 6_000_000)
OSCILLATOR_TOLERANCE = 0.1
"""Of an UP5K's own oscillator from 0 to 85 degrees, by table 4.11 of its data sheet."""

# Pins, packages and standards go into constraint files and commands, so they are plain words.
_PIN, _A_PIN = "[A-Z]{0,2}[0-9]{1,3}", 'a pin in quotes, such as "35" or "G2"'
Pin = Annotated[str, text(_A_PIN, _PIN)]
OptionalPin = Annotated[str, text(_A_PIN, f"{_PIN}|")]
Pins = Annotated[tuple[Pin, ...], Field(description=f"a list in which each item is {_A_PIN}")]
Headers = Annotated[
    dict[Annotated[str, text("", "[A-Za-z][A-Za-z0-9_]*")], dict[str, Pin]],
    Field(description='a table such as { PMOD = { 1 = "4", 2 = "2" } }'),
]
Baud = Annotated[int, whole(300, 100_000_000)]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Board:
    """A board's chip, wiring and programmer. Each field is a key of its file.

    Advice, headers and baud rates are not compared: a build is for its board even if they change.
    """

    name: Text
    device: Annotated[str, text(f"one of {', '.join(DEVICES)}", "|".join(DEVICES))]
    package: Annotated[str, text('nextpnr\'s name, such as "sg48"', "[A-Za-z0-9][A-Za-z0-9:]*")]
    speed: Annotated[int, whole(6, 8)] = 6
    """An ECP5's speed grade. The default is the slowest, so timing errs on the safe side."""

    clock_hz: Annotated[int, whole(1_000_000, 400_000_000)]
    clock_pin: OptionalPin = ""
    internal_oscillator: Flag = False
    """Whether the clock is the UP5K's own, in place of one on `clock_pin`."""
    pll_from_pad: Flag = False
    """On iCE40, whether the clock pin is the PLL's own pad, which needs another primitive."""
    rx_pin: OptionalPin = ""
    tx_pin: OptionalPin = ""
    led_pins: Pins = ()
    leds_active_low: Flag = False
    high_pins: Pins = ()
    """Pins that are driven high to keep other chips on the board quiet."""
    headers: Headers = field(default_factory=dict, compare=False)
    """For each connector, the chip's pin behind each of its labels."""
    spi_header: Text = field(default="", compare=False)
    sensor_header: Text = field(default="", compare=False)
    class_header: Text = field(default="", compare=False)
    io_standard: Annotated[str, text('a name such as "LVCMOS33"', "[A-Z0-9_]+")] = "LVCMOS33"
    led_io_standard: Annotated[str, text('a name such as "LVCMOS25"', "[A-Z0-9_]*")] = ""

    serial_usb_id: Annotated[str, text('like "0403:6010"', "(?i)[0-9a-f]{4}:[0-9a-f]{4}|")] = ""
    serial_usb_interface: Annotated[int, whole(0, 255)] = 0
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

    def __post_init__(self) -> None:
        if not (self.clock_pin or self.internal_oscillator):
            raise InputError("give a clock_pin, or on an UP5K internal_oscillator = true")
        if self.internal_oscillator and (
            self.device != "up5k" or self.clock_hz not in OSCILLATOR_HZ
        ):
            raise InputError(
                "an internal_oscillator needs an up5k, and a clock_hz of 48, 24, 12 or 6 million"
            )
        for group in HEADER_GROUPS:
            if (header := getattr(self, f"{group}_header")) not in ("", *self.headers):
                raise InputError(f"{group}_header is {header!r}, which is not among its headers")
        check_unshared(self.ports())

    @property
    def clock_tolerance(self) -> float:
        """How far the clock may be off, as a share of it. A crystal's error does not count."""
        return OSCILLATOR_TOLERANCE * self.internal_oscillator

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
        if self.internal_oscillator:
            keys.pop("clk", None)
        given = {port: pins for port, key in keys.items() if (pins := getattr(self, key))}
        return {port: (pins,) if isinstance(pins, str) else pins for port, pins in given.items()}

    def request(self, group: str) -> Ports:
        """The ports of a group that a design cannot do without."""
        if group in HEADER_GROUPS:
            return self._header_ports(group)
        if missing := [key for key in PIN_GROUPS[group].values() if not getattr(self, key)]:
            raise InputError(
                f"this needs the {group} pins of {self.name}; "
                f"add {' and '.join(missing)} to its board file"
            )
        return self.ports(group)

    def wiring(self, ports: Ports) -> list[str]:
        """A line for each header that has some of these ports."""
        bits = {pin: bit for bit, pin in port_pins(ports).items()}
        uses = {
            name: [f"{label} = {bits[pin]}" for label, pin in pins.items() if pin in bits]
            for name, pins in self.headers.items()
        }
        return [f"{name}: {', '.join(used)}" for name, used in uses.items() if used]

    def _header_ports(self, group: str) -> Ports:
        """By default a bus has the first header, and the class has the second."""
        ports, usual = HEADER_GROUPS[group], [*self.headers, "", ""][group == "class"]
        pins = [*self.headers.get(getattr(self, f"{group}_header") or usual, {}).values()]
        if len(pins) < len(ports):
            raise InputError(
                f"this needs {len(ports)} {group} pins on {self.name}; list a connector that has "
                f"them under headers in its board file, and name it as {group}_header"
            )
        return {
            port: tuple(pins[place : None if port == "class_index" else place + 1])
            for place, port in enumerate(ports)
        }


def port_pins(ports: Ports) -> dict[str, str]:
    """The pin of each bit, by nextpnr's name for it: a port of one bit has no index."""
    return {
        f"{port}[{index}]" if len(pins) > 1 else port: pin
        for port, pins in ports.items()
        for index, pin in enumerate(pins)
    }


def check_unshared(ports: Ports) -> None:
    bits = port_pins(ports)
    for pin, uses in Counter(bits.values()).items():
        if uses > 1:
            users = " and ".join(bit for bit in bits if bits[bit] == pin)
            raise InputError(f"pin {pin} has two uses, {users}; give each its own pin")


_BOARDS = Catalogue(Board, Path(__file__).parent)
board_names, load_board, make_board = _BOARDS.names, _BOARDS.load, _BOARDS.make


def built_in_boards() -> list[Board]:
    return [load_board(name) for name in board_names()]
