"""From recordings to a table with a row for each window."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gatewood.models.data.columns import match_labels
from gatewood.models.data.table import Table, check_size
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.matching import quantities
from gatewood.models.errors import InputError
from gatewood.models.progress import log, warn
from gatewood.models.recordings.names import labels_in_names, likely_labels
from gatewood.models.recordings.recording import Recordings
from gatewood.models.recordings.samples import as_integers, full_scale, word_type
from gatewood.models.recordings.source import Source
from gatewood.models.recordings.takes import Reader, Take, naming, unfolded

BATCH_SAMPLES = 1 << 20
RATE_SLACK = 0.05
LEAST_FILL, LEAST_PADDED_FILL = 1 / 2, 1 / 10
"""The share of a window that a whole take must fill; the second, if training had such takes."""
LABEL = "y"


@dataclass(frozen=True, kw_only=True)
class Windows(Table):
    """Its `originals` are the windows' samples, or else each one's `Take`.

    The frame has any labels; and beside takes, each window's `offset` in its take, and the `unit`
    that is held out together. Rows that were cut from one recording have their `origin` in it.
    """

    source: Source
    originals: np.ndarray = field(default_factory=lambda: np.empty(0, object))

    @property
    def are_cut(self) -> bool:
        """Whether they came from takes, and were not given as an array of windows."""
        return self.originals.dtype == object

    @property
    def starts(self) -> NDArray[np.intp]:
        """In samples from the start of each one's file or row."""
        if not self.are_cut:
            return np.zeros(len(self), np.intp)
        return self.frame["offset"].to_numpy() + [take.first for take in self.originals]

    def places(self) -> Iterator[dict[str, Any]]:
        """What tells each from the others: nothing, where each is a row of its own."""
        takes = set(self.originals) if self.are_cut else set()
        if all(
            take.is_row and len(take.samples) < self.source.window + self.source.hop
            for take in takes
        ):
            yield from repeat({}, len(self))
            return
        are_several = len({take.place for take in takes}) > 1
        for take, offset in zip(self.originals, self.frame["offset"].array, strict=True):
            place: dict[str, Any] = {"recording": take.place} if are_several else {}
            place["start"] = start = take.first + int(offset)
            if take.seconds is not None:
                place["seconds"] = round(float(take.seconds[offset]), 9)
            elif rate := take.rate or self.source.rate:
                place["seconds"] = round(start / rate, 9)
            yield place

    def integers(self) -> NDArray:
        """By window, time and channel."""
        source = self.source
        check_size(len(self), source.window * len(source.words), is_whole=True)
        if not self.are_cut and self.originals.dtype.kind != "f":
            return as_integers(self.originals, source)
        windows = np.empty((len(self), source.window, len(source.words)), word_type(source))
        for rows, batch in zip(self._batch_rows(), self.batches(), strict=True):
            windows[rows] = batch
        return windows

    def batches(self) -> Iterator[NDArray]:
        return (as_integers(self._samples(rows), self.source) for rows in self._batch_rows())

    def truth(self, classes: tuple[Any, ...]) -> NDArray:
        labels = self.frame[LABEL] if self.target else self._labels_in_names(classes)
        table = Table(labels.to_frame(LABEL))
        return Encoder(fields=(), columns=(), target=LABEL).truth(table, classes)

    def _batch_rows(self) -> Iterator[slice]:
        source = self.source
        size = max(1, BATCH_SAMPLES // (max(source.window, source.hop) * len(source.words)))
        return (slice(first, first + size) for first in range(0, len(self), size))

    def _samples(self, rows: slice) -> NDArray:
        if not self.are_cut:
            return self.originals[rows]
        takes, offsets = self.originals[rows], self.frame["offset"].to_numpy()[rows]
        window, parts = self.source.window, []
        edges = [0, *np.flatnonzero(takes[1:] != takes[:-1]) + 1, len(takes)]
        for first, last in pairwise(edges):
            starts = offsets[first:last]
            samples = takes[first].samples[starts.min() : starts.max() + window]
            if len(samples) < window:
                samples = np.pad(samples, [(0, window - len(samples)), (0, 0)], "edge")
            parts.append(sliding_window_view(samples, window, axis=0)[starts - starts.min()])
        return np.concatenate(parts).swapaxes(1, 2)

    def _labels_in_names(self, classes: tuple[Any, ...]) -> pd.Series:
        """A few files cannot show which part of a name is the label, but the classes can."""
        paths = {t.recording.name: t.recording.path for t in self.originals if self.are_cut}
        if not paths or not all(paths):
            raise InputError("the data has no labels to score against")
        labels = dict(zip(paths, labels_in_names(list(paths)), strict=True))
        if classes:
            is_known = match_labels(pd.Series(list(labels.values())), classes) >= 0
            for name in [] if is_known.all() and len(paths) > 1 else paths:
                likely = pd.Series(likely_labels(paths[name], name))
                labels[name] = next(iter(likely[match_labels(likely, classes) >= 0]), labels[name])
        return pd.Series([labels[take.recording.name] for take in self.originals])


def cut(table: Table, source: Source, by_label: bool = True) -> Windows:
    """The windows of a model. With `by_label`, none straddles two labels."""
    if isinstance(table, Windows):
        return table if table.source == source else replace(table, source=source)
    cuts = table.cuts if isinstance(table, Recordings) else {}
    if (source, by_label) not in cuts:
        channels = len(source.words)
        window = source.window if channels == 1 else None
        table = unfolded(table, channels, window)
        if not (windows := as_windows(table, source)):
            reader = Reader(
                columns=source.columns,
                sheet=source.sheet,
                window=None if source.columns else window,
                by_label=by_label,
                averages=source.averages,
            )
            windows = cut_takes(reader.takes(table), source, by_label)
        cuts[source, by_label] = windows
    return cuts[source, by_label]


def as_windows(table: Table, source: Source) -> Windows | None:
    """The table, if it is an array of whole windows."""
    rows = table.originals
    if rows is None or rows.shape[1:] != (source.window, len(source.words)):
        return None
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        return None
    frame = table.frame.set_axis([LABEL] * bool(table.target), axis=1)
    target = table.target and LABEL
    return Windows(frame, target=target, groups=table.groups, originals=rows, source=source)


def cut_takes(takes: list[Take], source: Source, is_labelled: bool = True) -> Windows:
    takes = [_checked(take, source) for take in takes]
    window, hop = source.window, source.hop
    lengths = np.array([len(take.samples) for take in takes], np.intp)
    least = window * (LEAST_PADDED_FILL if source.pads else LEAST_FILL)
    are_padded = [t.is_whole and (source.pads or not t.is_row) for t in takes] & (lengths >= least)
    counts = np.maximum((lengths - window) // hop + 1, are_padded)
    _report_lengths(takes, lengths, counts, window)
    check_size(counts.sum(), 1)
    which = np.repeat(np.arange(len(takes)), counts)
    offsets = hop * (np.arange(len(which)) - (np.cumsum(counts) - counts)[which])
    units = pd.factorize(pd.Series([take.unit for take in takes]))[0]
    frame = pd.DataFrame({"offset": offsets, "unit": units[which]})
    if is_labelled := is_labelled and any(take.label is not None for take in takes):
        if source.averages:
            means = [_means(take, count, source) for take, count in zip(takes, counts, strict=True)]
            frame[LABEL] = np.concatenate(means)
        else:
            frame[LABEL] = pd.Series([take.label for take in takes]).to_numpy()[which]
    people = [take.person for take in takes]
    groups = None if any(each is None for each in people) else np.array(people, object)[which]
    return Windows(
        frame,
        target=LABEL if is_labelled else None,
        groups=groups,
        originals=np.fromiter(takes, object)[which],
        source=source,
    )


def _checked(take: Take, source: Source) -> Take:
    """With a sound on the model's scale."""
    count, wanted = take.samples.shape[1], len(source.words)
    if count != wanted:
        with naming(take.recording):
            raise InputError(
                f"the data has {count:,} channel{'s' * (count != 1)}, but the model takes "
                f"{wanted}: {', '.join(source.channels)}"
            )
    if take.rate and source.rate and abs(take.rate / source.rate - 1) > RATE_SLACK:
        with naming(take.recording):
            raise InputError(
                f"its sample rate is {take.rate:,g} Hz, but the model's is {source.rate:,g} Hz; "
                "record or resample it at that rate"
            )
    if isinstance(take.samples, np.ndarray):
        return take
    sound = replace(take.samples, full_scale=full_scale(source, take.samples.depth))
    return replace(take, samples=sound)


def _report_lengths(takes: list[Take], lengths: NDArray, counts: NDArray, window: int) -> None:
    lost_rows = [len(t.samples) for t, n in zip(takes, counts, strict=True) if t.is_row and not n]
    if lost_rows or not counts.any():
        what = "a row has" if lost_rows else "the longest unbroken stretch has"
        raise InputError(
            f"a window is {window:,} samples, but {what} only "
            f"{min(lost_rows, default=lengths.max(initial=0)):,}"
        )
    if filled := sum(take.filled for take in takes):
        warn(f"{filled:,} missing values are taken to repeat the sample before.")
    if padded := np.count_nonzero((lengths < window) & (counts > 0)):
        log.info("Takes shorter than the window repeat their last sample: %s.", f"{padded:,}")
    if short := np.count_nonzero(counts == 0):
        log.info("Stretches too short for a window are left out: %s.", f"{short:,}")


def _means(take: Take, count: int, source: Source) -> NDArray[np.float64]:
    """Of the values that each window has of a quantity."""
    values = pd.Series(take.label, range(len(take.samples)))
    if not count or values.isna().all():
        return np.full(count, np.nan)
    means = pd.Series(quantities(values)).rolling(source.window, 1).mean().to_numpy()
    return means[np.minimum(source.hop * np.arange(count) + source.window, len(means)) - 1]
