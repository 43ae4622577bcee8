"""A model's answers to some rows, with all that is known of where those rows came from."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.table import Table
from gatewood.models.encoding.quantising import matched_columns
from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.encoding.words import Words
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.examples import hold_out
from gatewood.models.model import Model, Supervised
from gatewood.models.predictor import Predictor
from gatewood.models.progress import log
from gatewood.scores import curves_of

COMPARED_ROWS = 20_000
SIMULATED_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Trial:
    model: Model
    table: Table
    source: str
    """The name of the table's file."""
    origin: Literal["held out", "test part", "unknown"] = "unknown"
    """Only the code that trained the model can know that rows were held out."""
    training: Table | None = None
    """The rows that the model is known, or said, to have learned from."""
    training_source: str = ""
    split: str = ""
    """How rows that were held out were chosen."""

    @property
    def has_truth(self) -> bool:
        """Whether the table has a class or a quantity to compare each answer with."""
        return isinstance(self.model, Supervised)

    @property
    def is_all_rows(self) -> bool:
        """Whether none could be held out, as in a truth table."""
        return self.training is self.table

    @cached_property
    def score(self) -> dict[str, Any]:
        return self.model.score(self.table)

    @cached_property
    def curves(self) -> dict[str, Any]:
        return curves_of(self.model, self.table)

    def simulated_words(self) -> Words:
        if isinstance(self.model, Predictor):
            return self.model.encoder.pack(self.codes[:, :SIMULATED_ROWS])
        return self.model.encode(self.table)[:SIMULATED_ROWS]

    @property
    def _supervised(self) -> Supervised:
        assert isinstance(self.model, Supervised)
        return self.model

    @property
    def _predictor(self) -> Predictor:
        assert isinstance(self.model, Predictor)
        return self.model

    @property
    def target(self) -> Target:
        return self._supervised.target

    @cached_property
    def codes(self) -> NDArray:
        return self._predictor.encoder.codes(self.table)

    @cached_property
    def answers(self) -> NDArray:
        return self._predictor.answer_codes(self.codes)

    @cached_property
    def truth(self) -> NDArray:
        return self._supervised.truth(self.table)

    @cached_property
    def labelled(self) -> NDArray[np.intp]:
        return _labelled(self.truth)

    @cached_property
    def twins(self) -> int:
        """How many of the labelled rows equal a training row in every input column."""
        if self.training is None:
            return 0
        ours, theirs = self._row_hashes(self.table, self.training)
        return int(pd.Series(ours[self.labelled]).isin(theirs).sum())

    @cached_property
    def baseline(self) -> dict[str, Any] | None:
        """The scores of a float model, of a constant answer and of the model, on the same rows.

        With no training rows, a fifth of the table is scored and the baseline learns the rest.
        """
        if not self.has_truth:
            return None
        if (origin := getattr(self.model, "origin", None)) and origin.teacher:
            return self._beside(origin.teacher, origin.name)
        # scikit-learn is slow to import, and only this needs it.
        from gatewood.report.baseline import float_answers, most_rows

        target = self.target
        if self.training is None:
            training, lessons = self.table, self.truth
            taught, asked = self._parted()
        else:
            training, lessons = self.training, self._supervised.truth(self.training)
            taught, asked = _labelled(lessons), self.labelled
        features, test_features = self._features(training, self.table)
        offered = len(taught)
        taught = some_of(taught, most_rows(features.shape[1]))
        asked, lessons = some_of(asked, COMPARED_ROWS), lessons[taught]
        if not len(asked) or len(np.unique(lessons)) < 2:
            return None
        log.info("Training a float baseline on %s rows.", f"{len(taught):,}")
        method, answers = float_answers(features.iloc[taught], lessons, test_features.iloc[asked])
        truth = self.truth[asked]
        if isinstance(target, Classes):
            constant = np.bincount(lessons).argmax()
        else:
            # A code that need not be whole stands for any value.
            answers = (answers.astype(float) - target.offset) / target.step
            constant = (lessons.mean() - target.offset) / target.step
        return {
            "method": method,
            "training_rows": len(taught),
            "offered_rows": offered,
            "float": target.score(answers, truth),
            "constant": target.score(np.full(len(truth), constant), truth),
            "model": target.score(self.answers[asked], truth),
        }

    def _beside(self, teacher: Predictor, name: str) -> dict[str, Any]:
        """The baseline of a forest that an imported model taught."""
        target, truth = self.target, self.truth[self.labelled]
        if isinstance(target, Classes):
            constant = np.bincount(truth).argmax()
        else:
            constant = (truth.mean() - target.offset) / target.step
        return {
            "method": f"the {name} model",
            "is_teacher": True,
            "float": teacher.score(self.table),
            "constant": target.score(np.full(len(truth), constant), truth),
            "model": self.score,
        }

    def _parted(self) -> list[NDArray[np.intp]]:
        """The labelled rows, as `deploy` would part them."""
        frame = matched_columns(self._predictor.encoder, self.table)[0].reset_index(drop=True)
        table = Table(frame, self.table.named, groups=self.table.groups).with_target(self.truth)
        task = "classify" if isinstance(self.target, Classes) else "regress"
        try:
            with warnings.catch_warnings(action="ignore", category=GatewoodWarning):
                parts = hold_out(table.take(self.labelled), table.target, 0, task)[:2]
        except InputError:
            return [self.labelled, self.labelled[:0]]
        return [part.frame.index.to_numpy() for part in parts]

    def _row_hashes(self, *tables: Table) -> list[NDArray]:
        return [_hashes(frame) for frame in self._features(*tables)]

    def _features(self, *tables: Table) -> list[pd.DataFrame]:
        """The input columns that all of the tables have, less those that only name the rows."""
        encoder = self._predictor.encoder
        frames = [matched_columns(encoder, table)[0] for table in tables]
        names = [
            name
            for name in encoder.columns
            if name not in encoder.identifiers and all(name in frame for frame in frames)
        ]
        return [frame if list(frame) == names else frame[names] for frame in frames]


def some_of(rows: NDArray, most: int) -> NDArray:
    """Up to `most` of the rows, in their order. They are drawn at random, but always the same."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def _labelled(truth: NDArray) -> NDArray[np.intp]:
    return np.flatnonzero(np.isfinite(truth) if truth.dtype.kind == "f" else truth >= 0)


def _hashes(frame: pd.DataFrame) -> NDArray[np.uint64]:
    """Equal for equal values, whichever type of number holds them."""
    hashes = np.zeros(len(frame), np.uint64)
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            cells = pd.util.hash_array(column.to_numpy(float, na_value=np.nan))
        else:
            cells = pd.util.hash_pandas_object(column, index=False).to_numpy()
        hashes = hashes * np.uint64(1_000_003) + cells
    return hashes
