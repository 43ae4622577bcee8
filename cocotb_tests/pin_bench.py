"""The bench of a whole chip, at its pins: its RTL, its netlist or its bitstream.

The host is the driver's own `Session`.
"""

import random
from collections import Counter
from typing import Any

import cocotb
from cocotb.task import bridge

from gatewood.boards import protocol
from gatewood.boards.session import LinkError, Session
from gatewood.cocotb_tests.faults import DAMAGE, Fault
from gatewood.cocotb_tests.job import PinJob, Vectors, Violation, report_progress, serve
from gatewood.cocotb_tests.pins import Pins
from gatewood.models.encoding.words import byte_count

FAULTS = [
    *((kind, side) for kind in DAMAGE for side in ("to the board", "to the host")),
    ("a killed host", "to the board"),
    ("a line held low", "to the board"),
]


@cocotb.test()
async def pins(dut: Any) -> None:
    await serve(lambda job: PinBench(dut, job).run())


class PinBench:
    def __init__(self, dut: Any, job: PinJob) -> None:
        self.job, self.pins = job, Pins(dut, job.wiring)
        self.rng = random.Random(job.seed)
        self.doing = "asking which model it holds"

    async def run(self) -> dict[str, Any]:
        await self.pins.power_on()
        try:
            return await self.exercise()
        except LinkError as error:
            raise Violation(f"the link failed while {self.doing}: {error}") from error

    async def exercise(self) -> dict[str, Any]:
        job, pins = self.job, self.pins
        await self.connect()
        clocks = {}
        for group in job.groups:
            self.doing, start = f"sending the {group.name}", pins.now()
            await self.compare_without_loss(group)
            clocks[group.name] = round((pins.now() - start) * job.wiring.clock_hz)

        # From here on a request has at most two words, so that several are in flight.
        self.request_bytes = byte_count(2 * self.session.identity.stride)
        self.session.request_bytes = self.request_bytes
        for error in (protocol.BAUD_TOLERANCE, -protocol.BAUD_TOLERANCE):
            self.doing = f"the host's baud rate was {error:+.0%} off"
            pins.set_clock(1 + error)
            await self.compare_without_loss(job.stressed)
        pins.set_clock(1)

        struck: Counter[str] = Counter()
        order = self.rng.sample(FAULTS, len(FAULTS))
        for index in range(job.faults):
            kind, side = order[index % len(order)]
            self.doing = f"recovering from {kind} on the way {side}"
            await self.survive(kind, side)
            struck[kind] += 1
        return {"clocks": clocks, "faults": dict(struck), "resent": self.session.resent}

    async def connect(self) -> None:
        job, timeout = self.job, 30 * self.pins.latency
        sizes = job.input_bits, job.output_bits
        self.session = await bridge(Session)(self.pins, job.fingerprint, *sizes, timeout)

    async def compare(self, vectors: Vectors, first: int, count: int) -> None:
        inputs = vectors.inputs[first : first + count]
        vectors.check(await bridge(self.session.evaluate)(inputs, report_progress), first)

    async def compare_without_loss(self, vectors: Vectors) -> None:
        """On a sound line, recovery would only hide a flaw."""
        await self.compare(vectors, 0, len(vectors))
        if self.session.resent:
            raise LinkError("a request was lost on a sound line")

    async def survive(self, kind: str, side: str) -> None:
        """Ask for one to three answers, with one fault at a random place in the exchange."""
        pins, rng, vectors = self.pins, self.rng, self.job.stressed
        count = rng.randint(1, min(3, len(vectors)))
        first = rng.randint(0, len(vectors) - count)
        packed = protocol.pack_words(
            vectors.inputs[first : first + min(count, 2)],
            self.job.input_bits,
            self.session.identity,
        )
        request = protocol.frame(packed + rng.randbytes(1))

        if kind == "a killed host":
            pins.source.write_nowait(request[: rng.randrange(len(request))])
            resent = self.session.resent
            await self.connect()
            self.session.request_bytes, self.session.resent = self.request_bytes, resent
        elif kind == "a line held low":
            cocotb.start_soon(self.hold_low(rng.uniform(0, len(request)), rng.uniform(0.01, 3)))
        else:
            length = count * vectors.expected.shape[1] + protocol.TRAILER_BYTES
            if side == "to the board":
                length = len(protocol.frame(b"0")) + count * self.session.identity.stride // 8
            fault = Fault(rng.randrange(length), lambda byte: DAMAGE[kind](byte, rng))
            setattr(pins, "to_board" if side == "to the board" else "to_host", fault)
        await self.compare(vectors, first, count)
        for line in (pins.to_board, pins.to_host):
            assert not isinstance(line, Fault) or line.struck, "the fault fell outside the exchange"
        pins.to_board = pins.to_host = bytes

    async def hold_low(self, start: float, length: float) -> None:
        """Both are in byte times. Unlike the other faults, this puts the receiver out of step."""
        pins = self.pins
        await pins.wait(start * pins.byte_time)
        for _ in range(1 + int(length * 40)):
            pins.dut.rx.value = 0
            await pins.wait(pins.byte_time / 40)
        pins.dut.rx.value = 1
