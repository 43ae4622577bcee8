"""Sensors, each described by one TOML file. docs/sensors.md lists the keys."""

from dataclasses import field
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from gatewood.boards.keys import Catalogue, Text, text, whole
from gatewood.models.encoding.raw import Word
from gatewood.models.errors import InputError

I2S_CLOCKS = 64
"""In a frame: 32 for the left word, and then 32 for the right."""

_BYTES, _SOME_BYTES = "[0-9A-Fa-f]{2}( ?[0-9A-Fa-f]{2}){0,63}", 'bytes in hex, such as "2D 08"'
Transfer = Annotated[str, text(_SOME_BYTES, _BYTES)]
Transfers = Annotated[
    tuple[Transfer, ...],
    Field(max_length=64, description=f"a list of up to 64 items, each of {_SOME_BYTES}"),
]
Clock = Annotated[int, whole(0, 2**15)]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Channel:
    word: str
    bits: tuple[tuple[Clock, Clock], ...]
    """The first and last clock of each run of its bits in a reading, the highest run first."""

    @property
    def clocks(self) -> list[int]:
        """At which each bit arrives, the lowest first."""
        return [clock for first, last in self.bits for clock in range(first, last + 1)][::-1]


Channels = Annotated[
    dict[Annotated[str, text("", "[A-Za-z][A-Za-z0-9_]*")], Channel],
    Field(min_length=1, description='a table such as { x = { word = "int8", bits = [[8, 15]] } }'),
]


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class Sensor:
    """How a part is set up and read. Each field is a key of its file."""

    name: Text
    bus: Annotated[str, text('"spi" or "i2s"', "spi|i2s")]
    mode: Annotated[int, whole(0, 3)] = 0
    min_clock_hz: Annotated[int, whole(0, 100_000_000)] = 0
    max_clock_hz: Annotated[int, whole(1000, 100_000_000)]
    part: Text = ""
    """The simulated part that stands for it."""
    wiring: Text = ""

    setup: Transfers = ()
    rate_hz: Annotated[float, Field(ge=0.1, le=1e7, description="a number from 0.1 to 10 million")]
    rates: Annotated[
        dict[float, Transfer], Field(description='a table such as { 100 = "2C 0A" }')
    ] = field(default_factory=dict, hash=False)
    """For a part that keeps its own time, the transfer that sets each rate."""
    settle_samples: Annotated[int, whole(0, 1_000_000)] = 0

    poll: Annotated[str, text(_SOME_BYTES, f"{_BYTES}|")] = ""
    poll_reply: Annotated[str, text("made of -, 0, 1, R and L", "[-01RL ]*")] = ""
    read: Transfers = ()
    channels: Channels = field(hash=False)

    def __post_init__(self) -> None:
        if self.bus == "i2s" and (self.mode or self.setup or self.rates or self.poll or self.read):
            raise InputError("an i2s sensor has no mode, setup, rates, poll or read")
        if self.rates and self.rate_hz not in self.rates:
            raise InputError(f"rate_hz must be one of {', '.join(f'{r:g}' for r in self.rates)}")
        if len(self.reply) != len(bits_of(self.poll)) or self.reply.count("R") != bool(self.poll):
            raise InputError("poll_reply must have a mark for each bit of poll, and one of them R")
        for (name, channel), word in zip(self.channels.items(), self.words, strict=True):
            if len(channel.clocks) != word.bits or max(channel.clocks) >= self.read_clocks:
                raise InputError(
                    f"the bits of {name} must be {word.bits} of a reading's {self.read_clocks} "
                    "clocks, counted from 0"
                )
        if self.bus == "i2s" and any(I2S_CLOCKS - 1 in c.clocks for c in self.channels.values()):
            raise InputError(
                f"clock {I2S_CLOCKS - 1} ends a frame, and cannot hold a channel's bit"
            )
        if taken := {"time", "label"} & self.channels.keys():
            raise InputError(f"a recording has a column {min(taken)} already; rename that channel")

    @property
    def words(self) -> list[Word]:
        return [Word.parse(channel.word) for channel in self.channels.values()]

    @property
    def opening(self) -> list[str]:
        """The transfers that come before the first sample."""
        return [*self.setup, *([self.rates[self.rate_hz]] if self.rates else [])]

    @property
    def reply(self) -> str:
        return self.poll_reply.replace(" ", "")

    @property
    def read_clocks(self) -> int:
        return I2S_CLOCKS if self.bus == "i2s" else len(bits_of("".join(self.read)))


def bits_of(transfer: str) -> list[int]:
    """In the order of sending."""
    return [int(bit) for byte in bytes.fromhex(transfer) for bit in f"{byte:08b}"]


_SENSORS = Catalogue(Sensor, Path(__file__).parent / "sensors")
sensor_names, load_sensor, make_sensor = _SENSORS.names, _SENSORS.load, _SENSORS.make
