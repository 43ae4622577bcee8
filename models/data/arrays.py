"""Tables from files of arrays: NumPy's .npz and .npy, and IDX."""

import gzip
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from gatewood.models.data.block import parse_table
from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table, as_table, check_array, distinct_names
from gatewood.models.errors import InputError

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_npz(path: Path, part: str, kind: str | None) -> Table:
    """The rows of `part`, or the only rows that the file has."""
    with ZipFile(path) as archive:
        keys = _array_names(archive)
        suffixes = [
            suffix for suffix in (f"_{part}", "", "_train", "_test") if f"x{suffix}" in keys
        ]
        if not suffixes:
            raise InputError(
                f"no array is named x, x_train or x_test; it holds {listed(list(keys))}"
            )

        def load(name: str) -> Any:
            if name not in keys:
                return None
            with archive.open(keys[name]) as file:
                return _read_array(file, name, kind)

        table = _table(load(f"x{suffixes[0]}"), part == "train", kind, load("feature_names"))
        if (marks := load("categorical")) is not None:
            table = _mark_categories(table, marks)
        if (labels := load(f"y{suffixes[0]}")) is not None:
            table = table.with_target(_labels(labels, are_classes="classes" in keys))
        groups = load(f"groups{suffixes[0]}")
        if groups is not None and groups.shape not in [(len(table),), (len(table), 1)]:
            raise InputError(f"there are {len(table):,} rows but {groups.size:,} groups")
        return table if groups is None else replace(table, groups=groups.ravel())


def npz_has_test_part(path: Path) -> bool:
    with ZipFile(path) as archive:
        keys = _array_names(archive).keys()
    return {"x_test", "y_test"} <= keys and not keys.isdisjoint({"x", "x_train"})


def read_npy(path: Path, is_training: bool, kind: str | None) -> Table:
    with path.open("rb") as file:
        return _table(_read_array(file, "the array", kind), is_training, kind)


def open_data(path: Path, mode: str, **options: Any) -> Any:
    """Open a file that may be gzipped."""
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **options)


def is_idx(path: Path) -> bool:
    with open_data(path, "rb") as file:
        start = file.read(4)
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and start[3] > 0


def read_idx(path: Path, kind: str | None) -> Table:
    """The items of an IDX file, with the labels that lie beside it under MNIST's names."""
    items = _read_idx_array(path, kind)
    if items.ndim == 1:
        raise InputError("this IDX file holds only labels; name the file of images beside it")
    table = as_table(items, kind)
    name = re.sub(r"images(.idx)\d", r"labels\g<1>1", path.name).replace("images", "labels")
    plain = name.removesuffix(".gz")
    for labels in (path.with_name(plain), path.with_name(f"{plain}.gz")):
        if name != path.name and labels.is_file():
            return table.with_target(_labels(_read_idx_array(labels), are_classes=True))
    return table


def _table(
    array: NDArray, is_training: bool, kind: str | None, names: NDArray | None = None
) -> Table:
    """An array of strings is how NumPy holds mixed rows, so its cells are read as a text file's."""
    if (table := as_table(array, kind)).frame.empty:
        return table
    table = table if names is None else _name_columns(table, names)
    if array.dtype.kind != "U":
        return table
    columns = [pa.chunked_array([cells.tolist()]) for _, cells in table.frame.items()]
    rows = np.arange(len(table)) + 1
    return parse_table(list(table.frame.columns), columns, rows, ".", is_training, table.named)


def _read_idx_array(path: Path, kind: str | None = None) -> NDArray:
    if not is_idx(path):
        raise InputError(f"{path.name} is not an IDX file")
    with open_data(path, "rb") as file:
        start = file.read(4)
        shape = np.frombuffer(file.read(4 * start[3]), ">u4", count=start[3]).tolist()
        check_array(shape, kind)
        items = np.empty(shape, IDX_TYPES[start[2]])
        # Reading to the end makes gzip test its checksum.
        if file.readinto(items) != items.nbytes or file.read(1):
            raise InputError(f"{path.name} does not hold the {shape[0]:,} items that it declares")
    return _native(items)


def _array_names(archive: ZipFile) -> dict[str, str]:
    """The member that holds each array, by the array's name in lower case."""
    return {member.lower().removesuffix(".npy"): member for member in archive.namelist()}


def _read_array(file: Any, name: str, kind: str | None) -> NDArray:
    """An array in NumPy's format, checked by its header before any of it is loaded."""
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    if dtype.kind not in "biufSU":
        raise InputError(
            f"{name} has the type {dtype}, and only numbers and strings are loaded, never "
            "pickles; save it after .astype(float) or .astype(str)"
        )
    check_array(shape, kind)
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    return np.char.decode(array, "utf-8") if dtype.kind == "S" else _native(array)


def _native(array: NDArray) -> NDArray:
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _name_columns(table: Table, names: NDArray) -> Table:
    count = table.frame.shape[1]
    if names.size != count:
        raise InputError(f"feature_names has {names.size:,} names for {count:,} columns")
    frame = table.frame.set_axis(distinct_names(names.ravel().tolist()), axis=1)
    return replace(table, frame=frame, named=True)


def _mark_categories(table: Table, marks: NDArray) -> Table:
    frame = table.frame.copy(deep=False)
    is_mask = marks.shape == frame.columns.shape and np.isin(marks, (0, 1)).all()
    if not is_mask and (marks.dtype == bool or not np.isin(marks, range(frame.shape[1])).all()):
        raise InputError(
            f"categorical must hold a truth value for each of the {frame.shape[1]:,} columns, "
            "or the indices of columns"
        )
    for name in frame.columns[marks.astype(bool if is_mask else int).ravel()]:
        frame[name] = _categories(frame[name].to_numpy())
    return replace(table, frame=frame)


def _labels(labels: NDArray, are_classes: bool) -> Any:
    if labels.ndim == 0 or labels.size != len(labels):
        raise InputError(
            f"the labels have the shape {labels.shape}, but a row takes one label; "
            "for one-hot labels, save y.argmax(axis=1)"
        )
    return _categories(labels.ravel()) if are_classes else labels.ravel()


def _categories(codes: NDArray) -> pd.Categorical:
    """Categories that are whole numbers, if they were floats only to make room for NaN."""
    column = pd.Categorical(codes)
    if codes.dtype.kind == "f" and all(code.is_integer() for code in column.categories.tolist()):
        return column.rename_categories(int)
    return column
