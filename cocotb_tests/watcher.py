"""Holds a core to the rules of AXI-Stream and to its stated timing, whatever it is sent."""

from collections import deque
from typing import Any

from cocotb.simtime import get_sim_time
from cocotb.triggers import First, RisingEdge

from gatewood.cocotb_tests.job import CoreJob, Violation

PERIOD_NS = 10


class Watcher:
    def __init__(self, dut: Any, job: CoreJob) -> None:
        self.dut, self.job = dut, job
        self.timed = True
        """Whether neither end is stalling, so that the stated timing must hold."""
        self.latency = self.interval = 0
        """The most clocks that were seen."""
        self.forget()

    def forget(self) -> None:
        """Drop the words in the core, as a reset does."""
        self._beats_in = self._beats_out = 0
        self._completed: deque[int] = deque()
        self._started: int | None = None
        self._stalled: object = None

    async def watch(self) -> Any:
        dut, edge = self.dut, RisingEdge(self.dut.clk)
        while True:
            await edge
            if dut.rst.value:
                continue
            clock = int(get_sim_time("ns")) // PERIOD_NS
            offered, answering = dut.s_axis_tvalid.value, self._known(dut.m_axis_tvalid)
            if not offered:
                self._started = None
            elif self._known(dut.s_axis_tready):
                self._beat_in(clock)

            data = self._known(dut.m_axis_tdata) if answering else None
            if self._stalled is not None and data != self._stalled:
                raise Violation("m_axis changed while it was stalled")
            taken = answering and dut.m_axis_tready.value
            self._stalled = None if taken else data
            if taken:
                self._beat_out(clock)
            if not (offered or answering):
                await First(RisingEdge(dut.s_axis_tvalid), RisingEdge(dut.m_axis_tvalid))

    def _known(self, signal: Any) -> int:
        bits = str(signal.value)
        if not bits.isdecimal():
            raise Violation(f"{signal._name} is undefined: {bits}")
        return int(bits, 2)

    def _beat_in(self, clock: int) -> None:
        if self._beats_in == 0:
            if self.timed and self._started is not None:
                self.interval = max(self.interval, clock - self._started)
                self._within("interval", self.interval, self.job.interval)
            self._started = clock
        self._beats_in = (self._beats_in + 1) % self.job.input.beats
        if self._beats_in == 0:
            self._completed.append(clock)

    def _beat_out(self, clock: int) -> None:
        if self._beats_out == 0:
            if not self._completed:
                raise Violation("the core gave an answer for which it had no word")
            completed = self._completed.popleft()
            if self.timed:
                self.latency = max(self.latency, clock - completed)
                self._within("latency", self.latency, self.job.latency)
        self._beats_out = (self._beats_out + 1) % self.job.output.beats

    def _within(self, name: str, seen: int, stated: int) -> None:
        if seen > stated:
            raise Violation(f"the core's {name} is stated as {stated} clocks, but one took {seen}")
