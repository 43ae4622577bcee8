"""Hopfield memories in Python."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from gatewood.kinds.estimator import Estimator, estimator
from gatewood.kinds.hopfield import KIND
from gatewood.kinds.hopfield.fit import fit_memory, prepare
from gatewood.kinds.settings import Ignored
from gatewood.models.data.read import read_table
from gatewood.models.data.table import Table, as_table
from gatewood.models.errors import InputError
from gatewood.models.hopfield.answers import Recall, Trace, Units
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.settings import Memory


@estimator
class HopfieldMemory(Estimator, Ignored, Memory):
    """Stores binary patterns or pictures, and restores them from noisy or partly hidden cues.

    Patterns and cues are arrays, DataFrames, or paths to a table or a folder of pictures. NaN in a
    cue is an unknown unit. Answers have the shape and the two levels of the stored patterns.

    `report_` says which patterns are stable, and how much noise each survives. `levels_` is how
    the patterns wrote low and high.
    """

    _kind = KIND

    def fit(self, X: Any, y: Any = None) -> Self:
        settings = self._settings()
        if self.weights is not None:
            settings.weights = _table(self.weights)
        patterns = prepare(_table(X, part="train"), settings)
        self.model_, self.report_ = fit_memory(patterns, settings, self._options().board)
        self.levels_, self.n_features_in_ = patterns.levels, self.model_.units
        return self

    @classmethod
    def from_model(cls, model: Hopfield) -> Self:
        """A memory that recalls with a model from `load_model`. It has no `report_`."""
        memory = super().from_model(model)
        memory.n_features_in_ = model.units
        memory.levels_ = (0, 255) if model.picture_shape else (0, 1)
        return memory

    def recall(self, X: Any) -> Recall:
        """Each cue's final state, how its recall ended and which stored pattern it equals."""
        cues = self._cues(X)
        recall = self.model_.recall(cues)
        return replace(recall, states=self._as_given(recall.states))

    def predict(self, X: Any) -> NDArray:
        """Each cue's final state."""
        return self.recall(X).states

    def trace(self, cue: Any) -> Trace:
        """The states and energies that one cue passes through."""
        cues = self._cues(cue)
        if len(cues) != 1:
            raise InputError(f"a trace follows one cue, not {len(cues):,}")
        trace = self.model_.trace(cues[0])
        return replace(trace, states=self._as_given(trace.states))

    def score(self, X: Any, y: Any = None) -> float:
        """The share of cues that end as the patterns `y`, or else as their nearest stored one."""
        cues = self._cues(X)
        if y is None:
            return self.model_.score_cues(cues)["accuracy"]
        if len(targets := self._cues(y)) != len(cues):
            raise InputError(f"there are {len(cues):,} cues but {len(targets):,} right answers")
        return float((self.model_.recall(cues).states == targets).all(axis=1).mean())

    def _cues(self, X: Any) -> Units:
        """A single cue counts as a batch of one."""
        check_is_fitted(self)
        rows = _stacked(X)
        if isinstance(rows, np.ndarray) and rows.shape == self.model_.picture_shape:
            rows = rows[None]
        return self.model_.cues(_table(rows))

    def _as_given(self, states: Units) -> NDArray:
        low, high = self.levels_
        levels = states if low < 0 else (states > 0) * np.uint8(high)
        return levels.reshape(len(states), *self.model_.picture_shape or (-1,))


def _table(rows: Any, part: str = "test") -> Table:
    if isinstance(rows, str | PathLike):
        return read_table(Path(rows), part)
    rows = _stacked(rows)
    return as_table(np.atleast_2d(rows) if isinstance(rows, np.ndarray) else rows)


def _stacked(rows: Any) -> Any:
    """A list as an array."""
    if not isinstance(rows, list | tuple):
        return rows
    try:
        arrays = [np.asarray(row, float) for row in rows]
    except (TypeError, ValueError) as error:
        raise InputError(f"the values are not binary, or not even numbers: {error}") from error
    for index, array in enumerate(arrays):
        if array.shape != arrays[0].shape:
            raise InputError(
                f"the patterns differ in size: item 0 has the shape {arrays[0].shape} and item "
                f"{index} has {array.shape}; make them alike"
            )
    return np.array(arrays)
