"""Sliding trees in Python."""

from math import prod

from sklearn.utils import Tags

from gatewood.kinds.estimator import Calibrated, estimator
from gatewood.kinds.picture import KIND, Image
from gatewood.kinds.settings import Grouped


@estimator
class PictureClassifier(Image, Grouped, Calibrated):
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
