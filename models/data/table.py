"""The form that all data takes, whatever file or array it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL.Image import Image

from gatewood.models.data.notation import Notation
from gatewood.models.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 70_000
MAX_CELLS = 1_000_000_000
PICTURE_KIND = "picture"
"""This kind of model takes pictures whole, where the others take a column for each pixel."""
SIGNAL_KIND = "signal"
"""This kind takes recordings whole."""
STAMP = "time"
"""The column of the times that a serial monitor puts before each line."""


class Spelling(NamedTuple):
    """The text behind a table, for a model to read in its own way, by the frame's index."""

    cells: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    frame: pd.DataFrame
    """The values as first read. Where the user has changed them since, the text is out of date."""


class Levels(NamedTuple):
    """Pictures of more than 8 bits as their files hold them, and the levels of black and white."""

    pixels: np.ndarray
    ends: tuple[float, float]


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
    groups: np.ndarray | None = None
    """The person or recording behind each row, where the source or the caller gives it."""
    files: np.ndarray | None = None
    """The path of each row's picture within its folder."""
    originals: np.ndarray | None = None
    """Each row's picture, where the frame does not hold all of it: its pixels, or its file."""
    decoded: dict[tuple, np.ndarray] = field(default_factory=dict)
    """The pixels of those files, for each way in which they have been read."""
    deep: Levels | None = None
    spelling: Spelling | None = None
    notations: dict[str, Notation] | None = None
    """How the columns of numbers were read."""
    is_settled: bool = False
    """Whether training has chosen how every column is read."""
    is_sparse: bool = False
    """Whether the source leaves out zeros, so that a column which it lacks is all zero."""
    task: str | None = None
    """What the target was taken for in the table that this is a part of."""

    @property
    def levels(self) -> tuple[float, float] | None:
        return self.deep.ends if self.deep else None

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, rows: np.ndarray) -> Self:
        """The table of the rows with these indices."""
        arrays = {"groups": self.groups, "files": self.files, "originals": self.originals}
        parts: dict[str, Any] = {name: a[rows] for name, a in arrays.items() if a is not None}
        decoded = {way: pixels[rows] for way, pixels in self.decoded.items()}
        deep = self.deep and self.deep._replace(pixels=self.deep.pixels[rows])
        return replace(self, frame=self.frame.iloc[rows], decoded=decoded, deep=deep, **parts)

    def cells(self, name: str) -> pa.ChunkedArray | None:
        """A column as its file spelt it, if that is known."""
        if self.spelling is None or name not in self.spelling.cells:
            return None
        column, first = self.frame[name], self.spelling.frame[name]
        if column.index.equals(first.index):
            return self.spelling.cells[name] if column.equals(first) else None
        rows = first.index.get_indexer(column.index)
        return self.spelling.cells[name].take(rows) if column.equals(first.iloc[rows]) else None

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        if self.spelling and (index := self.frame.index[row]) in self.spelling.frame.index:
            return f"line {self.spelling.lines[index]}"
        return f"row {row + 1}"

    def with_target(self, values: Any, name: Any = None) -> "Table":
        """The table with a last column that is set apart as the target: `name` if free, or `y`."""
        if len(values) != len(self):
            raise InputError(f"there are {len(self):,} rows but {len(values):,} labels")
        if not isinstance(name, str) or name in self.frame:
            name = distinct_names([*self.frame.columns, "y"])[-1]
        frame = self.frame.copy(deep=False)
        frame[name] = values
        return replace(self, frame=frame, target=name)


def check_size(rows: int, columns: int, is_whole: bool = False) -> None:
    """Refuse a table past the limits. Readers call this before they load its cells."""
    for count, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (0 if is_whole else columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"the data has more than {limit:,} {unit}; use a part of it")


def check_array(shape: Sequence[int], kind: str | None) -> None:
    if kind == SIGNAL_KIND:
        check_size(1, prod(shape), is_whole=True)
    else:
        check_size(prod(shape[:1]), prod(shape[1:]), kind == PICTURE_KIND and len(shape) > 2)


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def distinct_names(names: Iterable[Any]) -> list[str]:
    """Column names without stray space. A blank or repeated one takes its column's index."""
    taken: dict[str, None] = {}
    for index, given in enumerate(names):
        name = " ".join(str(given).split()) or f"unnamed_{index}"
        taken[f"{name}_{index}" if name in taken else name] = None
        if len(taken) <= index:
            raise InputError(f"several columns are named {name!r}; rename them")
    return list(taken)


def as_table(rows: Any, kind: str | None = None) -> Table:
    """A table from a DataFrame, a matrix or a stack of pictures, for a model of some `kind`."""
    if isinstance(rows, Table):
        return rows
    if kind == SIGNAL_KIND:
        # That module builds on this one.
        from gatewood.models.recordings.recording import as_recordings

        return as_recordings(rows)
    if kind == PICTURE_KIND and _are_photos(rows):
        return _whole(np.fromiter(rows, object))
    if isinstance(rows, pd.DataFrame):
        check_size(*rows.shape)
        named = any(isinstance(name, str) for name in rows.columns)
        names = distinct_names(rows.columns) if named else default_names(rows.shape[1])
        return Table(rows.set_axis(names, axis=1), named)
    array = np.asarray(rows)
    if array.dtype.kind == "U":
        # NumPy has turned any numbers in mixed rows into text.
        array = np.asarray(rows, dtype=object)
    if array.ndim == 0 or array.size == 0:
        raise InputError("the data has no rows; give a table, a matrix or a stack of pictures")
    check_array(array.shape, kind)
    if kind == PICTURE_KIND and array.ndim > 2:
        return _whole(array)
    matrix = array.reshape(len(array), -1)
    frame = pd.DataFrame(matrix, columns=default_names(matrix.shape[1]), copy=False)
    grey_pictures = array.ndim >= 3 and array.shape[3:] in [(), (1,)]
    shape = (array.shape[1], array.shape[2]) if grey_pictures else None
    originals = array if array.ndim > 2 and not shape else None
    return Table(frame.infer_objects(), named=False, picture_shape=shape, originals=originals)


def _whole(originals: np.ndarray) -> Table:
    return Table(pd.DataFrame(index=range(len(originals))), named=False, originals=originals)


def _are_photos(rows: Any) -> bool:
    """Whether these are files, Pillow's images or arrays of several sizes, which make no stack."""
    if not isinstance(rows, list | tuple | pd.Series | np.ndarray) or not getattr(rows, "ndim", 1):
        return False
    if isinstance(first := next(iter(rows), 0), str | PathLike | Image):
        return True
    return np.ndim(first) > 1 and any(np.shape(row) != np.shape(first) for row in rows)
