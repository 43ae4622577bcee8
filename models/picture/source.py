"""How a model finds its pictures and their labels in a table."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.picture.planes import Planes

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Source:
    target: str | None = None

    def pictures(self, table: "Table", planes: Planes) -> NDArray[np.uint8]:
        """A row of bytes for each picture."""
        frame = table.frame.drop(columns=table.target) if table.target else table.frame
        return np.ascontiguousarray(frame.to_numpy(np.uint8))

    def truth(self, table: "Table", classes: tuple[Any, ...]) -> NDArray:
        """The index of each row's label among `classes`, or -1 where the row has none."""
        from gatewood.models.data.columns import match_labels

        return match_labels(table.frame[table.target], classes)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(**content)
