"""Checking the netlist that is shipped against the golden model, at the chip's serial pins.

Yosys has made wrong netlists from right Verilog, with no warning. Sixty-four copies of the chip run
side by side, each with words of its own, from power-up on.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.boards import protocol
from gatewood.boards.protocol import BYTE_BITS, TRAILER_BYTES, Trailer
from gatewood.flows.errors import MismatchError
from gatewood.flows.sim.cells import read_netlist
from gatewood.flows.sim.circuit import Simulation
from gatewood.flows.sim.events import ALL, COPIES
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
    chips, sent, request = _Chips(netlist, top), 0, 0
    while sent < len(inputs) and chips.simulation.work < ALLOWANCE:
        request += 1
        # Requests grow, so that the costliest of designs gets a single word for each copy.
        each = request if protocol.takes_batches(chips.identity) else 1
        chosen = inputs[sent : sent + each * COPIES]
        chips.ask(np.array_split(chosen, COPIES), request)
        sent += len(chosen)
    return sent


class _Chips:
    def __init__(self, netlist: Path, top: Top) -> None:
        circuit, ports = read_netlist(netlist, TOP_NAME)
        self.simulation = Simulation(circuit, ports["rx"][0], ports["tx"][0])
        self.model = top.core.model
        self.identity = plan_pace(top.core, top.transport)
        self.bit_clocks = top.transport.bit_clocks
        # A receiver that starts from zeros hears one false byte.
        self._idle(top.reset_clocks // self.bit_clocks + 2 * BYTE_BITS)

    def ask(self, batches: list[Words], request: int) -> None:
        """Send each copy a request with its batch of words, and check its reply."""
        model, identity = self.model, self.identity
        bodies = [
            protocol.pack_words(batch, model.input_bits, identity) + bytes([(request + copy) % 256])
            for copy, batch in enumerate(batches)
        ]
        ends = np.cumsum([len(batch) for batch in batches])
        answers = np.split(model.evaluate(np.concatenate(batches)), ends[:-1])
        replies = self._exchange(bodies, [each.size + TRAILER_BYTES for each in answers])
        for batch, body, expected, reply in zip(batches, bodies, answers, replies, strict=True):
            if len(reply) != expected.size + TRAILER_BYTES:
                raise _fault(f"a reply has {len(reply)} bytes, not {expected.size + TRAILER_BYTES}")
            given = np.frombuffer(reply, np.uint8, expected.size).reshape(expected.shape)
            for row in np.flatnonzero((given != expected).any(axis=1)):
                word, wrong, right = (
                    f"0x{x[row][::-1].tobytes().hex()}" for x in (batch, given, expected)
                )
                raise _fault(f"it answers {wrong}, not {right}, to {word}")
            trailer = Trailer.unpack(reply[expected.size :])
            if not reply.startswith(identity.pack(), expected.size) or not trailer.vouches_for(
                body, reply
            ):
                raise _fault("a reply ends in a wrong identity or checksum")

    def _exchange(self, bodies: list[bytes], lengths: list[int]) -> list[bytes]:
        """Listens until each reply has its length, or the time for the slowest is over."""
        heard = self.simulation.run(_levels([*map(protocol.frame, bodies)]), self.bit_clocks)
        waited = 0
        while True:
            # Most cores answer long before their worst case, which can be a million clocks.
            wait = TRAILER_BYTES + waited + 4
            heard, waited = np.append(heard, self._idle(BYTE_BITS * wait)), waited + wait
            replies = _bytes(heard)
            whole = all(len(reply) >= n for reply, n in zip(replies, lengths, strict=True))
            if whole or waited > self.identity.gap:
                return replies

    def _idle(self, bits: int) -> NDArray:
        return self.simulation.run(np.full(bits, ALL), self.bit_clocks)


def _levels(contents: list[bytes]) -> NDArray:
    """The serial line in each bit's time, with a bit of each word for each copy."""
    longest = max(map(len, contents))
    padded = np.array([list(each.ljust(longest, bytes([protocol.FILL]))) for each in contents])
    framed = padded.T << 1 | 1 << BYTE_BITS - 1
    bits = framed[:, None, :] >> np.arange(BYTE_BITS)[:, None] & 1
    return np.packbits(bits.reshape(-1, COPIES), axis=1, bitorder="little").view(np.uint64).ravel()


def _bytes(levels: NDArray) -> list[bytes]:
    """What each copy sent."""
    bits = np.unpackbits(levels.view(np.uint8).reshape(len(levels), -1), axis=1, bitorder="little")
    lines = [line.tobytes() for line in bits.T + ord("0")]
    return [bytes(int(byte[::-1], 2) for byte in re.findall(b"0(.{8})1", line)) for line in lines]


def _fault(symptom: str) -> MismatchError:
    return MismatchError(
        f"the synthesised netlist differs from the golden model: {symptom}. If `gatewood sim "
        "--level board` passes, Yosys is at fault: please report it, and try another --optimize "
        "or another Yosys (--native)"
    )
