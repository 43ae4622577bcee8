"""Tables that have a take on each line, as the UCR archive's do, where a log has a sample."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import find_column
from gatewood.models.data.table import Table
from gatewood.models.recordings.clock import is_clock, is_timed
from gatewood.models.recordings.columns import LABEL, is_steady
from gatewood.models.roles import Roles

SHORTEST_LINE, MOST_CHANNELS = 12, 64
_UCR = re.compile(r"_(TRAIN|TEST)\b")


def is_sheet(table: Table, name: str, window: int | None) -> bool:
    """`window` is that of a model of one channel, if the table is for one."""
    frame = table.frame
    if frame.shape[1] < SHORTEST_LINE:
        return window is not None and frame.shape[1] - window in (0, 1)
    if is_timed(frame.iloc[:, 0]) and is_clock(frame.iloc[:, 0]):
        return False
    if window or frame.shape[1] > MOST_CHANNELS + 1 or _UCR.search(name):
        return True
    labels = [frame[each] for each in frame if each == table.target or LABEL.fullmatch(each)]
    ends = labels or [end for end in (frame.iloc[:, 0], frame.iloc[:, -1]) if _may_label(end)]
    if ends and not any(map(is_steady, ends)):
        return True
    # A signal changes less from one sample to the next than from one take or channel to another.
    samples = frame.iloc[:1000, 1:-1].select_dtypes("number").to_numpy(float)
    along, down = (np.nansum(np.abs(np.diff(samples, axis=axis))) for axis in (1, 0))
    return bool(along < 0.8 * down)


def sheet_columns(
    table: Table, name: str, target: str | None, roles: Roles, window: int | None, is_lone: bool
) -> tuple[list[str], str | None, str | None]:
    """The samples' columns, the label's and the group's."""
    frame = table.frame
    group = find_column(table, roles.group, "to group the rows by") if roles.group else None
    others = [group, *(find_column(table, each, "to ignore") for each in roles.ignore)]
    free = [each for each in frame if each not in others]
    if target:
        target = find_column(table, target, "to use as the target")
    elif table.target or len(free) == window:
        target = table.target
    else:
        words = (
            each for each in free if LABEL.fullmatch(each) or not is_numeric_dtype(frame[each])
        )
        ends = sorted((free[0], free[-1]), key=lambda end: frame[end].nunique())
        if _UCR.search(name) and not table.named:
            target = free[0]
        elif not (target := next(words, None)) and (is_lone or len(free) - 1 == window):
            target = ends[0]
    return [each for each in free if each != target], target, group


def _may_label(column: pd.Series) -> bool:
    return not is_numeric_dtype(column) or column.nunique() <= min(10, len(column) / 2)
