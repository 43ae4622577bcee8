"""Holding rows out so that they are truly unseen.

A row is as good as seen if training had a copy of it, the row recorded just before it, or another
row of the same person or recording.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEW_LEVELS = 16
FEW_ROWS = 32
FULL_SHARE = 0.9
"""A table that has this share of all the combinations of its columns' few levels is full."""
NOISY_SHARE, SURE_ROWS = 0.01, 20
"""Where more rows than this disagree with their copies, a majority needs so many rows."""
CHANCE = 0.01
MOST_COLUMNS, MOST_PAIRS = 128, 20_000
"""So many are enough to see whether the rows are in order of time."""
LEAST_WANDERING_ROWS = 50
FAR_SHARE, NEARNESS = 0.05, 0.5
"""A column wanders if neighbouring rows differ this much less than rows that far apart."""
SMOOTHNESS = 0.01
"""Where steps vary less than this from one to the next, a formula made them, and not a sensor."""
EVEN_SHARE = 0.8
WALK_LAGS, WALK_GROWTH = (1, 3, 9, 27), (1.3, 2.3)
"""Over thrice the rows, noise goes no farther, a curve thrice as far, and a walk between."""


class Split(NamedTuple):
    training: NDArray[np.intp]
    held: NDArray[np.intp]
    method: str
    """How the rows were parted, as a phrase for the user."""
    by_group: bool = False


@dataclass(frozen=True)
class Splitter:
    codes: NDArray
    """One row for each field, one column for each row of the table."""
    strata: NDArray[np.intp]
    """Each row's class, or band of a quantity. Each gives its share of the held rows."""
    classify: bool = True
    times: NDArray | None = None
    """From a clock, if the table has one."""
    groups: NDArray[np.intp] | None = None

    def split(self, share: float, rng: np.random.Generator, blocks: int = 1) -> Split:
        """Hold out about a `share` of the rows, but never all of a class.

        Rows in order of time are cut into `blocks` stretches, each of which gives its end.
        """
        rows = np.arange(len(self.strata))
        if self.is_truth_table:
            return Split(rows, rows, "none, since the table has few distinct rows: all are scored")
        if self.groups is not None and (held := self._whole_groups(share, rng)).any():
            # A copy cannot follow its twin into another group, so it is not scored.
            seen = np.isin(self._copies, self._copies[~held])
            unseen = held & ~seen if (held & ~seen).any() else held
            return Split(rows[~held], rows[unseen], "whole groups", by_group=True)
        if self._order is None:
            held, method = self._at_random(self._twins, share, rng), "at random"
            copied = self._twins.max() + 1 < len(rows)
        else:
            held, copied = self._in_blocks(share, blocks), self._copies.max() + 1 < len(rows)
            method = "the last rows in time" if blocks == 1 else "blocks of time"
            method += ", within each class" * self.classify
        method += ", with copies of a row together" if copied else ""
        return Split(rows[~held], rows[held], method)

    @cached_property
    def is_truth_table(self) -> bool:
        """Whether new rows could only repeat these, which leaves none to hold out."""
        distinct, levels = int(self._twins.max()) + 1, []
        for column in self.codes:
            levels.append(int(np.count_nonzero(np.bincount(column))))
            # A lone column of many codes is a table to look up in only if it has all, or repeats.
            is_list = levels[-1] > column.max() and levels[-1] <= len(column) / 2
            if levels[-1] > FEW_LEVELS and not (len(self.codes) == 1 and is_list):
                return False
        is_few = distinct <= FEW_ROWS and 2 * max(levels) <= distinct
        is_sure = distinct <= FEW_ROWS or len(self.strata) >= SURE_ROWS * distinct
        is_full = distinct / FULL_SHARE >= prod(levels)
        return is_few or (is_full and (is_sure or self._dissent() <= NOISY_SHARE))

    def _dissent(self) -> float:
        """The share of rows whose answer is not the commonest among their copies."""
        counts = pd.Series(self.strata).groupby(self._twins).value_counts()
        return 1 - counts.groupby(level=0).max().sum() / len(self.strata)

    @cached_property
    def _twins(self) -> NDArray[np.intp]:
        """A number for each row, which rows share if they have the same codes."""
        hashes = np.zeros(len(self.strata), np.uint64)
        for column in self.codes:
            hashes *= np.uint64(0x9E3779B97F4A7C15)
            hashes += column
        return pd.factorize(hashes)[0]

    @cached_property
    def _copies(self) -> NDArray[np.intp]:
        """As `_twins`, unless the columns are so coarse that separate readings agree by chance."""
        count = len(self.strata)
        agreements = (((np.bincount(column) / count) ** 2).sum() for column in self.codes)
        are_few = self._twins.max() + 1 < count and count * prod(agreements) > CHANCE
        return np.arange(count) if are_few else self._twins

    @cached_property
    def _order(self) -> NDArray[np.intp] | None:
        """The rows in order of time, if a clock or the columns' wandering shows one."""
        if self.times is not None:
            return np.argsort(self.times, kind="stable")
        columns = self.codes[:: 1 + len(self.codes) // MOST_COLUMNS]
        # In a sorted file, whatever follows the sorted column seems to wander.
        is_sorted = any(_is_sorted(column, FEW_LEVELS) for column in columns) or (
            not self.classify and _is_sorted(self.strata, 2)
        )
        is_series = any(_wanders(each) and (not is_sorted or _walks(each)) for each in columns)
        return np.arange(len(self.strata)) if is_series else None

    def _whole_groups(self, share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
        assert self.groups is not None
        held = self._at_random(self.groups, share, rng, are_groups=True)
        if self.classify:
            for stratum in np.setdiff1d(self.strata, self.strata[~held]):
                held &= self.groups != self.groups[np.argmax(self.strata == stratum)]
        return held

    def _at_random(
        self, units: NDArray, share: float, rng: np.random.Generator, are_groups: bool = False
    ) -> NDArray[np.bool_]:
        """A share of the units that are wholly in each stratum, and of those that are mixed."""
        strata = self.strata * (self.classify or not are_groups)
        sizes, kinds = np.bincount(units), np.empty(units.max() + 1, np.intp)
        kinds[units] = strata
        kinds[units[kinds[units] != strata]] = strata.max() + 1
        counts = np.bincount(kinds)
        quotas = np.floor(share * counts + rng.random(len(counts))).clip(are_groups, counts - 1)
        held = _places(kinds, rng.permutation(len(kinds))) < quotas[kinds]
        if not are_groups:
            # A row that fills much of the table would decide the score alone.
            held &= sizes <= max(1, share * len(units) / 2)
            held[units[~np.isin(strata, strata[~held[units]])]] = False
        return held[units]

    def _in_blocks(self, share: float, blocks: int) -> NDArray[np.bool_]:
        """A copy counts as recorded when its row first was."""
        assert self._order is not None
        firsts = self._order[~pd.Series(self._copies[self._order]).duplicated().to_numpy()]
        kinds = self.strata[firsts] * self.classify
        places, counts = _places(kinds, np.arange(len(kinds))), np.bincount(kinds)[kinds]
        stretches = np.clip(share * counts // 1, 1, blocks)
        held = np.zeros(len(firsts), bool)
        held[self._copies[firsts]] = ((places + 0.5) * stretches / counts % 1 > 1 - share) & (
            places > 0
        )
        return held[self._copies]


def _places(kinds: NDArray, order: NDArray) -> NDArray[np.intp]:
    """How many items of its kind come before each item, in this order."""
    places = np.empty(len(kinds), np.intp)
    places[order] = pd.Series(kinds[order]).groupby(kinds[order]).cumcount()
    return places


def _is_sorted(codes: NDArray, least_steps: int) -> bool:
    steps = np.diff(codes.astype(np.int32))
    rises, falls = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    return min(rises, falls) == 0 and rises + falls > least_steps


def _wanders(codes: NDArray) -> bool:
    """Whether a row is much like the next, yet not because the column was counted out."""
    if len(codes) < LEAST_WANDERING_ROWS:
        return False
    steps = np.diff(codes[:MOST_PAIRS].astype(float))
    moves = steps[steps != 0]
    if abs(np.sign(moves).sum()) >= (2 * EVEN_SHARE - 1) * len(moves):
        return False
    if np.diff(steps).var() < SMOOTHNESS * steps.var():
        return False
    far = max(5, int(FAR_SHARE * len(steps)))
    leaps = codes[far : len(steps) + 1].astype(float) - codes[: len(steps) + 1 - far]
    return bool((steps**2).mean() < NEARNESS * (leaps**2).mean())


def _walks(codes: NDArray) -> bool:
    """Whether a column strays as a random walk does, unlike a curve with or without noise."""
    values = codes[:MOST_PAIRS].astype(float)
    reaches = np.array([np.abs(values[lag:] - values[:-lag]).mean() for lag in WALK_LAGS])
    near, far, (least, most) = reaches[:-1], reaches[1:], WALK_GROWTH
    return bool(((least * near < far) & (far < most * near)).all())
