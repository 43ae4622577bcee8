"""The link: a core's streams behind a transport. docs/link.md describes the protocol."""

from collections.abc import Mapping

from myhdl import Constant, always, always_comb, block, concat

from gatewood.boards.protocol import Identity
from gatewood.models.encoding.words import byte_count
from gatewood.rtl.core import Core
from gatewood.rtl.lib.memory import WritePort
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.link.identity import Cursor, fixed_identity, stored_identity
from gatewood.rtl.link.pace import answer_bytes, beat_bits, identity_table, plan_pace
from gatewood.rtl.link.reply import framer
from gatewood.rtl.link.request import Body, deframer, unpacker
from gatewood.rtl.link.transport import BitStream, Transport
from gatewood.rtl.link.writer import request_kind, writer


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
    threshold: Wire = None,
    write: WritePort | None = None,
) -> Logic:
    """Feeds each word to the core as it arrives, and sends each answer as it is given.

    `core_rst` is an output, to be the core's reset. It is high during `rst` and for a clock at
    the start of each request, so nothing of a broken request outlives it. `threshold` and `write`
    are outputs too: the core's `controls`.

    An idle core must take a beat within 3 clocks, and be ready for a word's next within 32, or
    within its `beat_interval`.
    """
    identity, answer = plan_pace(core, transport), answer_bytes(core)
    received, sent, body = BitStream(), BitStream(), Body()
    cursor = Cursor(max(core.output.bits // 8, identity.description + identity.trailer_bytes))
    busy, answered, overrun, of_a_word = flag(), flag(), flag(), flag()
    # Where there is no use for one of these, a constant takes its logic away.
    describing, broken = (flag() if write else Constant(False) for _ in range(2))
    settled = Constant(True) if threshold is None else flag()
    parts = [
        transport.instantiate(clk, core_rst, pins, received, sent),
        deframer(clk, rst, received, core_rst, body, overrun, int(bool(write))),
        unpacker(
            *(clk, core_rst, body, of_a_word, to_core, answered, busy, overrun),
            *(identity, beat_bits(core), core.input.beats),
        ),
        framer(
            *(clk, core_rst, sent, from_core, body, busy, answered, describing, cursor),
            *(identity, answer),
        ),
    ]
    if threshold is not None:
        parts.append(_threshold(clk, core_rst, body, threshold, settled))
    if write:
        parts.append(_loads(clk, core_rst, body, cursor, describing, write, broken, core, identity))
    else:
        parts.append(fixed_identity(cursor, identity))

    @always_comb
    def admit() -> None:
        of_a_word.next = body.step and settled and not broken

    return parts, admit


@block
def _threshold(clk: Wire, restart: Wire, body: Body, threshold: Wire, settled: Wire) -> Logic:
    """Keeps a request's first bytes. A lone 1 goes ahead of them, and tells when they are in."""
    width = 8 * byte_count(len(threshold))
    bits, top, empty = unsigned(width + 1), len(threshold) + 1, 1 << width

    @always(clk.posedge)
    def shift() -> None:
        if restart:
            bits.next = empty
        elif body.step and not bits[0]:
            bits.next = concat(body.data, bits[width + 1 : 1])

    @always_comb
    def drive() -> None:
        threshold.next = bits[top:1]
        settled.next = bits[0]

    return shift, drive


@block
def _loads(
    clk: Wire,
    restart: Wire,
    body: Body,
    cursor: Cursor,
    describing: Wire,
    write: WritePort,
    broken: Wire,
    core: Core,
    identity: Identity,
) -> Logic:
    loading, own = flag(), WritePort(flag(), unsigned(4), unsigned(8))
    return (
        request_kind(clk, restart, body, describing, loading),
        writer(clk, loading, body, write, own, broken, core.tables),
        stored_identity(clk, cursor, own, broken, identity, identity_table(core, identity)),
    )
