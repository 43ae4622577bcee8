"""The host's side of the link, over any line: a serial port, or a simulated board's pins."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np

from gatewood.boards import protocol
from gatewood.boards.protocol import LONG_MARKER, MARKER, WORKING, Identity, Trailer
from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import GatewoodError

REQUEST_BYTES = 2048
WINDOW = 4
"""Requests sent ahead of their replies: 80 ms of them at 1 Mbaud, which hides USB's latency."""
ATTEMPTS = 8
"""How often a word or a model is sent before the line is held to be too noisy."""
_TOO_NOISY = (
    f"was damaged on the line {ATTEMPTS} times running; "
    "check the cable, or build and run with a lower --baud"
)
_TRAILER_BYTES = {MARKER: protocol.TRAILER_BYTES, LONG_MARKER: protocol.LONG_TRAILER_BYTES}
_MARKERS = re.compile(b"|".join(_TRAILER_BYTES))


class LinkError(GatewoodError):
    """The board cannot be reached, or is not the one that was expected."""


class SilenceError(LinkError):
    """No sound reply came in time."""


class Line(Protocol):
    latency: float
    """The seconds by which a reply may ordinarily be later than the wire alone would make it."""

    @property
    def byte_time(self) -> float:
        """In seconds."""

    def write(self, content: bytes) -> None: ...

    def read(self) -> bytes:
        """What has arrived, after a short wait if nothing has."""

    def now(self) -> float:
        """The time in seconds."""


@dataclass(frozen=True)
class _Batch:
    rows: range
    """Empty in a probe, which asks only for the trailer."""
    failures: int = 0


@dataclass(frozen=True)
class _Request:
    batch: _Batch
    body: bytes
    wire_bytes: int
    gap: int
    payload: int
    """The bytes of the reply before its trailer."""


class _Reply(NamedTuple):
    identity: Identity
    payload: bytes
    request: _Request
    lost: list[_Batch]
    """What was sent before its request and is still unanswered."""


class Session:
    """Talks to a board. It answers words only once it has been found to hold the right model."""

    def __init__(self, line: Line, timeout: float) -> None:
        self.line, self.timeout = line, timeout
        self.request_bytes = REQUEST_BYTES
        self.resent = 0
        """How many requests have had to be sent again."""
        self._model, self._input_bits, self._answer_bytes = protocol.NO_MODEL, 0, 0
        self._sequences = count()
        self._flight: deque[_Request] = deque()
        self._received = bytearray()
        self._searched = 0
        self._working = False
        self.identity = Identity(protocol.NO_MODEL, gap=protocol.LONG_TRAILER_BYTES)
        self._probe()
        self.identity = self._next_reply().identity

    def expect(self, fingerprint: str, input_bits: int, output_bits: int) -> None:
        """Refuse any model but this one, now and in every reply."""
        self._model = protocol.short_hash(fingerprint)
        self._input_bits, self._answer_bytes = input_bits, byte_count(output_bits)
        self._check_model(self.identity)

    def evaluate(
        self, inputs: Words, on_progress: Callable[[int], object] = int, threshold: int = 0
    ) -> Words:
        """The board's answer to each word. `on_progress` is told how many more have come."""
        identity, width = self.identity, self.identity.answer or self._answer_bytes
        self._check_model(identity)
        outputs = np.zeros((len(inputs), width), np.uint8)
        streaming = protocol.takes_batches(identity)
        size = max(1, 8 * self.request_bytes // identity.stride) if streaming else 1
        rows = range(len(inputs))
        waiting = deque(_Batch(rows[first : first + size]) for first in rows[::size])
        # What an interrupted call left in flight stands for other rows.
        self._flight.clear()
        missing = len(inputs)
        while missing:
            while waiting and len(self._flight) < (WINDOW if streaming else 1):
                batch = waiting.popleft()
                chosen = inputs[batch.rows.start : batch.rows.stop]
                packed = protocol.pack_words(chosen, self._input_bits, identity, threshold)
                self._send(batch, self._numbered(packed), len(chosen) * width)
            seen, answers, request, lost = self._next_reply()
            self._check_model(seen)
            if seen != identity:
                raise LinkError("the board was loaded with another design meanwhile; start again")
            done = request.batch.rows
            outputs[done.start : done.stop] = np.frombuffer(answers, np.uint8).reshape(-1, width)
            missing -= len(done)
            on_progress(len(done))
            for failed in reversed(lost):
                waiting.extendleft(reversed(self._retries(failed)))
        return outputs[:, : self._answer_bytes]

    def describe(self) -> bytes:
        """What a reloadable board says of its capacity."""
        if not self.identity.description:
            raise LinkError(
                "the board's design is not reloadable; build it with --reloadable and flash it once"
            )
        for _ in range(ATTEMPTS):
            body, size = self._numbered(b""), self.identity.description
            if (described := self._ask(body, protocol.DESCRIBE, size)) is not None:
                return described
        raise LinkError(f"the board's capacity {_TOO_NOISY}")

    def load(self, fingerprint: str, body_for: Callable[[bytes], bytes], described: bytes) -> int:
        """Write a model, and give the bytes that it took. `expect` must follow.

        `body_for` is given the description if what the board holds may be built on, or else b"".
        """
        whole, design = self.identity.model != protocol.NO_MODEL, self.identity.design
        for attempt in range(ATTEMPTS):
            body = body_for(described if whole and not attempt else b"")
            self._ask(body, protocol.LOAD, 0)
            if self.identity.design != design:
                raise LinkError("the board was flashed with another design meanwhile; start again")
            if self.identity.model == protocol.short_hash(fingerprint):
                return len(body)
            self.resent += 1
        raise LinkError(f"the model {_TOO_NOISY}")

    def _ask(self, body: bytes, marks: int, payload: int) -> bytes | None:
        """The reply's payload, or None if it was lost. Either way `identity` is then up to date."""
        self._flight.clear()
        self._send(_Batch(range(0)), body, payload, marks)
        request, reply = self._flight[0], self._next_reply()
        self.identity = reply.identity
        return reply.payload if reply.request is request else None

    def _retries(self, batch: _Batch) -> list[_Batch]:
        """Halves, since shorter requests get through more noise."""
        self.resent += 1
        if half := len(batch.rows) // 2:
            return [_Batch(batch.rows[:half]), _Batch(batch.rows[half:])]
        if batch.failures + 1 == ATTEMPTS:
            raise LinkError(f"row {batch.rows.start + 1} {_TOO_NOISY}")
        return [_Batch(batch.rows, batch.failures + 1)]

    def _numbered(self, packed: bytes) -> bytes:
        return packed + bytes([next(self._sequences) % 256])

    def _probe(self) -> None:
        self._send(_Batch(range(0)), self._numbered(b""), 0)

    def _send(self, batch: _Batch, body: bytes, payload: int, marks: int = 0) -> None:
        # A request cuts short the reply before it, so that one is left the time to end.
        fill = bytes([protocol.FILL]) * (self._flight[-1].gap if self._flight else 0)
        content = fill + protocol.frame(body, marks)
        # A description comes on top of the board's own gap, and on SPI may have escapes.
        gap = self.identity.gap + (2 * payload if marks else 0)
        self._flight.append(_Request(batch, body, len(content), gap, payload))
        self.line.write(content)

    def _next_reply(self) -> _Reply:
        """Wait for a sound reply. Replies keep their order, so earlier requests are then lost.

        Silence is met with a probe, whose reply shows what was lost and what was only late.
        """
        patience, waited = self.line.latency, 0.0
        while True:
            wire_bytes = sum(request.wire_bytes for request in self._flight)
            wire_bytes += self._flight[-1].gap
            # The margin covers a clock that is a little off.
            quiet = patience + 1.1 * wire_bytes * self.line.byte_time
            if reply := self._listen(quiet):
                return reply
            if self._working:
                self._working, waited = False, 0.0
                continue
            waited += patience
            if waited >= self.timeout:
                raise SilenceError("only noise came" if self._received else "nothing came")
            patience = min(2 * patience, self.timeout - waited)
            self._probe()

    def _listen(self, quiet: float) -> _Reply | None:
        """Bytes prolong the wait only while some are owed, so that chatter cannot hang it."""
        owed = sum(request.payload + self.identity.trailer_bytes for request in self._flight)
        deadline = self.line.now() + quiet
        while not (reply := self._take_reply()) and self.line.now() < deadline:
            content = self.line.read()
            self._received += content
            if WORKING in self._received[-len(content) - len(WORKING) :]:
                self._received = self._received.replace(WORKING, b"")
                self._working, self._searched = True, 0
            if content and owed > 0:
                owed -= len(content)
                deadline = self.line.now() + quiet
        return reply

    def _take_reply(self) -> _Reply | None:
        """Answers may look like a marker, so one counts only if its CRCs hold."""
        received = self._received
        spans = [
            (marker.start(), marker.start() + _TRAILER_BYTES[bytes(marker[0])])
            for marker in _MARKERS.finditer(received, self._searched)
        ]
        # A marker whose trailer is not yet whole is looked at again.
        self._searched = max(0, len(received) - protocol.LONG_TRAILER_BYTES)
        for start, end in (span for span in spans if span[1] <= len(received)):
            trailer = Trailer.unpack(bytes(received[start:end]))
            for position, request in enumerate(self._flight):
                first = start - request.payload
                if first >= 0 and trailer.vouches_for(request.body, bytes(received[first:end])):
                    payload = bytes(received[first:start])
                    del received[:end]
                    self._searched = 0
                    *earlier, _ = [self._flight.popleft().batch for _ in range(position + 1)]
                    lost = [batch for batch in earlier if batch.rows]
                    return _Reply(trailer.identity, payload, request, lost)
        return None

    def _check_model(self, identity: Identity) -> None:
        if identity.model == protocol.NO_MODEL and identity.description:
            raise LinkError("the board's last load did not finish; run `gatewood load` again")
        if identity.model != self._model:
            verb = "load" if identity.description else "flash"
            raise LinkError(
                f"the board holds the model {identity.model.hex()}, not {self._model.hex()}; "
                f"{verb} this model, or name the file that the board was built from"
            )
