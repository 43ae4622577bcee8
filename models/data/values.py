"""A table's column as numbers or labels, whether its source held text or typed values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype

from gatewood.models.data.cells import (
    NO_NUMBER,
    NO_VALUE,
    categories,
    distinct_cells,
    parse_column,
)
from gatewood.models.data.notation import Notation
from gatewood.models.data.numerals import (
    as_cell,
    matches,
    plain_numbers,
    read_numbers,
    take_apart,
    unwrapped,
)
from gatewood.models.data.table import Table
from gatewood.models.errors import InputError

_NUMBER_TYPES = ("floating", "integer", "mixed-integer-float", "decimal", "empty")
FAR = 10
"""A number so many times the greatest in training is on another scale, if it is spelt otherwise."""


def typed_numbers(column: pd.Series) -> pd.Series | None:
    """The column in a numeric dtype, if its values are numbers or durations, and not text."""
    if is_numeric_dtype(column):
        return column
    kind = infer_dtype(column.dropna().astype(object) if column.dtype == "category" else column)
    if kind.startswith("timedelta"):
        return pd.to_timedelta(column.astype(object)).dt.total_seconds()
    return column.astype(object).fillna(np.nan).astype(float) if kind in _NUMBER_TYPES else None


def as_text(column: pd.Series) -> pa.ChunkedArray:
    codes, distinct = pd.factorize(column)
    # The code of a missing value is -1, which picks the last entry.
    words = pa.array([*map(as_cell, distinct), ""], pa.string())
    return pa.chunked_array([words.take(codes % len(words))])


def as_numbers(column: pd.Series) -> pd.Series:
    """A column that must hold numbers, read by its own look."""
    table = Table(column.to_frame(str(column.name)))
    return numbers_in(table, str(column.name), None).rename(column.name)


def numbers_in(table: Table, name: str, notation: Notation | None) -> pd.Series:
    """A column's numbers by a model's notation. With none, 65% is 65 and the column decides."""
    column, cells = table.frame[name], table.cells(name)
    if cells is None and (typed := typed_numbers(column)) is not None:
        if notation and notation.unit == "%":
            _refuse_other_scale(table, name, typed.to_numpy(float, na_value=np.nan), notation)
        return typed
    cells = as_text(column) if cells is None else cells
    if notation is None:
        own = (table.notations or {}).get(name) or parse_column(cells, name, None, None)[1]
        notation = own or Notation()
        notation = replace(notation, unit=notation.unit.strip("%"), span=Notation.span)
    return pd.Series(_read(table, name, cells, notation), column.index, name=name)


def labels_in(table: Table, name: str, known: Sequence) -> pd.Series:
    """A column's labels as spelt, of which the `known` are never taken for missing values."""
    column, cells = table.frame[name], table.cells(name)
    if cells is None and infer_dtype(column) != "string":
        return column
    are_numbers = all(not isinstance(label, str) or label[-1:].isdigit() for label in known)
    labels = categories(
        as_text(column) if cells is None else cells, known, NO_NUMBER if are_numbers else NO_VALUE
    )
    return pd.Series(labels, column.index, name=name)


def _read(table: Table, name: str, cells: pa.ChunkedArray, notation: Notation) -> NDArray:
    is_sure = notation.mark in notation.seen or notation.span[0] <= FAR
    if is_sure and not notation.hexadecimal and notation.unit != "%":
        with suppress(pa.ArrowInvalid):
            return plain_numbers(cells, notation.mark)
    distinct, index = distinct_cells(cells)
    distinct = unwrapped(distinct, notation.before, notation.after)
    parts = take_apart(distinct)
    values = read_numbers(distinct, parts, notation)
    values[matches(distinct, "(?i)^true$")], values[matches(distinct, "(?i)^false$")] = 1, 0
    if (wrong := (np.isnan(values) & np.asarray(distinct.is_valid()))[index]).any():
        row, affix = int(wrong.argmax()), notation.unit or notation.prefix
        raise InputError(
            f"column {name!r} must hold numbers{f' with {affix!r}' * bool(affix)}, but "
            f"{table.place(row)} has {cells[row].as_py()!r}; correct it, or leave the cell empty"
        )
    if notation.unit in ("", "%") and not notation.hexadecimal:
        unlike = np.where(parts.unit != notation.unit, values, 0)
        _refuse_other_scale(table, name, unlike[index], notation)
    return values[index]


def _refuse_other_scale(table: Table, name: str, values: NDArray, notation: Notation) -> None:
    if (far := np.isfinite(values) & (np.abs(values) > FAR * max(notation.span[1], 0.1))).any():
        row = int(far.argmax())
        had = "percentages, and 1 is 100%" if notation.unit else "plain numbers"
        raise InputError(
            f"{table.place(row)} of column {name!r} reads as {values[row]:g}, but in training it "
            f"had {had}, up to {notation.span[1]:g}; write it as the training data did"
        )
