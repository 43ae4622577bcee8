"""A board on an SPI bus of a Linux host, such as a Raspberry Pi, as a line."""

import ctypes
import fcntl
import struct
import time
from pathlib import Path

from gatewood.boards.protocol import FILL, SpiReplies

DEFAULT_HZ = 1_000_000
TRANSFER_BYTES = 4096
"""The most that the kernel takes at once, by default."""
FETCHED_BYTES = 64
# From linux/spi/spidev.h.
WRITE_MODE, MESSAGE = 0x40016B01, 0x40206B00
_TRANSFER = struct.Struct("=QQIIHB5x")
"""The addresses to send from and receive at, the length, the rate, a delay and a word's bits."""


class SpiLine:
    """It polls, so the ready pin need not be wired. Its `baud` is the rate of SCK."""

    latency = 0.05
    advice = "that it was built with --link spi, that --baud is at most a quarter of its clock"

    def __init__(self, port: str) -> None:
        self.baud, self._replies, self._unread = DEFAULT_HZ, SpiReplies(), b""
        self._file = Path(port).open("r+b", buffering=0)  # noqa: SIM115
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.ioctl(self._file, WRITE_MODE, bytes([0]))
        except OSError:
            self.close()
            raise

    @property
    def byte_time(self) -> float:
        return 8 / self.baud

    def set_baud(self, baud: int) -> None:
        self.baud = baud

    def write(self, content: bytes) -> None:
        for first in range(0, len(content), TRANSFER_BYTES):
            self._unread += self._exchange(content[first : first + TRANSFER_BYTES])

    def read(self) -> bytes:
        content, self._unread = self._unread, b""
        return content + self._exchange(bytes([FILL]) * FETCHED_BYTES)

    def now(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        self._file.close()

    def _exchange(self, content: bytes) -> bytes:
        buffer = ctypes.create_string_buffer(content, len(content))
        place = ctypes.addressof(buffer)
        fcntl.ioctl(self._file, MESSAGE, _TRANSFER.pack(place, place, len(buffer), self.baud, 0, 8))
        return self._replies.feed(buffer.raw)
