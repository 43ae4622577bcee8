"""Holds a core to the rules of AXI-Stream and to its stated timing, whatever it is sent."""

import os
from collections import deque
from typing import Any, ClassVar

from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, First, RisingEdge

PERIOD_NS = 10


class Monitor:
    longest: ClassVar = {"latency": 0, "interval": 0}
    """The most clocks that any test has seen."""

    def __init__(self, dut: Any, manifest: dict[str, Any]) -> None:
        self.dut, self.manifest = dut, manifest
        self.stated = {
            name: int(os.environ.get(f"GATEWOOD_{name.upper()}") or manifest[name])
            for name in self.longest
        }
        """A user's wrapper may take longer than the core."""
        self.timed = True
        """Whether neither end is stalling, so that the stated timing must hold."""
        self.forget()

    def forget(self) -> None:
        """Drop the words in the core, as a reset does."""
        self._beats_in = self._beats_out = 0
        self._completed: deque[int] = deque()
        self._started: int | None = None
        self._last_beat: int | None = None
        self._stalled: object = None

    async def run(self) -> None:
        dut, edge = self.dut, RisingEdge(self.dut.clk)
        while True:
            await edge
            if dut.rst.value:
                continue
            clock = int(get_sim_time("ns")) // PERIOD_NS
            offered, answering = dut.s_axis_tvalid.value, self._known(dut.m_axis_tvalid)
            waiting = offered and not self._known(dut.s_axis_tready)
            if not offered:
                self._started = self._last_beat = None
            elif not waiting:
                self._beat_in(clock)

            data = self._known(dut.m_axis_tdata) if answering else None
            assert self._stalled in (None, data), "m_axis changed while it was stalled"
            taken = answering and dut.m_axis_tready.value
            self._stalled = None if taken else data
            if taken:
                self._beat_out(clock)
            if not (offered or answering):
                await First(RisingEdge(dut.s_axis_tvalid), RisingEdge(dut.m_axis_tvalid))
            elif waiting and not answering and self.manifest.get("beat_interval"):
                changes = RisingEdge(dut.s_axis_tready), RisingEdge(dut.m_axis_tvalid)
                await First(*changes, FallingEdge(dut.s_axis_tvalid))

    def _known(self, signal: Any) -> int:
        bits = str(signal.value)
        assert bits.isdecimal(), f"{signal._name} is undefined: {bits}"
        return int(bits, 2)

    def _beat_in(self, clock: int) -> None:
        if self._beats_in == 0:
            if self._started is not None:
                self._took("interval", clock - self._started)
            self._started = clock
        elif self.timed and self._last_beat and (stated := self.manifest.get("beat_interval")):
            assert (clocks := clock - self._last_beat) <= stated, (
                f"the core's beat_interval is stated as {stated} clocks, but one took {clocks}"
            )
        self._last_beat = clock
        self._beats_in = (self._beats_in + 1) % self.manifest["input_beats"]
        if self._beats_in == 0:
            self._completed.append(clock)

    def _beat_out(self, clock: int) -> None:
        if self._beats_out == 0:
            assert self._completed, "the core gave an answer for which it had no word"
            self._took("latency", clock - self._completed.popleft())
        self._beats_out = (self._beats_out + 1) % self.manifest["output_beats"]

    def _took(self, name: str, clocks: int) -> None:
        if self.timed:
            self.longest[name], stated = max(self.longest[name], clocks), self.stated[name]
            assert clocks <= stated, (
                f"the core's {name} is stated as {stated} clocks, but one took {clocks}"
            )
