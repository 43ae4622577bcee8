"""Logging a sensor through its board, to a file that `gatewood train signal` takes."""

import csv
import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from math import ceil, inf
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.boards.board import Board
from gatewood.boards.driver import find_port, open_line
from gatewood.boards.packets import Unpacker
from gatewood.boards.sensor import Sensor
from gatewood.boards.session import LinkError, SilenceError
from gatewood.flows.flash import load_bitstream, when_ready
from gatewood.flows.tools import work_folder
from gatewood.models.encoding.raw import Word
from gatewood.models.encoding.words import to_fields
from gatewood.models.errors import InputError
from gatewood.models.files import check_output_file
from gatewood.models.progress import log, progress_bar, warn
from gatewood.rtl.sensors.feed import channel_order
from gatewood.rtl.sensors.recorder import Recorder, plan_recorder

SILENT_SECONDS = 2
STALE_SECONDS = 0.1
"""What a bridge sends at first may have lain in it since its port was last open."""

NO_LABEL = r" *($|[=+@]|-(?![\d.]+$))"
"""Nothing, or what a spreadsheet would take for a formula."""

Batch = list[tuple[int, bytes]]


@dataclass
class Take:
    """What has been written so far."""

    file: Path
    sensor: Sensor
    label: str | None
    limit: float
    """The samples that the clock is to span."""
    samples: int = 0
    lost: int = 0
    gaps: int = 0

    def write(self, batches: Iterator[Batch]) -> None:
        """The file is begun with the first sample, and is whole at every moment after."""
        first, labels = next(batches), [] if self.label is None else [self.label]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with (
            self.file.open("x", encoding="utf-8", newline="") as text,
            progress_bar("Recording", None if self.limit == inf else int(self.limit)) as bar,
        ):
            log.info("Recording to %s. Ctrl-C stops it.", self.file)
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(["time", *self.sensor.channels, *["label"] * len(labels)])
            for batch in chain([first], batches):
                for (index, _), values in zip(batch, self._values(batch).tolist(), strict=True):
                    missing = min(index, self.limit) - self.samples - self.lost
                    self.lost, self.gaps = self.lost + int(missing), self.gaps + (missing > 0)
                    if index < self.limit:
                        writer.writerow([self._time(index), *values, *labels])
                        self.samples += 1
                    if index + 1 >= self.limit:
                        return
                text.flush()
                bar.update(len(batch))

    def _time(self, index: int) -> str:
        return np.format_float_positional(index / self.sensor.rate_hz, precision=9, trim="0")

    def _values(self, batch: Batch) -> NDArray:
        words = self.sensor.words
        content = np.frombuffer(b"".join(sample for _, sample in batch), np.uint8)
        patterns = to_fields(content.reshape(len(batch), -1), [word.bits for word in words])
        return np.column_stack([*map(Word.from_patterns, words, patterns.T)])


def record(
    board: Board,
    sensor: Sensor,
    file: str | Path,
    *,
    label: str | None = None,
    seconds: float | None = None,
    port: str | None = None,
    baud: int | None = None,
    flash: bool = True,
    simulate: str | Path | None = None,
    simulator: str | None = None,
) -> dict[str, int]:
    """Record for `seconds`, or until interrupted. Gives the counts of `samples`, `lost` and `gaps`.

    A board that does not send this sensor's samples is first loaded with a recorder, unless `flash`
    is false. With `simulate`, the board is emulated, and its sensor plays that file of counts.
    """
    if seconds is not None and not 0 < seconds < inf:
        raise InputError(f"--seconds must be a number above 0, not {seconds}")
    if label is not None and (not label.isprintable() or re.match(NO_LABEL, label)):
        raise InputError(
            f"the label {label!r} is empty, or a spreadsheet would not read it as text"
        )
    if simulate and port:
        raise InputError("--simulate uses no real board; leave out --port")
    if simulator and not simulate:
        raise InputError("--sim is for an emulated board; add --simulate, or leave it out")
    if Path(file).is_file():
        raise InputError(f"{file} exists, and a recording cannot be made again; name a new file")
    check_output_file(file)
    chip = plan_recorder(board, sensor, baud)
    limit = ceil(round(seconds * sensor.rate_hz, 6)) if seconds else inf
    take = Take(Path(file), sensor, label, limit)
    try:
        if simulate:
            _record_emulated(chip, take, _read_counts(simulate, sensor), simulator)
        else:
            _record_real(chip, take, port, flash)
    except KeyboardInterrupt:
        if not take.samples:
            raise
    finally:
        _tell(take)
    return {"samples": take.samples, "lost": take.lost, "gaps": take.gaps}


def _record_real(chip: Recorder, take: Take, port: str | None, flash: bool) -> None:
    sensor, board = take.sensor, chip.board
    patience = SILENT_SECONDS + (sensor.settle_samples + 3) / sensor.rate_hz

    def listen() -> None:
        found = port or when_ready(lambda: find_port(board))
        take.write(_batches(found, chip, patience, STALE_SECONDS))

    try:
        listen()
    except SilenceError:
        if take.samples or not flash:
            raise
        log.info("The board sends no samples of %s, so it gets a recorder.", sensor.name)
        _load(chip)
        listen()


def _load(chip: Recorder) -> None:
    # edalize is slow to import, and a board that holds the recorder does without it.
    from gatewood.flows.bitstream import implement
    from gatewood.flows.build.project import Project

    with work_folder() as work:
        project = Project(chip, work)
        implement(project)
        load_bitstream(work / project.family.bitstream_file, chip.board)


def _record_emulated(chip: Recorder, take: Take, readings: NDArray, simulator: str | None) -> None:
    from gatewood.flows.sim.sensing import emulate_recorder

    take.limit = min(take.limit, len(readings))
    emulate_recorder(
        chip, readings, lambda port: take.write(_batches(port, chip, inf, 0)), simulator
    )


def _batches(port: str, chip: Recorder, patience: float, stale: float) -> Iterator[Batch]:
    sensor = chip.program.sensor
    with closing(when_ready(lambda: open_line(port, SILENT_SECONDS))) as line:
        line.set_baud(chip.uart.baud)
        unpack, opened = Unpacker(sensor), time.monotonic()
        heard = opened
        while time.monotonic() - heard < patience:
            try:
                content = line.read()
            except OSError as error:
                raise LinkError(f"lost {port}; check its cable ({error})") from error
            if time.monotonic() - opened >= stale and (batch := unpack(content)):
                yield batch
                heard = time.monotonic()
    wiring = "; ".join([*chip.board.wiring(chip.board.request("sensor")), sensor.wiring])
    raise SilenceError(
        f"no samples of {sensor.name} come on {port} at {chip.uart.baud:,} baud. Check "
        f"that the board holds the recorder, and the sensor's power and wires: {wiring}"
    )


def _read_counts(file: str | Path, sensor: Sensor) -> NDArray[np.int64]:
    """A CSV file with a header, such as an earlier recording."""
    import pandas as pd

    try:
        table: Any = pd.read_csv(file).drop(columns=["time", "label"], errors="ignore")
        counts = table.to_numpy(float)
    except ValueError as error:
        raise InputError(f"{file} is not a CSV file of numbers under a header: {error}") from None
    readings = np.zeros((len(table), len(sensor.channels)), np.int64)
    order = channel_order(tuple(table.columns), sensor)
    for name, channel, column in zip(table.columns, order, counts.T, strict=True):
        word = sensor.words[channel]
        if not (len(column) and np.array_equal(column, column.round().clip(word.low, word.high))):
            raise InputError(
                f"the column {name!r} of {file} must hold counts of {sensor.name}: whole numbers "
                f"from {word.low:,} to {word.high:,}"
            )
        readings[:, channel] = column
    return readings


def _tell(take: Take) -> None:
    if take.samples:
        seconds = (take.samples + take.lost) / take.sensor.rate_hz
        log.info("%s has %s samples, over %g s.", take.file, f"{take.samples:,}", seconds)
    if take.lost:
        warn(
            f"Lost samples: at least {take.lost:,}, in {take.gaps:,} gap{'s' * (take.gaps > 1)}. "
            "The clock jumps at each, and no window will span one."
        )
