"""From a path to a table."""

from pathlib import Path

import pandas as pd

from gatewood.models.data.arrays import npz_has_test_part, read_npz
from gatewood.models.data.pictures import read_pictures
from gatewood.models.data.table import Table, as_table


def read_table(path: Path | str, part: str = "test") -> Table:
    """The table at `path`. Of a file that has both, `part` picks the "train" or "test" rows."""
    path = Path(path)
    if path.is_dir():
        return read_pictures(path)
    if path.suffix == ".npz":
        return read_npz(path, part)
    return as_table(pd.read_csv(path))


def read_test_part(path: Path | str) -> Table | None:
    """The labelled test rows that a file keeps beside its training rows, if it has any."""
    path = Path(path)
    return read_table(path) if path.suffix == ".npz" and npz_has_test_part(path) else None
