"""Sliding trees in Python."""

from math import prod
from typing import Any

from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gatewood.kinds.estimator import AnyClassifier, estimator
from gatewood.kinds.picture import KIND, Image
from gatewood.kinds.settings import Grouped


@estimator
class PictureClassifier(Image, Grouped, AnyClassifier):
    """Trees that slide over a picture's pixels, trained to a size on an FPGA.

    `X` is an array by picture, line and column, and for colour by band; or flat rows; or a list of
    files, Pillow's images or arrays of bytes, whose sizes may differ.
    """

    _kind = KIND

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Not every matrix will do: a row must be a whole picture.
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    @property
    def n_features_in_(self) -> int:
        return prod(self.model_.shape)

    def predict(self, X: Any) -> NDArray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> NDArray:
        """Each class's integer score, or for two classes the second's lead."""
        scores = self._scores(X).astype(float)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def _scores(self, X: Any) -> NDArray:
        check_is_fitted(self)
        return self.model_.row_scores(self._table(X, reset=False))
