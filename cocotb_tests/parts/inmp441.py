"""The INMP441, from its data sheet (DS-INMP441-00: table 3, "Startup" and "I2S data interface").

The select is its WS, and MOSI its L/R. Its rows are in 16 bits, which it extends to its 24.
"""

from collections.abc import Sequence

from gatewood.cocotb_tests.parts import Part

WORD_BITS, WORD_CLOCKS = 24, 32


class Inmp441(Part):
    inputs, shortest_level = ("sound",), 50e-9
    waking_clocks = 2**18

    def __init__(self, rows: Sequence[Sequence[int]], period: float | None = None) -> None:
        super().__init__(rows, period)
        self._clocks = self._words = self._word = 0
        self._is_left, self._changed_at = False, -WORD_CLOCKS

    def rise(self, mosi: int) -> None:
        if self.selected != self._is_left:
            assert self._clocks - self._changed_at == WORD_CLOCKS, "a word must have 32 clocks"
            self._is_left, self._changed_at, self._word = self.selected, self._clocks, 0
            if self._is_left != bool(mosi):
                if self._clocks >= self.waking_clocks:
                    self._word = self.row(self._words)[0] << 8 | 0x55
                self._words += 1
        self._clocks += 1

    def fall(self) -> None:
        """The highest bit comes a clock after WS changes."""
        bit = WORD_BITS - (self._clocks - self._changed_at)
        self.miso = self._word >> bit & 1 if bit >= 0 else 0
