"""Recordings as they were read, before anything is known of the model's windows."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import SIGNAL_KIND, Table, as_table, check_array
from gatewood.models.errors import InputError

if TYPE_CHECKING:
    from gatewood.models.recordings.sound import Sound


@dataclass(frozen=True, eq=False)
class Recording:
    content: "Table | Sound | NDArray"
    """An array is by time and channel."""
    path: Path | None = None
    name: str = ""
    """The file's path within its folder."""
    rate: float | None = None
    label: Any = None
    """If the file, or an index beside it, gives the whole recording one."""
    is_row: bool = False
    """Whether it is one of an array's rows, or of a file's lines."""


@dataclass(frozen=True)
class Recordings(Table):
    """Its `originals` are an array of numbers, or a `Recording` for each row."""

    cuts: dict[Any, Any] = field(init=False, default_factory=dict)
    """Its windows, for each way in which it has been cut."""


def holding(originals: NDArray | list[Recording]) -> Recordings:
    items = np.fromiter(originals, object) if isinstance(originals, list) else originals
    return Recordings(pd.DataFrame(index=range(len(items))), named=False, originals=items)


def as_recordings(rows: Any) -> Recordings:
    """From an array, a DataFrame that is a log, or a list of arrays, DataFrames or files."""
    if isinstance(rows, pd.DataFrame | str | PathLike):
        rows = [rows]
    if isinstance(rows, list | tuple | pd.Series) or getattr(rows, "dtype", "") == np.dtype(object):
        if any(isinstance(row, pd.DataFrame | str | PathLike) for row in rows):
            return holding([_recording(row) for row in rows])
        rows = [numbers(row) for row in rows]
        if any(row.shape != rows[0].shape for row in rows):
            return holding([_recording(row) for row in rows])
    array = numbers(rows)
    if not array.size or not 1 <= array.ndim <= 3:
        raise InputError(
            f"an array of the shape {array.shape} holds no recordings; give numbers by row, time "
            "and channel, or a list of takes"
        )
    check_array(array.shape, SIGNAL_KIND)
    return holding(array)


def numbers(samples: Any) -> NDArray:
    try:
        array = np.asarray(samples)
        return array if array.dtype.kind in "biuf" else array.astype(float, casting=_casting(array))
    except (TypeError, ValueError) as error:
        raise InputError(f"a recording's samples must all be real numbers ({error})") from error


def by_time(samples: NDArray) -> NDArray:
    if samples.ndim not in (1, 2):
        raise InputError(f"a take has the shape {samples.shape}; give it by time and channel")
    return samples[:, None] if samples.ndim == 1 else samples


def _casting(array: NDArray) -> Any:
    """Complex numbers would lose a half in silence."""
    return "safe" if array.dtype.kind == "c" else "unsafe"


def _recording(item: Any) -> Recording:
    if isinstance(item, pd.DataFrame):
        return Recording(as_table(item))
    if not isinstance(item, str | PathLike):
        return Recording(by_time(numbers(item)), is_row=True)
    from gatewood.models.data.read import read_table

    found = read_table(Path(item), kind=SIGNAL_KIND).originals
    assert found is not None
    if found.dtype != object and found.ndim <= 2:
        return Recording(by_time(found))
    if len(found) > 1 or found.dtype != object:
        raise InputError(f"{item} holds several recordings; name a file for each")
    return found[0]
