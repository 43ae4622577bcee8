"""Counting the clocks of a recall, in MyHDL's own simulator."""

from collections.abc import Iterator
from typing import Any

from myhdl import Simulation, StopSimulation, delay

from gatewood.models.encoding.words import Words, from_ints, to_ints
from gatewood.rtl.core import Core
from gatewood.rtl.lib.stream import Stream, flag, reset_signal


def timed_recalls(core: Core, inputs: Words) -> tuple[Words, list[int]]:
    """Each answer, and the clocks from its cue's first beat to its own last, with no stalls."""
    clk, source, sink = flag(), Stream(core.input.bits), Stream(core.output.bits)
    answers: list[int] = []
    clocks: list[int] = []

    def drive() -> Iterator[Any]:
        sink.tready.next = True
        for word in core.input.pad(inputs):
            beats, clock = to_ints(word.reshape(core.input.beats, -1)), -1
            while beats or len(answers) < (len(clocks) + 1) * core.output.beats:
                source.tvalid.next = bool(beats)
                source.tdata.next = beats[0] if beats else 0
                clk.next = False
                yield delay(1)
                if beats and source.tready:
                    beats.pop(0)
                if sink.tvalid:
                    answers.append(int(sink.tdata))
                clock += len(beats) < core.input.beats
                clk.next = True
                yield delay(1)
                if clock > core.interval:
                    raise RuntimeError(f"the core gave no answer in {core.interval:,} clocks")
            clocks.append(clock)
        raise StopSimulation

    Simulation(core.instantiate(clk, reset_signal(), source, sink), drive()).run(quiet=True)
    return from_ints(answers, core.output.bits).reshape(len(inputs), -1), clocks
