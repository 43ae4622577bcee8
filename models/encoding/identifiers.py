"""The columns that only name a row or tell when it was recorded.

In a file that was recorded class by class they give the answer away, and of a new row they say
nothing. But a file may also be sorted by a real measurement, or list f(x) at even steps of x.
"""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype
from pandas.tseries.api import guess_datetime_format
from scipy.special import fdtrc

from gatewood.models.encoding.ranges import LARGEST

FIRST_ROWS = 500
"""These settle most columns quickly."""
LEAST_ROWS, LEAST_UNNAMED_ROWS = 10, 50
MOSTLY = 0.9
PACE_SLACK, STEADY_SHARE = 0.25, 0.6
"""A steady column takes this share of its steps at its usual pace, give or take the slack.

The steps of a measurement that was sorted are as uneven as the waits between chance events.
"""
SHORT_SHARE, SHORTEST_STEP = 0.1, 0.4
"""A loop takes its time, however it jitters: few of its steps are this much shorter than usual."""
EPOCH_SECONDS = (9.5e8, 2.2e9)
"""Unix time, from 2000 to 2039."""
CHANCE = 1e-4
PARTS = 10
"""A column is cut into this many equally full parts, to see whether others change along it."""
MOST_COMPARED = 32
LEAST_CYCLES = 3

_UNIT = r"([mnuµμ]?s|[mnuµμ]?secs?|(milli|micro|nano)?seconds?|mins?|minutes?|h|hours?|utc|local)"
_ID_NAME = re.compile(
    r"index|idx|row( (no|num|number))?|no|nr|#|unnamed 0|(.* )?id|id .*|seq(uence)?( no| num.*)?"
)
_MEASURE_NAME = re.compile(r"index|no|id .*")
"""These may also name a measurement, such as nitric oxide or a drain current."""
_STAMP_NAME = re.compile(
    rf"(.* )?(time ?stamp|date ?time|unix ?time|unix|millis|micros|uptime|zeitstempel)( {_UNIT})?"
    r"|date|datum|fecha|(created|recorded|logged) at"
)
_TIME_NAME = re.compile(
    rf"(time|ts|zeit|uhrzeit|temps|tiempo|tijd|tid|epoch|clock|elapsed( time)?|ticks)( {_UNIT})?"
    rf"|t {_UNIT}"
)
_PACE_NAME = re.compile(
    rf"(.* )?(time|elapsed|ticks?|counter|sample|frame|packet|stamp)( .*)?|(t )?{_UNIT}|t|n|day"
)
_TIME = r"\d{1,2}:\d\d(:\d\d)?([.,:]\d+)?( ?[AaPp][Mm])?"
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
_WORDY_DAY = r"(\w+,? )?(\d\d?[- ][^\W\d]{3,9}[- ]|[^\W\d]{3,9} +\d\d?,? )\d{2,4}"
_DATE = re.compile(
    rf"\[?({_DAY}|{_WORDY_DAY})([ T_,]+\d.*)?\]?|(\w+ +){{2,3}}\d\d:\d\d:\d\d.*"
    r"|(19|20)\d\d-(0\d|1[012])"
)
_TIME_OF_DAY = re.compile(rf"\[?{_TIME}\]?( ->)?")


class Screen:
    """Judges the columns of one table. `strata` stand for the rows' answers, if they have any."""

    def __init__(
        self, features: pd.DataFrame, named: bool, strata: NDArray | None, classify: bool
    ) -> None:
        self._features, self._named = features, named
        self._strata = np.zeros(len(features), np.intp) if strata is None else strata
        self._classify = classify
        self._numbers = {name for name, dtype in features.dtypes.items() if is_numeric_dtype(dtype)}

    def is_clock(self, column: str) -> bool:
        if len(self._features) < LEAST_ROWS:
            return False
        if column not in self._numbers:
            return _is_calendar(self._features[column])
        name = _words(column)
        is_named_so = any(rule.fullmatch(name) for rule in (_STAMP_NAME, _TIME_NAME, _PACE_NAME))
        if not (is_named_so or column in self._begin_as_clocks):
            return False
        values = _without_gaps(self._features[column])
        return bool(np.ptp(values) > 0 and self._tells_time(column, name, values))

    def is_identifier(self, column: str) -> bool:
        is_named_so = _ID_NAME.fullmatch(name := _words(column))
        if len(self._features) < (LEAST_ROWS if is_named_so else LEAST_UNNAMED_ROWS):
            return False
        if column in self._numbers and not is_named_so:
            return False
        cells = self._features[column]
        if not _is_distinct(cells.array[:FIRST_ROWS]) or not _is_distinct(cells.array):
            return False
        if column in self._numbers:
            values = _without_gaps(cells)
            counts = _rises(values) or np.ptp(values) < PARTS * len(values)
            return bool(_is_whole(values) and (counts or not _MEASURE_NAME.fullmatch(name)))
        return not _is_calendar(cells)

    @cached_property
    def _begin_as_clocks(self) -> set[str]:
        """All columns are judged at once, since there may be thousands."""
        head = self._features.iloc[:FIRST_ROWS, self._features.columns.isin(self._numbers)]
        first = head.to_numpy(float, na_value=np.nan)
        ordered = np.sort(first, axis=0)
        levels = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0) + np.isnan(ordered[-1])
        may_count = _rises(first) | ((levels >= MOSTLY * len(first)) & _is_whole(first))
        return set(head.columns[may_count | _is_epoch(first)])

    def _tells_time(self, column: str, name: str, values: NDArray) -> bool:
        if _STAMP_NAME.fullmatch(name):
            return True
        in_order = _rises(values) or _rises(-values)
        steps = np.abs(np.diff(values if in_order else np.sort(values)))
        usual = _usual_steps(steps[steps > 0])
        steady = len(usual) >= STEADY_SHARE * np.count_nonzero(steps)
        if _is_epoch(values) and (steady or (in_order and np.ptp(values) < values.min() / 10)):
            return True
        if _TIME_NAME.fullmatch(name) and (in_order or (steady and _is_distinct(values))):
            return not self._is_cycle(values)
        if _PACE_NAME.fullmatch(name) and steady and (in_order or _is_distinct(values)):
            return not (self._is_cycle(values) or (len(name) == 1 and self._is_x(column, values)))
        if len(values) < LEAST_UNNAMED_ROWS:
            return False
        ticks = in_order and np.quantile(steps, SHORT_SHARE) > SHORTEST_STEP * np.median(steps)
        if ticks and self._only_marks_turns(column, values) and not self._is_cycle(values):
            return True
        if not steady:
            return False
        whole = _is_whole(values)
        # Rounding gives even steps two sizes. Only a loop that takes its time gives more.
        jitters = whole and len(np.unique(usual)) > 2
        if not (jitters or _is_distinct(values)):
            return False
        in_turn = self._is_in_turn(values)
        if in_turn and (jitters or (whole and not self._named)):
            return True
        # A count that starts neither near zero nor very high may be of years, degrees or the like.
        counts = whole and usual[0] == 1 and not 10 <= abs(values.min()) < 10_000
        signs = sum([in_turn, whole, not self._named])
        return (jitters or counts or signs > 1) and not self._is_x(column, values)

    def _is_in_turn(self, values: NDArray) -> bool:
        """Whether the classes come in long stretches, in the file or in the order of the values."""
        orders = self._strata, self._strata[np.argsort(values, kind="stable")]
        changes = min(np.count_nonzero(np.diff(strata)) for strata in orders)
        return self._classify and bool(changes < self._chance_changes / PARTS)

    @cached_property
    def _chance_changes(self) -> float:
        return len(self._strata) - (np.bincount(self._strata) ** 2).sum() / len(self._strata)

    def _is_x(self, column: str, values: NDArray) -> bool:
        """Whether the answer changes along the column, as in a sweep, and no other column does."""
        parts = _parts(values)
        if not any(_differs(parts, self._strata == s) for s in np.unique(self._strata)[:PARTS]):
            return False
        return not any(_differs(parts, other) for other in self._others(column))

    def _only_marks_turns(self, column: str, values: NDArray) -> bool:
        """Whether classes come in turn, and the other columns change with them but not between."""
        if not self._is_in_turn(values):
            return False
        others, parts = self._others(column), _parts(values)
        within = (other - other.groupby(self._strata).transform("mean") for other in others)
        return any(_differs(self._strata, other) for other in others) and not any(
            _differs(parts, other) for other in within
        )

    def _others(self, column: str) -> list[pd.Series]:
        """The ranks of some other columns of numbers."""
        others = self._features.drop(columns=column).select_dtypes("number")
        others = others.iloc[:, :: 1 + others.shape[1] // MOST_COMPARED]
        return [other.astype(float).rank().fillna(0) for _, other in others.items()]

    def _is_cycle(self, values: NDArray) -> bool:
        """Whether it starts again and again, and the answer follows it each time, as the hour."""
        cycles = np.cumsum(np.diff(values, prepend=values[0]) * np.sign(np.diff(values)).sum() < 0)
        if cycles[-1] + 1 < LEAST_CYCLES or _is_distinct(values):
            return False
        if np.count_nonzero(np.diff(self._strata)) <= cycles[-1]:
            return False
        answers = pd.Series(self._strata, dtype=float)
        return _differs(_parts(values), answers - answers.groupby(cycles).transform("mean"))


def _words(name: object) -> str:
    """A name in lower case with single spaces, but for T, which is more often a temperature."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\w#]+|_", " ", str(name))
    return " ".join(word if word == "T" else word.lower() for word in spaced.split())


def clock_times(column: pd.Series) -> NDArray | None:
    """Numbers that put the rows in order of time, unless the clock merely counts them."""
    if is_numeric_dtype(column):
        times = _without_gaps(column)
        if np.median(np.diff(np.sort(times))) == 1 and not _TIME_NAME.match(_words(column.name)):
            return None
    else:
        codes, words = pd.factorize(column.ffill().bfill())
        text = pd.Index(words).astype(str)
        day_is_first = bool(text.str.match(r"(1[3-9]|[23]\d)\D").any())
        if _DATE.fullmatch(text[0]) and (form := guess_datetime_format(text[0], day_is_first)):
            moments = pd.to_datetime(text, format=form, errors="coerce", utc=True)
            if not moments.hasnans:
                return moments.asi8[codes]
        times = np.argsort(np.argsort(text))[codes]
    # A clock that starts again, after a reset or at midnight, leaves the file's order to go by.
    return np.arange(len(times)) if _rises(times) else times


def _is_calendar(column: pd.Series) -> bool:
    """Dates are a clock. Times of day are unless they come round again, as in a timetable."""
    first = [str(word) for word in column.iloc[:FIRST_ROWS].dropna().unique()]
    if first and all(map(_TIME_OF_DAY.fullmatch, first)):
        codes, words = pd.factorize(column.dropna())
        return len(words) >= MOSTLY * (1 + int(np.count_nonzero(np.diff(codes))))
    return bool(first) and all(map(_DATE.fullmatch, first))


def _without_gaps(column: pd.Series) -> NDArray[np.float64]:
    values = column.astype(float)
    return values.where(values.abs() < LARGEST).ffill().bfill().to_numpy()


def _rises(values: NDArray) -> Any:
    steps = np.diff(values, axis=0)
    return (steps > 0).sum(axis=0) > MOSTLY * (steps != 0).sum(axis=0)


def _usual_steps(steps: NDArray) -> NDArray:
    pace = np.quantile(steps, 0.5, method="lower")
    return steps[np.abs(steps - pace) <= PACE_SLACK * pace]


def _is_distinct(values: NDArray) -> bool:
    return len(pd.unique(values)) >= MOSTLY * len(values)


def _is_whole(values: NDArray) -> Any:
    return ~(values > np.floor(values)).any(axis=0)


def _is_epoch(values: NDArray) -> Any:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    least, most = EPOCH_SECONDS
    return np.any([(least * k <= low) & (high <= most * k) for k in (1, 1e3, 1e6, 1e9)], axis=0)


def _parts(values: NDArray) -> NDArray[np.intp]:
    cuts = np.quantile(values, np.arange(1, PARTS) / PARTS)
    return np.unique_inverse(np.searchsorted(cuts, values)).inverse_indices


def _differs(parts: NDArray, values: NDArray) -> bool:
    """Whether the parts' means differ by more than chance: an analysis of variance."""
    values = np.asarray(values, float)
    values, count = values - values.mean(), parts.max() + 1
    between = (np.bincount(parts, values) ** 2 / np.bincount(parts)).sum()
    within, rest = max(values @ values - between, 1e-9), len(values) - count
    return count > 1 and fdtrc(count - 1, rest, between / (count - 1) * rest / within) < CHANCE
