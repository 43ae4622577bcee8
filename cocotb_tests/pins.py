"""A board top's pins, as a line that the host's own code can use, in simulated time."""

from typing import Any

from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import resume
from cocotb.triggers import Timer
from cocotbext.uart import UartSink, UartSource

from gatewood.boards.protocol import BYTE_BITS
from gatewood.cocotb_tests.job import Wiring

POLL_BYTES = 8


class Pins:
    """`write` and `read` block, so they are for a thread that `cocotb.task.bridge` started."""

    def __init__(self, dut: Any, wiring: Wiring) -> None:
        self.dut, self.wiring, self.baud = dut, wiring, wiring.baud
        self.byte_time = BYTE_BITS / wiring.baud
        self._poll = max(POLL_BYTES * self.byte_time, wiring.usb_latency)
        self.latency = 2 * self._poll
        self._clock: Clock | None = None
        self.source = UartSource(dut.rx, baud=wiring.baud)

    async def power_on(self) -> None:
        self.set_clock(1.0)
        await self.wait(self.wiring.reset_clocks / self.wiring.clock_hz + self.byte_time)
        level = str(self.dut.tx.value)
        assert level == "1", f"tx is {level} after the power-on reset, not idle"
        self.sink = UartSink(self.dut.tx, baud=self.baud)

    def set_clock(self, slowdown: float) -> None:
        """A board that runs slow is the same to the link as a host that runs fast."""
        if self._clock:
            self._clock.stop()
        # MyHDL's time step is 10 ps, and a period is two equal halves.
        period = 20 * round(slowdown * 1e12 / self.wiring.clock_hz / 20)
        self._clock = Clock(self.dut.clk, period, "ps", impl="gpi")
        self._clock.start(start_high=False)

    async def wait(self, seconds: float) -> None:
        await Timer(max(1, round(seconds * 1e9)), "ns")

    @resume
    async def write(self, content: bytes) -> None:
        self.source.write_nowait(content)

    @resume
    async def read(self) -> bytes:
        await self.wait(self._poll)
        return bytes(self.sink.read_nowait())

    def now(self) -> float:
        return get_sim_time("sec")
