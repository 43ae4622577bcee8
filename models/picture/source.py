"""What training settled about reading its data, so that new pictures are read the same way."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.encoder import Encoder
from gatewood.models.picture.levels import BYTES, Levels

if TYPE_CHECKING:
    from gatewood.models.data.table import Table

Shape = tuple[int, int, int]
"""Height, width and bands."""


@dataclass(frozen=True, kw_only=True)
class Source:
    levels: Levels = BYTES
    scales: bool = False
    """Whether a picture of another size is scaled to the model's. If not, it is refused."""
    by_band: bool = False
    """Whether a flat row has all of its red first, then its green and then its blue."""
    table: Encoder | None = None
    """Which columns were pixels and which the label, if training had to tell. It has no fields."""

    def pictures(self, table: "Table", shape: Shape) -> NDArray[np.uint8]:
        """By picture, line, column and band."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.picture.reading import read_pictures

        return read_pictures(self, table, shape)

    def truth(self, table: "Table", shape: Shape, classes: tuple[Any, ...]) -> NDArray:
        """The index of each row's label among `classes`, or -1 where the row has none."""
        from gatewood.models.picture.reading import read_truth

        return read_truth(self, table, shape, classes)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"table": self.table and self.table.to_json()}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        table = content["table"] and Encoder.from_json(content["table"])
        entries: dict[str, Any] = content | {"levels": tuple(content["levels"]), "table": table}
        return cls(**entries)
