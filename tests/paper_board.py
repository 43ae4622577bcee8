"""A board written from docs/link.md alone, with no RTL."""

import random
import struct
import zlib

HASH = bytes(range(8))
BITS, LEAD = 21, 3


class PaperBoard:
    """Answers each word with itself."""

    byte_time, latency = 1e-5, 0.25

    def __init__(self, noise=0.0, gap=40):
        self.noise, self.gap, self.hash = noise, gap, HASH
        self.rng = random.Random(0)
        self.body, self.escaped, self.unread = None, False, b""
        self.time, self.reads, self.largest = 0.0, 0, 0

    def damaged(self, content):
        for byte in content:
            if self.rng.random() < self.noise:
                yield from self.rng.randbytes(self.rng.randrange(3))
            else:
                yield byte

    def write(self, content):
        for byte in self.damaged(content):
            special = not self.escaped and byte in (0xA5, 0xA6, 0xA7)
            self.escaped = special and byte == 0xA7
            if special and byte == 0xA5:
                self.body = bytearray()
            elif special and byte == 0xA6 and self.body:
                self.unread += bytes(self.damaged(self.reply(self.body)))
                self.body = None
            elif not special and self.body is not None:
                self.body.append(byte)

    def reply(self, body):
        stride, bits = LEAD + BITS, int.from_bytes(body, "little")
        count = 8 * len(body) // stride
        self.largest = max(self.largest, count)
        answers = [bits >> (index * stride + LEAD) & (2**BITS - 1) for index in range(count)]
        reply = b"".join(answer.to_bytes(3, "little") for answer in answers) + b"GW\x01" + self.hash
        reply += struct.pack("<HIIBI", LEAD, stride, self.gap, body[-1], zlib.crc32(body))
        return reply + struct.pack("<I", zlib.crc32(reply))

    def read(self):
        self.time += 0.016
        self.reads += 1
        content, self.unread = self.unread, b""
        return content

    def now(self):
        return self.time
