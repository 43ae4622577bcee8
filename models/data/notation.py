"""How a column writes its numbers. Training settles it, and the model keeps it."""

from dataclasses import dataclass
from math import inf
from typing import Any, Self


@dataclass(frozen=True)
class Notation:
    mark: str = "."
    """The decimal mark. The other of point and comma marks thousands."""
    seen: str = ""
    """Which of those two the column showed."""
    prefix: str = ""
    unit: str = ""
    hexadecimal: bool = False
    before: str = ""
    after: str = ""
    """Any other text that stood round every number, as in `ADC1 [512]`."""
    span: tuple[float, float] = (0, inf)
    """The least and the greatest size of its numbers, to judge a form that it never showed."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value != getattr(Notation, key)}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        entries: dict[str, Any] = content | {"span": tuple(content.get("span", cls.span))}
        return cls(**entries)
