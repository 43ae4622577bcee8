"""The tests of a whole chip, at its pins: its RTL, its netlist or its bitstream.

The host is the driver's own `Session`.
"""

from typing import Any, ClassVar

import cocotb
import numpy as np
from cocotb.task import bridge

from gatewood.boards.protocol import BAUD_TOLERANCE
from gatewood.boards.session import LinkError, Session
from gatewood.cocotb_tests.job import Wiring, read_job, report
from gatewood.cocotb_tests.pins import Pins
from gatewood.cocotb_tests.vectors import CoreFolder, Vectors
from gatewood.models.encoding.words import byte_count


@cocotb.test()
async def corners(dut: Any) -> None:
    """The directed words and corner cases get the golden answers."""
    host = await Host.start(dut)
    await host.compare_without_loss(host.folder.checks(), "sending the directed words")


@cocotb.test()
async def rows(dut: Any) -> None:
    """So do the user's rows."""
    host = await Host.start(dut)
    vectors, start = host.folder.rows(), host.pins.now()
    await host.compare_without_loss(vectors, "sending the rows")
    report({"clocks": {"rows": round((host.pins.now() - start) * host.pins.wiring.clock_hz)}})


@cocotb.test()
async def baud_error(dut: Any) -> None:
    """Short requests, several in flight, pass with the host as fast and as slow as is allowed."""
    host = await Host.start(dut)
    count = min(max(3, len(host.folder.checks()) // 16), 16)
    vectors = host.folder.sample(count, np.random.default_rng(cocotb.RANDOM_SEED))
    host.shorten_requests()
    for error in (BAUD_TOLERANCE, -BAUD_TOLERANCE):
        host.pins.set_clock(1 + error)
        await host.compare_without_loss(vectors, f"the host's baud rate was {error:+.0%} off")


class Host:
    session: ClassVar[Session]
    """One serves every test, since to connect costs as much as several words."""

    def __init__(self, dut: Any) -> None:
        self.folder, self.pins = CoreFolder(), Pins(dut, Wiring(**read_job()))

    @classmethod
    async def start(cls, dut: Any) -> "Host":
        host = cls(dut)
        await host.pins.power_on()
        if not hasattr(Host, "session"):
            await host.connect()
        host.session.line = host.pins
        return host

    async def connect(self) -> None:
        manifest, timeout = self.folder.manifest, 30 * self.pins.latency
        identity = manifest["model"], manifest["input_word_bits"], manifest["output_word_bits"]
        try:
            Host.session = await bridge(Session)(self.pins, *identity, timeout)
        except LinkError as error:
            raise AssertionError(f"the link failed while connecting: {error}") from error

    def shorten_requests(self) -> None:
        """To two words."""
        self.session.request_bytes = byte_count(2 * self.session.identity.stride)

    async def compare(self, vectors: Vectors, doing: str) -> None:
        inputs = vectors.inputs[:, : byte_count(self.folder.manifest["input_word_bits"])]
        try:
            vectors.check(await bridge(self.session.evaluate)(inputs, report))
        except LinkError as error:
            raise AssertionError(f"the link failed while {doing}: {error}") from error

    async def compare_without_loss(self, vectors: Vectors, doing: str) -> None:
        """On a sound line, recovery would only hide a flaw."""
        await self.compare(vectors, doing)
        assert not self.session.resent, (
            f"the link failed while {doing}: a request was lost on a sound line"
        )
