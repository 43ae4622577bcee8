"""Training a Kohonen map that fits a board."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gatewood.kinds.kohonen import TARGET_NAMES, Settings
from gatewood.kinds.settings import SHRINKAGE
from gatewood.kinds.size import clocks_a_sample, obstacle, remedy, within_budget
from gatewood.models.data.columns import split_target
from gatewood.models.data.table import Table
from gatewood.models.dense.features import Features
from gatewood.models.encoding.answers import MOST_NUMBERED_CLASSES, Answers, read_answers
from gatewood.models.encoding.inputs import choose_inputs
from gatewood.models.encoding.settling import settle
from gatewood.models.errors import InputError
from gatewood.models.examples import hold_out
from gatewood.models.kohonen.features import map_features
from gatewood.models.kohonen.golden import Kohonen
from gatewood.models.kohonen.labels import with_labels
from gatewood.models.kohonen.training import default_side, default_steps, organise
from gatewood.models.progress import log
from gatewood.rtl.core import CoreOptions


class Samples(NamedTuple):
    features: Features
    standardised: bool
    step: float
    answers: Answers | None
    """They only label the units, and rows may lack them."""


def split(table: Table, settings: Settings) -> tuple[Table, Table, str]:
    # The rows that are left for training might suggest another target.
    settings.target = _target(table, settings)
    settings.no_target = settings.target is None
    return hold_out(table, settings.target, settings.seed, settings.task, settings.roles)


def prepare(table: Table, settings: Settings) -> Samples:
    if len(table) < 2:
        raise InputError(f"a map cannot be learned from {len(table)} sample; give it more rows")
    if (target := _target(table, settings)) is None:
        log.info("Reading every column. To label the units by one instead, name it with --target.")
    table = settle(table, target, settings.task)
    inputs = choose_inputs(table, target, settings.roles)
    answers = read_answers(table.frame[target], settings.task or table.task) if target else None
    return Samples(*map_features(inputs, settings.standardise), answers)


def shrink(kohonen: Kohonen, settings: Settings, options: CoreOptions) -> dict[str, Any]:
    rows, columns = (max(1, int(SHRINKAGE**0.5 * side)) for side in kohonen.grid)
    return {"grid": (rows, columns)} if rows * columns > 1 else {}


def fit(samples: Samples, settings: Settings, options: CoreOptions) -> Kohonen:
    features, standardised, step, answers = samples
    rows, columns = grid = _fitting_grid(features, settings, options)
    log.info(
        "Training %d x %d units on %s columns, %s: %s clocks a sample.",
        rows,
        columns,
        f"{len({field.column for field in features.encoder.fields}):,}",
        "standardised" if standardised else "in their own units",
        f"{clocks_a_sample(features.shape((rows * columns,)), settings, options):,}",
    )
    steps = (settings.epochs or 0) * len(features.values) or default_steps(rows * columns)
    weights = organise(features.values, grid, steps, settings.seed)
    kohonen = Kohonen.of(
        weights, encoder=features.encoder, ramps=features.ramps, grid=grid, step=step
    )
    winners = kohonen.winners(features.values)
    hits = np.bincount(winners, minlength=len(weights))
    kohonen = within_budget(replace(kohonen, hit_counts=tuple(hits.tolist())), settings, options)
    if answers is None:
        return kohonen
    return with_labels(kohonen, winners[answers.known], answers.labels, answers.classes)


def _target(table: Table, settings: Settings) -> str | None:
    if settings.no_target and settings.target:
        raise InputError("--target and --no-target contradict each other; leave one out")
    if settings.target or table.target or settings.no_target:
        named = settings.target or table.target
        return named and str(split_target(table, named)[1].name)
    *others, name = table.frame.columns
    last, roles = table.frame[name], settings.roles
    is_label = not pd.api.types.is_numeric_dtype(last) and last.nunique() <= MOST_NUMBERED_CLASSES
    has_role = name.casefold() in map(str.casefold, [*roles.ignore, *roles.use, roles.group or ""])
    is_free = others and last.nunique() > 1 and not has_role
    return name if is_free and (is_label or name.casefold() in TARGET_NAMES) else None


def _fitting_grid(features: Features, settings: Settings, options: CoreOptions) -> tuple[int, int]:
    """By default the usual square, or the largest smaller one that fits."""
    if (asked := settings.grid) is None:
        side = default_side(features.values)
        grids = [(length, length) for length in range(side, 1, -1)]
    else:
        grids = [asked]
    for rows, columns in grids:
        shape = features.shape((rows * columns,))
        if not (reason := obstacle(shape, settings, options)):
            return rows, columns
    smaller = "fewer columns" if asked is None else "a smaller --grid"
    raise InputError(
        f"a map of {rows} x {columns} units and {features.values.shape[1]:,} features {reason}. "
        f"{remedy(smaller, settings, options)}"
    )
