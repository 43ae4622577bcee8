"""Settling, once and for all, how each column of the training data is read."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype

from gatewood.models.data.cells import MOST_CODES, NO_NUMBER, categories, parse_column
from gatewood.models.data.columns import find_target
from gatewood.models.data.notation import Notation
from gatewood.models.data.table import Table
from gatewood.models.data.values import as_text, typed_numbers
from gatewood.models.encoding.answers import is_classes
from gatewood.models.progress import warn

CLASS_WORDS = ("none", "nil", "unknown")
"""Missing among quantities, but a class among numbered classes."""
SAMPLED_ROWS = 1000
ROWS_A_CLASS = 5


def settle(table: Table, target: str | None = None, task: str | None = None) -> Table:
    """The table with a numeric dtype for all numbers, labels as spelt, and its notations."""
    if table.is_settled:
        return table
    target = target and find_target(table, target)
    frame, notations = table.frame.copy(deep=False), dict(table.notations or {})
    for name, dtype in table.frame.dtypes.items():
        is_label = name == target and task == "classify"
        if not (is_numeric_dtype(dtype) or is_label or table.cells(name) is not None):
            frame[name], notation = _read(table, name, is_target=name == target)
            notations |= {name: notation} if notation else {}
    if target is not None and is_numeric_dtype(frame[target]):
        frame[target] = _answers(table, frame[target], notations.get(target), task)
    numeric = [name for name, dtype in frame.dtypes.items() if is_numeric_dtype(dtype)]
    sample = frame.iloc[:: -(-len(frame) // SAMPLED_ROWS) or 1][numeric]
    sizes = np.abs(sample.to_numpy(float, na_value=np.nan), order="F")
    # Pixels come from pictures and arrays, which have no spelling.
    measured = {
        name: _measured(notations.get(name), column, frame, name)
        for name, column in zip(numeric, sizes.T, strict=True)
        if not table.picture_shape or name == target
    }
    return replace(table, frame=frame, notations=measured, is_settled=True)


def _read(table: Table, name: str, is_target: bool) -> tuple[pd.Series, Notation | None]:
    """A column that a DataFrame or a Parquet file holds as something other than numbers."""
    column = table.frame[name]
    is_declared = column.dtype == "category"
    if is_declared and (is_target or _are_codes(column)):
        return column, None
    kind = infer_dtype(column.cat.categories if is_declared else column)
    if (typed := typed_numbers(column)) is not None:
        return typed, Notation(seen=".", unit="s") if kind.startswith("timedelta") else None
    if kind not in ("string", "bytes", "mixed", "mixed-integer"):
        return column, None
    values, notation = parse_column(as_text(column), name, ".", table.place)
    is_kept = notation is None and (kind != "string" or is_declared)
    return column if is_kept else pd.Series(values, column.index), notation


def _are_codes(column: pd.Series) -> bool:
    """Whole numbers that are declared to be categories are so, unless few of them recur."""
    codes = column.cat.categories.astype(str)
    return bool(codes.str.fullmatch(r"-?\d+(\.0)?").all()) and len(codes) <= max(
        MOST_CODES, len(column) / 2
    )


def _answers(
    table: Table, numbers: pd.Series, notation: Notation | None, task: str | None
) -> pd.Series:
    """A target of numbers, or of their spellings if they are classes that numbers would change."""
    name = str(numbers.name)
    cells = table.cells(name)
    if cells is None and notation and not is_numeric_dtype(table.frame[name]):
        cells = as_text(table.frame[name])
    if cells is None or task == "regress":
        return numbers
    spelt = pd.Series(categories(cells, (), set(NO_NUMBER) - set(CLASS_WORDS)), numbers.index)
    words = list(spelt.cat.categories)
    written = (numbers * 100).round(9) if notation and notation.unit == "%" else numbers
    is_few = len(words) <= min(MOST_CODES, len(numbers) / ROWS_A_CLASS)
    are_merged = spelt[numbers.notna()].nunique() > numbers.nunique()
    others = table.frame.drop(columns=name)
    is_whole = not (written.dropna() % 1).any()
    if not (is_classes(written, task, others) or (is_few and are_merged and not is_whole)):
        return numbers
    # Files that were joined may have both 1 and 1.0, which are one class.
    plain = r"(0|-?[1-9]\d*)(\.0+)?" if are_merged else r"0|-?[1-9]\d*"
    if all(re.fullmatch(plain, word) for word in words) and not (notation and notation.hexadecimal):
        return numbers
    for word in (word for word in words if word.lower() in CLASS_WORDS):
        warn(f"{word!r} in column {name!r} is read as a class, not as a missing value")
    return spelt


def _measured(
    notation: Notation | None, sizes: NDArray, frame: pd.DataFrame, name: str
) -> Notation:
    """The notation with the span of a sample of `sizes`."""
    if notation and notation.unit == "%":
        # Numbers far past this span are refused, so it must hold the rarest too.
        sizes = np.abs(frame[name].to_numpy(float))
    sizes = sizes[np.isfinite(sizes)]
    notation = notation or Notation(seen="." if (sizes > np.floor(sizes)).any() else "")
    if not sizes.size:
        return notation
    return replace(notation, span=(float(f"{sizes.min():.3g}"), float(f"{sizes.max():.3g}")))
