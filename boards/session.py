"""The host's side of the link, over any line: a serial port, or a simulated board's pins."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np

from gatewood.boards import protocol
from gatewood.boards.protocol import MARKER, TRAILER_BYTES, Identity, Trailer
from gatewood.models.encoding.words import Words, byte_count
from gatewood.models.errors import GatewoodError

REQUEST_BYTES = 2048
WINDOW = 4
"""Requests sent ahead of their replies: 80 ms of them at 1 Mbaud, which hides USB's latency."""
ATTEMPTS = 8
"""How often one word is sent before the line is held to be too noisy."""


class LinkError(GatewoodError):
    """The board cannot be reached, or is not the one that was expected."""


class SilenceError(LinkError):
    """No sound reply came in time."""


class Line(Protocol):
    baud: int
    latency: float
    """The seconds by which a reply may ordinarily be later than the wire alone would make it."""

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


class _Reply(NamedTuple):
    identity: Identity
    rows: range
    answers: Words
    lost: list[_Batch]
    """What was sent before its request and is still unanswered."""


class Session:
    """Talks to a board that holds the model with this fingerprint, and refuses any other."""

    def __init__(
        self, line: Line, fingerprint: str, input_bits: int, output_bits: int, timeout: float
    ) -> None:
        self.line, self.timeout = line, timeout
        self.request_bytes = REQUEST_BYTES
        self.resent = 0
        """How many requests have had to be sent again."""
        self._model = protocol.short_hash(fingerprint)
        self._input_bits, self._answer_bytes = input_bits, byte_count(output_bits)
        self._sequences = count()
        self._flight: deque[_Request] = deque()
        self._received = bytearray()
        self._searched = 0
        self.identity = Identity(self._model, lead=0, stride=input_bits, gap=TRAILER_BYTES)
        self._send(_Batch(range(0)), b"")
        self.identity = self._next_reply().identity

    def evaluate(self, inputs: Words, on_progress: Callable[[int], object] = int) -> Words:
        """The board's answer to each word. `on_progress` is told how many more have come."""
        identity, outputs = self.identity, np.zeros((len(inputs), self._answer_bytes), np.uint8)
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
                self._send(batch, protocol.pack_words(chosen, self._input_bits, identity))
            seen, done, answers, lost = self._next_reply()
            if seen != identity:
                raise LinkError("the board was loaded with another design meanwhile; start again")
            outputs[done.start : done.stop] = answers
            missing -= len(done)
            on_progress(len(done))
            for failed in reversed(lost):
                waiting.extendleft(reversed(self._retries(failed)))
        return outputs

    def _retries(self, batch: _Batch) -> list[_Batch]:
        """Halves, since shorter requests get through more noise."""
        self.resent += 1
        if half := len(batch.rows) // 2:
            return [_Batch(batch.rows[:half]), _Batch(batch.rows[half:])]
        if batch.failures + 1 == ATTEMPTS:
            raise LinkError(
                f"row {batch.rows.start + 1} was damaged on the line {ATTEMPTS} times running; "
                "check the cable, or build and run with a lower --baud"
            )
        return [_Batch(batch.rows, batch.failures + 1)]

    def _send(self, batch: _Batch, packed: bytes) -> None:
        body = packed + bytes([next(self._sequences) % 256])
        # A request cuts short the reply before it, so that one is left the time to end.
        fill = bytes([protocol.FILL]) * (self.identity.gap if self._flight else 0)
        content = fill + protocol.frame(body)
        self._flight.append(_Request(batch, body, len(content)))
        self.line.write(content)

    def _next_reply(self) -> _Reply:
        """Wait for a sound reply. Replies keep their order, so earlier requests are then lost.

        Silence is met with a probe, whose reply shows what was lost and what was only late.
        """
        patience, waited = self.line.latency, 0.0
        while True:
            wire_bytes = sum(request.wire_bytes for request in self._flight) + self.identity.gap
            # The margin covers a clock that is a little off.
            quiet = patience + 1.1 * wire_bytes * protocol.BYTE_BITS / self.line.baud
            if reply := self._listen(quiet):
                return reply
            waited += patience
            if waited >= self.timeout:
                raise SilenceError("only noise came" if self._received else "nothing came")
            patience = min(2 * patience, self.timeout - waited)
            self._send(_Batch(range(0)), b"")

    def _listen(self, quiet: float) -> _Reply | None:
        """Bytes prolong the wait only while some are owed, so that chatter cannot hang it."""
        owed = sum(self._reply_bytes(request) for request in self._flight)
        deadline = self.line.now() + quiet
        while not (reply := self._take_reply()) and self.line.now() < deadline:
            content = self.line.read()
            self._received += content
            if content and owed > 0:
                owed -= len(content)
                deadline = self.line.now() + quiet
        return reply

    def _reply_bytes(self, request: _Request) -> int:
        return len(request.batch.rows) * self._answer_bytes + TRAILER_BYTES

    def _take_reply(self) -> _Reply | None:
        """Answers may look like a marker, so one counts only if its CRCs hold."""
        received = self._received
        while (
            0 <= (start := received.find(MARKER, self._searched)) <= len(received) - TRAILER_BYTES
        ):
            self._searched, end = start + 1, start + TRAILER_BYTES
            trailer = Trailer.unpack(bytes(received[start:end]))
            for position, request in enumerate(self._flight):
                first = end - self._reply_bytes(request)
                if first >= 0 and trailer.vouches_for(request.body, bytes(received[first:end])):
                    self._check_model(trailer.identity)
                    answers = np.array(received[first:start], np.uint8).reshape(
                        -1, self._answer_bytes
                    )
                    del received[:end]
                    self._searched = 0
                    *earlier, batch = [self._flight.popleft().batch for _ in range(position + 1)]
                    lost = [batch for batch in earlier if batch.rows]
                    return _Reply(trailer.identity, batch.rows, answers, lost)
        return None

    def _check_model(self, identity: Identity) -> None:
        if identity.model != self._model:
            raise LinkError(
                f"the board holds the model {identity.model.hex()}, not {self._model.hex()}; "
                "flash this model, or name the file that the board was built from"
            )
