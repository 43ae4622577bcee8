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
from gatewood.models.scoring import Scoring

if TYPE_CHECKING:
    from gatewood.models.data.table import Table


@dataclass(frozen=True, kw_only=True)
class Predictor(Scoring):
    """Codes of inputs come as a matrix with a row for each field and a column for each sample."""

    encoder: Encoder
    target: Target

    @abstractmethod
    def answer_codes(self, codes: NDArray) -> NDArray:
        """The golden model: each sample's output code."""

    @abstractmethod
    def corner_codes(self, rng: np.random.Generator) -> dict[str, NDArray]:
        """Named groups of the inputs on which a circuit is most likely to be wrong."""

    def class_scores(self, codes: NDArray) -> NDArray:
        """Whole numbers, by sample and class, for a model that `has_scores`."""
        raise NotImplementedError

    @property
    def has_scores(self) -> bool:
        return False

    @property
    def score_span(self) -> int:
        raise NotImplementedError

    @property
    def input_bits(self) -> int:
        return self.encoder.bits

    def encode(self, table: "Table") -> Words:
        return self.encoder.pack(self.encoder.codes(table))

    def totals(self, inputs: Words) -> NDArray:
        return self.class_scores(self.encoder.unpack(inputs))

    def evaluate(self, inputs: Words) -> Words:
        if not self.answer.is_plain:
            return super().evaluate(inputs)
        answers = self.answer_codes(self.encoder.unpack(inputs))
        return words.from_fields(answers[:, None], [self.output_bits])

    def predict(self, rows: Any) -> NDArray:
        """As for any model, but without packing the codes into words only to unpack them."""
        return self.target.decode(self.answer_codes(self.encoder.codes(rows)))

    def truth(self, table: "Table") -> NDArray:
        return self.target.truth(self.encoder, table)

    def row_scores(self, table: "Table") -> NDArray | None:
        return self.class_scores(self.encoder.codes(table)) if self.has_scores else None

    def score(self, table: "Table") -> dict[str, Any]:
        return self.target.score(self.answer_codes(self.encoder.codes(table)), self.truth(table))

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        return {name: self.encoder.pack(codes) for name, codes in self.corner_codes(rng).items()}

    def word_layout(self) -> dict[str, Any]:
        return super().word_layout() | {"fields": self.encoder.layout()}
