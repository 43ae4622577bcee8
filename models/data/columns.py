"""Finding a model's columns and labels in a table that may spell or order them otherwise."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.table import STAMP, Table
from gatewood.models.errors import InputError


def find_column(table: Table, name: str, purpose: str) -> str:
    """The column that a user means by `name`. `purpose` is a phrase such as "to ignore"."""
    columns = list(table.frame.columns)
    [position] = _find([name], columns, _plain_name)
    if position < 0:
        close = get_close_matches(name, columns, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(columns)}"
        raise InputError(f"there is no column {name!r} {purpose}; {hint}")
    return columns[position]


def find_columns(table: Table, names: Sequence[str]) -> dict[str, str]:
    """The table's own spelling of each of the names that it has."""
    columns = list(table.frame.columns)
    found = zip(names, _find(names, columns, _plain_name), strict=True)
    return {name: columns[position] for name, position in found if position >= 0}


def is_among(name: str, names: Iterable[str]) -> bool:
    return _plain_name(name) in map(_plain_name, names)


def find_target(table: Table, name: str | None) -> str:
    """The column `name`, else the source's own target, else the last."""
    if name is None and (table.picture_shape or table.frame.empty) and not table.target:
        raise InputError(
            "the pictures have no labels; put each class in a subfolder, start each file's name "
            "with its class as in cat.1.png, or store them in a memory with `train hopfield` or "
            "`deploy --kind hopfield`"
        )
    name = name or table.target or table.frame.columns[-1]
    return find_column(table, name, "to use as the target")


def split_target(table: Table, name: str | None) -> tuple[Table, pd.Series]:
    """The features, and the target as `find_target` chooses it."""
    columns, name = list(table.frame.columns), find_target(table, name)
    position = columns.index(name)
    if len(columns) == 1:
        raise InputError(f"{name!r} is the only column, so there is nothing to predict it from")
    features = take_columns(
        table.frame, [index for index in range(len(columns)) if index != position]
    )
    shape = table.picture_shape if name == table.target else None
    rest = replace(table, frame=features, target=None, picture_shape=shape)
    return rest, table.frame.iloc[:, position]


def match_columns(
    table: Table,
    names: Sequence[str],
    named: bool,
    target: str | None,
    target_position: int | None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The columns `names` that a model was trained on, and its target if the table has it."""
    table, positions, answers = locate_columns(table, names, named, target, target_position)
    features = take_columns(table.frame, positions).set_axis(list(names), axis=1)
    return features, None if answers is None else table.frame.iloc[:, answers]


def locate_columns(
    table: Table,
    names: Sequence[str],
    named: bool,
    target: str | None,
    target_position: int | None,
) -> tuple[Table, list[int], int | None]:
    """The table with any column that it may leave out, and where `names` and the target are in it.

    `named` says whether the training data named its columns, and `target_position` where the
    target stood among them.
    """
    if named and table.named:
        if table.is_sparse and all(name.isdigit() for name in names):
            columns = list(dict.fromkeys([*names, *table.frame.columns]))
            table = replace(table, frame=table.frame.reindex(columns=columns, fill_value=0.0))
        return table, *_by_name(table, names, target)
    _refuse_lone_header(table, names)
    # A serial monitor's stamps can be switched on and off.
    frame = table.frame
    if frame.columns[0] == STAMP != names[0] and not table.named:
        table = replace(table, frame=frame.iloc[:, 1:])
    elif names[0] == STAMP and not named and is_numeric_dtype(frame.iloc[:, 0]):
        table = replace(table, frame=frame.reindex(columns=[STAMP, *frame.columns]))
    return table, *_by_position(table, len(names), target_position)


def match_labels(values: pd.Series, known: Sequence) -> NDArray[np.intp]:
    """The index of each value in `known`, or -1 if it is missing or matches none.

    An exact match comes first. Failing that, the spelling of a number or truth value, surrounding
    space, letter case and a final full stop are ignored, unless that leaves several matches.
    """
    codes, distinct = pd.factorize(values)
    # The code of a missing value is -1, which picks the last entry.
    return np.array([*_find(distinct.tolist(), known, _plain_label), -1], dtype=np.intp)[codes]


def without_empty_end(table: Table, least: int = 1) -> Table:
    """The table without the empty columns that separators at the end of every line make."""
    count = table.frame.shape[1]
    while count > least and table.target is None and table.frame.iloc[:, count - 1].isna().all():
        count -= 1
    return replace(table, frame=table.frame.iloc[:, :count])


def listed(items: Sequence, most: int = 8) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def _by_name(
    table: Table, names: Sequence[str], target: str | None
) -> tuple[list[int], int | None]:
    columns = list(table.frame.columns)
    wanted = [*names, target] if target else list(names)
    found = _find(wanted, columns, _plain_name)
    # Of two names that differ only in case, one must not stand in for the other.
    exact = set(wanted)
    found = [
        -1 if columns[position] != name and columns[position] in exact else position
        for name, position in zip(wanted, found, strict=True)
    ]
    positions = found[: len(names)]
    if missing := [name for name, position in zip(names, positions, strict=True) if position < 0]:
        raise InputError(
            f"the data lacks the column{'s' * (len(missing) > 1)} {listed(missing)}, which the "
            f"model was trained on; it has {listed(columns)}"
        )
    if target and found[-1] >= 0:
        return positions, found[-1]
    own = columns.index(table.target) if table.target else None
    return positions, None if own in positions else own


def _refuse_lone_header(table: Table, names: Sequence[str]) -> None:
    """A reader cannot tell a header with nothing under it from one row of words."""
    if len(table) == 1 and min(_find(names, table.frame.iloc[0].tolist(), _plain_name)) >= 0:
        raise InputError("the data has a header but no rows")


def _by_position(
    table: Table, count: int, target_position: int | None
) -> tuple[list[int], int | None]:
    columns = list(without_empty_end(table, count).frame.columns)
    if len(columns) == count < table.frame.shape[1] and target_position not in (None, count):
        raise InputError(
            f"the data's column {count + 1} is empty, so it is unclear whether the rows include "
            "the target; remove the separator that ends each line, or the target's column"
        )
    if len(columns) == count and table.target is None:
        return list(range(count)), None
    answers = columns.index(table.target) if table.target else target_position
    if len(columns) == count + 1 and answers is not None:
        return [index for index in range(count + 1) if index != answers], answers
    if table.target:
        problem = (
            f"has {len(columns) - 1:,} columns beside its target, but the model needs {count:,}"
        )
    else:
        with_target = "" if answers is None else f", or {count + 1:,} with the target"
        problem = f"has {len(columns):,} columns, but the model needs {count:,}{with_target}"
    raise InputError(f"the data {problem}; columns without names are matched by position")


def take_columns(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    # A slice shares the frame's memory, where a list would copy every picture.
    if positions and positions == list(range(positions[0], positions[-1] + 1)):
        return frame.iloc[:, positions[0] : positions[-1] + 1]
    return frame.iloc[:, positions]


def _find(wanted: Iterable, among: Sequence, plain: Callable[[Any], Hashable]) -> list[int]:
    """Where each wanted item is: itself, else the only item with its plain form, else -1."""
    exact = {item: index for index, item in enumerate(among)}
    loose: dict[Hashable, int] = {}
    for index, key in enumerate(map(plain, among)):
        loose[key] = -1 if key in loose else index
    return [exact[item] if item in exact else loose.get(plain(item), -1) for item in wanted]


def _plain_text(text: Any) -> str:
    return " ".join(normalize("NFKC", str(text)).casefold().split()).strip("'")


def _plain_name(name: Any) -> str:
    return _plain_text(name).replace("_", " ")


def _plain_label(label: Any) -> Hashable:
    # A date is at midnight in a workbook, and has no time in a text file.
    text = _plain_text(label).removesuffix(".").rstrip().removesuffix(" 00:00:00")
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
    except ArithmeticError:
        return text
    return number if number.is_finite() else text
