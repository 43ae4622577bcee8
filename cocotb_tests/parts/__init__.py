"""Simulated sensors. Each is written from its data sheet, and knows nothing of the sensor's file.

A part is told of each edge of its select and its clock, with the time in seconds, and sets `miso`.
It asserts its data sheet's timing.
"""

from collections.abc import Sequence
from math import inf
from pkgutil import resolve_name

PARTS = {
    "adxl345": "gatewood.cocotb_tests.parts.adxl345:Adxl345",
    "inmp441": "gatewood.cocotb_tests.parts.inmp441:Inmp441",
    "mcp3202": "gatewood.cocotb_tests.parts.mcp3202:Mcp3202",
}


class Part:
    """It measures `rows`, one for each sample, and then the last of them for ever."""

    inputs: tuple[str, ...]
    """The names of a row's columns."""
    shortest_level: float
    """For which the clock must stay high, and low."""
    shortest_rest = 0.0
    """For which the select must stay high."""

    def __init__(self, rows: Sequence[Sequence[int]], period: float | None = None) -> None:
        """A part that keeps its own time makes a sample every `period` seconds, if one is given."""
        self.rows, self.period, self.miso, self.selected = rows, period, 1, False
        self._clocked_at = self._selected_at = -inf

    def row(self, index: int) -> Sequence[int]:
        return self.rows[min(index, len(self.rows) - 1)]

    def select(self, level: int, now: float) -> None:
        if self.selected == bool(level):
            assert level or now - self._selected_at >= self.shortest_rest, "the select is too quick"
            self.selected, self._selected_at = not level, now
            if self.selected:
                self.begin(now)

    def clock(self, level: int, mosi: int, now: float) -> None:
        assert now - self._clocked_at >= self.shortest_level, "the sensor's clock is too fast"
        self._clocked_at = now
        if level:
            self.rise(mosi)
        else:
            self.fall()

    def begin(self, now: float) -> None:
        """The select has gone low."""

    def rise(self, mosi: int) -> None:
        raise NotImplementedError

    def fall(self) -> None:
        raise NotImplementedError


def part_named(name: str) -> type[Part]:
    return resolve_name(PARTS[name])
