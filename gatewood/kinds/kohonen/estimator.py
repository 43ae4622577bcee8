"""Kohonen maps in Python."""

from pathlib import Path
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gatewood.kinds.estimator import TableEstimator, estimator
from gatewood.kinds.kohonen import KIND, Map
from gatewood.models.errors import InputError


@estimator
class KohonenMap(TransformerMixin, TableEstimator, Map):
    """A self-organising map of 8-bit integers.

    `u_matrix_`, `hits_` and `unit_labels_` have the grid's shape; the labels are None unless `fit`
    was given `y`. `centres_` is what each unit stands for in each column that is read.
    """

    _kind = KIND

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """`y` moves no unit. It only labels them, and may have missing values."""
        table = self._table(X, reset=True) if y is None else self._training_table(X, y)
        self._fit(table, groups, no_target=y is None)
        return self

    def predict(self, X: Any) -> NDArray:
        """Each sample's winning unit, as row * columns + column."""
        codes = self._codes(X)
        return self.model_.answer_codes(codes)

    def predict_label(self, X: Any) -> NDArray:
        """The label of each sample's winning unit."""
        if (labels := self.unit_labels_) is None:
            raise InputError("this map has no labels; give y to fit")
        return labels.ravel()[self.predict(X)]

    def transform(self, X: Any) -> NDArray:
        """Each sample's distance from each unit."""
        codes = self._codes(X)
        return self.model_.distances(codes)

    def activity(self, X: Any) -> NDArray:
        """The lateral activity map of each sample, by row and column."""
        codes = self._codes(X)
        return self.model_.activity(codes)

    def errors(self, X: Any) -> dict[str, float]:
        """`quantisation_error` and `topographic_error`."""
        codes = self._codes(X)
        return self.model_.errors(codes)

    def score(self, X: Any, y: Any = None) -> float:
        """The quantisation error, negated so that more is better."""
        return -self.errors(X)["quantisation_error"]

    def write_pictures(self, folder: str | Path) -> list[Path]:
        """Write `u-matrix.png` and `hits.png`."""
        return KIND.report.write_pictures(self._fitted(), folder)

    @property
    def u_matrix_(self) -> NDArray:
        return self._fitted().u_matrix

    @property
    def hits_(self) -> NDArray:
        return self._fitted().hits

    @property
    def unit_labels_(self) -> NDArray | None:
        return self._fitted().unit_labels

    @property
    def centres_(self) -> pd.DataFrame:
        return pd.DataFrame(self._fitted().centres())

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.model_
