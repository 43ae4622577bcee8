"""ALN forests in Python."""

from gatewood.kinds.aln import KIND, Image
from gatewood.kinds.estimator import Calibrated, Classifier, Regressor, estimator
from gatewood.models.counters.settings import Levels, Trees


@estimator
class ALNClassifier(Image, Calibrated, Classifier):
    """A forest of logic trees that is trained to a size on an FPGA."""

    _kind = KIND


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
