"""The choice between the two engines."""

from gatewood.models.signal.golden import SignalForest
from gatewood.rtl.core import Core, CoreOptions
from gatewood.rtl.signal import logic, stored
from gatewood.rtl.signal.size import engine_of


def plan_core(model: SignalForest, options: CoreOptions) -> Core:
    engine = logic if engine_of(model, options) == "logic" else stored
    return engine.plan_core(model, options)
