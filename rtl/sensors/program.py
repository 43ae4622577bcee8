"""A sensor's file as a program with one step for each period of the bus's clock."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import NamedTuple

from gatewood.boards.board import Board
from gatewood.boards.sensor import I2S_CLOCKS, Sensor, bits_of
from gatewood.models.errors import InputError

PASS, KEEP, WANT_LOW, WANT_HIGH, READY, OVERRUN, DECIDE, PAUSE, DELIVER = range(9)
"""What a step does. `KEEP` to `OVERRUN` take the bit that arrives.

- `DECIDE` ends a poll. It goes on if a sample is ready, polls again if none is, and starts the
  whole program again if a bit was not as wanted.
- `PAUSE` waits until a sample is due.
- `DELIVER` gives the bits that were kept, and goes back to the end of the set-up.
"""
REPLY_ACTIONS = {"-": PASS, "0": WANT_LOW, "1": WANT_HIGH, "R": READY, "L": OVERRUN}
STEP_BITS = 7
LEAST_HALF_CLOCKS = 2
"""The program is in a memory, which answers a clock late."""
OWN_TIME_MARGIN = 1.1
"""A part that keeps its own time is allowed to run this much fast."""


class Step(NamedTuple):
    selected: bool = False
    clocked: bool = False
    mosi: int = 0
    action: int = PASS

    @property
    def code(self) -> int:
        return self.selected | self.clocked << 1 | self.mosi << 2 | self.action << 3


@dataclass(frozen=True)
class Program:
    sensor: Sensor
    clock_hz: int
    tolerance: float = 0.0
    """How far that clock may be off."""

    @cached_property
    def kept(self) -> list[int]:
        """The clocks of a reading that hold a channel's bit."""
        return sorted({clock for each in self.sensor.channels.values() for clock in each.clocks})

    @cached_property
    def opening(self) -> list[Step]:
        return [step for transfer in self.sensor.opening for step in _transfer(transfer)]

    @cached_property
    def waiting(self) -> list[Step]:
        if self.sensor.poll:
            actions = [REPLY_ACTIONS[mark] for mark in self.sensor.reply]
            return _ending(_transfer(self.sensor.poll, actions), DECIDE)
        return [Step(action=PAUSE)] if self.sensor.bus == "spi" else []

    @cached_property
    def reading(self) -> list[Step]:
        actions = [KEEP if n in self.kept else PASS for n in range(self.sensor.read_clocks)]
        if self.sensor.bus == "i2s":
            steps = [Step(n < I2S_CLOCKS // 2, True, 0, act) for n, act in enumerate(actions)]
        else:
            steps = []
            for transfer in self.sensor.read:
                steps += _transfer(transfer, actions[sum(step.clocked for step in steps) :])
        return _ending(steps, DELIVER)

    @property
    def sample_clocks(self) -> Fraction:
        return self.clock_hz / Fraction(str(self.sensor.rate_hz))

    @property
    def shortest_sample_clocks(self) -> float:
        """From one sample to the next, if the part is fast and the chip is slow."""
        margin = OWN_TIME_MARGIN / (1 - self.tolerance) if self.sensor.poll else 1
        return float(self.sample_clocks / margin)

    @property
    def half_clocks(self) -> Fraction:
        """The chip's clocks in half a period of the bus's."""
        if self.sensor.bus == "i2s":
            return self.sample_clocks / (2 * I2S_CLOCKS)
        fastest = self.clock_hz * (1 + self.tolerance)
        return Fraction(max(LEAST_HALF_CLOCKS, ceil(fastest / (2 * self.sensor.max_clock_hz))))

    @property
    def opening_clocks(self) -> float:
        return float(2 * self.half_clocks * len(self.opening))

    @property
    def poll_clocks(self) -> float:
        return float(2 * self.half_clocks * len(self.waiting)) * bool(self.sensor.poll)

    @property
    def busy_clocks(self) -> float:
        """What a sample takes on the bus at worst: it may just miss a poll."""
        return float(2 * self.half_clocks * (2 * len(self.waiting) + len(self.reading)))


def plan_program(sensor: Sensor, board: Board, clock_hz: int) -> Program:
    program = Program(sensor, clock_hz, board.clock_tolerance)
    bus_hz = clock_hz / (2 * program.half_clocks)
    if not sensor.min_clock_hz <= bus_hz <= sensor.max_clock_hz:
        raise InputError(
            f"{sensor.name} would get a clock of {round(bus_hz):,} Hz, and takes "
            f"{sensor.min_clock_hz:,} to {sensor.max_clock_hz:,}; change rate_hz in its file"
        )
    too_slow = sensor.bus == "spi" and program.busy_clocks > program.shortest_sample_clocks
    if too_slow or program.half_clocks < LEAST_HALF_CLOCKS:
        raise InputError(
            f"a chip at {clock_hz / 1e6:g} MHz cannot read {sensor.name} {sensor.rate_hz:,g} "
            "times a second; lower rate_hz in its file"
        )
    return program


def _transfer(sent: str, actions: list[int] | None = None) -> list[Step]:
    """The select is low for a period before and after the clocks, and then high for one."""
    bits = bits_of(sent)
    pairs = zip(bits, actions or [PASS] * len(bits), strict=False)
    clocked = [Step(True, True, bit, action) for bit, action in pairs]
    return [Step(selected=True), *clocked, Step(selected=True), Step()]


def _ending(steps: list[Step], action: int) -> list[Step]:
    return [*steps[:-1], steps[-1]._replace(action=action)]
