"""Sliding trees as arrays, evaluated on many frames at once.

`bits` has a row for each bit of a frame, with 64 frames to a machine word. A literal is a *tap*,
which is the distance from a position to the row that it reads, and the value that it wants there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.sliding.kernels import UNUSED, fire


@dataclass
class Trees:
    positions: NDArray[np.int64]
    """Those of every region, one after the other."""
    spans: NDArray[np.int64]
    """Where each tree's region starts and ends in `positions`."""
    literals: NDArray[np.int64]
    """By tree and slot: a tap and a value, which is `UNUSED` in an empty slot."""

    @classmethod
    def listed(
        cls, regions: Sequence[NDArray], literals: Sequence[Sequence[tuple[int, int]]]
    ) -> Self:
        ends = np.cumsum([0, *map(len, regions)])
        slots = np.full((len(literals), max(map(len, literals), default=0), 2), (0, UNUSED))
        for row, used in zip(slots, literals, strict=True):
            row[: len(used)] = used
        return cls(np.concatenate([ends[:0], *regions]), np.c_[ends[:-1], ends[1:]], slots)

    def __len__(self) -> int:
        return len(self.spans)

    def fired(self, bits: NDArray[np.uint64]) -> NDArray[np.uint8]:
        """Zeros and ones, by tree and frame."""
        fired = fire(bits, self.positions, self.spans, self.literals)
        return np.unpackbits(fired.view(np.uint8), axis=1, bitorder="little")
