"""The link with no UART, on the tightest transport that it allows, in MyHDL's own simulator."""

import numpy as np
import plain_core
import pytest
from myhdl import Simulation, StopSimulation, delay
from plain_core import Plain

from gatewood.boards import protocol
from gatewood.models.encoding.words import byte_count
from gatewood.rtl.core import plan_core
from gatewood.rtl.lib.stream import Stream, flag, reset_signal
from gatewood.rtl.link.link import link
from gatewood.rtl.link.pace import plan_pace


class Synchronous:
    """A bit each way every four clocks, with nothing between bytes. The test drives it."""

    wait_clocks, sent_byte_clocks, received_byte_clocks = 4, 32, 32

    def instantiate(self, clk, flush, pins, received, sent):
        self.received, self.sent = received, sent
        return []


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(Plain(17, 5), id="words that straddle bytes"),
        pytest.param(Plain(20, 20, 8, 8, delay=100), id="bytes each way"),
        pytest.param(Plain(24, 24), id="a beat whose halves meet within a byte"),
        pytest.param(Plain(48, 48, beat_out=32), id="an answer that ends halfway through a beat"),
        pytest.param(Plain(300, 300, 264, rest=1100), id="wide beats with pauses between them"),
    ],
)
def test_framing_works_on_another_transport(model, monkeypatch):
    plain_core.register(monkeypatch)
    core, line, inputs = plan_core(model), Synchronous(), model.inputs(4)
    identity = plan_pace(core, line)
    body = protocol.pack_words(inputs, model.input_bits, identity) + bytes([protocol.START])
    request = protocol.frame(body) + bytes([protocol.FILL]) * identity.gap
    clk, rst, core_rst, bits = flag(), flag(True), reset_signal(), []
    streams = Stream(core.input.bits), Stream(core.output.bits)

    def host():
        for index, bit in enumerate(np.unpackbits(np.uint8(list(request)), bitorder="little")):
            for clock in range(4):
                passing = clock == 3
                line.received.tvalid.next, line.received.tdata.next = passing, bool(bit)
                line.received.tlast.next = index % 8 == 7
                line.sent.tready.next = passing and bool(line.sent.tvalid)
                if passing and line.sent.tvalid:
                    assert line.sent.tlast == (len(bits) % 8 == 7)
                    bits.append(bool(line.sent.tdata))
                for level in (True, False):
                    yield delay(1)
                    clk.next = level
                yield delay(1)
            rst.next = False
        raise StopSimulation

    logic = link(clk, rst, {}, core_rst, *streams, core, line)
    Simulation(logic, core.instantiate(clk, core_rst, *streams), host()).run(quiet=True)
    reply, answers = (
        np.packbits(bits, bitorder="little").tobytes(),
        4 * byte_count(model.output_bits),
    )
    assert reply[:answers] == model.evaluate(inputs).tobytes()
    assert protocol.Trailer.unpack(reply[answers:]).vouches_for(body, reply)
