"""ALN forests in Python."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from gatewood.kinds.aln import KIND, Image
from gatewood.kinds.estimator import Calibrated, Classifier, Regressor, estimator
from gatewood.models.counters.settings import Levels, Trees
from gatewood.models.settings import Option, declared


@declared
class _Counted:
    _: KW_ONLY
    optimize: Annotated[
        Literal["clock", "latency"] | None,
        Option("the budget holds for the core that is built with this option"),
    ] = None


@estimator
class ALNClassifier(_Counted, Image, Calibrated, Classifier):
    """A forest of logic trees that is trained to a size on an FPGA."""

    _kind = KIND


@estimator
class ALNRegressor(_Counted, Image, Regressor):
    """A forest whose votes add up to a quantity."""

    _kind = KIND


@estimator
class CounterALNClassifier(_Counted, Trees, Classifier):
    """Armstrong's trees of gates, which learn by counting, and vote for a class."""

    _kind, _fixed = KIND, (("rule", "counters"),)


@estimator
class CounterALNRegressor(_Counted, Levels, Trees, Regressor):
    """Trees of gates that learn by counting, and give the random-walk word of a quantity."""

    _kind, _fixed = KIND, (("rule", "counters"),)
