"""Choosing each column's field from its values alone."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.encoding.fields import CategoryField, Field
from gatewood.models.encoding.ranges import numeric_field

MOST_CATEGORIES = 255
SAMPLED_ROWS = 20_000
"""Ranges come from this many rows."""
_IDENTIFIER_NAME = re.compile(
    r"(?i:index|row( ?(no|num|number))?|no\.?|nr\.?|#|unnamed:? 0|(.*[ .-])?id|id[ .-].*)"
    r"|.*[a-z]I[dD]"
)


def choose_fields(features: pd.DataFrame) -> list[Field]:
    """A field, at its full width, for each column that varies."""
    fields: list[Field] = []
    # Evenly spaced rows would see only some values of a column that repeats, such as the hour.
    is_sampled = len(features) > SAMPLED_ROWS
    sample = features.sample(SAMPLED_ROWS, random_state=0) if is_sampled else features
    for name, column in sample.items():
        if not is_numeric_dtype(column):
            if features[name].nunique(dropna=False) > 1:
                fields.append(_category_field(str(name), features[name]))
            continue
        values = _floats(column)
        if is_sampled and not _varies(values):
            values = _floats(features[name])
        has_missing = features[name].hasnans if is_sampled else bool(np.isnan(values).any())
        if _varies(values) or (has_missing and not np.isnan(values).all()):
            fields.append(numeric_field(str(name), values, has_missing))
    return fields


def _floats(column: pd.Series) -> NDArray[np.float64]:
    return np.ascontiguousarray(column.to_numpy(float))


def _varies(values: NDArray) -> bool:
    """Whether two values that are not missing differ."""
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def is_identifier(column: pd.Series) -> bool:
    """A row's number would leak the target of a sorted file, and say nothing of new rows."""
    is_named_so = _IDENTIFIER_NAME.fullmatch(str(column.name).replace("_", " "))
    if len(column) < (10 if is_named_so else 50):
        return False
    # The first rows settle most columns quickly.
    first = column.array[:500]
    if len(first.unique()) < 0.9 * len(first):
        return False
    if is_numeric_dtype(column) and (np.nan_to_num(first.to_numpy(float, na_value=0)) % 1).any():
        return False
    if column.nunique() < 0.9 * len(column):
        return False
    if not is_numeric_dtype(column):
        return True
    values = np.sort(column.dropna().to_numpy(float))
    if not (np.isfinite(values) & (values == values.round())).all():
        return False
    # Rows that were held out, or had no target, leave a few gaps in a count. One that starts
    # neither near zero nor very high may be of years, degrees or the like.
    is_count = (np.diff(values) == 1).mean() > 0.7 and (0 <= values[0] < 10 or values[0] >= 10_000)
    return bool(is_named_so or is_count)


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
