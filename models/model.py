"""What every kind of integer model offers to the generators, benches and drivers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Target
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.models.faults.search import Faults


class Model(ABC):
    """A function from an input word to an output word, with the host's codes for both."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def input_bits(self) -> int:
        """The width of an input word, at least 1. It holds only what the model reads."""

    @property
    @abstractmethod
    def output_bits(self) -> int:
        """The width of an output word, at least 1."""

    @abstractmethod
    def encode(self, table: "Table") -> Words:
        """The input word of each row."""

    @abstractmethod
    def evaluate(self, inputs: Words) -> Words:
        """The golden model: the output word that the circuit must give, for any input word."""

    @abstractmethod
    def decode(self, outputs: Words) -> NDArray:
        """The answer that each output word stands for."""

    @abstractmethod
    def score(self, table: "Table") -> dict[str, Any]:
        """How well the model does on a table, as `gatewood eval` reports it."""

    @abstractmethod
    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        """Named groups of the input words on which a circuit is most likely to be wrong."""

    @abstractmethod
    def faults(self, rng: np.random.Generator) -> "Faults":
        """The single faults at which directed words are aimed."""

    @abstractmethod
    def word_layout(self) -> dict[str, Any]:
        """The manifest's entries on what the bits of each word mean."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The whole model as plain data."""

    @classmethod
    @abstractmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """The inverse of `to_json`."""

    def questions(self, table: "Table") -> Iterator[tuple[Words, list[dict[str, Any]]]]:
        """The input words in batches. Where they are not the table's rows, each has its place."""
        yield self.encode(table), []

    def lines(self, outputs: Words) -> list[str]:
        """Each answer as a line of text."""
        return [" ".join(str(answer).splitlines()) for answer in self.decode(outputs).tolist()]

    def records(self, outputs: Words) -> list[dict[str, Any]]:
        """Each answer as plain data, with whatever else is known of it."""
        return [{"answer": answer} for answer in self.decode(outputs).tolist()]

    def pictures(self, outputs: Words) -> NDArray:
        """Each answer as a picture."""
        raise InputError(f"the answers of this {self.kind} model are not pictures")

    def predict(self, rows: Any) -> NDArray:
        """The answer for each row of a table, DataFrame or array."""
        # Generators and benches load models but read no tables, and pandas is slow to import.
        from gatewood.models.data.table import as_table

        return self.decode(self.evaluate(self.encode(as_table(rows, self.kind))))


class Supervised(Model):
    """A model whose answers can be compared with those that a table has."""

    target: Target

    @abstractmethod
    def truth(self, table: "Table") -> NDArray:
        """The table's own answers, as `Encoder.truth` gives them."""

    @abstractmethod
    def row_scores(self, table: "Table") -> NDArray | None:
        """By row and class, where the model has such scores."""


class Fitted(Protocol):
    """An estimator, after `fit`."""

    model_: Any


def as_model(model: Model | Fitted) -> Model:
    """Every public function that takes a model takes a fitted estimator too."""
    if isinstance(found := getattr(model, "model_", model), Model):
        return found
    remedy = "call its `fit` first" if hasattr(model, "fit") else "`load_model` opens a model file"
    raise InputError(f"this {type(model).__name__} is not a trained Gatewood model; {remedy}")
