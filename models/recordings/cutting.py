"""From recordings to a table with a row for each window."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.data.table import Table
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.errors import InputError
from gatewood.models.recordings.source import Source

BATCH_SAMPLES = 1 << 21


@dataclass(frozen=True)
class Windows:
    table: Table
    source: Source

    def integers(self) -> NDArray:
        rows = self.table.originals
        assert rows is not None
        return np.ascontiguousarray(rows)

    def batches(self) -> Iterator[NDArray]:
        rows = self.integers()
        size = max(1, BATCH_SAMPLES // rows[0].size)
        return (rows[first : first + size] for first in range(0, len(rows), size))

    def truth(self, classes: tuple[Any, ...]) -> NDArray:
        labels = replace(self.table, named=True)
        return Encoder(fields=(), columns=(), target="y").truth(labels, classes)


def cut(table: Table, source: Source) -> Windows:
    rows = table.originals
    if rows is None or rows.shape[1:] != (source.window, len(source.words)):
        raise InputError("the data is not an array of the model's windows")
    return Windows(table, source)
