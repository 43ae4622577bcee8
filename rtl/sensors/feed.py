"""How a sensor's channels become a model's input, and whether they can."""

from dataclasses import dataclass
from math import isclose
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gatewood.boards.sensor import Sensor
from gatewood.models.encoding.raw import Word
from gatewood.models.encoding.words import Words, from_fields, to_fields
from gatewood.models.errors import InputError
from gatewood.models.recordings.source import LogColumns, Source

TOLERANCE = 0.02
"""How far a model's rate and steps may be from the sensor's."""


@dataclass(frozen=True)
class Feed:
    """Readings are integers, with a row for each sample and a column for each sensor's channel."""

    sensor: Sensor
    source: Source
    order: tuple[int, ...]
    """The sensor's channel behind each of the model's."""

    def clocks(self, width: int) -> list[int | None]:
        """For each bit of a beat, the clock of a reading that brings it, if any does."""
        channels, words = list(self.sensor.channels.values()), self.sensor.words
        beat: list[int | None] = []
        for channel, wanted in zip(self.order, self.source.words, strict=True):
            clocks = channels[channel].clocks
            extension = clocks[-1] if words[channel].signed else None
            beat += [*clocks, *[extension] * (wanted.bits - len(clocks))]
        return beat + [None] * (width - len(beat))

    def readings(self, inputs: Words) -> NDArray[np.int64]:
        """The windows of these input words end to end, as nearly as the sensor can give them."""
        beats = inputs.reshape(len(inputs) * self.source.window, -1)
        patterns = to_fields(beats, self._widths).T
        readings = np.zeros((len(beats), len(self.sensor.channels)), np.int64)
        for channel, word, column in zip(self.order, self.source.words, patterns, strict=True):
            limits = self.sensor.words[channel]
            readings[:, channel] = word.from_patterns(column).clip(limits.low, limits.high)
        return readings

    def inputs(self, readings: NDArray[np.int64]) -> Words:
        """The input word of each window that the chip cuts from these readings."""
        beats = from_fields(readings[:, self.order], self._widths)
        cut = sliding_window_view(beats, self.source.window, axis=0)[:: self.source.hop]
        return np.ascontiguousarray(cut.transpose(0, 2, 1)).reshape(len(cut), -1)

    @property
    def _widths(self) -> list[int]:
        return [word.bits for word in self.source.words]


def source_of(model: Any) -> Source | None:
    """A forest on raw words is a signal model whose window is one sample."""
    if model.kind == "signal":
        return model.source
    if model.kind == "aln" and model.encoder.is_raw:
        names, words = zip(*((f.column, f.word) for f in model.encoder.fields), strict=True)
        return Source(
            window=1,
            hop=1,
            words=words,
            columns=LogColumns(every=names, named=True, channels=names),
        )
    return None


def plan_feed(model: Any, sensor: Sensor) -> Feed:
    if (source := source_of(model)) is None:
        raise InputError(
            f"this {model.kind} model cannot take a sensor's raw samples; use `train signal`, or "
            "`train aln` with --inputs, on a file from `gatewood record`"
        )
    return match(source, sensor)


def match(source: Source, sensor: Sensor) -> Feed:
    feed = Feed(sensor, source, channel_order(source.channels, sensor))
    for name, channel, word in zip(source.channels, feed.order, source.words, strict=True):
        _check_word(name, word, sensor.words[channel], sensor, source.full_scale)
    if source.rate and not isclose(source.rate, sensor.rate_hz, rel_tol=TOLERANCE):
        raise InputError(
            f"the model learned from {source.rate:,g} samples a second, and {sensor.name} gives "
            f"{sensor.rate_hz:,g}; train on a file from `gatewood record`, or give --sensor a file "
            f'with the lines extends = "{sensor.part or sensor.name}" and rate_hz = {source.rate:g}'
        )
    return feed


def channel_order(names: tuple[str, ...], sensor: Sensor) -> tuple[int, ...]:
    """By name if the sensor has all of these, and else by position."""
    offered = [name.lower() for name in sensor.channels]
    if all(name.lower() in offered for name in names):
        return tuple(offered.index(name.lower()) for name in names)
    if len(names) != len(offered):
        raise InputError(
            f"the channels {', '.join(names[:8])}{', ...' * (len(names) > 8)} are not those of "
            f"{sensor.name}, which has {', '.join(sensor.channels)}; use as many as it has, or "
            "some of them by their names"
        )
    return tuple(range(len(names)))


def _check_word(
    name: str, wanted: Word, given: Word, sensor: Sensor, loudest: float | None
) -> None:
    """A model of whole numbers, with a step of 1, is taken to have learned the sensor's counts.

    One that learned from sound files must find its `loudest` sample at the end of their range.
    """
    counts = Word(given.signed, given.bits)
    if loudest:
        if (
            isclose(loudest / wanted.step, -given.low, rel_tol=TOLERANCE)
            and wanted.low <= given.low
        ):
            return
        fault = "in which its sounds would have another level"
    elif wanted.step != 1 and not isclose(wanted.step, given.step, rel_tol=TOLERANCE):
        fault = "whose step differs"
    elif wanted.low > given.low or wanted.high < given.high:
        fault = "which may not fit"
    else:
        return
    in_units = f", or in units with --inputs '{given}'" * (given != counts)
    raise InputError(
        f"the model takes {name} as {wanted}, and {sensor.name} gives {given}, {fault}; train on "
        f"its counts with --inputs {counts}{in_units}"
    )
