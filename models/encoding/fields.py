"""Fields: how the host turns one column into an unsigned code, as a sensor or a bus would."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.raw import Word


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


@dataclass(frozen=True)
class RawField:
    """A declared word. Its code is the word less the least one, so that codes keep their order.

    For a signed word, that is its bits with the highest inverted.
    """

    column: str
    width: int
    signed: bool
    step: float

    least_code = 0

    @property
    def word(self) -> Word:
        return Word(self.signed, self.width, self.step)

    @property
    def top(self) -> int:
        return 2**self.width - 1


@dataclass(frozen=True)
class RankField:
    """code = `least_code` + how many of the rising `thresholds` are at most the value."""

    column: str
    width: int
    thresholds: tuple[float, ...]
    missing_code: int
    least_code: int = 0
    """1 where code 0 is kept for missing values."""

    def codes(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        ranks = np.searchsorted(self.thresholds, values, "right")
        return np.where(np.isnan(values), self.missing_code, self.least_code + ranks)


Field: TypeAlias = NumericField | CategoryField | RawField | RankField


def field_from_json(content: dict[str, Any]) -> Field:
    if "categories" in content:
        return replace(CategoryField(**content), categories=tuple(content["categories"]))
    if "thresholds" in content:
        return replace(RankField(**content), thresholds=tuple(content["thresholds"]))
    return RawField(**content) if "signed" in content else NumericField(**content)
