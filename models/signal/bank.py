"""From a window's samples to bits: a bank of shift-and-add filters, and comparisons of them.

A *signal* is a channel or a filter's output. They are numbered through the channels and then the
filters, and a filter reads only earlier signals. Each is a signed number of `Bank.bits` bits. Every
filter gives a mean of numbers in that range, so none can overflow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

MOST_STEPS = 64
"""A comparison's results over one window fill one machine word."""
MOST_BITS, MOST_DELAY, MOST_SHIFT = 24, 127, 11
LANES = 16
"""So many windows are filtered side by side. With more, a long one outgrows the cache."""
NO_REFERENCE = -1


class Operation(IntEnum):
    """With `a` the first signal, `b` the second, and `>>` rounding down."""

    SUM = 0
    """y[t] = (a[t] + b[t - amount]) >> 1, and 0 while t < amount."""
    DIFFERENCE = 1
    """y[t] = (a[t] - b[t - amount]) >> 1, and 0 while t < amount."""
    AVERAGE = 2
    """y[t] = y[t - 1] + ((a[t] - y[t - 1]) >> amount), from y[0] = a[0]."""
    ENVELOPE = 3
    """The average of |a|, from y[-1] = 0. Of a negative number, |a| is ~a, which is -a - 1."""


class Channel(NamedTuple):
    """Its signal is (sample - offset) * 2 ** shift, rounded down and clipped to its range."""

    offset: int
    shift: int


class Filter(NamedTuple):
    operation: Operation
    first: int
    second: int
    """For an average or an envelope, the same as the first."""
    amount: int


class Comparison(NamedTuple):
    """signal >= threshold; or with a reference, log(signal) - log(reference) >= threshold.

    Logarithms are taken of envelopes only. That of v is 8 times the place of v's highest bit, plus
    the three bits that follow that one. That of 0 is 0.
    """

    signal: int
    reference: int
    threshold: int


@dataclass(frozen=True)
class Bank:
    """The comparisons are made at each *step*: every `stride` samples, back from the last."""

    window: int
    bits: int
    channels: tuple[Channel, ...]
    filters: tuple[Filter, ...] = ()
    comparisons: tuple[Comparison, ...] = ()

    @property
    def stride(self) -> int:
        return -(-self.window // MOST_STEPS)

    @property
    def steps(self) -> int:
        return self.window // self.stride

    @property
    def first_step(self) -> int:
        """The number of the sample at which step 0 is taken."""
        return self.window - 1 - (self.steps - 1) * self.stride

    def blocks(self, windows: NDArray[np.integer]) -> NDArray[np.int32]:
        """The channels' signals by block, channel, time and lane, from row, time and channel."""
        # Generators load models but run none, and numba is slow to import.
        from gatewood.models.signal.kernels import scale

        blocks = np.zeros((-(-len(windows) // LANES), len(self.channels), self.window, LANES), "i4")
        scale(np.ascontiguousarray(windows), np.array(self.channels, np.int64), self.bits, blocks)
        return blocks

    def compared(self, blocks: NDArray[np.int32]) -> NDArray[np.uint64]:
        """By comparison and row. Bit s is the result at step s."""
        from gatewood.models.signal.kernels import compare

        taps, comparisons = self._taps
        return compare(blocks, *self._program(taps), comparisons)

    def operands(self, blocks: NDArray[np.int32]) -> NDArray[np.int32]:
        """What each comparison sets against its threshold, by comparison, row and step."""
        from gatewood.models.signal.kernels import sample

        taps, comparisons = self._taps
        values = sample(blocks, *self._program(taps))[..., : self.steps]
        return values[comparisons[:, 0]] - values[comparisons[:, 1]]

    def to_json(self) -> dict[str, Any]:
        filters = [[each.operation.name.lower(), *each[1:]] for each in self.filters]
        lists = {"channels": self.channels, "filters": filters, "comparisons": self.comparisons}
        return {"window": self.window, "bits": self.bits} | lists

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            content["window"],
            content["bits"],
            tuple(map(Channel._make, content["channels"])),
            tuple(Filter(Operation[name.upper()], *rest) for name, *rest in content["filters"]),
            tuple(map(Comparison._make, content["comparisons"])),
        )

    @cached_property
    def _taps(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows of sampled values, and the comparisons in terms of them. Row 0 is all zeros.

        The first is by signal: its own row and its logarithm's, or 0 where that is not read.
        """
        comparisons = np.array(self.comparisons, np.int64).reshape(-1, 3)
        taps = np.zeros((len(self.channels) + len(self.filters), 2), np.int64)
        signal, reference, _ = comparisons.T
        is_ratio = reference != NO_REFERENCE
        places = signal, is_ratio.astype(int)
        taps[places] = taps[reference[is_ratio], 1] = 1
        taps *= taps.cumsum().reshape(taps.shape)
        rows = taps[places], taps[reference, 1] * is_ratio, comparisons[:, 2]
        return taps, np.column_stack(rows)

    def _program(self, taps: NDArray[np.int64]) -> tuple[Any, ...]:
        filters = np.array(self.filters, np.int64).reshape(-1, 4)
        buffers = _buffers(self.filters, len(self.channels))
        return filters, buffers, taps, self.first_step, self.stride


def _buffers(filters: Sequence[Filter], channels: int) -> NDArray[np.int64]:
    """Where each signal is kept. One that is read no more gives way, to spare the cache."""
    last_reader = {signal: signal for signal in range(channels + len(filters))}
    for signal, each in enumerate(filters, channels):
        last_reader[each.first] = last_reader[each.second] = signal
    buffers, free = list(range(channels)), list(range(channels, channels + len(filters)))[::-1]
    for signal, each in enumerate(filters, channels):
        buffers.append(free.pop())
        done = {read for read in (each.first, each.second, signal) if last_reader[read] == signal}
        free += [buffers[read] for read in sorted(done)]
    return np.array(buffers, np.int64)
