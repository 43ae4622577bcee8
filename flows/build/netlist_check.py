"""Checking the netlist that is shipped against the golden model, at the pins of its link.

Yosys has made wrong netlists from right Verilog, with no warning. Sixty-four copies of the chip run
side by side, each with words of its own, from power-up on.
"""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.boards import protocol
from gatewood.boards.protocol import BYTE_BITS, Trailer
from gatewood.flows.errors import MismatchError
from gatewood.flows.sim.cells import read_netlist
from gatewood.flows.sim.circuit import Simulation, apart, together
from gatewood.flows.sim.events import ALL, COPIES, NONE
from gatewood.models.encoding.words import Words
from gatewood.models.faults.checks import Checks, directed_checks
from gatewood.models.progress import log
from gatewood.rtl.link.pace import plan_pace
from gatewood.rtl.top import TOP_NAME, Top

ALLOWANCE = 400_000_000
"""No further request is sent once this many cells have been evaluated: about ten seconds' work."""
MIXTURES = 8
"""For each directed word and row."""
MOST_BYTES = 4_000_000
"""Of all the mixtures. No allowance holds more."""


def check_netlist(
    netlist: Path, top: Top, rows: Words | None = None, checks: Checks | None = None
) -> dict[str, Any]:
    """Raises `MismatchError` at a wrong reply, or else gives the words sent and their coverage.

    The directed words of `checks` go first, and are searched for if not given. Then come `rows`,
    as input words, and then mixtures of both, for as long as `ALLOWANCE` lasts.
    """
    model = top.core.model
    checks = checks or directed_checks(model, rows)
    known = checks.words if rows is None else np.concatenate([checks.words, rows])
    inputs = np.concatenate([known, _mixtures(known)])
    sent = send_words(netlist, top, inputs)
    log.info("The synthesised netlist matches the golden model on %s words.", f"{sent:,}")
    return {"words": sent, "coverage": checks.coverage(known[:sent])._asdict()}


def _mixtures(known: Words) -> Words:
    """Synthesis makes other gates than the model's, whose faults other words may show."""
    rng, count = np.random.default_rng(0), min(MIXTURES * len(known), MOST_BYTES // known.shape[1])
    mixed, others = known[rng.integers(len(known), size=(2, count))]
    np.copyto(mixed, others, where=rng.random(mixed.shape) < rng.random((count, 1)))
    return mixed


def send_words(netlist: Path, top: Top, inputs: Words) -> int:
    """Check the replies to as many of `inputs` as `ALLOWANCE` holds, and give their number."""
    kind = _SpiChips if top.transport.pin_group == "spi" else _UartChips
    chips, sent, request = kind(netlist, top), 0, 0
    while sent < len(inputs) and chips.simulation.work < ALLOWANCE:
        request += 1
        # Requests grow, so that the costliest of designs gets a single word for each copy.
        each = request if protocol.takes_batches(chips.identity) else 1
        chosen = inputs[sent : sent + each * COPIES]
        chips.ask(np.array_split(chosen, COPIES), request)
        sent += len(chosen)
    return sent


class _Chips(ABC):
    driven: tuple[str, ...]
    watched: str

    def __init__(self, netlist: Path, top: Top) -> None:
        circuit, ports = read_netlist(netlist, TOP_NAME)
        self.simulation = Simulation(
            circuit, [ports[pin][0] for pin in self.driven], ports[self.watched]
        )
        self.model = top.core.model
        self.identity = plan_pace(top.core, top.transport)
        self.bit_clocks = top.transport.bit_clocks
        # A receiver that starts from zeros hears one false byte.
        self._wait(top.reset_clocks // (8 * self.bit_clocks) + 3)

    def ask(self, batches: list[Words], request: int) -> None:
        """Send each copy a request with its batch of words, and check its reply."""
        model, identity = self.model, self.identity
        bodies = [
            protocol.pack_words(batch, model.input_bits, identity) + bytes([(request + copy) % 256])
            for copy, batch in enumerate(batches)
        ]
        ends = np.cumsum([len(batch) for batch in batches])
        answers = np.split(identity.widen(model.evaluate(np.concatenate(batches))), ends[:-1])
        lengths = [each.size + identity.trailer_bytes for each in answers]
        replies = self._exchange(bodies, lengths)
        for batch, body, expected, reply in zip(batches, bodies, answers, replies, strict=True):
            if len(reply) != (length := expected.size + identity.trailer_bytes):
                raise netlist_fault(f"a reply has {len(reply)} bytes, not {length}")
            given = np.frombuffer(reply, np.uint8, expected.size).reshape(expected.shape)
            for row in np.flatnonzero((given != expected).any(axis=1)):
                word, wrong, right = (
                    f"0x{x[row][::-1].tobytes().hex()}" for x in (batch, given, expected)
                )
                raise netlist_fault(f"it answers {wrong}, not {right}, to {word}")
            trailer = Trailer.unpack(reply[expected.size :])
            if not reply.startswith(identity.pack(), expected.size) or not trailer.vouches_for(
                body, reply
            ):
                raise netlist_fault("a reply ends in a wrong identity or checksum")

    def _exchange(self, bodies: list[bytes], lengths: list[int]) -> list[bytes]:
        """Listens until each reply has its length, or the time for the slowest is over."""
        frames = [*map(protocol.frame, bodies)]
        longest = max(map(len, frames))
        padded = [list(each.ljust(longest, bytes([protocol.FILL]))) for each in frames]
        heard, waited = self._send(np.array(padded, np.uint8).T), 0
        while True:
            # Most cores answer long before their worst case, which can be a million clocks.
            wait = self.identity.trailer_bytes + waited + 4
            heard, waited = np.append(heard, self._wait(wait)), waited + wait
            replies = [self._decode(line) for line in apart(heard).T]
            whole = all(len(reply) >= n for reply, n in zip(replies, lengths, strict=True))
            if whole or waited > self.identity.gap:
                return replies

    @abstractmethod
    def _send(self, content: NDArray) -> NDArray:
        """Takes bytes by time and copy, and gives the level that is heard at each bit."""

    @abstractmethod
    def _wait(self, count: int) -> NDArray:
        """As `_send`, for the time of so many bytes."""

    @abstractmethod
    def _decode(self, line: NDArray) -> bytes:
        """What one copy sent."""


class _UartChips(_Chips):
    driven, watched = ("rx",), "tx"

    def _send(self, content: NDArray) -> NDArray:
        framed = content.astype(int) << 1 | 1 << BYTE_BITS - 1
        return self._drive(together(framed[:, None] >> np.arange(BYTE_BITS)[:, None] & 1))

    def _wait(self, count: int) -> NDArray:
        return self._drive(np.full(BYTE_BITS * count, ALL))

    def _drive(self, line: NDArray) -> NDArray:
        return self.simulation.run(line[:, None], self.bit_clocks).ravel()

    def _decode(self, line: NDArray) -> bytes:
        found = re.findall(b"0(.{8})1", (line + ord("0")).tobytes())
        return bytes(int(byte[::-1], 2) for byte in found)


class _SpiChips(_Chips):
    """The select stays low, and the clock runs as fast as it may."""

    driven, watched = ("spi_mosi", "spi_sck"), "spi_miso"

    def _send(self, content: NDArray) -> NDArray:
        mosi = together(np.unpackbits(content, axis=0)).repeat(2)
        steps = np.column_stack([mosi, np.resize(np.array([NONE, ALL]), len(mosi))])
        return self.simulation.run(steps, self.bit_clocks // 2)[::2, 0]

    def _wait(self, count: int) -> NDArray:
        return self._send(np.full((count, COPIES), protocol.FILL, np.uint8))

    def _decode(self, line: NDArray) -> bytes:
        return protocol.SpiReplies().feed(np.packbits(line).tobytes())


def netlist_fault(symptom: str) -> MismatchError:
    return MismatchError(
        f"the synthesised netlist differs from the golden model: {symptom}. If `gatewood sim "
        "--level board` passes, Yosys is at fault: please report it, and try another --optimize "
        "or another Yosys (--native)"
    )
