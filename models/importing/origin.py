"""What an imported forest records of the model that it came from."""

from dataclasses import dataclass, replace
from typing import Any, Self

from gatewood.models.predictor import Predictor


@dataclass(frozen=True)
class Origin:
    name: str
    """Of the library, or of the estimator's class."""
    agreement: float
    """The share of the rows that got the original's class, or R squared against its answers."""
    rows: int
    vote_bits: int | None = None
    """Of the widest tree. None if the forest was taught, and is not the original's own trees."""
    teacher: Predictor | None = None
    """The exact import of the model that taught it, where there is one, for the report."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"teacher": self.teacher and self.teacher.to_json()}

    @classmethod
    def from_json(cls, content: dict[str, Any], kind: type[Predictor]) -> Self:
        teacher = content["teacher"] and kind.from_json(content["teacher"])
        return replace(cls(**content), teacher=teacher)
