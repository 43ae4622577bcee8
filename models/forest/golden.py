"""The integer forest: what is saved, what predicts, and what the generator reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import Decision
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import target_from_json
from gatewood.models.faults.search import Faults
from gatewood.models.forest.literals import Literal, literal_from_json, literal_to_json
from gatewood.models.importing.origin import Origin
from gatewood.models.predictor import Predictor

BLOCK_ROWS = 2048
"""Rows are evaluated in blocks of whole words, which stay in the cache."""


class Gate(NamedTuple):
    """A function of up to four earlier signals. Input i is bit i of an index into `table`."""

    table: int
    inputs: tuple[int, ...]

    @property
    def row(self) -> tuple[int, ...]:
        """Four inputs and a table. A missing input reads signal 0, which the table ignores."""
        repeats = 0xFFFF // (2 ** (2 ** len(self.inputs)) - 1)
        return (*(*self.inputs, 0, 0, 0, 0)[:4], self.table * repeats)


class Vote(NamedTuple):
    """While `signal` is high, the score with index `candidate` gains `weight`."""

    signal: int
    candidate: int
    weight: int


@dataclass(frozen=True, kw_only=True)
class Forest(Predictor):
    """Signals are numbered through the literals and then the gates.

    Each candidate scores its bias plus its votes. The answer is the index of the highest score,
    and the lowest such index on a tie. A lone score is itself the answer, and always fits it.
    """

    kind = "aln"

    literals: tuple[Literal, ...]
    gates: tuple[Gate, ...]
    votes: tuple[Vote, ...]
    biases: tuple[int, ...]
    origin: Origin | None = None
    """Only if it was imported."""

    def scores(self, codes: NDArray) -> NDArray[np.int32]:
        """One row for each candidate, from one row of codes for each field."""
        from gatewood.models.threads import in_blocks

        tally, count = self._tally, codes.shape[1]
        scores = np.hstack(in_blocks(lambda rows: tally(codes[:, rows]), count, BLOCK_ROWS))
        return scores[:, :count]

    def class_scores(self, codes: NDArray) -> NDArray:
        return self.scores(codes).T

    @property
    def has_scores(self) -> bool:
        return len(self.biases) > 1

    @cached_property
    def score_span(self) -> int:
        reaches = [0] * len(self.biases)
        for vote in self.votes:
            reaches[vote.candidate] += abs(vote.weight)
        return sum(sorted(reaches)[-2:]) + max(self.biases) - min(self.biases)

    def answer_codes(self, codes: NDArray) -> NDArray:
        from gatewood.models.forest.bitslice import leaders
        from gatewood.models.threads import in_blocks

        def answer(rows: slice) -> NDArray:
            scores = tally(codes[:, rows])
            return leaders(scores) if len(scores) > 1 else scores[0]

        tally, count = self._tally, codes.shape[1]
        return np.concatenate(in_blocks(answer, count, BLOCK_ROWS))[:count]

    @property
    def _tally(self) -> Callable[[NDArray], NDArray[np.int32]]:
        """From codes to scores, up to a whole word of rows."""
        # Generators load models but evaluate none, and numba is slow to import.
        from gatewood.models.forest.bitslice import plane_maker, tally

        planes, arrays = plane_maker(self.literals), self.arrays
        return lambda codes: tally(planes(codes), *arrays)

    @cached_property
    def arrays(self) -> tuple[NDArray[np.int32], ...]:
        """The gates, votes and biases, as kernels take them."""
        return (
            np.array([gate.row for gate in self.gates], np.int32).reshape(-1, 5),
            np.array(self.votes, np.int32).reshape(-1, 3),
            np.array(self.biases, np.int32),
        )

    def corner_codes(self, rng: np.random.Generator) -> dict[str, NDArray]:
        from gatewood.models.forest.corners import corner_codes

        return corner_codes(self, rng)

    def faults(self, rng: np.random.Generator) -> Faults:
        from gatewood.models.faults.forest import ForestFaults

        return ForestFaults(self, rng)

    def to_json(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder.to_json(),
            "literals": [literal_to_json(literal) for literal in self.literals],
            "gates": self.gates,
            "votes": self.votes,
            "biases": self.biases,
            **self.target.to_json(),
            **self.decision.to_json(),
            **({"origin": self.origin.to_json()} if self.origin else {}),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            encoder=Encoder.from_json(content["encoder"]),
            literals=tuple(map(literal_from_json, content["literals"])),
            gates=tuple(Gate(table, tuple(inputs)) for table, inputs in content["gates"]),
            votes=tuple(Vote(*vote) for vote in content["votes"]),
            biases=tuple(content["biases"]),
            target=target_from_json(content),
            decision=Decision.from_json(content),
            origin=Origin.from_json(content["origin"], cls) if "origin" in content else None,
        )
