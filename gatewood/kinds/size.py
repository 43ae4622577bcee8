"""A core's size by synthesis, which training and then a sweep may both ask for."""

from gatewood.flows.size import count_luts
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import CoreOptions, plan_core

_counted: dict[tuple[str, CoreOptions], int] = {}


def counted_luts(model: Model, options: CoreOptions) -> int:
    if (key := (fingerprint(model), options)) not in _counted:
        _counted[key] = count_luts(plan_core(model, options))
    return _counted[key]
