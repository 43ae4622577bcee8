"""The tests of every kind of core, at its stream ports. docs/own-design.md says how to run them."""

import logging
from collections.abc import Iterator
from typing import Any

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer, select
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from gatewood.cocotb_tests.job import report
from gatewood.cocotb_tests.monitor import PERIOD_NS, Monitor
from gatewood.cocotb_tests.patient import PatientSource, hold_answers_back
from gatewood.cocotb_tests.vectors import CoreFolder, Vectors
from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words

SLOW_CLOCKS = 32
"""A core that can be busy for longer gets most words singly, so the bench can sleep meanwhile."""
BATCH = 256
STALLED_WORDS, STALLED_CLOCKS = 128, 25_000
"""A core gets fewer words under stalls if they could take longer than this."""
STALLS = [(0.5, 0.0), (0.0, 0.5), (0.3, 0.3), (0.1, 0.9)]
"""The share of clocks in which the source, and the sink, hold back. Long words get the last two."""
RESETS, RESETS_OF_A_LONG_WORD, LONG_WORD_CLOCKS = 8, 2, 100_000
REWRITTEN_WORDS, WRITE_CLOCKS = 512, 4


@cocotb.test()
async def corners(dut: Any) -> None:
    """The directed words and corner cases get the golden answers, in the stated time."""
    bench = await CoreBench.start(dut)
    await bench.compare_all(bench.folder.checks())


@cocotb.test()
async def rows(dut: Any) -> None:
    """So do the user's rows."""
    bench = await CoreBench.start(dut)
    await bench.compare_all(bench.folder.rows())


@cocotb.test()
async def stalls(dut: Any) -> None:
    """Words go in back to back, and then with random stalls at either end and at both."""
    bench = await CoreBench.start(dut)
    stalls = STALLS[-2:] if bench.pausing > LONG_WORD_CLOCKS else STALLS
    count = min(STALLED_WORDS, max(len(stalls), STALLED_CLOCKS // bench.monitor.stated["interval"]))
    vectors = bench.folder.sample(count, bench.rng)
    await bench.compare(vectors)
    report(Monitor.longest)
    bench.monitor.timed = False
    for index, shares in enumerate(stalls):
        bench.stall(*shares)
        await bench.compare(vectors[index :: len(stalls)], slowdown=200)
    bench.stall(0, 0)
    await bench.expect_silence()


@cocotb.test()
async def reset(dut: Any) -> None:
    """One clock of reset, from a word's first beats to a full and stalled core, drops all words."""
    bench = await CoreBench.start(dut)
    bench.monitor.timed = False
    filling = bench.monitor.stated["latency"] // bench.monitor.stated["interval"] + 4
    resets = RESETS_OF_A_LONG_WORD if bench.pausing > LONG_WORD_CLOCKS else RESETS
    vectors = bench.folder.sample(filling + resets, bench.rng)
    for index in range(resets):
        bench.sink.pause = index % 2 == 0
        bench.send(vectors.inputs[resets:])
        await bench.clocks(round((bench.longest_word() + bench.pausing) ** ((index + 1) / resets)))
        await bench.reset()
        bench.sink.pause = False
        await bench.expect_silence()
        await bench.compare(vectors[index : index + 1])
    await bench.expect_silence()


@cocotb.test()
async def thresholds(dut: Any) -> None:
    """Thresholds on either side of a word's score, and at both ends, move the answers."""
    bench = await CoreBench.start(dut)
    if not bench.manifest.get("threshold_bits"):
        pytest.skip("the core takes no threshold")
    for threshold, vectors in bench.folder.at_thresholds(bench.folder.sample(4, bench.rng)):
        dut.threshold.value = threshold % 2 ** len(dut.threshold)
        await bench.compare(vectors)


@cocotb.test()
async def reload(dut: Any) -> None:
    """Some of the model's words are overwritten, and then put back through the write port."""
    bench = await CoreBench.start(dut)
    if not bench.manifest.get("loading"):
        pytest.skip("the core is not reloadable")
    writes = bench.folder.writes()
    chosen = [writes[index] for index in bench.rng.permutation(len(writes))[:REWRITTEN_WORDS]]
    for mask in 2 ** len(dut.write_data) - 1, 0:
        for address, data in chosen:
            await FallingEdge(dut.clk)
            dut.write_address.value, dut.write_data.value = address, data ^ mask
            dut.write_enable.value = 1
            await FallingEdge(dut.clk)
            dut.write_enable.value = 0
            await Timer((WRITE_CLOCKS - 2) * PERIOD_NS + 1, "ns")
    await bench.reset()
    await bench.compare(bench.folder.checks()[:4])


class CoreBench:
    def __init__(self, dut: Any) -> None:
        self.dut, self.folder = dut, CoreFolder()
        self.manifest, self.rng = self.folder.manifest, np.random.default_rng(cocotb.RANDOM_SEED)
        self.beats = self.manifest["input_beats"] + self.manifest["output_beats"]
        # The source and the sink would log every beat, and every word that a reset drops.
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        # With one lane, a beat is one integer, however wide.
        into, out_of = (AxiStreamBus.from_prefix(dut, prefix) for prefix in ("s_axis", "m_axis"))
        self.sink = AxiStreamSink(out_of, dut.clk, dut.rst, byte_lanes=1)
        beat_interval = self.manifest.get("beat_interval") or 0
        self.source: Any = (
            PatientSource(dut, beat_interval, self.rng)
            if beat_interval
            else AxiStreamSource(into, dut.clk, dut.rst, byte_lanes=1)
        )
        self.pausing = beat_interval * self.manifest["input_beats"]
        """The clocks that a slow core takes over a word's beats."""
        self._holding: Any = None
        self.monitor = Monitor(dut, self.manifest)

    @classmethod
    async def start(cls, dut: Any) -> "CoreBench":
        bench = cls(dut)
        dut.rst.value = 1
        for port in "threshold", "write_enable", "write_address", "write_data":
            if hasattr(dut, port):
                getattr(dut, port).value = 0
        Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        await bench.clocks(2)
        await bench.reset()
        cocotb.start_soon(bench.monitor.run())
        return bench

    async def compare_all(self, vectors: Vectors) -> None:
        slow = self.monitor.stated["interval"] > SLOW_CLOCKS + self.manifest["input_beats"]
        size = 1 if slow else BATCH
        for first in range(0, len(vectors), size):
            batch = vectors[first : first + size]
            await self.compare(batch)
            report(len(batch))

    async def compare(self, vectors: Vectors, slowdown: int = 1) -> None:
        self.send(vectors.inputs)
        word = sum(self.monitor.stated.values()) + slowdown * self.beats + 2 * self.pausing
        patience = (len(vectors) + 1) * word
        late, answers = await select(self.receive(len(vectors)), self.clocks(patience))
        assert not late, f"the core stopped answering, at or after {vectors.places[0]}"
        vectors.check(answers)

    def send(self, inputs: Words) -> None:
        used = self.manifest["input_word_bits"]
        # A core must ignore the padding, so it is noise here.
        bits = self.rng.integers(0, 2, (len(inputs), 8 * inputs.shape[1]), np.uint8)
        bits[:, :used] = words.to_bits(inputs, used)
        beats = words.from_bits(bits.reshape(-1, self.manifest["input_bits"]))
        self.source.send_nowait(AxiStreamFrame(words.to_ints(beats)))

    async def receive(self, count: int) -> Words:
        total = count * self.manifest["output_beats"]
        beats = [(await self.sink.recv(compact=False)).tdata[0] for _ in range(total)]
        return words.from_ints(beats, self.manifest["output_bits"]).reshape(count, -1)

    async def expect_silence(self) -> None:
        """The monitor fails an answer that comes meanwhile."""
        await self.clocks(self.longest_word())

    def longest_word(self) -> int:
        """Enough clocks for any word so far. The stated worst case can be a thousand times more."""
        return (Monitor.longest["latency"] or self.monitor.stated["latency"]) + 2 * self.beats

    def stall(self, source_idle: float, sink_idle: float) -> None:
        if self.pausing:
            if self._holding:
                self._holding.cancel()
            self.source.idle, self.sink.pause = source_idle, False
            if sink_idle:
                self._holding = cocotb.start_soon(hold_answers_back(self.dut, self.sink, self.rng))
            return
        for end, idle in [(self.source, source_idle), (self.sink, sink_idle)]:
            end.set_pause_generator(self.pauses(idle) if idle else None)
            end.pause = False

    def pauses(self, idle: float) -> Iterator[bool]:
        while True:
            yield from (self.rng.random(1024) < idle).tolist()

    async def reset(self) -> None:
        await FallingEdge(self.dut.clk)
        self.source.clear()
        self.dut.rst.value = 1
        await FallingEdge(self.dut.clk)
        self.dut.rst.value = 0
        self.sink.clear()
        self.monitor.forget()
        await self.clocks(2)

    async def clocks(self, count: int) -> Any:
        await Timer(count * PERIOD_NS, "ns")
