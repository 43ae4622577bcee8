"""A log's clock: its rate, and where it jumps."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.encoding.identifiers import EPOCH_SECONDS

MOSTLY = 0.9
_UNITS = {
    1e-9: "ns|nanos(ec(ond)?s?)?",
    1e-6: "[uµμ]s(ec)?|micros(ec(ond)?s?)?",
    1e-3: "ms(ec)?|millis(ec(ond)?s?)?",
    1: "s|secs?|seconds?",
}
_UNIT = "|".join(_UNITS.values())
_NAME = re.compile(
    rf"(.*[\W_])?(\w*time|ts|t|elapsed|clock|zeit|{_UNIT})(\W?stamp)?([\W_].*|{_UNIT})?"
)
CLOCK = re.compile(rf"(?i)(date\W?)?time(\W?stamp)?([\W_]*({_UNIT})\W?)?|millis|micros")
"""Such a column is never a channel, whatever it holds."""
_EDGE_IMPULSE_FILE = re.compile(r"(.*/)?[^./]+\.[^/]+\.csv")
"""Its timestamps count milliseconds from 0, however quick the samples are."""
_COUNTER = re.compile(
    r"(sample|index|idx|unnamed|row|count(er)?|seq|frame|packet|n|i|id)([\W_].*)?"
)


class Clock(NamedTuple):
    jumps: NDArray[np.intp]
    """The samples that do not follow on from the one before."""
    seconds: NDArray[np.float64] | None
    """Since the first sample, unless the clock only counts."""
    rate: float | None


NO_CLOCK = Clock(np.empty(0, np.intp), None, None)


def is_clock(column: pd.Series) -> bool:
    """One that is named so may be slower than the samples, and often stand still."""
    steps = np.diff(_readings(column))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if is_timed(column):
        return bool(rises > 4 * falls)
    return bool(len(steps) >= 10 and rises >= MOSTLY * len(steps))


def is_timed(column: pd.Series) -> bool:
    """Whether its name or its spelling says that it tells the time."""
    return bool(_NAME.fullmatch(str(column.name).lower())) or not is_numeric_dtype(column)


def read_clock(column: pd.Series, file: str = "") -> Clock:
    """A jump is a step that is half a period out, beyond thrice the clock's own jitter."""
    readings = pd.Series(_readings(column)).interpolate(limit_area="inside")
    steps = np.diff(readings)
    if not (steps > 0).any():
        return NO_CLOCK
    long = np.quantile(steps[steps > 0], MOSTLY, method="lower")
    period = steps[(steps >= 0) & (steps <= 1.5 * long)].mean()
    slack = max(period / 2, 3 * (long - period))
    is_jump = (steps > long + slack) | (steps < -slack)
    period, jumps = np.nanmean(steps[~is_jump]), np.flatnonzero(is_jump) + 1
    times = readings.ffill().bfill().to_numpy()
    if column.name == "timestamp" and times[0] == 0 and _EDGE_IMPULSE_FILE.fullmatch(file):
        column = column.rename("timestamp_ms")
    if period <= 0 or not (unit := _unit(column, times[0], period)):
        return Clock(jumps, None, None)
    return Clock(jumps, (times - times[0]) * unit, float(f"{1 / (period * unit):.5g}"))


def _readings(column: pd.Series) -> NDArray[np.float64]:
    """Numbers as they are, and dates and times of day in seconds. Anything else is NaN."""
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    codes, words = pd.factorize(column)
    text = pd.Series(words.astype(str)).str.replace(r"(:\d\d:\d\d)[,:]", r"\1.", regex=True)
    if not text[:100].str.contains(r"\d:\d\d").any():
        return np.full(len(column), np.nan)
    if text[:100].str.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?(\.\d*)?").any():
        spans = pd.to_timedelta(
            text.str.replace(r"^(?=\d+:[\d.]+$)", "0:", regex=True), errors="coerce"
        )
    else:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            form = "ISO8601" if re.match(r"\d{4}-", text[0]) else "mixed"
            moments = pd.to_datetime(text, format=form, errors="coerce", utc=True)
        spans = moments - moments.min()
    # The code of a missing value is -1, which picks the last entry.
    return np.append(spans.dt.total_seconds(), np.nan)[codes]


def _unit(column: pd.Series, first: float, period: float) -> float | None:
    """The seconds in one of the clock's units, by its name, its date or its pace."""
    name = str(column.name).lower()
    if not is_numeric_dtype(column):
        return 1
    for unit, spellings in _UNITS.items():
        if re.search(rf"(^|[\W_]|time|stamp)({spellings})($|[\W_])", name):
            return unit
    for unit in _UNITS:
        if EPOCH_SECONDS[0] <= first * unit <= EPOCH_SECONDS[1]:
            return unit
    if _COUNTER.fullmatch(name) or (period == 1 and "stamp" not in name):
        return None
    # Few sensors that are worth a window give less than a sample a second.
    return next((unit for unit in reversed(_UNITS) if period * unit < 1), None)
