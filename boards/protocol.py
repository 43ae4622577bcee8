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
MARKER = b"GW\x01"
"""Begins a reply's trailer. The last byte is the protocol's version."""
CRC_POLYNOMIAL = 0xEDB88320
"""zlib's CRC-32, least significant bit first."""
HASH_BYTES = 8

_IDENTITY = struct.Struct(f"<{HASH_BYTES}sHII")
_CHECKS = struct.Struct("<BII")
TRAILER_BYTES = len(MARKER) + _IDENTITY.size + _CHECKS.size


def short_hash(fingerprint: str) -> bytes:
    return bytes.fromhex(fingerprint)[:HASH_BYTES]


@dataclass(frozen=True)
class Identity:
    """What a board says of itself in every reply. Nothing else paces the host."""

    model: bytes
    lead: int
    """The bits of padding before each word, which give the core time for the word before."""
    stride: int
    """The bits from the start of one word's padding to the next's."""
    gap: int
    """The most byte times from a request's end to its reply's end."""

    @property
    def word_bytes(self) -> float:
        """The byte times that a word takes at worst, escapes and USB's latency aside."""
        return self.stride / 8 + (0 if takes_batches(self) else self.gap)

    def pack(self) -> bytes:
        return MARKER + _IDENTITY.pack(*astuple(self))


LONGEST_PADDING = 1024
"""In bytes. If a core can need more, waiting for each answer is quicker than padding for it."""
LONGEST_STREAMING_GAP = LONGEST_PADDING + TRAILER_BYTES


def takes_batches(identity: Identity) -> bool:
    """Whether a request may hold more than one word."""
    return identity.gap <= LONGEST_STREAMING_GAP


def pack_words(inputs: Words, width: int, identity: Identity) -> bytes:
    bits = np.zeros((len(inputs), identity.stride), np.uint8)
    bits[:, identity.lead : identity.lead + width] = words.to_bits(inputs, width)
    return words.from_bits(bits.reshape(1, -1)).tobytes()


def frame(body: bytes) -> bytes:
    """A request, from its packed words and its sequence number."""
    for special in (ESCAPE, START, END):
        body = body.replace(bytes([special]), bytes([ESCAPE, special]))
    return bytes([FILL, FILL, START, *body, END])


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
        identity = Identity(*_IDENTITY.unpack_from(content, len(MARKER)))
        return cls(identity, *_CHECKS.unpack(content[-_CHECKS.size :]))

    def vouches_for(self, body: bytes, reply: bytes) -> bool:
        """Whether the board received exactly `body`, and sent exactly `reply`."""
        expected = body[-1], zlib.crc32(body), zlib.crc32(reply[:-4])
        return (self.sequence, self.request_crc, self.reply_crc) == expected
