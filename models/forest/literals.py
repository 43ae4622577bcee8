"""Literals: the yes-or-no questions that a forest asks of one field."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class AtLeast:
    field: int
    threshold: int

    def holds(self, codes: NDArray) -> NDArray[np.bool_]:
        return codes >= self.threshold


@dataclass(frozen=True)
class OneOf:
    field: int
    codes: tuple[int, ...]

    def holds(self, codes: NDArray) -> NDArray[np.bool_]:
        return np.isin(codes, self.codes)


@dataclass(frozen=True)
class HasBit:
    """One bit of the field's code as it is, which takes no logic."""

    field: int
    place: int

    def holds(self, codes: NDArray) -> NDArray[np.bool_]:
        return codes & (1 << self.place) != 0


Literal: TypeAlias = AtLeast | OneOf | HasBit


def unread_bits(literal: Literal) -> int:
    """How many of its field's lowest bits the literal ignores."""
    match literal:
        case AtLeast(threshold=threshold):
            return (threshold & -threshold).bit_length() - 1
        case HasBit(place=place):
            return place
        case OneOf():
            return 0


def literal_to_json(literal: Literal) -> list:
    match literal:
        case AtLeast():
            return [literal.field, "at_least", literal.threshold]
        case OneOf():
            return [literal.field, "one_of", list(literal.codes)]
        case HasBit():
            return [literal.field, "has_bit", literal.place]


def literal_from_json(content: list) -> Literal:
    match content:
        case [field, "at_least", threshold]:
            return AtLeast(field, threshold)
        case [field, "one_of", codes]:
            return OneOf(field, tuple(codes))
        case [field, "has_bit", place]:
            return HasBit(field, place)
    raise ValueError(f"{content} is not a literal")
