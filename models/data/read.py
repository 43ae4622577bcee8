"""From a path to a table, whatever kind of file or folder it names."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from gatewood.models.data import arrays
from gatewood.models.data.columns import without_empty_end
from gatewood.models.data.pictures import PICTURE_SUFFIXES, picture_files, read_pictures
from gatewood.models.data.table import Table, as_table, check_size
from gatewood.models.data.text import read_text
from gatewood.models.data.workbook import WORKBOOK_SUFFIXES, read_workbook, split_sheet
from gatewood.models.errors import InputError

_PART_NAMES = {"train": "train(ing|-images.*)?", "test": "test(ing)?|(test|t10k)-images.*"}
_SOUND_SUFFIXES = {".flac", ".mp3", ".ogg", ".wav"}
_TAKE_SUFFIXES = {".cbor", ".csv", ".json", ".ts", ".tsv", ".txt", *_SOUND_SUFFIXES}
_DAMAGE = (BadZipFile, EOFError, KeyError, CalamineError, ValueError, pa.ArrowException, zlib.error)


def read_table(path: Path | str, part: str = "test", kind: str | None = None) -> Table:
    """The table at `path`, for a model of some `kind`, and for training if `part` is "train".

    Of a file or folder that has both training and test rows, `part` picks which are read.
    """
    path = Path(path)
    with _explained(path):
        table = _read(path, part, kind)
        if table.frame.empty and table.originals is None:
            raise InputError("the file holds no data")
        # A lone line of words may be a row to predict, but is nothing to train on.
        is_lone_line = len(table) == 1 and not table.named and table.originals is None
        if part == "train" and is_lone_line and table.frame.select_dtypes("number").empty:
            raise InputError("the file has a header but no rows")
    # Elsewhere a last column that is empty may be a real one, whose values are all unknown.
    return table if table.named or part != "train" else without_empty_end(table)


def read_test_part(path: Path | str, kind: str | None = None) -> Table | None:
    """The labelled test rows that a file keeps beside its training rows, if it has any."""
    path = Path(path)
    with _explained(path):
        is_npz = path.suffix.lower() == ".npz"
        has_part = arrays.npz_has_test_part(path) if is_npz else bool(_parts(path))
    table = read_table(path, kind=kind) if has_part else None
    return table if table is not None and table.target else None


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn whatever a library makes of a bad file into a message that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeError as error:
        raise InputError(f"{path} mixes encodings; save it again as UTF-8") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory; use a part of it") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not what its name says ({error}); save or copy it again"
        ) from error


def _parts(path: Path) -> dict[str, Path]:
    """The training and test data in a folder that has both, as subfolders or IDX files."""
    entries = sorted(path.iterdir()) if path.is_dir() else []
    parts = {
        part: entry
        for part, pattern in _PART_NAMES.items()
        for entry in entries
        if re.fullmatch(pattern, entry.name.lower())
    }
    return parts if len(parts) == len(_PART_NAMES) else {}


def _read(path: Path, part: str, kind: str | None) -> Table:
    path, sheet = split_sheet(_parts(path).get(part, path))
    suffix = path.suffix.lower()
    if path.is_fifo():
        return _read_pipe(path, part, kind)
    _refuse_recordings(path)
    if path.is_dir() or suffix in PICTURE_SUFFIXES:
        return read_pictures(path, kind)
    if suffix == ".npz":
        return arrays.read_npz(path, part, kind)
    if suffix == ".npy":
        return arrays.read_npy(path, part == "train", kind)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, sheet, part == "train")
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    return arrays.read_idx(path, kind) if arrays.is_idx(path) else read_text(path, part == "train")


def _refuse_recordings(path: Path) -> None:
    suffix = path.suffix.lower()
    if path.is_dir() and not picture_files(path):
        takes = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in _TAKE_SUFFIXES]
        if takes:
            raise InputError(
                f"the folder holds recordings or tables, such as {takes[0].name}, and only a "
                "folder of pictures can be read; name one file with a row for each example"
            )
    elif suffix in (".cbor", ".json", ".jsonl", ".ts", *_SOUND_SUFFIXES) and path.is_file():
        raise InputError(
            f"recordings{', and JSON of any kind,' * ('json' in suffix)} cannot be read; "
            "give a table, such as a CSV file, with a row for each example"
        )


def _read_pipe(path: Path, part: str, kind: str | None) -> Table:
    # The readers go over a file more than once.
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with path.open("rb") as source, copy.open("wb") as destination:
            copyfileobj(source, destination)
        return _read(copy, part, kind)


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
