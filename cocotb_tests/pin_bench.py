"""The tests of a whole chip, at its pins: its RTL, its netlist or its bitstream.

The host is the driver's own `Session`.
"""

from typing import Any, ClassVar

import cocotb
import numpy as np
import pytest
from cocotb.task import bridge

from gatewood.boards import protocol
from gatewood.boards.protocol import BAUD_TOLERANCE
from gatewood.boards.session import LinkError, Session
from gatewood.cocotb_tests.job import Wiring, read_job, report
from gatewood.cocotb_tests.pins import SpiPins, pins_of
from gatewood.cocotb_tests.vectors import CoreFolder, Vectors
from gatewood.models.encoding.words import byte_count

LONG_STRIDE = 16_384
"""In bits. Of longer words a few are enough."""
STALLS = 0.03
LOAD_SHARE = 4
"""A load is tried only if it is no longer than this many times the directed words."""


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
    if isinstance(host.pins, SpiPins):
        pytest.skip("SPI brings its own clock")
    vectors = host.some_checks()
    host.shorten_requests()
    for error in (BAUD_TOLERANCE, -BAUD_TOLERANCE):
        host.pins.set_clock(1 + error)
        await host.compare_without_loss(vectors, f"the host's baud rate was {error:+.0%} off")


@cocotb.test()
async def stalls(dut: Any) -> None:
    """An SPI controller may wait after any edge, and end its transfer after any byte."""
    host = await Host.start(dut)
    if not isinstance(host.pins, SpiPins):
        pytest.skip("a UART's bits cannot wait")
    host.pins.stalls, host.pins.byte_time = STALLS, 2 * host.pins.byte_time
    host.shorten_requests()
    await host.compare_without_loss(host.some_checks(), "the controller stalled")


@cocotb.test()
async def thresholds(dut: Any) -> None:
    """A request's threshold moves its answers."""
    host = await Host.start(dut)
    if not host.session.identity.threshold:
        pytest.skip("the core takes no threshold")
    for threshold, vectors in host.folder.at_thresholds(host.some_checks()[:1]):
        await host.compare(vectors, f"sending the threshold {threshold}", threshold)


@cocotb.test()
async def reload(dut: Any) -> None:
    """After half a load of wrong words the board holds no model. After a whole one it answers."""
    host = await Host.start(dut)
    session, body = host.session, host.folder.load()
    if not body or len(body) > LOAD_SHARE * len(host.folder.checks()) * session.identity.word_bytes:
        pytest.skip("there is no load, or it is long")
    header = 8
    wrong = body[:header] + bytes(byte ^ 0xFF for byte in body[header : len(body) // 2])
    host.pins.send(protocol.frame(wrong, protocol.LOAD)[:-1])
    # The session knows nothing of those bytes, so it must not start to time them.
    while not host.pins.idle():
        await host.pins.wait(host.pins.latency)
    described = await bridge(session.describe)()
    assert session.identity.model == protocol.NO_MODEL, "the board claims a half-loaded model"
    await bridge(session.load)(host.folder.manifest["model"], lambda _: body, described)
    await host.compare_without_loss(host.some_checks(), "asking the model that was loaded")


class Host:
    session: ClassVar[Session]
    """One serves every test, since to connect costs as much as several words."""

    def __init__(self, dut: Any) -> None:
        self.folder, self.pins = CoreFolder(), pins_of(dut, Wiring(**read_job()))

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
            Host.session = await bridge(Session)(self.pins, timeout)
            Host.session.expect(*identity)
        except LinkError as error:
            raise AssertionError(f"the link failed while connecting: {error}") from error

    def some_checks(self) -> Vectors:
        count = min(max(3, len(self.folder.checks()) // 16), 16)
        rng = np.random.default_rng(cocotb.RANDOM_SEED)
        return self.folder.sample(1 if self.session.identity.stride > LONG_STRIDE else count, rng)

    def shorten_requests(self) -> None:
        """To two words."""
        self.session.request_bytes = byte_count(2 * self.session.identity.stride)

    async def compare(self, vectors: Vectors, doing: str, threshold: int = 0) -> None:
        inputs = vectors.inputs[:, : byte_count(self.folder.manifest["input_word_bits"])]
        try:
            vectors.check(await bridge(self.session.evaluate)(inputs, report, threshold))
        except LinkError as error:
            raise AssertionError(f"the link failed while {doing}: {error}") from error

    async def compare_without_loss(self, vectors: Vectors, doing: str) -> None:
        """On a sound line, recovery would only hide a flaw."""
        await self.compare(vectors, doing)
        assert not self.session.resent, (
            f"the link failed while {doing}: a request was lost on a sound line"
        )
