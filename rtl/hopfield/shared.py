"""What the three engines have in common."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from myhdl import ConcatSignal, always, always_comb, block
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Status
from gatewood.models.hopfield.golden import STATUS_BITS, Hopfield
from gatewood.rtl.core import Core
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned

CONVERGED, CYCLE, LIMIT = (status.value for status in Status)
UNITS_IN_A_BYTE = 4


@dataclass(frozen=True, kw_only=True)
class HopfieldCore(Core):
    engine: ClassVar[str]
    model: Hopfield

    @property
    def most_steps(self) -> int:
        """The limit as an engine counts it. Under thresholds it takes each flip for a step."""
        return self.model.max_steps * (self.model.units if self.model.thresholds else 1)

    def details(self) -> dict[str, Any]:
        return {"engine": self.engine}


def tie_free(weights: NDArray) -> NDArray:
    """Weights under which a unit is to be high exactly when its field is above zero.

    A field has the parity of its row's sum. Where that is even, a 1 on the diagonal lets the
    unit's own state decide a tie, and is too small to decide anything else.
    """
    return weights + np.diag(1 - weights.sum(axis=1) % 2)


class Cue:
    """A cue's next unit. It passes on a clock at which `take` is high, which needs `offered`."""

    def __init__(self) -> None:
        self.listening, self.take, self.last = flag(), flag(), flag()
        self.offered, self.high, self.hidden = flag(), flag(), flag()


@block
def cue_reader(clk: Wire, rst: Wire, s_axis: Stream, cue: Cue) -> Logic:
    """While `listening`, offers each byte's units from the clock after it came, up to one a clock.

    The rest of the byte is dropped after the unit that the engine marks as `last`.
    """
    pairs, left = unsigned(8), unsigned(UNITS_IN_A_BYTE)
    ready = flag()

    @always_comb
    def offer() -> None:
        s_axis.tready.next = ready
        cue.offered.next = left[0]
        cue.high.next = pairs[0] and not pairs[1]
        cue.hidden.next = pairs[1]

    @always_comb
    def accept() -> None:
        ready.next = cue.listening and (not left[0] or (cue.take and not left[1] and not cue.last))

    @always(clk.posedge)
    def advance() -> None:
        if ready and s_axis.tvalid:
            pairs.next = s_axis.tdata
            left.next = 0b1111
        elif cue.take:
            pairs.next = pairs >> 2
            left.next = left >> 1
        if rst or (cue.take and cue.last):
            left.next = 0

    return offer, accept, advance


class Outcome:
    """Whether a recall ends in place of its next step, and with what `Status`."""

    def __init__(self) -> None:
        self.moving = flag()
        """Some unit is unstable."""
        self.repeats = flag()
        """The unstable units are those that the last synchronous step flipped."""
        self.at_limit = flag()
        """No step is left."""
        self.stop, self.status = flag(), unsigned(STATUS_BITS)


@block
def stop_check(clk: Wire, restart: Wire, stepping: Wire, outcome: Outcome, max_steps: int) -> Logic:
    """`at_limit` counts `stepping` a clock later. `stop` and `status` are combinational."""
    steps = wrapping(max_steps.bit_length())
    all_but_one = max_steps - 1

    @always(clk.posedge)
    def count() -> None:
        if restart:
            steps.next = 0
            outcome.at_limit.next = False
        elif stepping:
            steps.next = steps + 1
            outcome.at_limit.next = steps == all_but_one

    @always_comb
    def decide() -> None:
        outcome.stop.next = not outcome.moving or outcome.repeats or outcome.at_limit
        outcome.status.next = (CYCLE if outcome.repeats else LIMIT) if outcome.moving else CONVERGED

    return count, decide


@block
def whole_answer(answering: Wire, state: Wire, status: Wire, m_axis: Stream) -> Logic:
    """The output word as one beat. Combinational."""
    word = ConcatSignal(*[False] * (8 - STATUS_BITS), status, *[False] * (-len(state) % 8), state)

    @always_comb
    def offer() -> None:
        m_axis.tvalid.next = answering
        m_axis.tdata.next = word

    return offer
