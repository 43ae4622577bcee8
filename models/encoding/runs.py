"""The stretches of a column in which all rows have a like answer, however few those rows are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import kernel

CHANCE = 0.01
"""A run counts if a column that told nothing would have one so long this seldom."""
MOST_RUNS = 12
MOST_ALIKE = 0.25
"""A run ends sharply if, of as many rows beyond it, fewer than this share have its answer."""
MOST_BLURRED = 0.05
"""The share of a run's rows that may have the same code as rows outside it."""
_EMPTY, _MIXED = -2, -1


class Runs(NamedTuple):
    levels: NDArray[np.intp]
    """The different codes or ranks that the rows have, in order."""
    counts: NDArray[np.int64]
    edges: dict[int, slice]
    """Each i such that a run ends sharply between levels i - 1 and i, with that run's levels."""

    def blurred_edges(self, cells: NDArray) -> Iterator[int]:
        """The edges that are lost if each level is known only by its cell."""
        for edge, run in self.edges.items():
            shared = self.counts[run][cells[run] == cells[edge]].sum()
            if cells[edge - 1] == cells[edge] and shared > MOST_BLURRED * self.counts[run].sum():
                yield edge


def find_runs(codes: NDArray, strata: NDArray) -> Runs:
    """`codes` are whole numbers from 0, and so are `strata`, which stand for the answers."""
    counts, owners, totals = _tally(codes, strata, int(codes.max()) + 1, int(strata.max()) + 1)
    levels = np.flatnonzero(counts)
    counts, owners = counts[levels], owners[levels]
    starts = np.flatnonzero(np.diff(owners, prepend=_EMPTY))
    stops, lengths = np.append(starts[1:], len(levels)), np.add.reduceat(counts, starts)
    shares = np.where(owners[starts] == _MIXED, 1, totals[owners[starts]] / len(codes))
    log_chances = lengths * np.log(shares) + np.log(len(levels))
    best = np.argsort(log_chances, kind="stable")[:MOST_RUNS]
    edges: dict[int, slice] = {}
    # Where two runs meet, the shorter loses the larger share of its rows.
    for run in sorted(best[log_chances[best] < np.log(CHANCE)], key=lambda run: -lengths[run]):
        start, stop = int(starts[run]), int(stops[run])
        for edge, beyond in (start, np.arange(start)[::-1]), (stop, np.arange(stop, len(levels))):
            near = beyond[: 1 + np.searchsorted(counts[beyond].cumsum(), lengths[run])]
            alike = (owners[near] == owners[start]) + (owners[near] == _MIXED) / 2
            if counts[near] @ alike < MOST_ALIKE * counts[near].sum():
                edges[edge] = slice(start, stop)
    return Runs(levels, counts, edges)


@kernel
def _tally(codes: NDArray, strata: NDArray, size: int, kinds: int) -> tuple[NDArray, ...]:
    """The rows with each code, the one stratum that has it, and the rows in each stratum."""
    counts, owners = np.zeros(size, np.int64), np.full(size, _EMPTY)
    totals = np.zeros(kinds, np.int64)
    for row in range(codes.size):
        code, stratum = codes[row], strata[row]
        owners[code] = stratum if owners[code] == _EMPTY or owners[code] == stratum else _MIXED
        counts[code] += 1
        totals[stratum] += 1
    return counts, owners, totals
