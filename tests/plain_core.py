"""A model and core of any shape, which always take the whole time that they state.

Real cores seldom reach their worst case, so they would not show a link that leaves too little.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from myhdl import always, always_comb, block, concat, instances

from gatewood.models.encoding import words
from gatewood.models.faults.search import Faults
from gatewood.models.model import Model
from gatewood.rtl import core as cores
from gatewood.rtl.core import Core, Port
from gatewood.rtl.lib.stream import flag, unsigned


class NoFaults(Faults):
    total, count, batch = 0, 0, 16

    def __init__(self, bits):
        self.widths = [1] * bits

    def simulate(self, codes, faults, shown):
        return faults, faults


@dataclass(frozen=True)
class Plain(Model):
    """The answer is the input's Gray code, cut or extended with zeros."""

    kind = "plain"
    bits_in: int = 12
    bits_out: int = 12
    beat_in: int | None = None
    beat_out: int | None = None
    delay: int = 3
    flaw: str = ""
    rest: int = 0
    """The clocks for which it is busy after each beat."""

    input_bits = property(lambda self: self.bits_in)
    output_bits = property(lambda self: self.bits_out)
    encode = score = from_json = None
    word_layout = dict

    def evaluate(self, inputs):
        mask = 2**self.bits_out - 1
        return words.from_ints([(x ^ x >> 1) & mask for x in words.to_ints(inputs)], self.bits_out)

    def decode(self, outputs):
        return np.array(words.to_ints(outputs))

    def corner_cases(self, rng):
        return {"extremes": words.from_ints([0, 2**self.bits_in - 1], self.bits_in)}

    def faults(self, rng):
        return NoFaults(self.bits_in)

    def to_json(self):
        return asdict(self)

    def inputs(self, count):
        return words.random_words(count, self.bits_in, np.random.default_rng(0))


def register(monkeypatch):
    """Lets `plan_core`, and the process that converts, find this kind."""
    monkeypatch.setitem(cores.GENERATORS, "plain", "plain_core:plan_core")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=":")


def plan_core(model, options):
    ports = (
        Port.for_word(model.bits_in, model.beat_in),
        Port.for_word(model.bits_out, model.beat_out),
    )
    latency = model.delay + 1
    interval = latency + ports[0].beats * (model.rest + 1) + ports[1].beats - 1
    return PlainCore(
        model=model,
        input=ports[0],
        output=ports[1],
        beat_interval=model.rest + 1 - 100 * (model.flaw == "haste") if model.rest else None,
        latency=latency - (model.flaw == "latency") - 2000 * (model.flaw == "boast"),
        interval=interval - (model.flaw == "interval") - 2000 * (model.flaw == "boast"),
    )


class PlainCore(Core):
    @block
    def instantiate(self, clk, rst, s_axis, m_axis):
        return _plain(clk, rst, s_axis, m_axis, self)


@block
def _plain(clk, rst, s_axis, m_axis, core):
    model, beat_in, beat_out = core.model, core.input.bits, core.output.bits
    loaded = core.input.beats
    ready = loaded + model.delay
    last = ready + core.output.beats - 1
    width = loaded * beat_in
    used = width if model.flaw == "padding" else model.bits_in
    kept = model.bits_out
    restless, deaf, stuck = (int(model.flaw == flaw) for flaw in ("restless", "deaf", "stuck"))
    step, word, joined = unsigned(last.bit_length() + 1), unsigned(width), unsigned(width + beat_in)
    value, gray = unsigned(max(width, kept) + 1), unsigned(max(width, kept) + 1)
    answer, flicker, started = unsigned(core.output.beats * beat_out), flag(), flag()
    rest, resting = model.rest, unsigned(model.rest.bit_length() + 1)

    @always_comb
    def ports():
        joined.next = concat(s_axis.tdata, word)
        value.next = word[used:]
        s_axis.tready.next = step < loaded and resting == 0
        m_axis.tvalid.next = step >= ready and not flicker
        m_axis.tdata.next = answer[beat_out:]

    @always_comb
    def code():
        gray.next = value ^ (value >> 1)

    @always(clk.posedge)
    def advance():
        started.next = started or not rst
        flicker.next = restless == 1 and m_axis.tvalid and not m_axis.tready
        if resting != 0:
            resting.next = resting - 1
        if rst and not (deaf == 1 and started):
            step.next = 0
            resting.next = 0
        elif step < loaded:
            if s_axis.tvalid and resting == 0:
                resting.next = rest
                word.next = joined >> beat_in
                step.next = step + 1
        elif step < ready:
            answer.next = gray[kept:]
            step.next = step + 1 - stuck
        elif m_axis.tready and not flicker:
            answer.next = answer >> beat_out
            step.next = 0 if step == last else step + 1

    return instances()
