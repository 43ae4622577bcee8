"""What carries the link's bytes, as the framing sees it."""

from collections.abc import Mapping
from typing import Protocol

from gatewood.rtl.lib.stream import Logic, Wire, flag


class BitStream:
    """Bytes, lowest bit first, with `tlast` on each eighth bit. A bit at a time is least logic.

    Bits pass at least 4 clocks apart, and the sender has 3 of them to put up the next. A
    receiver raises `tready` only to take a bit that is on offer.
    """

    def __init__(self) -> None:
        self.tdata, self.tlast = flag(), flag()
        self.tvalid, self.tready = flag(), flag()


class Transport(Protocol):
    @property
    def pin_group(self) -> str:
        """The board's pins that it needs."""

    @property
    def wait_clocks(self) -> int:
        """The most that it keeps a byte waiting when it is idle."""

    @property
    def sent_byte_clocks(self) -> int:
        """The most that a byte takes to leave."""

    @property
    def received_byte_clocks(self) -> float:
        """The least that a byte takes to arrive."""

    def instantiate(
        self, clk: Wire, flush: Wire, pins: Mapping[str, Wire], received: BitStream, sent: BitStream
    ) -> Logic:
        """A line cannot wait, so `received.tready` is not read. `flush` cuts a sent byte short."""
