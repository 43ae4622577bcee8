"""The link: a core's stream ports behind a UART. docs/link.md describes the protocol."""

from myhdl import block

from gatewood.boards.protocol import check_baud
from gatewood.models.encoding.words import byte_count
from gatewood.rtl.core import Core
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.pace import beat_bits, plan_identity
from gatewood.rtl.link.reply import replier
from gatewood.rtl.link.request import Body, deframer, unpacker


@block
def link(
    clk: Wire,
    rst: Wire,
    rx: Wire,
    tx: Wire,
    core_rst: Wire,
    to_core: Stream,
    from_core: Stream,
    core: Core,
    clock_hz: int,
    baud: int,
) -> Logic:
    """Feeds each word to the core as it arrives, and sends each answer as it is given.

    `core_rst` is an output, to be the core's reset. It is high during `rst` and for a clock at
    the start of each request, so nothing of a broken request outlives it.

    An idle core must take a beat within 3 clocks, and be ready for a word's next within 32.
    """
    bit_clocks = check_baud(clock_hz, baud)
    identity = plan_identity(core, clock_hz, baud)
    body, sequence = Body(), unsigned(8)
    busy, answered, overrun = flag(), flag(), flag()
    word = identity.lead, beat_bits(core), core.input.beats
    answer = identity.pack(), byte_count(core.model.output_bits), bit_clocks
    return (
        deframer(clk, rst, rx, core_rst, body, overrun, bit_clocks),
        unpacker(clk, core_rst, body, to_core, answered, busy, overrun, sequence, *word),
        replier(clk, core_rst, tx, from_core, body, sequence, busy, answered, *answer),
    )
