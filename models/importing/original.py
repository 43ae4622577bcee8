"""What importing asks of a model from another library, which itself gives all of its answers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from gatewood.models.errors import InputError
from gatewood.models.importing.trees import Floats, Tree

SEVERAL_TARGETS = "the model has several targets; train one model for each"


class InexactError(InputError):
    """No forest computes what this model does, though one can learn from it."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason}, so it cannot be imported exactly; "
            "with --luts or --board, it teaches a forest instead"
        )


class Original(ABC):
    """Its `features` are a frame of its columns in its own order, with its own categories."""

    name: str
    columns: tuple[str, ...] | None
    """Their names, if it knows them."""
    column_count: int | None
    classes: tuple[Any, ...]
    """Empty for a quantity. A library that keeps no names numbers them."""
    takes_text = False
    """Whether it reads the columns for itself, and not just as numbers and `categories`."""

    @abstractmethod
    def categories(self, given: pd.DataFrame) -> dict[int, list]:
        """By column, the names of the categories that it numbers. `given` is as a file has it."""

    @abstractmethod
    def trees(self, features: pd.DataFrame) -> list[Tree]:
        """Those whose sum, with a constant, is `scores`; or else an `InexactError`."""

    @abstractmethod
    def scores(self, features: pd.DataFrame) -> Floats:
        """By row: each class's score, or the second's lead if there are two, or the quantity."""

    def answers(self, features: pd.DataFrame) -> NDArray:
        """Each row's index into `classes`, or its quantity."""
        scores = self.scores(features)
        return each_class(scores).argmax(axis=1) if self.classes else scores[:, 0]

    def chances(self, features: pd.DataFrame) -> Floats:
        """By row and class."""
        return softmax(each_class(self.scores(features)), axis=1)


def each_class(scores: NDArray) -> NDArray:
    """A lead is the second of two scores, whose first is 0."""
    return scores if scores.shape[1] > 1 else np.c_[np.zeros_like(scores), scores]


def as_matrix(features: pd.DataFrame) -> Floats:
    """By row and column, with the index of each category."""
    matrix = np.empty(features.shape, order="F")
    for (_, column), into in zip(features.items(), matrix.T, strict=True):
        numbers = column.cat.codes.where(column.notna()) if column.dtype == "category" else column
        into[:] = numbers.to_numpy(float, na_value=np.nan)
    return matrix


def unsupported(library: str, objective: str) -> InputError:
    return InputError(
        f"{library}'s objective {objective!r} is not supported; "
        "train the model to give one class or one quantity, with one of the library's own"
    )
