"""The ADXL345 on 4-wire SPI, with its FIFO bypassed. Its rows are in counts of 3.9 mg.

From the data sheet (Rev. E, "SPI" and "Register map") and the maker's driver (no-OS, adxl345.h).
"""

import struct
from collections.abc import Sequence

from gatewood.cocotb_tests.parts import Part

DEVID, BW_RATE, POWER_CTL, INT_SOURCE, DATA_FORMAT, DATAX0 = 0x00, 0x2C, 0x2D, 0x30, 0x31, 0x32
DATAZ1 = DATAX0 + 5
READ, MULTIPLE_BYTES = 0x80, 0x40
MEASURE, FULL_RES, DATA_READY, OVERRUN = 0x08, 0x08, 0x80, 0x01


class Adxl345(Part):
    inputs, shortest_level, shortest_rest = ("x", "y", "z"), 100e-9, 150e-9

    def __init__(self, rows: Sequence[Sequence[int]], period: float | None = None) -> None:
        super().__init__(rows, period)
        self.made = 0
        self.power_up()

    def power_up(self) -> None:
        self.registers = bytearray(64)
        self.registers[DEVID], self.registers[BW_RATE] = 0xE5, 0x0A
        self.due: float | None = None
        """When the next sample is ready."""

    def begin(self, now: float) -> None:
        self._count = self._received = self._command = 0
        self._has_fallen = False
        if not self.registers[POWER_CTL] & MEASURE:
            self.due = None
            return
        period = self.period or 2 ** (15 - self.registers[BW_RATE] % 16) / 3200
        if self.due is None:
            self.due = now + period
        while self.due <= now:
            self._measure()
            self.due += period

    def fall(self) -> None:
        self._has_fallen = True
        if self.selected and self._command & READ:
            self.miso = self.registers[self._address()] >> 7 - self._count % 8 & 1

    def rise(self, mosi: int) -> None:
        if not self.selected:
            return
        assert self._has_fallen, "the ADXL345's clock must idle high"
        self._received = (self._received << 1 | mosi) % 256
        if self._count == 7:
            self._command = self._received
        elif self._count % 8 == 7 and not self._command & READ:
            self.registers[self._address()] = self._received
        elif self._count % 8 == 7 and DATAX0 <= self._address() <= DATAZ1:
            self.registers[INT_SOURCE] = 0
        self._count += 1

    def _address(self) -> int:
        onward = self._count // 8 - 1 if self._command & MULTIPLE_BYTES else 0
        return (self._command + onward) % 64

    def _measure(self) -> None:
        """The range is 2 g times 2**`span`. Without FULL_RES it has only 10 bits."""
        form, flags = self.registers[DATA_FORMAT], self.registers[INT_SOURCE]
        span = form % 4
        limit, coarse = 512 << span, 0 if form & FULL_RES else span
        counts = [min(max(count, -limit), limit - 1) >> coarse for count in self.row(self.made)]
        struct.pack_into("<3h", self.registers, DATAX0, *counts)
        self.registers[INT_SOURCE] = DATA_READY | OVERRUN * bool(flags & DATA_READY)
        self.made += 1
