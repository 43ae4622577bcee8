"""Windows made ready to learn from, and parted so that no sample is on both sides."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import Table
from gatewood.models.encoding.answers import read_answers, strata_of
from gatewood.models.examples import VALIDATION_BLOCKS
from gatewood.models.recordings.cutting import LABEL, Windows
from gatewood.models.recordings.overlaps import stitched
from gatewood.models.recordings.source import Source
from gatewood.models.splits import Split, Splitter

MOSTLY = 0.9
"""Where this share of the windows are recordings of their own, they are parted as rows are."""
MOST_HELD = 2
"""Whole recordings are held out unless they come to this many times the share that was asked."""


@dataclass(frozen=True)
class SignalExamples:
    windows: NDArray
    """Integers by example, time and channel. C-contiguous."""
    labels: NDArray
    """Each example's index into `classes`, or its quantity."""
    classes: tuple[Any, ...]
    """Empty for a quantity."""
    source: Source
    groups: NDArray[np.intp] | None = None
    """The person behind each example."""
    places: tuple[NDArray[np.intp], NDArray[np.intp]] | None = None
    """Each example's recording and its start there. If not given, the samples tell."""

    @classmethod
    def of(cls, windows: Windows, labels: Any = None, classes: tuple[Any, ...] = ()) -> Self:
        """From windows that all have a label, which is read unless `labels` are given."""
        if labels is None:
            _, labels, classes = read_answers(windows.frame[LABEL].rename("label"), windows.task)
        groups = windows.groups
        if groups is not None:
            groups = pd.factorize(groups, use_na_sentinel=False)[0]
        places = None
        # Rows may have been cut from one recording before they came here.
        if windows.are_cut and not windows.frame["unit"].is_unique:
            places = (
                windows.frame["unit"].to_numpy(),
                windows.starts + np.asarray(windows.frame.get("origin", 0)),
            )
        return cls(windows.integers(), labels, classes, windows.source, groups, places)

    def split(
        self, share: float, rng: np.random.Generator, blocks: int = VALIDATION_BLOCKS
    ) -> Split:
        """Windows to learn from, and about a `share` to validate on. Some may be in neither.

        Whole groups are held if they can be; else whole recordings; else `blocks` stretches.
        """
        if self.groups is not None:
            split = replace(self._splitter, groups=self.groups).split(share, rng)
            if split.by_group:
                return split
        recordings, _ = self._places
        if recordings.max() >= MOSTLY * len(recordings) - 1:
            split = self._splitter.split(share, rng, blocks)
            return split._replace(held=split.held[self._apart(split.held, split.training)])
        split = replace(self._splitter, groups=recordings).split(share, rng)
        is_fair = not self.classes or np.isin(self.labels, self.labels[split.held]).all()
        if (
            split.by_group
            and is_fair
            and len(split.training) >= (1 - MOST_HELD * share) * len(recordings)
        ):
            return Split(split.training, split.held, "whole recordings")
        return self._in_time(share, blocks)

    def check(self, table: Table) -> None:
        """Fail if a model of these could not be scored on the table."""
        self.source.truth(table, self.classes)
        self.source.windows(table)

    def _in_time(self, share: float, blocks: int) -> Split:
        """The ends of each class's stretches; for a quantity, of each recording's."""
        rows = np.arange(len(self.labels))
        strata = self.labels if self.classes else self._places[0]
        splitter = Splitter(self._splitter.codes, strata, times=self._times)
        # Each stretch that is held costs the windows that overlap its two ends.
        for count in range(blocks, 0, -1):
            held = splitter.split(share, np.random.default_rng(0), count).held
            is_apart = self._apart(rows, held)
            if is_apart.mean() >= 1 - MOST_HELD * share:
                break
        # What is too short to part is all for training.
        is_spent = ~np.isin(strata, strata[is_apart])
        held = held[self._apart(held, rows[is_spent])]
        method = "the last windows in time" if blocks == 1 else "blocks of time"
        within = "class" if self.classes else "recording"
        return Split(
            rows[is_apart | is_spent], held, f"{method}, within each {within}, sharing no sample"
        )

    def _apart(self, rows: NDArray, others: NDArray) -> NDArray[np.bool_]:
        """Which of the rows overlap none of the others."""
        starts, taken, length = self._times[rows], np.sort(self._times[others]), self.source.window
        return taken.searchsorted(starts + length) == taken.searchsorted(starts - length, "right")

    @cached_property
    def _times(self) -> NDArray[np.intp]:
        """Each window's start, with the recordings laid end to end."""
        recordings, starts = self._places
        return recordings * (np.ptp(starts) + self.source.window) + starts

    @cached_property
    def _places(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        recordings, starts = self.places or stitched(self.windows)
        return pd.factorize(recordings)[0], starts

    @cached_property
    def _splitter(self) -> Splitter:
        """A few codes stand for a window: its channels' levels and swings, and a checksum."""
        levels = self.windows.mean(axis=1, dtype=np.float32)
        swings = self.windows.max(axis=1).astype(float) - self.windows.min(axis=1)
        ranks = [np.unique_inverse(each)[1] for each in (*levels.T, *swings.T)]
        checksums = [crc32(window.data) % 2**16 for window in self.windows]
        codes = np.array([*ranks, checksums], np.uint32)
        return Splitter(codes, strata_of(self.labels), bool(self.classes))
