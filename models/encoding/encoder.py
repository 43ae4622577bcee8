"""The encoder: from a table's rows to input words, and from its target to the true answers."""

from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.data.notation import Notation
from gatewood.models.encoding.fields import Field, RawField, field_from_json
from gatewood.models.encoding.host import host_work
from gatewood.models.encoding.raw import Word
from gatewood.models.encoding.words import Words, from_fields, to_fields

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
    notations: dict[str, Notation] | None = field(default=None, hash=False)
    """How training read each column of numbers. Files before version 3 do not say."""
    levels: tuple[float, float] | None = None
    """Black and white, if training had pictures of more than 8 bits."""
    pitch: int | None = None
    """The bits from one field to the next, if each is padded to a beat."""
    declared: tuple[RawField, ...] = ()
    """Only in training: the fields of the finished model, of which `fields` are ranges."""

    @property
    def widths(self) -> list[int]:
        return [field.width for field in self.fields]

    @property
    def bits(self) -> int:
        """Of an input word."""
        return sum(self._spans)

    @property
    def words(self) -> list[Word]:
        """Each field's if they are raw, and else none."""
        return [field.word for field in self.fields if isinstance(field, RawField)]

    @property
    def is_raw(self) -> bool:
        return any(isinstance(field, RawField) for field in self.fields[:1])

    @property
    def host_work(self) -> str:
        return host_work(self.fields)

    @property
    def sign_bits(self) -> list[int]:
        """For each field, the bit in which its code differs from the input word, or else 0."""
        return [-field.word.low if isinstance(field, RawField) else 0 for field in self.fields]

    @property
    def _spans(self) -> list[int]:
        return [self.pitch or width for width in self.widths]

    def pack(self, codes: NDArray) -> Words:
        """Input words, from one row of codes for each field."""
        if self.is_raw:
            codes = codes ^ np.array(self.sign_bits, np.uint32)[:, None]
        return from_fields(codes.T, self._spans)

    def unpack(self, words: Words) -> NDArray:
        """The inverse of `pack`. It ignores padding."""
        codes = to_fields(words, self._spans).T
        if self.is_raw:
            codes &= np.array([2**width - 1 for width in self.widths], codes.dtype)[:, None]
            codes ^= np.array(self.sign_bits, codes.dtype)[:, None]
        return codes

    def codes(self, rows: Any) -> NDArray:
        """One row for each field, one column for each row of a table, DataFrame or array."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.data.table import as_table
        from gatewood.models.encoding.quantising import encode_rows

        # Only a table is checked for 65 where 0.65 is meant.
        has_percent = any(each.unit == "%" for each in (self.notations or {}).values())
        return encode_rows(self, as_table(rows) if has_percent else rows)

    def truth(self, table: "Table", classes: tuple[Any, ...]) -> NDArray:
        """The index of each row's label among `classes`, or -1 where the row has none.

        With no classes, it is each row's quantity, or NaN.
        """
        from gatewood.models.encoding.matching import encode_answers

        return encode_answers(self, table, classes)

    def layout(self) -> list[dict[str, Any]]:
        """Each field with the position of its lowest bit."""
        positions = accumulate(self._spans, initial=0)
        return [
            {"position": position} | asdict(field)
            for field, position in zip(self.fields, positions, strict=False)
        ]

    def to_json(self) -> dict[str, Any]:
        content = asdict(self)
        if self.notations is not None:
            content["notations"] = {name: each.to_json() for name, each in self.notations.items()}
        # Older files lack these keys, and must keep their fingerprints.
        absent = [key for key in ("notations", "levels", "pitch") if content[key] is None]
        absent.append("declared")
        return {key: value for key, value in content.items() if key not in absent}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        fields = tuple(map(field_from_json, content["fields"]))
        names = {
            key: tuple(content[key])
            for key in ("columns", "identifiers", "levels")
            if key in content
        }
        entries: dict[str, Any] = content | names | {"fields": fields}
        if "notations" in content:
            saved = content["notations"].items()
            entries["notations"] = {name: Notation.from_json(each) for name, each in saved}
        return cls(**entries)
