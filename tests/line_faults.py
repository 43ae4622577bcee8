"""A cocotb test, beside the pin bench's own, of LINE_FAULTS things that go wrong on a line."""

import os
import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count

import cocotb

from gatewood.boards import protocol
from gatewood.boards.protocol import END, ESCAPE, FILL, MARKER, START
from gatewood.cocotb_tests.job import report
from gatewood.cocotb_tests.pin_bench import Host
from gatewood.cocotb_tests.pins import SpiPins
from gatewood.models.encoding.words import byte_count


def _stray(rng: random.Random) -> bytes:
    """As often as not, a byte that means something to the protocol."""
    return bytes([rng.choice([START, END, ESCAPE, FILL, 0, *MARKER, *rng.randbytes(8)])])


DAMAGE: dict[str, Callable[[int, random.Random], bytes]] = {
    "a dropped byte": lambda byte, rng: b"",
    "an added byte": lambda byte, rng: _stray(rng) + bytes([byte]),
    "a doubled byte": lambda byte, rng: bytes([byte, byte]),
    "a flipped bit": lambda byte, rng: bytes([byte ^ 1 << rng.randrange(8)]),
    "a replaced byte": lambda byte, rng: _stray(rng).replace(bytes([byte]), bytes([byte ^ 0x55])),
    "a burst of noise": lambda byte, rng: b"".join(_stray(rng) for _ in range(rng.randint(2, 12))),
}
FAULTS = [
    *((kind, side) for kind in DAMAGE for side in ("to the board", "to the host")),
    ("a killed host", "to the board"),
]
UART_FAULTS = [("a line held low", "to the board")]
SPI_FAULTS = [
    (kind, "in either direction")
    for kind in ("a cut transfer", "a pulse on SCK", "a missed pulse of SCK", "a flip on MISO")
]


class Fault:
    """Passes bytes on, but for the one at `position`, which it replaces with what `harm` gives."""

    def __init__(self, position: int, harm: Callable[[int], bytes]) -> None:
        self._position, self._harm = position, harm
        self.struck = False

    def __call__(self, content: bytes) -> bytes:
        position = self._position
        self._position -= len(content)
        if not 0 <= position < len(content):
            return content
        self.struck = True
        return content[:position] + self._harm(content[position]) + content[position + 1 :]


class NoisyLine:
    """The pins, with what the line does to the bytes in each direction."""

    def __init__(self, pins):
        self.pins, self.to_board, self.to_host = pins, bytes, bytes
        self.byte_time, self.latency, self.now = pins.byte_time, pins.latency, pins.now

    def write(self, content):
        self.pins.write(self.to_board(content))

    def read(self):
        return self.to_host(self.pins.read())


@cocotb.test()
async def line_faults(dut):
    host, rng = await Host.start(dut), random.Random(cocotb.RANDOM_SEED)
    faults = FAULTS + (SPI_FAULTS if isinstance(host.pins, SpiPins) else UART_FAULTS)
    vectors, order = host.folder.checks(), rng.sample(faults, len(faults))
    struck, resent = Counter(), 0
    for index in range(int(os.environ["LINE_FAULTS"])):
        kind, side = order[index % len(order)]
        size = rng.randint(1, min(3, len(vectors)))
        first = rng.randint(0, len(vectors) - size)
        await survive(host, vectors[first : first + size], kind, side, rng)
        struck[kind] += 1
        resent, host.session.resent = resent + host.session.resent, 0
    report({"faults": struck, "resent": resent})


async def survive(host, vectors, kind, side, rng):
    """Ask for the answers, with one fault at a random place in the exchange."""
    line, identity, manifest = NoisyLine(host.pins), host.session.identity, host.folder.manifest
    bits = manifest["input_word_bits"]
    packed = protocol.pack_words(vectors.inputs[:2, : byte_count(bits)], bits, identity)
    request = protocol.frame(packed + rng.randbytes(1))
    if kind == "a killed host":
        host.pins.send(request[: rng.randrange(len(request))])
        await host.connect()
    elif kind == "a line held low":
        cocotb.start_soon(hold_low(host.pins, rng.uniform(0, len(request)), rng.uniform(0.01, 3)))
    elif (kind, side) in SPI_FAULTS:
        spoil_a_transfer(host.pins, kind, rng.randrange(len(request) + protocol.TRAILER_BYTES), rng)
    else:
        length = len(vectors) * byte_count(manifest["output_word_bits"]) + protocol.TRAILER_BYTES
        if side == "to the board":
            length = len(protocol.frame(b"0")) + len(vectors) * identity.stride // 8
        fault = Fault(rng.randrange(length), lambda byte: DAMAGE[kind](byte, rng))
        setattr(line, "to_board" if side == "to the board" else "to_host", fault)
    host.session.line = line
    host.shorten_requests()
    await host.compare(vectors, f"recovering from {kind} on the way {side}")
    for way in (line.to_board, line.to_host):
        assert not isinstance(way, Fault) or way.struck, "the fault fell outside the exchange"


def spoil_a_transfer(pins, kind, position, rng):
    """That of the byte at `position`. All but a flip put the board out of step."""
    sound, positions = partial(SpiPins.transfer, pins), count()

    async def transfer(byte):
        if next(positions) != position:
            return await sound(byte)
        if kind == "a flip on MISO":
            return await sound(byte) ^ 1 << rng.randrange(8)
        if kind == "a pulse on SCK":
            await sound(byte, 1)
            return await sound(byte)
        heard = await sound(byte, rng.randint(1, 7) if kind == "a cut transfer" else 7)
        if kind == "a cut transfer":
            await pins.release()
        return heard

    pins.transfer = transfer


async def hold_low(pins, start, length):
    """Both are in byte times. Unlike the other faults, this puts the receiver out of step."""
    await pins.wait(start * pins.byte_time)
    for _ in range(1 + int(length * 40)):
        pins.dut.rx.value = 0
        await pins.wait(pins.byte_time / 40)
    pins.dut.rx.value = 1
