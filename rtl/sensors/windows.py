"""The block in front of a core, which makes its frames of an endless stream of samples."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

from myhdl import Signal, always, always_comb, block, intbv

from gatewood.rtl.core import Core
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, reset_signal, unsigned
from gatewood.rtl.needs import SHALLOWEST_BLOCK_ROM

SPARE_SAMPLES = 16
"""For a core that takes some beats more slowly than others."""


class Samples:
    """A source that cannot wait. `gap` says that samples are missing before any of this clock."""

    def __init__(self, width: int) -> None:
        self.tdata, self.tvalid, self.gap = unsigned(width), flag(), flag()


@dataclass(frozen=True, kw_only=True)
class Windows:
    window: int
    hop: int
    bits: int
    """Of a sample, and of the core's beat."""
    depth: int
    """The samples that the memory holds: a power of two."""
    in_flight: int
    """The most whole windows that the core may hold unanswered."""

    @classmethod
    def before(cls, core: Core, window: int, hop: int) -> Self:
        """The memory holds the overlap, and what arrives while the core works out an answer."""
        waiting = ceil(core.latency * min(hop, window) / core.interval)
        depth = depth_for(window, hop, waiting)
        in_flight = core.latency // window + 4
        return cls(window=window, hop=hop, bits=core.input.bits, depth=depth, in_flight=in_flight)

    def elaborate(self) -> Logic:
        """The block as a module of its own."""
        streams = Samples(self.bits), Stream(self.bits)
        return windows(flag(), reset_signal(), *streams, flag(), flag(), flag(), self)


def depth_for(window: int, hop: int, waiting: int) -> int:
    held = max(0, window - hop) + waiting + SPARE_SAMPLES
    return max(SHALLOWEST_BLOCK_ROM, 2 ** index_bits(held))


def windows_of(core: Core) -> Windows | None:
    """The block for a signal model's core. Other kinds have none."""
    model: Any = core.model
    is_signal = model.kind == "signal"
    return Windows.before(core, model.source.window, model.source.hop) if is_signal else None


@block
def windows(
    clk: Wire,
    rst: Wire,
    sample: Samples,
    m_axis: Stream,
    answered: Wire,
    core_rst: Wire,
    lost: Wire,
    plan: Windows,
) -> Logic:
    """Gives the core each window on m_axis, at up to a beat a clock, 2 clocks behind the samples.

    After a gap, or if the memory fills, `lost` is high for a clock and the next window starts
    with the newest sample. The core is left to answer its whole windows, each of which `answered`
    must mark. Then `core_rst` clears the broken one, so that no answer spans a loss.
    """
    address_bits, last = index_bits(plan.depth), plan.window - 1
    newest, offered, following = (wrapping(address_bits) for _ in range(3))
    place = Signal(intbv(0, min=0, max=plan.window + 1))
    # The samples held beyond the one on offer. A hop that is longer than a window leaves a debt.
    span = plan.depth + max(plan.window, plan.hop)
    ahead = Signal(intbv(-1, min=-span, max=span))
    left = Signal(intbv(-1, min=-span, max=span))
    unanswered = wrapping(plan.in_flight.bit_length())
    ending, finished, restart, broken, clearing = (flag() for _ in range(5))
    back, skip = max(0, last - plan.hop), max(0, plan.hop - last)
    jump, full = (skip - back) % plan.depth, plan.depth - 2
    single = int(plan.window == 1)
    store = memory(
        clk,
        following,
        m_axis.tdata,
        [0] * plan.depth,
        WritePort(sample.tvalid, newest, sample.tdata),
    )

    @always_comb
    def move() -> None:
        finished.next = False
        if not (m_axis.tvalid and m_axis.tready):
            following.next = offered
            left.next = ahead
        elif ending or single == 1:
            finished.next = True
            following.next = offered + jump
            left.next = ahead + back - skip
        else:
            following.next = offered + 1
            left.next = ahead - 1

    @always_comb
    def watch() -> None:
        restart.next = sample.gap or ahead >= full
        core_rst.next = rst or clearing

    @always(clk.posedge)
    def give() -> None:
        if rst or restart:
            offered.next = newest
            place.next = 0
            ending.next = False
            m_axis.tvalid.next = False
            if sample.tvalid and not rst:
                ahead.next = 0
            else:
                ahead.next = -1
        else:
            offered.next = following
            m_axis.tvalid.next = left >= 0 and not broken
            if sample.tvalid:
                ahead.next = left + 1
            else:
                ahead.next = left
            if finished:
                place.next = 0
                ending.next = False
            elif m_axis.tvalid and m_axis.tready:
                place.next = place + 1
                ending.next = place + 1 == last
        if sample.tvalid and not rst:
            newest.next = newest + 1

    @always(clk.posedge)
    def recover() -> None:
        lost.next = restart and not rst
        broken.next = not rst and (restart or (broken and unanswered != 0))
        clearing.next = not rst and broken and unanswered == 0
        if core_rst:
            unanswered.next = 0
        elif finished and not answered:
            unanswered.next = unanswered + 1
        elif answered and not finished:
            unanswered.next = unanswered - 1

    return store, move, watch, give, recover
