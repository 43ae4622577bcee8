"""Feed-forward networks in Python."""

from typing import Any

from numpy.typing import NDArray

from gatewood.kinds.estimator import Calibrated, Classifier, Regressor, TableEstimator, estimator
from gatewood.kinds.mlp import KIND
from gatewood.kinds.mlp.fit import fit_network
from gatewood.models.mlp.settings import Settings


class _MLP(TableEstimator):
    _kind = KIND

    def _train(self, data: Any, settings: Any) -> Any:
        model, self.float_network_ = fit_network(data, settings, self._options())
        return model

    def _float_answers(self, X: Any) -> NDArray:
        codes = self._codes(X)
        return self.float_network_.answers(self.model_.features(codes))


@estimator
class MLPClassifier(Calibrated, Classifier, _MLP, Settings):
    """A feed-forward network of 8-bit integers, trained by backpropagation."""

    def predict_float(self, X: Any) -> NDArray:
        """The answers of the network before its weights were rounded."""
        answers = self._float_answers(X)
        return self.classes_[answers]


@estimator
class MLPRegressor(Regressor, _MLP, Settings):
    """As `MLPClassifier`, for a quantity. With `hidden=()` it learns by the delta rule."""

    def predict_float(self, X: Any) -> NDArray:
        """The answers of the network before its weights were rounded."""
        return self._float_answers(X)
