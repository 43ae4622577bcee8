"""ALN forests in Python."""

from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gatewood.boards.board import Board, load_board
from gatewood.forest_fit import fit_forest
from gatewood.models.data.columns import match_labels
from gatewood.models.data.table import Table, as_table
from gatewood.models.errors import InputError
from gatewood.models.examples import read_examples
from gatewood.models.forest.golden import Forest
from gatewood.rtl.core import CoreOptions


class ALNClassifier(ClassifierMixin, BaseEstimator):
    """A forest of logic trees that is trained to a size on an FPGA.

    It takes arrays of numbers, and DataFrames of numbers and categories. NaN is a missing value.
    `predict` runs the integer model, so its answers are the circuit's.

    Parameters
    ----------
    luts : int, optional
        The most LUT4s that the core may take. By default 1000, or what `board` has room for.
    board : str, path or Board, optional
        A board that the core must fit.
    image : (int, int), optional
        The height and width of the picture that each row is. Training then also distorts them.
    confirm : bool
        Whether to confirm the size by synthesis. Without, it may be a few percent over.
    random_state : int, RandomState or None

    Attributes
    ----------
    model_ : Forest
        The integer model, for `save_model` and the hardware flow.
    classes_ : ndarray
    """

    def __init__(
        self,
        luts: int | None = None,
        *,
        board: str | Path | Board | None = None,
        image: tuple[int, int] | None = None,
        confirm: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.luts = luts
        self.board = board
        self.image = image
        self.confirm = confirm
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise InputError("ALNClassifier requires y to be passed, but the target y is None")
        target, y = getattr(y, "name", None), column_or_1d(y, warn=True)
        table = self._table(X, reset=True)
        check_consistent_length(table.frame, y)
        check_classification_targets(y)
        table = table.with_target(y)
        if isinstance(target, str) and target not in table.frame:
            # The command line then finds the answers in a file of the same rows.
            table = Table(table.frame.rename(columns={table.target: target}), table.named, target)
        board = load_board(self.board) if isinstance(self.board, str | Path) else self.board
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        examples = read_examples(table, None, "classify", self.image)
        self.model_ = fit_forest(
            examples, self.luts, CoreOptions(board=board), int(seed), confirm=self.confirm
        )
        labels = np.unique(y)
        self.classes_ = labels[np.argsort(match_labels(pd.Series(labels), self.model_.classes))]
        return self

    @classmethod
    def from_model(cls, model: Forest) -> Self:
        """A classifier that predicts with a model from `load_model`."""
        classifier = cls()
        classifier.model_, classifier.classes_ = model, np.array(model.classes)
        return classifier

    def decision_function(self, X: Any) -> NDArray:
        """Each class's integer score, or for two classes the second's lead."""
        codes = self._codes(X)
        scores = self.model_.scores(codes)
        return (scores[1] - scores[0] if len(scores) == 2 else scores.T).astype(float)

    def predict(self, X: Any) -> NDArray:
        codes = self._codes(X)
        return self.classes_[self.model_.winners(codes)]

    def _codes(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self.model_.encoder.codes(self._table(X, reset=False))

    def _table(self, X: Any, reset: bool) -> Table:
        """A DataFrame keeps its categories, and after `fit` its columns may come in any order."""
        if not isinstance(X, pd.DataFrame):
            return as_table(validate_data(self, X, reset=reset, ensure_all_finite=False))
        if reset:
            validate_data(self, X, skip_check_array=True)
        return as_table(X)
