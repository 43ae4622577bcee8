"""The integer forest: what is saved, what predicts, and what the generator reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models import words
from gatewood.models.encoder import Encoder
from gatewood.models.forest.literals import Literal, literal_from_json, literal_to_json
from gatewood.models.model import Model
from gatewood.models.words import Words

if TYPE_CHECKING:
    from gatewood.models.data.table import Table

BLOCK_ROWS = 16384
"""Rows are evaluated in blocks, so that memory does not grow with their number."""


class Gate(NamedTuple):
    """A function of up to four earlier signals. Input i is bit i of an index into `table`."""

    table: int
    inputs: tuple[int, ...]


class Vote(NamedTuple):
    """While `signal` is high, the class with index `candidate` gains `weight`."""

    signal: int
    candidate: int
    weight: int


@dataclass(frozen=True, kw_only=True)
class Forest(Model):
    """Signals are numbered through the literals and then the gates.

    A class scores its bias plus its votes. The highest score wins, and the lowest index on a tie.
    """

    kind = "aln"

    encoder: Encoder
    literals: tuple[Literal, ...]
    gates: tuple[Gate, ...]
    votes: tuple[Vote, ...]
    biases: tuple[int, ...]
    classes: tuple[Any, ...]

    @property
    def input_bits(self) -> int:
        return sum(self.encoder.widths)

    @property
    def output_bits(self) -> int:
        return max(1, (len(self.classes) - 1).bit_length())

    def encode(self, table: "Table") -> Words:
        return words.from_fields(self.encoder.codes(table).T, self.encoder.widths)

    def evaluate(self, inputs: Words) -> Words:
        winners = self.winners(words.to_fields(inputs, self.encoder.widths).T)
        return words.from_fields(winners[:, None], [self.output_bits])

    def decode(self, outputs: Words) -> NDArray:
        return np.array(self.classes)[self._indices(outputs)]

    def _indices(self, outputs: Words) -> NDArray:
        return words.to_fields(outputs, [self.output_bits])[:, 0]

    def predict(self, rows: Any) -> NDArray:
        """As for any model, but without packing the codes into words only to unpack them."""
        from gatewood.models.data.table import as_table

        return np.array(self.classes)[self.winners(self.encoder.codes(as_table(rows)))]

    def score(self, table: "Table") -> dict[str, Any]:
        return self.score_words(self.encode(table), self.encoder.class_indices(table, self.classes))

    def score_words(self, inputs: Words, truth: NDArray) -> dict[str, Any]:
        """The accuracy against class indices, of which -1 marks a row with no label."""
        right = (self._indices(self.evaluate(inputs)) == truth)[truth >= 0]
        return {"accuracy": float(right.mean()), "rows": len(right)}

    def scores(self, codes: NDArray) -> NDArray[np.int32]:
        """One row for each class, from one row of codes for each field."""
        from gatewood.models.forest.bitslice import literal_planes, tally

        return tally(literal_planes(self.literals, codes), *self._arrays)[:, : codes.shape[1]]

    def winners(self, codes: NDArray) -> NDArray[np.intp]:
        blocks = np.array_split(codes, range(BLOCK_ROWS, codes.shape[1], BLOCK_ROWS), axis=1)
        return np.concatenate([self.scores(block).argmax(axis=0) for block in blocks])

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.int32], ...]:
        # A missing input reads signal 0, and the repeated table ignores it.
        gates = [
            (*(*inputs, 0, 0, 0, 0)[:4], table * (0xFFFF // (2 ** (2 ** len(inputs)) - 1)))
            for table, inputs in self.gates
        ]
        return (
            np.array(gates, np.int32).reshape(-1, 5),
            np.array(self.votes, np.int32).reshape(-1, 3),
            np.array(self.biases, np.int32),
        )

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        from gatewood.models.forest.corners import corner_codes

        return {
            name: words.from_fields(codes.T, self.encoder.widths)
            for name, codes in corner_codes(self, rng).items()
        }

    def word_layout(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "fields": self.encoder.layout()}

    def to_json(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder.to_json(),
            "literals": [literal_to_json(literal) for literal in self.literals],
            "gates": self.gates,
            "votes": self.votes,
            "biases": self.biases,
            "classes": self.classes,
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            encoder=Encoder.from_json(content["encoder"]),
            literals=tuple(map(literal_from_json, content["literals"])),
            gates=tuple(Gate(table, tuple(inputs)) for table, inputs in content["gates"]),
            votes=tuple(Vote(*vote) for vote in content["votes"]),
            biases=tuple(content["biases"]),
            classes=tuple(content["classes"]),
        )
