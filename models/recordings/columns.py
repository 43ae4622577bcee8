"""Telling a log's channels from its clock, its labels and whatever names its takes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import find_column, find_columns, listed
from gatewood.models.data.table import Table
from gatewood.models.errors import InputError
from gatewood.models.recordings.clock import CLOCK, is_clock, is_timed
from gatewood.models.recordings.names import PEOPLE
from gatewood.models.recordings.source import LogColumns
from gatewood.models.roles import NO_ROLES, Roles

STEADY_RUN = 8
"""A label or a marker keeps its value for so many samples, which a sensor's noise never does."""
_ID = r"([\W_]?(id|no|nr|num|number|name))?"
LABEL = re.compile(rf"(?i)(labels?|class(es)?|target|activity|gesture|category){_ID}")
PERSON = re.compile(rf"(?i)({PEOPLE}){_ID}")
TAKE = re.compile(rf"(?i)(take|recording|trial|session|run|series|segment|experiment|file|id){_ID}")
_STATE = re.compile(r"(?i)y|state|status|condition|fault|mode|type|x\d+")
"""These may be the label, unless folders give one. The last is a column that has no name."""


def named_roles(
    table: Table, target: str | None, roles: Roles
) -> tuple[str | None, str | None, list[str], list[str]]:
    """The columns that the user names: the target, the person, those to ignore and to use."""
    ignored = [find_column(table, name, "to ignore") for name in roles.ignore]
    used = [find_column(table, name, "to learn from") for name in roles.use]
    target = find_column(table, target, "to use as the target") if target else table.target
    person = find_column(table, roles.group, "to group the rows by") if roles.group else None
    given = [name for name in (target, person, *{*ignored}, *{*used}) if name]
    if twice := [name for name in given if given.count(name) > 1]:
        raise InputError(f"the column {twice[0]!r} is given two uses; choose one")
    return target, person, ignored, used


def choose_columns(
    logs: Sequence[Table],
    target: str | None = None,
    roles: Roles = NO_ROLES,
    in_folders: bool = False,
) -> LogColumns:
    """By the user's word first, then by the columns' names, and then by their values."""
    first = max(logs, key=lambda log: (log.named, log.frame.shape[1]))
    alike = [log.frame for log in logs if log.frame.columns.equals(first.frame.columns)]
    frame = pd.concat(alike, ignore_index=True)
    files = np.repeat(np.arange(len(alike)), [len(each) for each in alike])
    target, person, ignored, used = named_roles(first, target, roles)
    given = (target, person, *ignored, *used)
    free = [name for name in frame if name not in given and frame[name].notna().any()]

    def claim(names: list[str]) -> list[str]:
        free[:] = [name for name in free if name not in names]
        return names

    labels = claim([name for name in free if LABEL.fullmatch(name)])
    people = claim([n for n in free if PERSON.fullmatch(n) and is_steady(frame[n])])
    markers = claim([n for n in free if TAKE.fullmatch(n) and is_steady(frame[n])])
    clocks = [name for name in free if is_clock(frame[name])]
    for name in claim([name for name in free if CLOCK.fullmatch(name) and name not in clocks]):
        if not is_steady(frame[name]):
            raise InputError(
                f"the clock {name!r} does not go forward; sort the rows by it, or if they are in "
                "order of time, leave it out with --ignore"
            )
    # A lone channel may rise all the way.
    clocks = claim([n for n in clocks if is_timed(frame[n]) or len(clocks) < len(free + used)])
    steady = [name for name in free if is_steady(frame[name])]
    target = target or next(iter(labels), None) or _likely_label(frame[steady], files, in_folders)
    stretches = files + (np.cumsum(changes(frame[target])) if target else 0)
    marks = [n for n in steady if n != target and _marks_takes(frame[n], stretches, first.named)]
    claim([target] if target else [])
    markers += claim(marks if len(marks) < len(free + used) else [])
    if not (channels := tuple(name for name in frame if name in free + used)):
        raise InputError(f"none of the columns {listed(list(frame))} is left to be a channel")
    return LogColumns(
        every=tuple(frame),
        named=first.named,
        channels=channels,
        target=target,
        clock=max(clocks, key=lambda n: (is_timed(frame[n]), frame[n].nunique()), default=None),
        person=person or next(iter(people), None),
        markers=tuple(markers),
    )


def match_columns(log: Table, known: LogColumns | None, averages: bool) -> LogColumns:
    """The columns that training had, as another log has them. `averages` is as in `Source`."""
    names = list(log.frame.columns)
    if known and known.named and log.named:
        found = find_columns(log, known.every)
        if missing := [name for name in known.channels if name not in found]:
            raise InputError(
                f"it lacks {listed(missing)} of the {len(known.channels)} channels "
                f"{listed(known.channels)}; it has the columns {listed(names)}"
            )
        matched = _renamed(known, found)
        # A log may have a clock or a label that the training logs did without.
        others = [name for name in names if name not in found.values()]
        clocks = (
            name for name in others if is_timed(log.frame[name]) and is_clock(log.frame[name])
        )
        return replace(
            matched,
            clock=matched.clock or next(clocks, None),
            target=matched.target or next(filter(LABEL.fullmatch, others), None),
        )
    if known and not log.named:
        for columns in known.every, [name for name in known.every if name != known.target]:
            if len(columns) == len(names):
                matched = _renamed(known, dict(zip(columns, names, strict=True)))
                if _is_as_said(log.frame, replace(matched, target=None) if averages else matched):
                    return matched
    return choose_columns([log])


def changes(column: pd.Series) -> NDArray[np.bool_]:
    """Which samples have another value than the one before."""
    codes = pd.factorize(column)[0]
    return np.diff(codes, prepend=codes[:1]) != 0


def runs(column: pd.Series) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(changes(column)), prepend=0, append=len(column))


def is_steady(column: pd.Series) -> bool:
    lengths = runs(column)
    if is_numeric_dtype(column):
        return bool(np.quantile(lengths, 0.2, method="higher") >= STEADY_RUN)
    return bool(lengths.mean() >= STEADY_RUN)


def _likely_label(steady: pd.DataFrame, files: NDArray, in_folders: bool) -> str | None:
    """The last column of words that changes within a file, or else one of numbers."""
    within = np.diff(files, prepend=0) == 0
    names = [str(name) for name, column in steady.items() if (changes(column) & within).any()]
    words = [name for name in names if not is_numeric_dtype(steady[name])]
    if not (words or in_folders):
        # Beside files whose names may be the labels, a column such as `button` is a channel.
        states = [name for name in steady if _STATE.fullmatch(name) and steady[name].nunique() > 1]
        words = states or ([] if files.any() else names)
    return next(reversed(words), None)


def _marks_takes(column: pd.Series, stretches: NDArray, is_named: bool) -> bool:
    """Whether no value comes back within a stretch of one file and label, as a button's does."""
    if not is_numeric_dtype(column):
        return True
    if not (is_new := changes(column)).any():
        # A sensor may be stuck at zero, and must keep its place in a beat.
        return not is_named and bool(column.iloc[0]) and bool(stretches[-1])
    is_new |= np.diff(stretches, prepend=-1) != 0
    return not pd.MultiIndex.from_arrays([stretches[is_new], column[is_new]]).has_duplicates


def _renamed(known: LogColumns, names: dict[str, str]) -> LogColumns:
    return replace(
        known,
        channels=tuple(names[name] for name in known.channels),
        target=names.get(known.target or ""),
        clock=names.get(known.clock or ""),
        person=names.get(known.person or ""),
        markers=tuple(names[name] for name in known.markers if name in names),
    )


def _is_as_said(frame: pd.DataFrame, columns: LogColumns) -> bool:
    """A log with no header may have as many columns only by chance, with one channel too many."""
    steady = [name for name in (columns.target, columns.person, *columns.markers) if name]
    return all(is_steady(frame[name]) for name in steady) and (
        not columns.clock or is_clock(frame[columns.clock].rename("time"))
    )
