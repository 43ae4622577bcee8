"""The link's bytes, as the host and the board both know them. docs/link.md describes them."""

import struct
import zlib
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words

DEFAULT_BAUD = 1_000_000
BAUD_TOLERANCE = 0.02
"""How far the host's rate may be from the one asked for."""
BYTE_BITS = 10
"""A start bit, eight of data and a stop bit."""

START, END, ESCAPE = 0xA5, 0xA6, 0xA7
FILL = 0xFF
"""Passes time between requests. Its only edge is its start bit, so a receiver falls into step."""
MARK = 0x57
"""After an escape at the start of a request: one asks for the description, and two begin a load."""
DESCRIBE, LOAD = 1, 2
MARKER, LONG_MARKER = b"GW\x01", b"GW\x02"
"""They begin a reply's trailer. The last byte is its version: the second has more fields."""
WORKING = b"GW\x00busy\n"
"""What the emulator says while it is slow to reply."""
SPI_ESCAPE = 0x7E
"""On SPI a board with nothing to say sends FILL. This goes before a reply's own FILL or escape."""
SPI_BIT_CLOCKS = 4
"""The fewest of the chip's clocks in a period of SCK."""
CRC_POLYNOMIAL = 0xEDB88320
"""zlib's CRC-32, least significant bit first."""
CRC_RESIDUE = 0x2144DF1C
"""The CRC of anything that ends in its own."""
HASH_BYTES = 8
NO_MODEL = bytes(HASH_BYTES)
"""The hash of a board whose last load was cut short or damaged."""

_IDENTITY = struct.Struct(f"<{HASH_BYTES}sHII")
_MORE = struct.Struct("<HHBHHI")
_CHECKS = struct.Struct("<BII")
TRAILER_BYTES = len(MARKER) + _IDENTITY.size + _CHECKS.size
LONG_TRAILER_BYTES = TRAILER_BYTES + _MORE.size


def short_hash(fingerprint: str) -> bytes:
    return bytes.fromhex(fingerprint)[:HASH_BYTES]


@dataclass(frozen=True)
class Identity:
    """What a board says of itself in every reply. Nothing else paces the host."""

    model: bytes
    lead: int = 0
    """The bits of padding before each word, which give the core time for the word before."""
    stride: int = 0
    """The bits from the start of one word's padding to the next's."""
    gap: int = TRAILER_BYTES
    """The most byte times from a request's end to its reply's end."""
    beat: int = 0
    """The bytes of a word that go between two pauses, if there are pauses."""
    pause: int = 0
    """The bits of padding between two beats."""
    threshold: int = 0
    """The bytes of the threshold that goes before a request's words."""
    answer: int = 0
    """The bytes of an answer, if they do not follow from the model."""
    description: int = 0
    """The bytes in which a reloadable board tells its capacity."""
    design: int = 0
    """The CRC of that capacity."""

    @property
    def trailer_bytes(self) -> int:
        return len(self.pack()) + _CHECKS.size

    @property
    def word_bytes(self) -> float:
        """The byte times that a word takes at worst, escapes and USB's latency aside."""
        return self.stride / 8 + (0 if takes_batches(self) else self.gap)

    def widen(self, answers: Words) -> Words:
        """A model's answers as this board sends them."""
        return np.pad(answers, ((0, 0), (0, max(0, self.answer - answers.shape[1]))))

    def pack(self) -> bytes:
        """The second version serves only where the first will not do."""
        fields = astuple(self)
        first, more = _IDENTITY.pack(*fields[:4]), fields[4:]
        return LONG_MARKER + first + _MORE.pack(*more) if any(more) else MARKER + first


LONGEST_PADDING = 1024
"""In bytes. If a core can need more, waiting for each answer is quicker than padding for it."""
LONGEST_STREAMING_GAP = LONGEST_PADDING + TRAILER_BYTES


def takes_batches(identity: Identity) -> bool:
    """Whether a request may hold more than one word."""
    return identity.gap <= LONGEST_STREAMING_GAP


def pack_words(inputs: Words, width: int, identity: Identity, threshold: int = 0) -> bytes:
    """A request's body, but for its sequence number."""
    room = identity.stride - identity.lead + identity.pause
    beat = 8 * identity.beat or room
    beats = room // (beat + identity.pause)
    bits = np.pad(words.to_bits(inputs, width), ((0, 0), (0, beats * beat - width)))
    paced = np.pad(bits.reshape(-1, beats, beat), ((0, 0), (0, 0), (0, identity.pause)))
    led = np.pad(paced.reshape(-1, room), ((0, 0), (identity.lead, 0)))[:, : identity.stride]
    head = threshold.to_bytes(identity.threshold, "little", signed=True)
    return head + words.from_bits(led.reshape(1, -1)).tobytes()


def frame(body: bytes, marks: int = 0) -> bytes:
    """A request, from its packed words and its sequence number."""
    for special in (ESCAPE, START, END):
        body = body.replace(bytes([special]), bytes([ESCAPE, special]))
    return bytes([FILL, FILL, START, *[ESCAPE, MARK] * marks]) + body + bytes([END])


class SpiReplies:
    """Takes what came on MISO, in pieces, and gives what a UART would have brought."""

    def __init__(self) -> None:
        self._escaped = False

    def feed(self, content: bytes) -> bytes:
        replies = bytearray()
        for byte in content:
            if self._escaped or byte not in (FILL, SPI_ESCAPE):
                replies.append(byte)
            self._escaped = not self._escaped and byte == SPI_ESCAPE
        return bytes(replies)


@dataclass(frozen=True)
class Trailer:
    """The end of a reply. The answers come before it."""

    identity: Identity
    sequence: int
    request_crc: int
    """Of the request's body as the board received it."""
    reply_crc: int
    """Of the answers and of the trailer up to here."""

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        fields = _IDENTITY.unpack_from(content, len(MARKER))
        if content.startswith(LONG_MARKER):
            fields += _MORE.unpack_from(content, len(MARKER) + _IDENTITY.size)
        identity = Identity(*fields)
        return cls(identity, *_CHECKS.unpack(content[-_CHECKS.size :]))

    def vouches_for(self, body: bytes, reply: bytes) -> bool:
        """Whether the board received exactly `body`, and sent exactly `reply`."""
        expected = body[-1], zlib.crc32(body), zlib.crc32(reply[:-4])
        return (self.sequence, self.request_crc, self.reply_crc) == expected
