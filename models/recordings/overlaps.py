"""Finding the recordings from which an array's rows were cut, where the rows share samples."""

from collections import defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

HEAD = 8
"""Rows are matched by their first so many samples, a power of two, and then compared whole."""
SIEVE_BITS = 24
BATCH_SAMPLES = 1 << 20
_ODD = np.uint32(0x9E3779B1)


def stitched(windows: NDArray) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each row's recording, and its start in it. The rows may be in any order."""
    neighbours = defaultdict(list)
    for row, other, offset in _links(windows):
        neighbours[row].append((other, offset))
        neighbours[other].append((row, -offset))
    recordings, starts = np.full(len(windows), -1), np.zeros(len(windows), np.intp)
    for first in range(len(windows)):
        reached = [first] if recordings[first] < 0 else []
        recordings[reached] = first
        for row in reached:
            for other, offset in neighbours.get(row, ()):
                if recordings[other] < 0:
                    recordings[other], starts[other] = first, starts[row] + offset
                    reached.append(other)
    return recordings, starts


def _links(windows: NDArray) -> list[tuple[int, int, int]]:
    """A row, a copy of it or the first row that starts within it, and after how many samples."""
    count, length, _ = windows.shape
    if length < 2 * HEAD:
        return []
    # Rows that start with silence would match wherever there is silence.
    changes = np.diff(windows[:, :HEAD], axis=1).any(axis=2).sum(axis=1)
    lively = np.flatnonzero(changes >= HEAD // 2)
    hashes = _hashes(windows[lively, :HEAD])[:, 0]
    distinct, firsts, codes = np.unique(hashes, return_index=True, return_inverse=True)
    heads, owners = pd.Index(distinct), lively[firsts]
    links = [
        (row, twin, 0)
        for row, twin in zip(lively.tolist(), owners[codes].tolist(), strict=True)
        if row != twin and np.array_equal(windows[row], windows[twin])
    ]
    sieve = np.zeros(1 << SIEVE_BITS, bool)
    sieve[distinct >> 32 - SIEVE_BITS] = True
    size, linked = max(1, BATCH_SAMPLES // length), -1
    for first in range(0, count, size):
        hashes = _hashes(windows[first : first + size, 1:])
        rows, places = np.nonzero(sieve[hashes >> 32 - SIEVE_BITS])
        found = heads.get_indexer(hashes[rows, places])
        matches = np.column_stack([first + rows, owners[found], places + 1])[found >= 0]
        for row, other, offset in matches.tolist():
            if row != linked and np.array_equal(windows[row, offset:], windows[other, :-offset]):
                links.append((linked := row, other, offset))
    return links


def _hashes(windows: NDArray) -> NDArray[np.uint32]:
    """Of the `HEAD` samples from each place in each row."""
    hashes = np.zeros(windows.shape[:2], np.uint32)
    for channel in np.moveaxis(windows, 2, 0):
        is_float = channel.dtype.kind == "f"
        codes = (
            channel.astype(np.float32).view(np.uint32) if is_float else channel.astype(np.uint32)
        )
        hashes = (hashes ^ hashes >> 15 ^ codes ^ codes >> 16) * _ODD
    for reach in 2 ** np.arange(HEAD.bit_length() - 1):
        earlier = hashes[:, :-reach]
        hashes = ((earlier ^ earlier >> 15) * _ODD + hashes[:, reach:]) * _ODD
    return hashes
