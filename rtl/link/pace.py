"""The time that the host must leave the core, as the link has no flow control and no queue."""

from math import ceil

from gatewood.boards import protocol
from gatewood.boards.protocol import Identity
from gatewood.models.encoding.words import byte_count
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import Core
from gatewood.rtl.link.transport import Transport

HANDSHAKE_CLOCKS = 4
LEAST_FIRST_BEAT = 16
"""A request's last byte of words and its sequence number must not add up to a beat."""


def beat_bits(core: Core) -> int:
    """The bits of each input beat that cross the line."""
    return core.input.bits if core.input.beats > 1 else core.model.input_bits


def plan_pace(core: Core, transport: Transport) -> Identity:
    """Pad each word until the answer to the one before has surely been sent."""
    sent, received = transport.sent_byte_clocks, transport.received_byte_clocks
    # Each output beat may have to wait for the transport, and so may the trailer.
    sending = sent * byte_count(core.model.output_bits) + core.output.beats * transport.bit_clocks
    busy = max(core.latency, core.interval) + HANDSHAKE_CLOCKS + sending
    trailer = sent * protocol.TRAILER_BYTES + transport.bit_clocks
    gap = ceil((busy + trailer) / received)

    first_beat = LEAST_FIRST_BEAT
    if gap <= protocol.LONGEST_STREAMING_GAP:
        # The time between two bytes, such as a stop and a start bit, may fall outside the stretch.
        first_beat = max(first_beat, ceil(8 * busy / received) + 2)
    lead = max(0, first_beat - beat_bits(core))
    return Identity(
        model=protocol.short_hash(fingerprint(core.model)),
        lead=lead,
        stride=lead + core.input.beats * beat_bits(core),
        gap=gap,
    )
