"""The host's side alone, against a board written from docs/link.md, on far worse lines."""

import random
import struct
import zlib

import numpy as np
import pytest

from gatewood.boards.protocol import check_baud
from gatewood.boards.session import LinkError, Session, SilenceError
from gatewood.models.encoding import words
from gatewood.models.errors import InputError

HASH = bytes(range(8))
BITS, LEAD = 21, 3
INPUTS = words.random_words(4000, BITS, np.random.default_rng(0))


class PaperBoard:
    """Answers each word with itself."""

    baud, latency = 1_000_000, 0.25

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


def connect(board, timeout=5):
    return Session(board, HASH.hex(), BITS, BITS, timeout)


def test_usb_latency_does_not_set_the_pace():
    board = PaperBoard()
    assert np.array_equal(connect(board).evaluate(INPUTS), INPUTS)
    assert board.reads <= 3


def test_a_line_that_damages_one_byte_in_five_hundred():
    session = connect(PaperBoard(noise=0.002), timeout=60)
    assert np.array_equal(session.evaluate(INPUTS), INPUTS)
    assert session.resent > 20


def test_a_very_slow_core_gets_one_word_at_a_time():
    board = PaperBoard(noise=0.002, gap=2000)
    assert np.array_equal(connect(board, timeout=60).evaluate(INPUTS[:300]), INPUTS[:300])
    assert board.largest == 1


def test_a_word_that_never_gets_through_ends_the_call():
    board = PaperBoard()
    session, write = connect(board), board.write
    # A terminal that is not raw does this.
    board.write = lambda content: write(content.replace(b"\n\n", b"\r\n\r\n"))
    inputs = INPUTS[:50].copy()
    inputs[30] = words.from_ints([0x0A0A00 >> LEAD], BITS)
    with pytest.raises(LinkError, match="row 31 was damaged"):
        session.evaluate(inputs)


def test_a_board_that_falls_silent_is_given_up_in_time():
    board = PaperBoard()
    session = connect(board)
    board.write = len
    with pytest.raises(SilenceError):
        session.evaluate(INPUTS)
    assert 5 < board.time < 6


def test_a_board_that_is_flashed_meanwhile_is_refused():
    board = PaperBoard()
    session = connect(board)
    board.hash = bytes(8)
    with pytest.raises(LinkError, match="holds the model 0000"):
        session.evaluate(INPUTS)


def test_replies_meant_for_an_earlier_host_are_not_believed():
    board = PaperBoard()
    connect(board).evaluate(INPUTS[:0])
    session = connect(board)
    # It has the right sequence number and length, but answers another word.
    board.unread = board.reply(bytes([8, 0, 0, 1]))
    assert np.array_equal(session.evaluate(INPUTS[:1]), INPUTS[:1])


def test_baud_rates():
    assert [check_baud(mhz * 1e6, 1_000_000) for mhz in (12, 25, 48, 50.25)] == [12, 25, 48, 50]
    assert check_baud(12e6, 921_600) == 13
    for baud in (0, 2_200_000, 4_000_000):
        with pytest.raises(InputError, match="try --baud 3000000"):
            check_baud(12e6, baud)
