"""A core's size by synthesis, and holding a network or a map to a budget."""

from dataclasses import replace
from typing import TypeVar

from gatewood.flows.size import count_luts
from gatewood.kinds.settings import Budget
from gatewood.models.dense.golden import Dense, Shape
from gatewood.models.errors import InputError
from gatewood.models.model import Model
from gatewood.models.modelfile import fingerprint
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.dense import engine
from gatewood.rtl.dense.layout import choose_layout, shortfall, with_room

Laned = TypeVar("Laned", bound=Dense)
_counted: dict[tuple[str, str], int] = {}


def counted_luts(model: Model, options: CoreOptions) -> int:
    """Training and then a sweep may both ask, at the cost of one synthesis."""
    if (key := (fingerprint(model), repr(options))) not in _counted:
        _counted[key] = count_luts(plan_core(model, options))
    return _counted[key]


def obstacle(shape: Shape, budget: Budget, options: CoreOptions) -> str:
    """Why a model of this shape is not to be trained. A reloadable one leaves room for others."""
    if options.reloadable and not options.capacity:
        return shortfall(with_room(shape), options.board, budget.luts, reloadable=True)
    return shortfall(shape, options.board, budget.luts, options.reloadable)


def clocks_a_sample(shape: Shape, budget: Budget, options: CoreOptions) -> int:
    quickest = options.optimize == "latency"
    layout = choose_layout(shape, options.board, budget.luts, quickest=quickest, mhz=options.mhz)
    return layout.interval


def within_budget(model: Laned, budget: Budget, options: CoreOptions) -> Laned:
    """The model remembers its budget, and takes fewer lanes if synthesis finds the plan too low."""
    model = replace(model, lut_budget=budget.luts)
    while budget.luts and budget.confirm:
        log.info("Confirming the size by synthesis.")
        if (counted := counted_luts(model, options)) <= budget.luts:
            log.info("The core takes %s of %s LUT4.", f"{counted:,}", f"{budget.luts:,}")
            break
        if (layout := engine.plan_core(model, options).layout).lanes == 1:
            raise InputError(f"the core takes {counted:,} LUT4 even with one lane; raise --luts")
        model = replace(model, lut_budget=layout.luts - 1)
    return model


def remedy(smaller: str, budget: Budget, options: CoreOptions) -> str:
    others = ["more --luts"] * bool(budget.luts) + ["a larger board"] * bool(options.board)
    return f"Use {', or '.join([smaller, *others])}"
