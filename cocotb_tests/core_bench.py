"""The bench of every kind of core, at its stream ports."""

from collections.abc import Iterator
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer, select
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from gatewood.cocotb_tests.job import CoreJob, Vectors, Violation, report_progress, serve
from gatewood.cocotb_tests.watcher import PERIOD_NS, Watcher
from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words

SLOW_CLOCKS = 32
"""A core that can be busy for longer gets most words singly, so the bench can sleep meanwhile."""
BATCH = 256
STALLS = [(0.5, 0.0), (0.0, 0.5), (0.3, 0.3), (0.1, 0.9)]
"""The share of clocks in which the source, and the sink, hold back."""
RESETS = 8


@cocotb.test()
async def core(dut: Any) -> None:
    await serve(lambda job: CoreBench(dut, job).run())


class CoreBench:
    def __init__(self, dut: Any, job: CoreJob) -> None:
        self.dut, self.job = dut, job
        self.rng = np.random.default_rng(job.seed)
        # With one lane, a beat is one integer, however wide.
        self.source, self.sink = (
            end(AxiStreamBus.from_prefix(dut, prefix), dut.clk, dut.rst, byte_lanes=1)
            for end, prefix in [(AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis")]
        )
        self.watcher = Watcher(dut, job)

    async def run(self) -> dict[str, int]:
        self.dut.rst.value = 1
        Clock(self.dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await self.clocks(2)
        await self.reset()
        await select(self.watcher.watch(), self.exercise())
        return {"latency": self.watcher.latency, "interval": self.watcher.interval}

    async def exercise(self) -> None:
        job = self.job
        batch = 1 if job.interval > SLOW_CLOCKS + job.input.beats else BATCH
        for group in job.groups:
            for first in range(0, len(group), batch):
                report_progress(await self.compare(group, first, batch))
        await self.compare(job.stressed, 0, len(job.stressed))

        self.watcher.timed = False
        share = -(-len(job.stressed) // len(STALLS))
        for index, (source_idle, sink_idle) in enumerate(STALLS):
            self.stall(source_idle, sink_idle)
            await self.compare(job.stressed, index * share % len(job.stressed), share, slowdown=200)
        self.stall(0, 0)
        await self.expect_silence()

        for index in range(RESETS):
            await self.reset_in_mid_stream(index)
        await self.expect_silence()
        report_progress(len(job.stressed))

    async def reset_in_mid_stream(self, index: int) -> None:
        """Reset at moments from the first beats of a word to a core that is full and stalled."""
        job = self.job
        self.sink.pause = index % 2 == 0
        filling = job.latency // job.interval + 4
        self.send(np.resize(job.stressed.inputs, (filling, job.stressed.inputs.shape[1])))
        await self.clocks(round(self.longest_word() ** ((index + 1) / RESETS)))
        await self.reset()
        self.sink.pause = False
        await self.expect_silence()
        await self.compare(job.stressed, index % len(job.stressed), 1)

    async def compare(self, vectors: Vectors, first: int, count: int, slowdown: int = 1) -> int:
        """Send some of the words, check their answers, and return how many there were."""
        inputs = vectors.inputs[first : first + count]
        self.send(inputs)
        beats = self.job.output.beats + self.job.input.beats
        patience = (len(inputs) + 1) * (self.job.latency + self.job.interval + slowdown * beats)
        late, answers = await select(self.receive(len(inputs)), self.clocks(patience))
        if late:
            raise Violation(f"the core stopped answering, among the {vectors.name}")
        width = vectors.expected.shape[1]
        vectors.check(answers[:, :width], first)
        if answers[:, width:].any():
            raise Violation("the padding of m_axis_tdata is not zero")
        return len(inputs)

    def send(self, inputs: Words) -> None:
        port, used = self.job.input, self.job.input_bits
        # A core must ignore the padding, so it is noise here.
        bits = self.rng.integers(0, 2, (len(inputs), port.beats * port.bits), np.uint8)
        bits[:, :used] = words.to_bits(inputs, used)
        beats = words.from_bits(bits.reshape(-1, port.bits))
        self.source.send_nowait(AxiStreamFrame(words.to_ints(beats)))

    async def receive(self, count: int) -> Words:
        port = self.job.output
        beats = [(await self.sink.recv(compact=False)).tdata[0] for _ in range(count * port.beats)]
        return words.from_ints(beats, port.bits).reshape(count, -1)

    async def expect_silence(self) -> None:
        await self.clocks(self.longest_word())
        if not self.sink.empty():
            raise Violation("the core gave an answer for which it had no word")

    def longest_word(self) -> int:
        """Enough clocks for any word so far. The stated worst case can be a thousand times more."""
        return self.watcher.latency + 2 * (self.job.input.beats + self.job.output.beats)

    def stall(self, source_idle: float, sink_idle: float) -> None:
        for end, idle in [(self.source, source_idle), (self.sink, sink_idle)]:
            end.set_pause_generator(self.pauses(idle) if idle else None)
            end.pause = False

    def pauses(self, idle: float) -> Iterator[bool]:
        while True:
            yield from (self.rng.random(1024) < idle).tolist()

    async def reset(self) -> None:
        """One clock of reset must be enough."""
        await FallingEdge(self.dut.clk)
        self.source.clear()
        self.dut.rst.value = 1
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 0
        self.sink.clear()
        self.watcher.forget()
        await self.clocks(2)

    async def clocks(self, count: int) -> Any:
        await Timer(count * PERIOD_NS, "ns")
