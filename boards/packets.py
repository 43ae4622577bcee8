"""What a recording chip sends: a packet for each sample. docs/sensors.md describes them."""

import zlib
from dataclasses import dataclass

from gatewood.boards.sensor import Sensor
from gatewood.models.encoding.words import byte_count

NUMBER_BYTES = CHECK_BYTES = 2
NUMBERS, CHECKS = 256**NUMBER_BYTES, 256**CHECK_BYTES


def sample_bytes(sensor: Sensor) -> int:
    return byte_count(sum(word.bits for word in sensor.words))


def packet_bytes(sensor: Sensor) -> int:
    return sample_bytes(sensor) + NUMBER_BYTES + CHECK_BYTES


def identity(sensor: Sensor) -> int:
    """It is mixed into each check, so that samples which were taken in another way fail it."""
    clocks = [channel.clocks for channel in sensor.channels.values()]
    way = sensor.bus, sensor.mode, sensor.opening, sensor.read, sensor.rate_hz, clocks
    return zlib.crc32(repr(way).encode()) % CHECKS


@dataclass
class Unpacker:
    """Finds the packets in a stream of bytes that may start anywhere, and may be damaged.

    Nothing marks a packet's start. So after a fault, two sound packets in a row must be found.
    """

    sensor: Sensor
    unread: bytes = b""
    in_step: bool = False
    number: int | None = None
    index: int = 0

    def __call__(self, content: bytes) -> list[tuple[int, bytes]]:
        """The samples that these bytes complete, each with its index. The first one's is 0."""
        unread, start, found = self.unread + content, 0, []
        size, key = packet_bytes(self.sensor), identity(self.sensor)

        def is_sound(first: int) -> bool:
            packet = unread[first : first + size]
            check = int.from_bytes(packet[-CHECK_BYTES:], "little")
            return zlib.crc32(packet[:-CHECK_BYTES]) % CHECKS ^ key == check

        while len(unread) - start >= (size if self.in_step else 2 * size):
            self.in_step = is_sound(start) and (self.in_step or is_sound(start + size))
            if self.in_step:
                body = unread[start : start + size - CHECK_BYTES]
                self._count(int.from_bytes(body[:NUMBER_BYTES], "little"))
                found.append((self.index, body[NUMBER_BYTES:]))
            start += size if self.in_step else 1
        self.unread = unread[start:]
        return found

    def _count(self, number: int) -> None:
        if self.number is not None:
            self.index += (number - self.number - 1) % NUMBERS + 1
        self.number = number
