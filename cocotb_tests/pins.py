"""A board top's pins, as a line that the host's own code can use, in simulated time."""

import random
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import resume
from cocotb.triggers import Event, First, RisingEdge, Timer
from cocotbext.uart import UartSink, UartSource

from gatewood.boards.protocol import BYTE_BITS, END, ESCAPE, FILL, SPI_BIT_CLOCKS, START, SpiReplies
from gatewood.cocotb_tests.job import Wiring

POLL_BYTES = 8
STEP_PS = 10
"""MyHDL's time step."""


class Pins(ABC):
    """`write` and `read` block, so they are for a thread that `cocotb.task.bridge` started."""

    def __init__(self, dut: Any, wiring: Wiring, byte_time: float) -> None:
        self.dut, self.wiring, self.byte_time = dut, wiring, byte_time
        self._poll = max(POLL_BYTES * byte_time, wiring.usb_latency)
        self.latency = 2 * self._poll
        self._clock: Clock | None = None

    @abstractmethod
    def send(self, content: bytes) -> None:
        """Queue bytes for the board."""

    @abstractmethod
    def take(self) -> bytes:
        """What the board has said since the last call."""

    @abstractmethod
    def idle(self) -> bool:
        """Whether all that was queued has been sent."""

    @abstractmethod
    def clear(self) -> None:
        """Drop what has not."""

    async def power_on(self) -> None:
        self.set_clock(1.0)
        await self.wait(self.wiring.reset_clocks / self.wiring.clock_hz + self.byte_time)

    def set_clock(self, slowdown: float) -> None:
        """A board that runs slow is the same to the link as a host that runs fast."""
        if self._clock:
            self._clock.stop()
        self._clock = Clock(self.dut.clk, self._period(slowdown), "ps", impl="gpi")
        self._clock.start(start_high=False)

    def _period(self, slowdown: float = 1.0) -> int:
        """In ps. It is two equal halves."""
        return 2 * STEP_PS * round(slowdown * 1e12 / self.wiring.clock_hz / (2 * STEP_PS))

    async def wait(self, seconds: float) -> None:
        await Timer(max(1, round(seconds * 1e9)), "ns")

    @resume
    async def write(self, content: bytes) -> None:
        self.send(content)

    @resume
    async def read(self) -> bytes:
        await self.wait(self._poll)
        return self.take()

    def now(self) -> float:
        return get_sim_time("sec")


class UartPins(Pins):
    def __init__(self, dut: Any, wiring: Wiring, baud: int) -> None:
        super().__init__(dut, wiring, BYTE_BITS / baud)
        self._source = UartSource(dut.rx, baud=baud)

    async def power_on(self) -> None:
        await super().power_on()
        level = str(self.dut.tx.value)
        assert level == "1", f"tx is {level} after the power-on reset, not idle"
        self._sink = UartSink(self.dut.tx, baud=self._source.baud)

    def send(self, content: bytes) -> None:
        self._source.write_nowait(content)

    def take(self) -> bytes:
        return bytes(self._sink.read_nowait())

    def idle(self) -> bool:
        return self._source.idle()

    def clear(self) -> None:
        self._source.clear()


class SpiPins(Pins):
    """A controller at a quarter of the clock. Between requests it fetches while `ready` is high."""

    def __init__(self, dut: Any, wiring: Wiring) -> None:
        super().__init__(dut, wiring, 8 * SPI_BIT_CLOCKS / wiring.clock_hz)
        self.stalls = 0.0
        """The chance of a wait after each edge of SCK, and of a new transfer after each byte."""
        self.raw = False
        """If set, it sends only what it is given, and `take` gives a byte for each byte."""
        self._queue, self._heard, self._replies = deque[int](), bytearray(), SpiReplies()
        self._queued, self._rng = Event(), random.Random(cocotb.RANDOM_SEED)
        self._half = Timer(SPI_BIT_CLOCKS // 2 * self._period(), "ps")
        self._selected = False
        dut.spi_cs_n.value, dut.spi_sck.value, dut.spi_mosi.value = 1, 0, 0

    async def power_on(self) -> None:
        await super().power_on()
        cocotb.start_soon(self._serve())

    def send(self, content: bytes) -> None:
        self._queue.extend(content)
        self._queued.set()

    def take(self) -> bytes:
        heard, self._heard = bytes(self._heard), bytearray()
        return heard if self.raw else self._replies.feed(heard)

    def idle(self) -> bool:
        return not self._queue

    def clear(self) -> None:
        self._queue.clear()

    async def _serve(self) -> None:
        # Within a request, fill would be data. The board sees its end only during the next byte.
        within = escaped = ended = False
        while True:
            fetching = not (within or self.raw) and (ended or self.dut.spi_ready.value == 1)
            if not (self._queue or fetching):
                await self.release()
                self._queued.clear()
                if not self._queue and (within or self.raw or self.dut.spi_ready.value != 1):
                    await First(self._queued.wait(), RisingEdge(self.dut.spi_ready))
                continue
            byte = self._queue.popleft() if self._queue else FILL
            ended = not escaped and byte == END
            within = not ended and (within or (not escaped and byte == START))
            escaped = not escaped and byte == ESCAPE
            heard = await self.transfer(byte)
            self._heard.append(heard)
            if self._rng.random() < self.stalls:
                await self.release()

    async def transfer(self, byte: int, bits: int = 8) -> int:
        dut, heard = self.dut, 0
        if not self._selected:
            # Each transfer meets the chip's clock at another phase.
            await Timer(STEP_PS * self._rng.randint(1, self._period() // STEP_PS), "ps")
            dut.spi_cs_n.value, self._selected = 0, True
        for place in range(7, 7 - bits, -1):
            dut.spi_mosi.value = byte >> place & 1
            await self._half_period()
            level = dut.spi_miso.value
            dut.spi_sck.value = 1
            await self._half_period()
            assert not self.stalls or dut.spi_miso.value == level, "MISO changed while SCK was high"
            dut.spi_sck.value = 0
            heard = heard << 1 | int(level)
        return heard

    async def release(self) -> None:
        if self._selected:
            self.dut.spi_cs_n.value, self._selected = 1, False
            await self._half

    def _half_period(self) -> Timer:
        if self.stalls and self._rng.random() < self.stalls:
            clocks = self._rng.uniform(SPI_BIT_CLOCKS / 2, 10 * SPI_BIT_CLOCKS)
            return Timer(STEP_PS * round(clocks * self._period() / STEP_PS), "ps")
        return self._half


def pins_of(dut: Any, wiring: Wiring) -> Pins:
    return UartPins(dut, wiring, wiring.baud) if wiring.baud else SpiPins(dut, wiring)
