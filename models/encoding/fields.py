"""Fields: how the host turns one column into an unsigned code, as a sensor or a bus would."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias


@dataclass(frozen=True)
class NumericField:
    """code = floor((value - offset) * scale), clipped to between `least_code` and the width."""

    column: str
    width: int
    offset: float
    scale: float
    missing_code: int
    least_code: int = 0
    """1 where code 0 is kept for missing values."""

    @property
    def top(self) -> int:
        return 2**self.width - 1

    def without_low_bits(self, count: int) -> Self:
        return replace(
            self,
            width=self.width - count,
            scale=self.scale / 2**count,
            missing_code=self.missing_code >> count,
            least_code=self.least_code >> count,
        )


@dataclass(frozen=True)
class CategoryField:
    """The code of a category is its index. Missing and unseen values get `missing_code`."""

    column: str
    width: int
    categories: tuple[Any, ...]
    missing_code: int


Field: TypeAlias = NumericField | CategoryField


def field_from_json(content: dict[str, Any]) -> Field:
    if "categories" in content:
        return replace(CategoryField(**content), categories=tuple(content["categories"]))
    return NumericField(**content)
