"""The models that add up a score for each class, and answer with the highest."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import UNSURE, AnswerWord, Decision
from gatewood.models.encoding.targets import Classes
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.model import Model, Supervised

if TYPE_CHECKING:
    from gatewood.models.data.table import Table

AnyModel = TypeVar("AnyModel", bound=Model)
SCORE_BITS = 16
"""A score takes a multiple of this, so that its field seldom changes with the model."""


@dataclass(frozen=True, kw_only=True)
class Scoring(Supervised):
    """A kind gives `totals` and `score_span`, and saves `decision`. It may answer a quantity."""

    decision: Decision = field(default_factory=Decision)

    @abstractmethod
    def totals(self, inputs: Words) -> NDArray:
        """The whole scores, by word and class. A quantity has one column, which is its code."""

    @property
    @abstractmethod
    def score_span(self) -> int:
        """No class can lead another by more than this, on any input."""

    def shifted(self, shifts: NDArray) -> Self:
        """With these added to the scores of the classes."""
        model: Any = self
        return replace(model, biases=tuple(np.add(model.biases, shifts).tolist()))

    @property
    def has_scores(self) -> bool:
        return isinstance(self.target, Classes)

    @property
    def answer(self) -> AnswerWord:
        classes = len(self.target.names) if isinstance(self.target, Classes) else 0
        bits = self.decision.scores and (1 + self.score_span.bit_length() // SCORE_BITS)
        return AnswerWord(classes, self.target.width, self.decision.unsure, SCORE_BITS * bits)

    def deciding(self, **changes: Any) -> Self:
        """With these fields of its `decision` changed."""
        return replace(self, decision=replace(self.decision, **changes))

    @property
    def output_bits(self) -> int:
        return self.answer.bits

    def evaluate(self, inputs: Words) -> Words:
        return self.answer.of_totals(self.totals(inputs))

    def decode(self, outputs: Words) -> NDArray:
        return self.target.decode(self.answer.unpack(outputs).index)

    def lines(self, outputs: Words) -> list[str]:
        lines, unsure = super().lines(outputs), self.answer.unpack(outputs).unsure
        return lines if unsure is None else np.where(unsure, UNSURE, lines).tolist()

    def records(self, outputs: Words) -> list[dict[str, Any]]:
        _, unsure, score = self.answer.unpack(outputs)
        columns = {"answer": self.decode(outputs)}
        if score is not None:
            columns["score"] = score
        if unsure is not None:
            columns[UNSURE] = unsure > 0
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def row_scores(self, table: "Table") -> NDArray | None:
        return self.totals(self.encode(table)) if self.has_scores else None

    def word_layout(self) -> dict[str, Any]:
        return self.target.to_json() | self.answer.layout()

    @property
    def chance_step(self) -> float | None:
        """The log odds for which a score of one stands, if that is known."""
        return self.decision.step

    def chances(self, totals: NDArray) -> NDArray[np.float64]:
        """The calibrated chance of each class, from scores by row and class."""
        from scipy.special import softmax

        if self.chance_step is None:
            raise InputError("this model was saved with no calibration; train it again")
        return softmax(self.chance_step * totals + np.array(self.decision.offsets or 0), axis=1)


def vote_span(votes: NDArray, biases: Any) -> int:
    """The `score_span` of trees that each add their row of `votes`, or nothing."""
    return int(np.ptp(votes, axis=1).sum() + np.ptp(biases))


def has_scores(model: Model) -> bool:
    return isinstance(model, Scoring) and model.has_scores


def with_scores(model: AnyModel, scores: bool = True, adjustable: bool = False) -> AnyModel:
    """The model of a core that gives its score, and that may take a threshold for it."""
    if not (scores or adjustable):
        return model
    if not (isinstance(model, Scoring) and model.has_scores):
        raise InputError(
            f"the answers of this {model.kind} model are not classes, so they have no scores"
        )
    if adjustable and model.answer.classes != 2:
        raise InputError(
            f"only a model of two classes has a threshold, and this one has {model.answer.classes}"
        )
    return model.deciding(scores=True, adjustable=adjustable or model.decision.adjustable)


def builds_of(model: AnyModel) -> list[AnyModel]:
    """The model itself, and then each that the options of a build may make of it."""
    if not (isinstance(model, Scoring) and model.has_scores):
        return [model]
    choices = [(False, False), (True, False), (True, True)][: 2 + (model.answer.classes == 2)]
    return [model, *(model.deciding(scores=s, adjustable=a) for s, a in choices)]
