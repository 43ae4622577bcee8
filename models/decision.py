"""From the scores of the classes to an answer word: the winner, its score, and any doubt."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding import words
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError

UNSURE = "unsure"


@dataclass(frozen=True)
class Decision:
    """What a classifier makes of its scores. Its decision point is not here, but in its biases."""

    scores: bool = False
    """Whether the answer word holds the score."""
    adjustable: bool = False
    """Whether the core takes a threshold for that score."""
    unsure: int = 0
    """An answer whose lead is less than this is marked as unsure."""
    positive: int | None = None
    """The class that is to be detected, if one was named."""
    false_alarms: float | None = None
    """The rate that the decision point was set for."""
    step: float | None = None
    offsets: tuple[float, ...] = ()
    """The chances of the classes are the softmax of step x scores + offsets."""

    def to_json(self) -> dict[str, Any]:
        """The model's entry. It holds only what is set, so that older models keep their hashes."""
        usual = asdict(Decision())
        content = {key: value for key, value in asdict(self).items() if value != usual[key]}
        return {"decision": content} if content else {}

    @classmethod
    def from_json(cls, model: dict[str, Any]) -> Self:
        content = model.get("decision", {})
        return cls(**content | {"offsets": tuple(content.get("offsets", ()))})


def leads(totals: NDArray) -> NDArray[np.int64]:
    """Each row's score: of two classes the second's lead, and of more the winner's."""
    pair = totals if totals.shape[1] == 2 else np.partition(totals, -2, axis=1)[:, -2:]
    return pair[:, 1].astype(np.int64) - pair[:, 0]


def margins(totals: NDArray, positive: int) -> NDArray:
    """From scores by class and row: above 0 on just the rows that the class wins."""
    rivals = totals - (np.arange(len(totals)) > positive)[:, None]
    return totals[positive] - np.delete(rivals, positive, axis=0).max(axis=0)


class Answers(NamedTuple):
    """The fields of some answer words. One that the words lack is None."""

    index: NDArray  # type: ignore[assignment]
    unsure: NDArray | None
    score: NDArray | None


@dataclass(frozen=True)
class AnswerWord:
    """From the lowest bit: the class's index, a bit for `unsure` if there is one, and the score."""

    classes: int
    """0 for a quantity, whose code then stands in the place of the index."""
    index_bits: int
    unsure: int = 0
    score_bits: int = 0
    """In two's complement."""

    @property
    def widths(self) -> dict[str, int]:
        widths = self.index_bits, min(1, self.unsure), self.score_bits
        return {name: width for name, width in zip(Answers._fields, widths, strict=True) if width}

    @property
    def bits(self) -> int:
        return sum(self.widths.values())

    @property
    def is_plain(self) -> bool:
        """Whether the index is all, so that a core need not work out any lead."""
        return self.bits == self.index_bits

    def of_totals(self, totals: NDArray) -> Words:
        """From the scores by row and class. The highest wins, and of equals the first."""
        index = totals.argmax(axis=1) if self.classes else totals[:, 0]
        if self.is_plain:
            return self.pack(Answers(index, None, None))
        score = leads(totals)
        return self.pack(Answers(index, np.abs(score) < self.unsure, score))

    def at_threshold(self, outputs: Words, threshold: int) -> Words:
        """The same answers, but with the second class only where the score is above `threshold`."""
        self.check_threshold(threshold)
        score: Any = self.unpack(outputs).score
        return self.pack(Answers(score > threshold, np.abs(score - threshold) < self.unsure, score))

    def check_threshold(self, threshold: int) -> None:
        if self.classes != 2 or not self.score_bits:
            raise InputError("only the score of a model of two classes has a threshold")
        limit = 2 ** (self.score_bits - 1)
        if not (-limit <= threshold < limit and threshold == int(threshold)):
            raise InputError(
                f"the threshold is {threshold}; give a whole number from {-limit} to {limit - 1}"
            )

    def pack(self, answers: Answers) -> Words:
        fields = np.column_stack([getattr(answers, name) for name in self.widths])
        return words.from_fields(fields, [*self.widths.values()])

    def unpack(self, outputs: Words) -> Answers:
        fields = words.to_fields(outputs, [*self.widths.values()]).T.astype(np.int64)
        named = dict(zip(self.widths, fields, strict=True))
        if self.score_bits:
            named["score"] -= named["score"] >> self.score_bits - 1 << self.score_bits
        return Answers(named["index"], named.get("unsure"), named.get("score"))

    def layout(self) -> dict[str, Any]:
        """The manifest's entry, if the word holds more than an index."""
        fields: dict[str, Any] = {"class": {"position": 0, "width": self.index_bits}}
        if self.unsure:
            fields["unsure"] = {"position": self.index_bits, "width": 1, "below_lead": self.unsure}
        if self.score_bits:
            fields["score"] = {
                "position": self.bits - self.score_bits,
                "width": self.score_bits,
                "signed": True,
                "lead_of": "class 1" if self.classes == 2 else "winner",
            }
        return {} if self.is_plain else {"answer_fields": fields}
