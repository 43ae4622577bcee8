"""From tables and pictures to patterns and cues."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import match_columns, split_target
from gatewood.models.data.table import Table
from gatewood.models.data.values import as_numbers
from gatewood.models.errors import InputError
from gatewood.models.hopfield.answers import Units
from gatewood.models.hopfield.grids import as_grids, spelt_out
from gatewood.models.progress import log

MID_GREY = 127.5
"""Lighter pixels are high. In a cue, the two levels next to this one mean unknown."""


@dataclass(frozen=True)
class Patterns:
    units: Units
    levels: tuple[int, int]
    """How the data wrote low and high."""
    columns: tuple[str, ...] | None
    picture_shape: tuple[int, int] | None


def read_patterns(table: Table) -> Patterns:
    table = as_grids(spelt_out(_without_labels(table)))
    values = as_matrix(table.frame)
    if (blank := np.isnan(values)).any():
        row = blank.any(axis=1).argmax()
        raise InputError(
            f"the patterns differ in size or have blanks: row {row + 1} has "
            f"{np.sum(~blank[row]):,} of {values.shape[1]:,} values; fill it in, since only a cue "
            "may have unknown units"
        )
    if _is_grey(table, values):
        if ((values > 0) & (values < 255)).any():
            log.info("The pictures are not binary: levels from 128 up become white, others black.")
        units, levels = 2 * (values > MID_GREY).astype(np.int8) - 1, (0, 255)
    else:
        units, levels = _binary(values, table.frame), (-1 if values.min() < 0 else 0, 1)
    columns = tuple(table.frame.columns) if table.named else None
    return Patterns(units, levels, columns, table.picture_shape)


def read_cues(
    table: Table, units: int, columns: tuple[str, ...] | None, shape: tuple[int, int] | None
) -> Units:
    table = spelt_out(_without_labels(table))
    if table.frame.shape[1] != units:
        table = as_grids(table, units)
    frame = table.frame
    if shape and table.picture_shape and shape != table.picture_shape:
        raise InputError(
            f"the cues are {table.picture_shape[1]} by {table.picture_shape[0]} pixels, but the "
            f"stored pictures are {shape[1]} by {shape[0]}; give cues of that size"
        )
    if columns and table.named:
        frame, _ = match_columns(table, columns, True, None, None)
    if frame.shape[1] != units:
        raise InputError(
            f"a cue has {frame.shape[1]:,} values, but the memory has {units:,} units; "
            "give one value for each, with a blank or NaN where it is unknown"
        )
    values = as_matrix(frame)
    if _is_grey(table, values):
        return (values > MID_GREY + 0.5).astype(np.int8) - (values < MID_GREY - 0.5)
    return _binary(values, frame)


def _without_labels(table: Table) -> Table:
    return split_target(table, None)[0] if table.target else table


def as_matrix(frame: pd.DataFrame) -> NDArray:
    values = frame.to_numpy()
    if values.dtype.kind in "biuf":
        return values
    return np.column_stack([as_numbers(column).astype(float) for _, column in frame.items()])


def _is_grey(table: Table, values: NDArray) -> bool:
    in_range = table.picture_shape and not ((values < 0) | (values > 255)).any()
    return bool(in_range and (values >= MID_GREY - 0.5).any())


def _binary(values: NDArray, frame: pd.DataFrame) -> Units:
    high, zero, minus = values == 1, values == 0, values == -1
    if (wrong := ~(high | zero | minus | np.isnan(values))).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"the values are not binary: row {row + 1} has {values[row, column]:g} in the column "
            f"{frame.columns[column]!r}; every column is a unit, so use 0 and 1, or -1 and 1"
        )
    if zero.any() and minus.any():
        raise InputError(
            "the values are not binary: they include both 0 and -1; use 0 and 1, or -1 and 1, "
            "and a blank or NaN for an unknown unit of a cue"
        )
    return high.view(np.int8) - (zero | minus).view(np.int8)
