"""What a board says of itself: above all the time that the host must leave the core, as the link
has no flow control and no queue."""

from dataclasses import replace
from math import ceil

from gatewood.boards import protocol
from gatewood.boards.protocol import Identity
from gatewood.models.encoding.words import byte_count
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import Core
from gatewood.rtl.link.loading import description, design_crc
from gatewood.rtl.link.transport import Transport
from gatewood.rtl.tables import Table

HANDSHAKE_CLOCKS = 4
LEAST_FIRST_BEAT = 16
"""A request's last byte of words and its sequence number must not add up to a beat."""
IDENTITY_DEPTH = 512
"""The bytes in an iCE40's block RAM."""


def beat_bits(core: Core) -> int:
    """The bits of each input beat that cross the line."""
    return core.input.bits if core.input.beats > 1 or core.capacity else core.model.input_bits


def answer_bytes(core: Core) -> int:
    """A reloadable core's answer has room for any model's."""
    if core.capacity:
        return core.output.beats * core.output.bits // 8
    return byte_count(core.model.output_bits)


def plan_pace(core: Core, transport: Transport) -> Identity:
    """Pad each beat until the core is surely ready, and each word until the last answer is sent."""
    sent, received = transport.sent_byte_clocks, transport.received_byte_clocks
    beat, beats = beat_bits(core), core.input.beats

    def bits_in(clocks: int) -> int:
        # The time between two bytes, such as a stop and a start bit, may fall outside the stretch.
        return ceil(8 * clocks / received) + 2

    spacing = bits_in(core.beat_interval) if core.beat_interval else 0
    pause = max(0, spacing - beat) if beats > 1 else 0
    identity = Identity(
        model=protocol.short_hash(fingerprint(core.model)),
        beat=beat // 8 if pause else 0,
        pause=pause,
        threshold=byte_count(core.threshold_bits),
    )
    if core.capacity:
        answer, described = answer_bytes(core), len(description(core))
        identity = replace(identity, answer=answer, description=described, design=design_crc(core))

    # A slow core's interval is mostly that of its beats, which the pauses see to.
    work = core.latency + core.beat_interval if core.beat_interval else core.interval
    # Each output beat may have to wait for the transport, and so may the trailer.
    sending = sent * answer_bytes(core) + core.output.beats * transport.wait_clocks
    busy = max(core.latency, work) + HANDSHAKE_CLOCKS + sending
    gap = ceil((busy + sent * identity.trailer_bytes + transport.wait_clocks) / received)
    streaming = gap <= protocol.LONGEST_STREAMING_GAP
    lead = max(LEAST_FIRST_BEAT, beat, spacing, streaming * bits_in(busy)) - beat
    return replace(identity, lead=lead, stride=lead + beats * (beat + pause) - pause, gap=gap)


def identity_table(core: Core, identity: Identity) -> Table:
    """The block RAM in which a reloadable board keeps its description and its identity."""
    content = description(core) + identity.pack()
    return Table("identity", 8, IDENTITY_DEPTH, tuple(content))
