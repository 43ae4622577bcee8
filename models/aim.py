"""What the user asks of a classifier's decisions, beyond being right most often."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.data.columns import listed, match_labels
from gatewood.models.decision import UNSURE
from gatewood.models.errors import InputError
from gatewood.models.progress import log

BALANCED = "balanced"


class Aim(NamedTuple):
    false_alarms: float | None = None
    """The most share of the other classes' rows that may be answered as `positive`."""
    positive: int | None = None
    class_weight: tuple[float, ...] = ()
    """What a mistake on a row of each class costs."""
    unsure: int = 0


NO_AIM = Aim()


def read_aim(settings: Any, labels: NDArray, classes: tuple[Any, ...]) -> Aim:
    """From settings that have the group `Decisions`. A quantity has no `classes`."""
    if not classes:
        for name in Aim._fields:
            if getattr(settings, name) is not None:
                raise InputError(
                    f"--{name.replace('_', '-')} is for classes, and the target is taken as a "
                    "quantity; leave it out, or give --task classify"
                )
        return NO_AIM
    counts, positive = np.bincount(labels, minlength=len(classes)), None
    if settings.positive is not None:
        (positive,) = class_indices([settings.positive], classes, "--positive")
    elif settings.false_alarms:
        if len(classes) > 2:
            raise InputError(
                f"--false-alarms needs --positive, to say which of {listed(classes)} is the alarm"
            )
        positive = int(counts[1] <= counts[0])
        log.info("The alarm is %r, the rarer class; --positive names another.", classes[positive])
    if settings.unsure and UNSURE in classes:
        raise InputError(f"a class is called {UNSURE!r}; rename it, or leave out --unsure")
    weights = _class_weights(settings.class_weight, counts, classes)
    if weights and settings.false_alarms and len(classes) == 2:
        log.info("Two classes have one decision point: --false-alarms sets it, not the weights.")
    return Aim(settings.false_alarms, positive, weights, settings.unsure or 0)


def _class_weights(given: Any, counts: NDArray, classes: tuple[Any, ...]) -> tuple[float, ...]:
    if given is None:
        return ()
    if given == BALANCED:
        return tuple((counts.mean() / counts).tolist())
    try:
        pairs = given.items() if isinstance(given, Mapping) else map(_pair, given.split(","))
        named = {name: float(weight) for name, weight in pairs}
    except ValueError:
        named = {"": np.nan}
    weights = np.ones(len(classes))
    if all(0 <= weight < np.inf for weight in named.values()):
        weights[class_indices([*named], classes, "--class-weight")] = [*named.values()]
        if weights.any():
            return tuple(weights.tolist())
    raise InputError(
        f"class_weight is {given!r}; give {BALANCED}, or weights that are not negative and not "
        f"all 0, such as {classes[-1]}=5"
    )


def _pair(text: str) -> list[str]:
    return text.rsplit("=", 1)


def class_indices(names: list[Any], classes: tuple[Any, ...], option: str) -> list[int]:
    places = match_labels(pd.Series(names, dtype=object), classes).tolist()
    if -1 in places:
        unknown = names[places.index(-1)]
        raise InputError(f"{option} names {unknown!r}, and the classes are {listed(classes)}")
    return places
