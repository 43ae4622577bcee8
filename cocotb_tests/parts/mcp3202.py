"""The MCP3202 at 2.7 V, from section 5.1 of its data sheet (DS21034D). Its rows are codes."""

from collections import Counter
from collections.abc import Sequence

from gatewood.cocotb_tests.parts import Part


class Mcp3202(Part):
    inputs, shortest_level, shortest_rest = ("ch0", "ch1"), 0.5 / 0.9e6, 500e-9

    def __init__(self, rows: Sequence[Sequence[int]], period: float | None = None) -> None:
        super().__init__(rows, period)
        self._conversions: Counter[int] = Counter()

    def begin(self, now: float) -> None:
        self._command: list[int] = []
        self._output: list[int] = []
        self.miso = 1

    def rise(self, mosi: int) -> None:
        """Zeros before the start bit are ignored."""
        if not self.selected or len(self._command) == 4 or not (self._command or mosi):
            return
        self._command.append(mosi)
        if len(self._command) == 4:
            _, single_ended, odd, highest_first = self._command
            row = self.row(self._conversions[odd])
            self._conversions[odd] += 1
            code = row[odd] if single_ended else max(0, row[odd] - row[1 - odd])
            bits = [int(bit) for bit in f"{code:012b}"]
            self._output = [0, *bits, *([] if highest_first else bits[-2::-1])]

    def fall(self) -> None:
        if self.selected and len(self._command) == 4:
            self.miso = self._output.pop(0) if self._output else 0
