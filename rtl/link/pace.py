"""The time that the host must leave the core, as the link has no flow control and no queue."""

from math import ceil

from gatewood.boards import protocol
from gatewood.boards.protocol import BYTE_BITS, Identity
from gatewood.models.encoding.words import byte_count
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import Core

HOST_HASTE = 1.01 + protocol.BAUD_TOLERANCE
HANDSHAKE_CLOCKS = 4
LEAST_FIRST_BEAT = 16
"""A request's last byte of words and its sequence number must not add up to a beat."""


def beat_bits(core: Core) -> int:
    """The bits of each input beat that cross the line."""
    return core.input.bits if core.input.beats > 1 else core.model.input_bits


def plan_identity(core: Core, clock_hz: int, baud: int) -> Identity:
    """Pad each word until the answer to the one before has surely been sent."""
    bit_clocks = protocol.check_baud(clock_hz, baud)
    host_bit_clocks = clock_hz / baud / HOST_HASTE
    # Each output beat may wait a bit's time for the transmitter.
    sending = BYTE_BITS * byte_count(core.model.output_bits) + core.output.beats
    busy = max(core.latency, core.interval) + HANDSHAKE_CLOCKS + sending * bit_clocks
    trailer = (BYTE_BITS * protocol.TRAILER_BYTES + 1) * bit_clocks
    gap = ceil((busy + trailer) / host_bit_clocks / BYTE_BITS)

    first_beat = LEAST_FIRST_BEAT
    if gap <= protocol.LONGEST_STREAMING_GAP:
        # Start and stop bits pass time too, but up to one pair may fall outside the stretch.
        first_beat = max(first_beat, ceil(busy / host_bit_clocks * 8 / BYTE_BITS) + 2)
    lead = max(0, first_beat - beat_bits(core))
    return Identity(
        model=protocol.short_hash(fingerprint(core.model)),
        lead=lead,
        stride=lead + core.input.beats * beat_bits(core),
        gap=gap,
    )
