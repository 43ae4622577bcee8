"""Sliding trees as arrays, evaluated on many frames at once.

`bits` is an array of words by block, row and word. A block holds `BLOCK` frames, and has a row for
each bit of a frame. A literal is a *tap*, which is the distance from a position to the row that it
reads, and the value that it wants there.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

BLOCK = 512


class Trees(NamedTuple):
    positions: NDArray[np.int64]
    """Those of every region, one after the other."""
    spans: NDArray[np.int64]
    """Where each tree's region starts and ends in `positions`."""
    literals: NDArray[np.int64]
    """By tree and slot: a tap and a value. A tree that needs fewer repeats one."""

    @classmethod
    def listed(
        cls, regions: Sequence[NDArray], literals: Sequence[Sequence[tuple[int, int]]]
    ) -> Self:
        ends, slots = np.cumsum([0, *map(len, regions)]), max(map(len, literals), default=1)
        filled = np.array([np.resize(each, (slots, 2)) for each in literals], np.int64)
        spans = np.column_stack([ends[:-1], ends[1:]])
        return cls(np.concatenate([ends[:0], *regions]), spans, filled.reshape(-1, slots, 2))

    def fired(self, bits: NDArray[np.uint64]) -> NDArray[np.uint8]:
        """Zeros and ones, by tree and frame."""
        # Generators load models but run none, and numba is slow to import.
        from gatewood.models.sliding.kernels import fire_all

        return unpacked(fire_all(bits, *self))


def packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """By block, row and word, from an array whose last axis is whole blocks of frames."""
    words = np.packbits(bits, bitorder="little").view(np.uint64)
    return words.reshape(-1, bits.shape[-1] // BLOCK, BLOCK // 64).transpose(1, 0, 2)


def joined(parts: Sequence[NDArray[np.uint64]], axis: int) -> NDArray[np.uint64]:
    """Concatenated so that each row fills one cache line, which speeds a search by a quarter."""
    shape, size = list(parts[0].shape), sum(part.size for part in parts)
    shape[axis], room = -1, np.empty(size + BLOCK // 64, np.uint64)
    start = -room.ctypes.data % (BLOCK // 8) // room.itemsize
    return np.concatenate(parts, axis, out=room[start : start + size].reshape(shape))


def unpacked(words: NDArray[np.uint64]) -> NDArray[np.uint8]:
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
