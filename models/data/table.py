"""The form that all data takes, whatever file or array it came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Table:
    """Rows of data, the target's column among them if there is one.

    A column of numbers has a numeric dtype, and any other holds categories. Missing is NaN.
    Column names are distinct strings: x0, x1 and so on where the source gave none.
    """

    frame: pd.DataFrame
    named: bool = True
    """Whether the source named its columns. If not, they are matched by position."""
    target: str | None = None
    """The column that the source itself sets apart as the target, such as `y` in an .npz."""
    picture_shape: tuple[int, int] | None = None
    """Height and width, where each row is a picture."""

    def __len__(self) -> int:
        return len(self.frame)


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def as_table(rows: Any) -> Table:
    """A table from a DataFrame, a matrix or a stack of pictures."""
    if isinstance(rows, Table):
        return rows
    if isinstance(rows, pd.DataFrame):
        named = all(isinstance(name, str) for name in rows.columns)
        return Table(rows if named else rows.set_axis(default_names(rows.shape[1]), axis=1), named)
    array = np.asarray(rows)
    matrix = array.reshape(len(array), -1)
    frame = pd.DataFrame(matrix, columns=default_names(matrix.shape[1]), copy=False)
    shape = (array.shape[1], array.shape[2]) if array.ndim == 3 else None
    return Table(frame.infer_objects(), named=False, picture_shape=shape)
