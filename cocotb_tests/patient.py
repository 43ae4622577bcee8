"""Stream ends for a core that is slow between beats. They sleep where others wake on each clock."""

from collections import deque
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import Event, FallingEdge, RisingEdge, Timer

from gatewood.cocotb_tests.monitor import PERIOD_NS

LONGEST_STALL = 40


class PatientSource:
    """The part of `AxiStreamSource` that the bench uses."""

    def __init__(self, dut: Any, beat_interval: int, rng: np.random.Generator) -> None:
        self.dut, self.beat_interval, self.rng = dut, beat_interval, rng
        self.idle = 0.0
        """The chance that a beat is held back, perhaps until the core has long been ready."""
        self._beats, self._queued = deque[int](), Event()
        dut.s_axis_tvalid.value = 0
        self._task = cocotb.start_soon(self._run())

    def send_nowait(self, frame: Any) -> None:
        self._beats.extend(frame.tdata)
        self._queued.set()

    def clear(self) -> None:
        self._task.cancel()
        self._beats.clear()
        self.dut.s_axis_tvalid.value = 0
        self._task = cocotb.start_soon(self._run())

    async def _run(self) -> None:
        dut, edge = self.dut, RisingEdge(self.dut.clk)
        while True:
            if not self._beats:
                dut.s_axis_tvalid.value = 0
                self._queued.clear()
                await self._queued.wait()
                await edge
            if self.rng.random() < self.idle:
                dut.s_axis_tvalid.value = 0
                await _about(self.rng.integers(2 * self.beat_interval))
                await edge
            dut.s_axis_tdata.value, dut.s_axis_tvalid.value = self._beats.popleft(), 1
            await edge
            while not dut.s_axis_tready.value:
                await RisingEdge(dut.s_axis_tready)
                await edge


async def hold_answers_back(dut: Any, sink: Any, rng: np.random.Generator) -> None:
    while True:
        sink.pause = True
        if not dut.m_axis_tvalid.value:
            await RisingEdge(dut.m_axis_tvalid)
        await _about(rng.integers(LONGEST_STALL))
        sink.pause = False
        await FallingEdge(dut.m_axis_tvalid)


def _about(clocks: Any) -> Timer:
    """It ends between two edges of the clock."""
    return Timer(int(clocks) * PERIOD_NS + 1, "ns")
