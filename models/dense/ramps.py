"""Ramps: how a first layer's 8-bit features are made from fields, by a subtraction and a shift."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RAMP_GAIN_BITS, RAW_GAIN_BITS = 4, 8
"""A ramp can be this many doublings steeper than its field. Nothing has stretched a raw word, whose
two values may have to fill a byte, so its ramps' shifts may be negative."""


class Ramp(NamedTuple):
    """One feature, made from one field.

    It is `special` where the code is `match`, which serves a category or a missing value.
    Elsewhere it rises from 0 at the code `low`, and levels off at `top`.
    """

    field: int
    low: int = 0
    shift: int = 0
    top: int = 0
    match: int = 0
    special: int = 0

    def __call__(self, codes: NDArray) -> NDArray:
        wide: NDArray = codes.astype(np.int32 if codes.itemsize <= 2 else np.int64)
        rise = (wide - self.low) << RAW_GAIN_BITS >> self.shift + RAW_GAIN_BITS - RAMP_GAIN_BITS
        return np.where(codes == self.match, self.special, rise.clip(0, self.top))

    @property
    def run(self) -> float:
        """The codes over which it rises by one."""
        return 2.0 ** (self.shift - RAMP_GAIN_BITS)

    @property
    def span(self) -> int:
        """The codes over which it rises to its top."""
        return int(self.top * self.run)


def apply_ramps(ramps: Sequence[Ramp], codes: NDArray) -> NDArray[np.uint8]:
    """A row of features for each sample. With no ramps, each field is a feature as it is."""
    if not ramps:
        return codes.astype(np.uint8).T
    return np.array([ramp(codes[ramp.field]).astype(np.uint8) for ramp in ramps]).T


class RampFormat(NamedTuple):
    """The widths of what a circuit keeps of each ramp."""

    code_bits: int = 16
    gain_bits: int = RAMP_GAIN_BITS
    shift_bits: int = 4

    @classmethod
    def of(cls, raw_bits: int | None) -> "RampFormat":
        """For raw words in beats of `raw_bits`, or else for the host's codes."""
        if not raw_bits:
            return cls()
        return cls(raw_bits, RAW_GAIN_BITS, (raw_bits + RAW_GAIN_BITS - 1).bit_length())

    @property
    def places(self) -> list[int]:
        """Where an entry's `match`, `shift`, `top`, `special` and `field` start, above `low`."""
        return np.cumsum([self.code_bits, 8, self.shift_bits, 8, 8]).tolist()

    @property
    def bits(self) -> int:
        """Of an entry, but for the index of its field."""
        return self.places[-1]
