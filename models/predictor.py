"""The models that answer a table's row with one code: a class, or a quantity."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding import words
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import Target
from gatewood.models.encoding.words import Words
from gatewood.models.model import Supervised

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Predictor(Supervised):
    """Codes of inputs come as a matrix with a row for each field and a column for each sample."""

    encoder: Encoder
    target: Target

    @abstractmethod
    def answer_codes(self, codes: NDArray) -> NDArray:
        """The golden model: each sample's output code."""

    @abstractmethod
    def corner_codes(self, rng: np.random.Generator) -> dict[str, NDArray]:
        """Named groups of the inputs on which a circuit is most likely to be wrong."""

    def class_scores(self, codes: NDArray) -> NDArray | None:
        """A row for each sample and a column for each class, where the model has such scores."""
        return None

    @property
    def input_bits(self) -> int:
        return sum(self.encoder.widths)

    @property
    def output_bits(self) -> int:
        return self.target.width

    def encode(self, table: "Table") -> Words:
        return words.from_fields(self.encoder.codes(table).T, self.encoder.widths)

    def evaluate(self, inputs: Words) -> Words:
        answers = self.answer_codes(words.to_fields(inputs, self.encoder.widths).T)
        return words.from_fields(answers[:, None], [self.output_bits])

    def decode(self, outputs: Words) -> NDArray:
        return self.target.decode(words.to_fields(outputs, [self.output_bits])[:, 0])

    def predict(self, rows: Any) -> NDArray:
        """As for any model, but without packing the codes into words only to unpack them."""
        return self.target.decode(self.answer_codes(self.encoder.codes(rows)))

    def truth(self, table: "Table") -> NDArray:
        return self.target.truth(self.encoder, table)

    def row_scores(self, table: "Table") -> NDArray | None:
        return self.class_scores(self.encoder.codes(table))

    def score(self, table: "Table") -> dict[str, Any]:
        return self.target.score(self.answer_codes(self.encoder.codes(table)), self.truth(table))

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        return {
            name: words.from_fields(codes.T, self.encoder.widths)
            for name, codes in self.corner_codes(rng).items()
        }

    def word_layout(self) -> dict[str, Any]:
        return self.target.to_json() | {"fields": self.encoder.layout()}
