"""Choosing each column's fields."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.encoding.fields import CategoryField, Field
from gatewood.models.encoding.ranges import numeric_fields

MOST_CATEGORIES = 255
SAMPLED_ROWS, ROWS_OF_EACH_STRATUM = 20_000, 100
"""Ranges come from this many rows, this many more of a rare answer, and each column's extremes."""


def choose_fields(features: pd.DataFrame, strata: NDArray | None = None) -> list[Field]:
    """Fields, at their full width, for each column that varies. `strata` stand for the answers."""
    fields: list[Field] = []
    strata = np.zeros(len(features), np.intp) if strata is None else strata
    sample = _sample(strata)
    sampled_strata = strata[sample]
    for name, column in features.items():
        if not is_numeric_dtype(column):
            if column.nunique(dropna=False) > 1:
                fields.append(_category_field(str(name), column))
            continue
        # A matrix's column lies scattered in memory, so it is gathered once, before any test.
        kind = column.dtype if isinstance(column.dtype, np.dtype) else float
        values, answers = np.ascontiguousarray(column.array, kind), strata
        has_missing = bool(np.isnan(values).any())
        if len(sample) < len(values):
            seen = values.take(sample)
            rows = _beyond(seen, values)
            values, answers = np.append(seen, values[rows]), np.append(sampled_strata, strata[rows])
        values = values.astype(float, copy=False)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if low < high or (has_missing and low == high):
            fields += numeric_fields(str(name), values, answers, has_missing)
    return fields


def _sample(strata: NDArray) -> NDArray[np.intp]:
    if len(strata) <= SAMPLED_ROWS:
        return np.arange(len(strata))
    # Evenly spaced rows would see only some values of a column that repeats, such as the hour.
    order = pd.Series(np.random.default_rng(0).permutation(len(strata)))
    firsts = order.groupby(strata[order]).head(ROWS_OF_EACH_STRATUM)
    return np.union1d(order[:SAMPLED_ROWS], firsts)


def _beyond(seen: NDArray, values: NDArray) -> NDArray[np.intp]:
    """The few rows whose values lie beyond all the finite ones that a sample has seen."""
    seen = seen[np.isfinite(seen)]
    beyond = (values < seen.min()) | (values > seen.max()) if len(seen) else ~np.isnan(values)
    return np.flatnonzero(beyond)[:SAMPLED_ROWS]


def _category_field(name: str, column: pd.Series) -> CategoryField:
    """Categories in order of frequency. Rare ones share the last code with missing values."""
    counts = column.value_counts()
    ranked = sorted(
        zip(counts.index.tolist(), counts.tolist(), strict=True),
        key=lambda pair: (-pair[1], str(pair[0])),
    )
    categories = [plain(category) for category, count in ranked if count][:MOST_CATEGORIES]
    others = column.isna().any() or len(categories) == MOST_CATEGORIES
    width = max(1, (len(categories) - 1 + int(others)).bit_length())
    return CategoryField(name, width, tuple(categories), len(categories) if others else 0)


def plain(value: Any) -> Any:
    """A label or category as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
