"""The stretches of a column in which all rows have a like answer, however few those rows are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import kernel

CHANCE = 0.01
"""A run counts if a column that told nothing would have one so long this seldom."""
MOST_RUNS = 12
MOST_BLURRED = 0.05
"""The share of a run's rows that may have the same code as rows outside it."""
_EMPTY, _MIXED = -2, -1


class Runs(NamedTuple):
    levels: NDArray[np.intp]
    """The different codes or ranks that the rows have, in order."""
    counts: NDArray[np.int64]
    spans: list[tuple[int, int]]
    """For each run, the least likely first: where among the levels it starts and stops."""

    def edges(self) -> list[int]:
        """Each i such that a run starts or stops between levels i - 1 and i."""
        return sorted({end for span in self.spans for end in span} - {0, len(self.levels)})

    def blurred_edges(self, cells: NDArray) -> Iterator[int]:
        """The edges that are lost if each level is known only by its cell."""
        for start, stop in self.spans:
            counts, own = self.counts[start:stop], cells[start:stop]
            for edge in sorted({start, stop} - {0, len(cells)}):
                shared = counts[own == cells[edge]].sum() * (cells[edge - 1] == cells[edge])
                if shared > MOST_BLURRED * counts.sum():
                    yield edge


def find_runs(codes: NDArray, strata: NDArray) -> Runs:
    """`codes` are whole numbers from 0, and so are `strata`, which stand for the answers."""
    counts, owners, totals = _tally(codes, strata, int(codes.max()) + 1, int(strata.max()) + 1)
    levels = np.flatnonzero(counts)
    counts, owners = counts[levels], owners[levels]
    starts = np.flatnonzero(np.diff(owners, prepend=_EMPTY))
    shares = np.where(owners[starts] == _MIXED, 1, totals[owners[starts]] / len(codes))
    log_chances = np.add.reduceat(counts, starts) * np.log(shares) + np.log(len(levels))
    stops = np.append(starts[1:], len(levels))
    best = np.argsort(log_chances, kind="stable")[:MOST_RUNS]
    best = best[log_chances[best] < np.log(CHANCE)]
    return Runs(levels, counts, list(zip(starts[best].tolist(), stops[best].tolist(), strict=True)))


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
