"""ALN forests in Python."""

from typing import Any

from numpy.typing import NDArray

from gatewood.kinds.aln import KIND, Image
from gatewood.kinds.estimator import Classifier, Regressor, estimator
from gatewood.models.counters.settings import Levels, Trees


@estimator
class ALNClassifier(Image, Classifier):
    """A forest of logic trees that is trained to a size on an FPGA."""

    _kind = KIND

    def decision_function(self, X: Any) -> NDArray:
        """Each class's integer score, or for two classes the second's lead."""
        codes = self._codes(X)
        scores = self.model_.scores(codes)
        return (scores[1] - scores[0] if len(scores) == 2 else scores.T).astype(float)


@estimator
class ALNRegressor(Image, Regressor):
    """A forest whose votes add up to a quantity."""

    _kind = KIND


@estimator
class CounterALNClassifier(Trees, Classifier):
    """Armstrong's trees of gates, which learn by counting, and vote for a class."""

    _kind, _fixed = KIND, (("rule", "counters"),)


@estimator
class CounterALNRegressor(Levels, Trees, Regressor):
    """Trees of gates that learn by counting, and give the random-walk word of a quantity."""

    _kind, _fixed = KIND, (("rule", "counters"),)
