"""Signal models in Python."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gatewood.kinds.estimator import AnyRegressor, Calibrated, Learner, estimator
from gatewood.kinds.settings import Columns
from gatewood.kinds.signal import KIND, Windowing
from gatewood.models.data.table import Table, as_table
from gatewood.models.errors import InputError
from gatewood.models.recordings.cutting import cut
from gatewood.models.recordings.lengths import SHORTEST_WINDOW
from gatewood.models.recordings.recording import as_recordings, holding

_ABOUT_X = """

    `X` is an array by row, time and channel, or for one channel by row and time. Or it is a list
    of takes, whose lengths may differ: arrays by time and channel, DataFrames or files. A take of
    several windows gets one answer, from their mean score.

    A matrix that is narrower than the window is one log, with a row and a label for each sample.
    Each sample gets the answer of the window whose middle is nearest.
    """


class _SignalLearner(Windowing, Columns, Learner):
    _kind = KIND

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Not every matrix will do: its rows, or its columns, must be in order of time.
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    @property
    def n_features_in_(self) -> int:
        return self.model_.source.window * len(self.model_.source.words)

    def predict_windows(self, recording: Any) -> pd.Series:
        """Each window's answer, by its first sample, for one long array, DataFrame or file."""
        check_is_fitted(self)
        windows = cut(as_recordings([recording]), self.model_.source, by_label=False)
        return pd.Series(self.model_.predict(windows), pd.Index(windows.starts, name="start"))

    def _table(self, X: Any, reset: bool) -> Table:
        is_frame = isinstance(X, pd.DataFrame)
        items: Any = X if is_frame else as_recordings(X).originals
        if not is_frame and (items.dtype == object or items.ndim == 3):
            return holding(items)
        width = items.shape[1] if items.ndim == 2 else 1
        if reset:
            is_log = width < (self._settings().window or SHORTEST_WINDOW)
        else:
            source = self.model_.source
            is_log = len(source.words) > 1 or (width < source.window and (width == 1 or is_frame))
        return as_table(items) if is_log else as_recordings(np.asarray(items)[..., None])

    def _fit(self, table: Table, groups: Any, weights: Any = None, **given: Any) -> None:
        if weights is not None and table.originals is None:
            raise InputError("sample_weight is for rows or takes, and not for the samples of a log")
        super()._fit(table, groups, weights, **given)

    def _totals(self, X: Any) -> NDArray:
        check_is_fitted(self)
        table, source = self._table(X, reset=False), self.model_.source
        windows = cut(table, source, by_label=False)
        totals = self.model_.table_scores(windows)
        if not windows.are_cut:
            return totals
        if table.originals is None:
            middles = windows.starts + source.window / 2
            return totals[np.searchsorted((middles[1:] + middles[:-1]) / 2, np.arange(len(table)))]
        means = pd.DataFrame(totals).groupby([take.item for take in windows.originals]).mean()
        if len(short := np.setdiff1d(np.arange(len(table)), means.index)):
            raise InputError(f"take {short[0] + 1} is too short for a window of {source.window:,}")
        return means.round().to_numpy(np.int64)


@estimator
class SignalClassifier(_SignalLearner, Calibrated):
    __doc__ = (
        "Filters and trees that tell recordings apart, trained to a size on an FPGA." + _ABOUT_X
    )


@estimator
class SignalRegressor(_SignalLearner, AnyRegressor):
    __doc__ = "Filters and trees that measure a quantity, trained to a size on an FPGA." + _ABOUT_X

    def predict(self, X: Any) -> NDArray:
        codes = self._totals(X)[:, 0]
        return self.model_.target.decode(codes)
