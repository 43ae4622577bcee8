"""From a path to a table, whatever kind of file or folder it names."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from gatewood.models.data import arrays
from gatewood.models.data.columns import without_empty_end
from gatewood.models.data.damage import explained
from gatewood.models.data.pictures import PICTURE_SUFFIXES, picture_files, read_pictures
from gatewood.models.data.table import SIGNAL_KIND, Table, as_table, check_size
from gatewood.models.data.text import read_text
from gatewood.models.data.workbook import WORKBOOK_SUFFIXES, read_workbook, split_sheet
from gatewood.models.errors import InputError
from gatewood.models.recordings.files import OWN_SUFFIXES, SUFFIXES, paired_parts, read_recordings

_PART_NAMES = {"train": "train(ing|-images.*)?", "test": "test(ing)?|(test|t10k)-images.*"}
_FOR_SIGNALS = "For recordings, use `train signal` or `--kind signal`"


def read_table(
    path: Path | str, part: str = "test", kind: str | None = None, ignore: Collection[str] = ()
) -> Table:
    """The table at `path`, for a model of some `kind`, and for training if `part` is "train".

    Of a file or folder that has both training and test rows, `part` picks which are read. Columns
    that training will `ignore` may hold anything.
    """
    path = Path(path)
    with explained(path):
        return _read(_parts(path, kind).get(part, path), part, kind, ignore)


def read_test_part(path: Path | str, kind: str | None = None) -> Table | None:
    """The labelled test rows that a file keeps beside its training rows, if it has any."""
    path, is_signal = Path(path), kind == SIGNAL_KIND
    with explained(path):
        is_npz = path.suffix.lower() == ".npz"
        has_part = arrays.npz_has_test_part(path) if is_npz else bool(_parts(path, kind))
        beside = paired_parts(path) if is_signal and path.is_file() else {}
    table = read_table(beside.get("test", path), kind=kind) if has_part or beside else None
    # Only a model can tell where recordings have their labels.
    return table if table is not None and (table.target or is_signal) else None


def read_training_part(path: Path | str, kind: str | None = None) -> Table:
    """The rows that a model has learned from. It, and not the reader, judges their cells."""
    path = Path(path)
    with explained(path):
        part = "train" if path.suffix.lower() == ".npz" else "test"
        return _read(_parts(path, kind).get("train", path), part, kind, ())


def _parts(path: Path, kind: str | None) -> dict[str, Path]:
    """The training and test data in a folder that has both, as subfolders or files."""
    if not path.is_dir():
        return {}
    parts = {
        part: entry
        for part, pattern in _PART_NAMES.items()
        for entry in sorted(path.iterdir())
        if re.fullmatch(pattern, entry.name.lower())
    }
    if len(parts) == len(_PART_NAMES):
        return parts
    return paired_parts(path) if kind == SIGNAL_KIND else {}


def _read(path: Path, part: str, kind: str | None, ignore: Collection[str]) -> Table:
    if path.is_fifo():
        # The readers go over a file more than once.
        with TemporaryDirectory() as folder:
            copy = Path(folder, path.name)
            with path.open("rb") as source, copy.open("wb") as destination:
                copyfileobj(source, destination)
            return _read(copy, part, kind, ignore)
    if kind == SIGNAL_KIND and path.suffix.lower() not in (".npy", ".npz"):
        return read_recordings(path, partial(_read, part=part, kind=None, ignore=ignore))
    table = _read_rows(path, part, kind, ignore)
    if table.frame.empty and table.originals is None:
        raise InputError("the file holds no data")
    # A lone line of words may be a row to predict, but is nothing to train on.
    is_lone_line = len(table) == 1 and not table.named and table.originals is None
    if part == "train" and is_lone_line and table.frame.select_dtypes("number").empty:
        raise InputError("the file has a header but no rows")
    # Elsewhere a last column that is empty may be a real one, whose values are all unknown.
    return table if table.named or part != "train" else without_empty_end(table)


def _read_rows(path: Path, part: str, kind: str | None, ignore: Collection[str]) -> Table:
    path, sheet = split_sheet(path)
    suffix, is_training = path.suffix.lower(), part == "train"
    _refuse_recordings(path)
    if path.is_dir() or suffix in PICTURE_SUFFIXES:
        return read_pictures(path, kind)
    if suffix == ".npz":
        return arrays.read_npz(path, part, kind)
    if suffix == ".npy":
        return arrays.read_npy(path, is_training, kind)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, sheet, is_training, ignore)
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    if arrays.is_idx(path):
        return arrays.read_idx(path, kind)
    return read_text(path, is_training, ignore)


def _refuse_recordings(path: Path) -> None:
    suffix = path.suffix.lower()
    if path.is_dir() and not picture_files(path):
        takes = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in SUFFIXES]
        if takes:
            raise InputError(
                f"the folder holds recordings or tables, such as {takes[0].name}; name one file "
                f"with a row for each example. {_FOR_SIGNALS}"
            )
    elif suffix in (".jsonl", *OWN_SUFFIXES) and path.is_file():
        raise InputError(
            f"recordings{', and JSON of any kind,' * ('json' in suffix)} are not tables; give a "
            f"file such as a CSV, with a row for each example. {_FOR_SIGNALS}"
        )


def _read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    with path.open("rb") as file:
        source = parquet.ParquetFile(file)
        check_size(source.metadata.num_rows, source.metadata.num_columns)
        # pandas stores an index that has no name as a column.
        names = [name for name in source.schema_arrow.names if not name.startswith("__index_level")]
        columns = {name: _typed_column(source.read([name])[0], name) for name in names}
    return as_table(pd.DataFrame(columns, copy=False))


def _typed_column(column: pa.ChunkedArray, name: str) -> pd.Series:
    if pa.types.is_nested(column.type):
        raise InputError(f"column {name!r} holds {column.type}; give each value its own column")
    if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.float64())
    if pa.types.is_dictionary(column.type) or pa.types.is_boolean(column.type):
        return column.to_pandas().astype("category")
    if pa.types.is_duration(column.type):
        return column.to_pandas().dt.total_seconds()
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return (column if is_number else column.cast(pa.string())).to_pandas()
