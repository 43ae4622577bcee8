"""The encoder: from a table's rows to input words, and from its target to the true answers."""

from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from gatewood.models.encoding.fields import Field, field_from_json

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Encoder:
    fields: tuple[Field, ...]
    """In the order of the input word, from its lowest bit."""
    columns: tuple[str, ...]
    """Every feature of the training table, read or not, to match a table with no header."""
    identifiers: tuple[str, ...] = ()
    """The columns that only named the training rows, which a table with a header may lack."""
    named: bool = True
    target: str | None = None
    target_position: int | None = None

    @property
    def widths(self) -> list[int]:
        return [field.width for field in self.fields]

    def codes(self, rows: Any) -> NDArray:
        """One row for each field, one column for each row of a table, DataFrame or array."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.encoding.quantising import encode_rows

        return encode_rows(self, rows)

    def truth(self, table: "Table", classes: tuple[Any, ...]) -> NDArray:
        """The index of each row's label among `classes`, or -1 where the row has none.

        With no classes, it is each row's quantity, or NaN.
        """
        from gatewood.models.encoding.matching import encode_answers

        return encode_answers(self, table, classes)

    def layout(self) -> list[dict[str, Any]]:
        """Each field with the position of its lowest bit."""
        positions = accumulate(self.widths, initial=0)
        return [
            {"position": position} | asdict(field)
            for field, position in zip(self.fields, positions, strict=False)
        ]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields = tuple(map(field_from_json, content["fields"]))
        names = {key: tuple(content[key]) for key in ("columns", "identifiers")}
        entries: dict[str, Any] = content | names | {"fields": fields}
        return cls(**entries)
