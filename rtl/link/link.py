"""The link: a core's streams behind a transport. docs/link.md describes the protocol."""

from collections.abc import Mapping

from myhdl import block

from gatewood.models.encoding.words import byte_count
from gatewood.rtl.core import Core
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.pace import beat_bits, plan_pace
from gatewood.rtl.link.reply import framer
from gatewood.rtl.link.request import Body, deframer, unpacker
from gatewood.rtl.link.transport import BitStream, Transport


@block
def link(
    clk: Wire,
    rst: Wire,
    pins: Mapping[str, Wire],
    core_rst: Wire,
    to_core: Stream,
    from_core: Stream,
    core: Core,
    transport: Transport,
) -> Logic:
    """Feeds each word to the core as it arrives, and sends each answer as it is given.

    `core_rst` is an output, to be the core's reset. It is high during `rst` and for a clock at
    the start of each request, so nothing of a broken request outlives it.

    An idle core must take a beat within 3 clocks, and be ready for a word's next within 32.
    """
    identity = plan_pace(core, transport)
    received, sent, body, sequence = BitStream(), BitStream(), Body(), unsigned(8)
    busy, answered, overrun = flag(), flag(), flag()
    word = identity.lead, beat_bits(core), core.input.beats
    answer = identity.pack(), byte_count(core.model.output_bits)
    return (
        transport.instantiate(clk, core_rst, pins, received, sent),
        deframer(clk, rst, received, core_rst, body, overrun),
        unpacker(clk, core_rst, body, to_core, answered, busy, overrun, sequence, *word),
        framer(clk, core_rst, sent, from_core, body, sequence, busy, answered, *answer),
    )
