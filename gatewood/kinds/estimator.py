"""What the scikit-learn estimators share. Their parameters are inherited groups of settings."""

from dataclasses import KW_ONLY, replace
from inspect import getdoc
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import (
    Tags,
    assert_all_finite,
    check_consistent_length,
    check_random_state,
    column_or_1d,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gatewood.boards.board import Board, load_board
from gatewood.kinds import Kind
from gatewood.kinds.settings import Budget, Columns, Decisions
from gatewood.models.data.columns import match_labels
from gatewood.models.data.table import Table, as_table
from gatewood.models.decision import leads
from gatewood.models.errors import InputError
from gatewood.models.settings import Option, declared, settings_of
from gatewood.models.weights import checked_weights, weighted_rows
from gatewood.rtl.core import CoreOptions

Finished = TypeVar("Finished")


@dataclass_transform(eq_default=False)
def estimator(cls: type[Finished]) -> type[Finished]:
    """Give a class its `__init__`, and list its parameters in its docstring."""
    cls = declared(cls)
    parameters = [f"{setting.name}\n    {setting.help}" for setting in settings_of(cls)]
    about = (
        "After `fit`, `model_` is the integer model, for `save_model` and the hardware flow.\n"
        "`predict` runs it, so its answers are the circuit's."
    )
    cls.__doc__ = "\n".join([f"{getdoc(cls)}\n\n{about}\n\nParameters\n----------", *parameters])
    return cls


@declared
class _Placement:
    _: KW_ONLY
    board: Annotated[
        str | Path | Board | None,
        Option("a board that the core must fit: a name, a file or a Board"),
    ] = None
    random_state: Annotated[Any, Option("a seed, a RandomState or None")] = 0


class Estimator(_Placement, BaseEstimator):
    _kind: ClassVar[Kind]
    _fixed: ClassVar[tuple[tuple[str, Any], ...]] = ()
    """The settings that the class itself stands for."""
    model_: Any

    def _settings(self, **given: Any) -> Any:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        names = {setting.name for setting in settings_of(self._kind.settings)}
        chosen = {name: value for name, value in vars(self).items() if name in names}
        return self._kind.configure(**chosen, **dict(self._fixed), **given, seed=seed)

    def _options(self) -> CoreOptions:
        board = load_board(self.board) if isinstance(self.board, str | Path) else self.board
        return CoreOptions(board=board, optimize=getattr(self, "optimize", None))

    @classmethod
    def from_model(cls, model: Any) -> Self:
        """An estimator that predicts with a model from `load_model`."""
        estimator = cls()
        estimator.model_ = model
        return estimator


class Learner(Budget, Estimator):
    """`fit` takes `groups`, the person or recording behind each row, to hold them out whole.

    With `sample_weight`, rows are repeated in proportion to their weights.
    """

    def _table(self, X: Any, reset: bool) -> Table:
        return as_table(X, self._kind.name)

    def _fit(self, table: Table, groups: Any, weights: Any = None, **given: Any) -> None:
        if groups is not None:
            check_consistent_length(table.frame, groups)
            table = replace(table, groups=column_or_1d(groups))
        settings = self._settings(**given)
        if weights is None:
            data = self._kind.training.prepare(table, settings)
        else:
            weights = checked_weights(weights, len(table))
            data = self._weighted(
                table.take(np.flatnonzero(weights)), weights[weights > 0], settings
            )
        self.model_ = self._train(data, settings)

    def _weighted(self, table: Table, weights: NDArray, settings: Any) -> Any:
        repeated = table.take(weighted_rows(weights, settings.seed))
        return self._kind.training.prepare(repeated, settings)

    def _train(self, data: Any, settings: Any) -> Any:
        return self._kind.training.fit(data, settings, self._options())

    def _training_table(self, X: Any, y: Any) -> Table:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None")
        target, y = getattr(y, "name", None), column_or_1d(y, warn=True)
        table = self._table(X, reset=True)
        check_consistent_length(table.frame, y)
        # Under its own name, the command line finds the answers in a file of the same rows.
        return table.with_target(y, target)


class AnyClassifier(ClassifierMixin, Decisions, Learner):
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        table = self._training_table(X, y)
        y = column_or_1d(y)
        check_classification_targets(y)
        self._fit(table, groups, sample_weight, task="classify")
        labels = np.unique(y)
        places = match_labels(pd.Series(labels), self.model_.target.names)
        self.classes_ = labels[np.argsort(places)][np.count_nonzero(places < 0) :]
        return self

    def predict(self, X: Any) -> NDArray:
        best = self._totals(X).argmax(axis=1)
        return self.classes_[best]

    def is_unsure(self, X: Any) -> NDArray[np.bool_]:
        """Whether the circuit marks each answer as unsure. `predict` gives its best guess."""
        return np.abs(leads(self._totals(X))) < self.model_.decision.unsure

    def _totals(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self.model_.row_scores(self._table(X, reset=False))

    @classmethod
    def from_model(cls, model: Any) -> Self:
        classifier = super().from_model(model)
        classifier.classes_ = np.array(model.target.names)
        return classifier


class Calibrated(AnyClassifier):
    def decision_function(self, X: Any) -> NDArray:
        """Each class's integer score, or for two classes the second's lead."""
        totals = self._totals(X)
        return (leads(totals) if totals.shape[1] == 2 else totals).astype(float)

    def predict_proba(self, X: Any) -> NDArray:
        """Each class's chance on new rows, whatever has moved the decision point of `predict`."""
        totals = self._totals(X)
        return self.model_.chances(totals)


class TableEstimator(Columns, Learner):
    """Takes arrays of numbers, and DataFrames of numbers and categories. NaN is a missing value."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _rows(self, X: Any, reset: bool) -> Any:
        """A DataFrame keeps its categories, and after `fit` its columns may come in any order."""
        if not isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, ensure_all_finite=False)
        if reset:
            validate_data(self, X, skip_check_array=True)
        return X

    def _table(self, X: Any, reset: bool) -> Table:
        return as_table(self._rows(X, reset))

    def _weighted(self, table: Table, weights: NDArray, settings: Any) -> Any:
        """The columns are judged first: among repeats, one that names the rows would not show."""
        examples = self._kind.training.prepare(table, settings)
        return examples.take(weighted_rows(weights[examples.rows], settings.seed))

    def _codes(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self.model_.encoder.codes(self._rows(X, reset=False))


class Classifier(AnyClassifier, TableEstimator):
    def predict(self, X: Any) -> NDArray:
        codes = self._codes(X)
        return self.classes_[self.model_.answer_codes(codes)]

    def _totals(self, X: Any) -> NDArray:
        codes = self._codes(X)
        return self.model_.class_scores(codes)


class AnyRegressor(RegressorMixin, Learner):
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        table = self._training_table(X, y)
        assert_all_finite(column_or_1d(y, dtype=float), input_name="y")
        self._fit(table, groups, sample_weight, task="regress")
        return self


class Regressor(AnyRegressor, TableEstimator):
    def predict(self, X: Any) -> NDArray:
        codes = self._codes(X)
        return self.model_.target.decode(self.model_.answer_codes(codes))
