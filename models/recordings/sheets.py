"""Tables that have a take on each line, as the UCR archive's do, where a log has a sample."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import find_columns
from gatewood.models.data.table import Table
from gatewood.models.recordings.clock import is_clock, is_timed
from gatewood.models.recordings.columns import LABEL, PERSON, TAKE, is_steady, named_roles
from gatewood.models.recordings.source import SheetColumns
from gatewood.models.roles import Roles

SHORTEST_LINE, MOST_CHANNELS = 12, 64
_UCR = re.compile(r"_(TRAIN|TEST)\b")


def is_sheet(table: Table, name: str, window: int | None) -> bool:
    """`window` is the one that the user asks for, which a line would have to hold."""
    frame, width = table.frame, table.frame.shape[1]
    if width < SHORTEST_LINE or (is_timed(frame.iloc[:, 0]) and is_clock(frame.iloc[:, 0])):
        return False
    if width > MOST_CHANNELS + 1 or (_UCR.search(name) and not table.named):
        return True
    if window and window > width:
        return False
    labels = [frame[each] for each in frame if each == table.target or LABEL.fullmatch(each)]
    ends = labels or [end for end in (frame.iloc[:, 0], frame.iloc[:, -1]) if _may_label(end)]
    if ends and not any(is_steady(end.astype("category")) for end in ends):
        return True
    # A signal changes less from one sample to the next than from one take or channel to another.
    samples = frame.iloc[:1000, 1:-1].select_dtypes("number").to_numpy(float)
    along, down = (np.nansum(np.abs(np.diff(samples, axis=axis))) for axis in (1, 0))
    return bool(along < 0.8 * down)


def choose_sheet_columns(
    table: Table, name: str, target: str | None, roles: Roles, is_lone: bool
) -> SheetColumns:
    """Where several files may name their own classes, no column of numbers is taken for a label."""
    frame = table.frame
    target, person, ignored, used = named_roles(table, target, roles)
    free = [each for each in frame if each not in (target, person, *ignored, *used)]
    person = person or next(filter(PERSON.fullmatch, free), None)
    ignored += [each for each in free if TAKE.fullmatch(each) or each.lower() == "unnamed_0"]
    free = [each for each in free if each not in (person, *ignored)]
    labels = [each for each in free if LABEL.fullmatch(each) or not is_numeric_dtype(frame[each])]
    if _UCR.search(name) and not table.named:
        labels = free
    elif is_lone:
        labels += sorted(free[:1] + free[-1:], key=lambda end: frame[end].nunique())
    return SheetColumns(target or next(iter(labels), None), person, tuple(ignored), frame.shape[1])


def match_sheet_columns(
    table: Table, name: str, known: SheetColumns | None, window: int
) -> SheetColumns:
    """The columns that training had, as another table has them. It may lack the label."""
    width = table.frame.shape[1]
    if known and (table.named or width == known.width):
        found = find_columns(table, [known.target or "", known.person or "", *known.ignored])
        ignored = tuple(found[each] for each in known.ignored if each in found)
        target = found.get(known.target or "", table.target)
        return SheetColumns(target, found.get(known.person or ""), ignored, width)
    if width == window and not table.target:
        return SheetColumns(None, None, (), width)
    return choose_sheet_columns(table, name, None, Roles(), is_lone=width == window + 1)


def _may_label(column: pd.Series) -> bool:
    return not is_numeric_dtype(column) or column.nunique() <= min(10, len(column) / 2)
