"""Takes: the unbroken stretches of samples, each of one label, that recordings hold."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.damage import explained
from gatewood.models.data.table import Table, as_table
from gatewood.models.data.values import numbers_in
from gatewood.models.errors import InputError
from gatewood.models.recordings.clock import NO_CLOCK, read_clock
from gatewood.models.recordings.columns import changes, match_columns
from gatewood.models.recordings.names import person_in
from gatewood.models.recordings.recording import Recording, by_time, holding
from gatewood.models.recordings.sheets import SHORTEST_LINE, match_sheet_columns
from gatewood.models.recordings.source import LogColumns, SheetColumns

LONGEST_HOLD = 3
"""A log's missing values repeat the one before, up to so many in a row. More break it."""
FEW_CHANNELS, LOGGED_RUN = 16, 64
"""A matrix of so few columns is a log, if its label holds for so many rows at a time."""


@dataclass(frozen=True, eq=False)
class Take:
    samples: Any
    """An array by time and channel, or a `Sound`."""
    recording: Recording
    item: int
    """Its row in the table of recordings."""
    unit: Any
    """Shared by the takes that are held out together."""
    first: int = 0
    """Its first sample's place in the recording."""
    label: Any = None
    """One for all its samples, or an array with one for each."""
    person: Any = None
    rate: float | None = None
    seconds: NDArray | None = None
    is_whole: bool = True
    """Whether it was recorded as one take, and is not what is left between two breaks."""
    filled: int = 0
    """How many of its values were missing."""

    @property
    def is_row(self) -> bool:
        return self.recording.is_row

    @property
    def place(self) -> str:
        """For a message."""
        name = self.recording.name
        line = self.unit[1] if self.is_row and isinstance(self.unit, tuple) else self.item
        return f"{name}{', ' * bool(name)}row {line + 1}" if self.is_row or not name else name


@dataclass(frozen=True, kw_only=True)
class Reader:
    columns: LogColumns | None = None
    sheet: SheetColumns | None = None
    window: int | None = None
    """That of a model, if a line of a table may hold it."""
    by_label: bool = True
    """Whether a change of label ends a take."""
    averages: bool = False
    """Whether each take keeps a label for each sample, and no change of them ends it."""

    def takes(self, table: Table) -> list[Take]:
        """Labels and groups that the table itself has come before those that its files have."""
        takes = []
        labels = table.frame[table.target].tolist() if table.target else None
        assert table.originals is not None
        for item, each in enumerate(table.originals):
            recording = each if isinstance(each, Recording) else Recording(each, is_row=True)
            given: dict[str, Any] = {"label": labels[item]} if labels else {}
            given |= {} if table.groups is None else {"person": table.groups[item]}
            with naming(recording):
                found = self._takes(recording, item)
                takes += [replace(take, **given) if given else take for take in found]
        return takes

    def _takes(self, recording: Recording, item: int) -> Iterator[Take]:
        content, person = recording.content, person_in(recording.name)
        take = Take(content, recording, item, item, 0, recording.label, person, recording.rate)
        if isinstance(content, np.ndarray):
            yield _held(take)
        elif not isinstance(content, Table):
            yield take
        elif self._is_sheet(content):
            sheet = match_sheet_columns(content, recording.name, self.sheet, self.window or 0)
            target, group, ignored, _ = sheet
            names = [name for name in content.frame if name not in (target, group, *ignored)]
            labels, people = (content.frame[n].tolist() if n else None for n in (target, group))
            lines = replace(recording, is_row=True)
            for line, samples in enumerate(_samples(content, names)):
                row = replace(take, samples=samples[:, None], recording=lines, unit=(item, line))
                label = labels[line] if labels else take.label
                yield _held(replace(row, label=label, person=people[line] if people else person))
        else:
            yield from self._stretches(
                take, content, match_columns(content, self.columns, self.averages)
            )

    def _is_sheet(self, table: Table) -> bool:
        shortest = min(SHORTEST_LINE, self.window or SHORTEST_LINE)
        return bool((self.sheet or self.window) and table.frame.shape[1] >= shortest)

    def _stretches(self, whole: Take, log: Table, columns: LogColumns) -> Iterator[Take]:
        frame, samples = log.frame, _samples(log, list(columns.channels))
        clock = (
            read_clock(frame[columns.clock], whole.recording.name) if columns.clock else NO_CLOCK
        )
        markers = [frame[name] for name in (columns.person, *columns.markers) if name]
        labels = frame[columns.target] if columns.target else None
        is_gap = _gaps(samples)
        # The user parts takes with blank lines or markers. Other breaks only cut them short.
        is_new = np.logical_or.reduce([_after_blank_lines(log), *map(changes, markers)])
        is_break = np.diff(is_gap, prepend=False)
        is_break[clock.jumps] = True
        if labels is not None and self.by_label and not self.averages:
            is_break |= changes(labels)
        numbers, is_edge = np.cumsum(is_new), np.r_[True, is_new[1:], True]
        edges = np.flatnonzero(is_edge | np.r_[is_break, True]).tolist()
        for start, stop in pairwise(edges):
            if not is_gap[start]:
                marks = tuple(str(marker.iat[start]) for marker in markers)
                own = slice(start, stop) if self.averages else start
                yield _held(
                    replace(
                        whole,
                        samples=samples[start:stop],
                        unit=(whole.item, marks or numbers[start]),
                        first=start,
                        label=whole.label if labels is None else labels.array[own],
                        person=marks[0] if columns.person else whole.person,
                        rate=whole.rate or clock.rate,
                        seconds=None if clock.seconds is None else clock.seconds[start:stop],
                        is_whole=bool(is_edge[start] and is_edge[stop]),
                    )
                )


def naming(recording: Recording) -> Any:
    """A context in which an error starts with the file's name."""
    return explained(Path(recording.name)) if recording.name else nullcontext()


def unfolded(table: Table, channels: int | None, window: int | None) -> Table:
    """A table of recordings, or of an array by row, time and channel, from any other table.

    A matrix has a row for each take, unless it is so narrow that it must be one recording.
    """
    if (array := table.originals) is None:
        if table.groups is not None:
            table = replace(table, frame=table.frame.assign(person=table.groups), groups=None)
        return holding([Recording(table)])
    if array.dtype == object:
        return table
    if array.ndim == 2:
        width = array.shape[1]
        is_narrow = width == channels if channels else width <= FEW_CHANNELS < len(array)
        if width == window or not is_narrow or (table.target and not _is_logged(table)):
            array = array[..., None]
    if array.ndim < 3 and not table.target:
        return holding([Recording(by_time(array))])
    if array.ndim < 3:
        log = as_table(by_time(array)).with_target(table.frame[table.target].array)
        return unfolded(replace(log, groups=table.groups), channels, window)
    _, length, count = array.shape
    if count != channels and count > max(length, FEW_CHANNELS):
        raise InputError(
            f"the array has {count:,} channels of {length:,} samples, since its axes are row, "
            "time and channel; if time is the last, save x.transpose(0, 2, 1)"
        )
    return replace(table, originals=array)


def _is_logged(table: Table) -> bool:
    """Whether a narrow matrix has a label for each sample, which seldom changes."""
    return bool(changes(table.frame[table.target]).mean() < 1 / LOGGED_RUN)


def _samples(table: Table, names: list[str]) -> NDArray:
    frame = table.frame[names]
    for name in (name for name, dtype in frame.dtypes.items() if not is_numeric_dtype(dtype)):
        try:
            frame = frame.assign(**{name: numbers_in(table, name, None)})
        except InputError as error:
            raise InputError(f"{error}. If it is no channel, leave it out with --ignore") from error
    samples = frame.to_numpy()
    return samples if samples.dtype.kind in "biuf" else frame.to_numpy(float, na_value=np.nan)


def _after_blank_lines(log: Table) -> NDArray[np.bool_]:
    """Some programs leave a blank line after every line, and those part nothing."""
    if log.spelling is None or len(log.spelling.lines) != len(log):
        return np.zeros(len(log), bool)
    steps = np.diff(log.spelling.lines, prepend=log.spelling.lines[0])
    return steps > max(1, np.median(steps))


def _gaps(samples: NDArray) -> NDArray[np.bool_]:
    """The samples that lack too much to be filled in."""
    is_missing = ~np.isfinite(samples)
    is_lacking = is_missing.any(axis=1)
    stretches = np.cumsum(~is_lacking)
    is_long = np.bincount(stretches, is_lacking)[stretches] > LONGEST_HOLD
    return is_lacking & (is_long | (is_missing.all(axis=1) & (samples.shape[1] > 1)))


def _held(take: Take) -> Take:
    """With each missing value replaced by the one before. Those at the end only pad a row."""
    if take.samples.dtype.kind != "f" or (is_there := np.isfinite(take.samples)).all():
        return take
    length = len(is_there) - int(is_there.any(axis=1)[::-1].argmax())
    samples = pd.DataFrame(np.where(is_there, take.samples, np.nan)[:length]).ffill().bfill()
    if samples.isna().any(axis=None):
        if take.is_row:
            raise InputError("a take has a channel with no samples at all; remove that take")
        return replace(take, samples=take.samples[:0])
    return replace(take, samples=samples.to_numpy(), filled=int((~is_there[:length]).sum()))
