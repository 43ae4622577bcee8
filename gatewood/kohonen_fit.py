"""Training a Kohonen map that fits a board."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from gatewood.boards.board import Board
from gatewood.models.data.columns import split_target
from gatewood.models.data.table import Table
from gatewood.models.dense.features import Features, map_features
from gatewood.models.encoding.answers import read_answers
from gatewood.models.encoding.quantising import encode_features
from gatewood.models.errors import InputError
from gatewood.models.examples import choose_encoder
from gatewood.models.kohonen.golden import Kohonen
from gatewood.models.kohonen.labels import with_labels
from gatewood.models.kohonen.training import default_steps, organise
from gatewood.models.progress import log
from gatewood.rtl.dense.layout import choose_layout, shortfall

MOST_UNITS = 4096
LARGEST_DEFAULT_SIDE = 16


def fit_map(
    table: Table,
    target: str | None,
    *,
    grid: Any = None,
    epochs: int | None = None,
    standardise: bool | None = None,
    board: Board | None = None,
    seed: int = 0,
) -> Kohonen:
    """The column `target`, if there is one, only labels the units. Rows may lack it."""
    if len(table) < 2:
        raise InputError(f"a map cannot be learned from {len(table)} sample; give it more rows")
    if not (epochs is None or (isinstance(epochs, Integral) and epochs > 0)):
        raise InputError(f"epochs is {epochs!r}; give a whole number above 0")
    rest, column = (table, None) if target is None else split_target(table, target)
    answers = None if column is None else read_answers(column, None)
    encoder = choose_encoder(table, rest.frame, None if column is None else column.name)
    codes = encode_features(encoder.fields, rest.frame)[0]
    features, standardised, step = map_features(encoder, codes, standardise)
    rows, columns = grid = _fitting_grid(grid, features, board)
    log.info(
        "Training %d x %d units on %s columns, %s: %s clocks a sample.",
        rows,
        columns,
        f"{len(encoder.fields):,}",
        "standardised" if standardised else "in their own units",
        f"{choose_layout(features.shape((rows * columns,)), board).interval:,}",
    )
    steps = epochs * len(table) if epochs else default_steps(rows * columns)
    weights = organise(features.values, grid, steps, seed)
    kohonen = Kohonen.of(
        weights, encoder=features.encoder, ramps=features.ramps, grid=grid, step=step
    )
    winners = kohonen.answer_codes(encode_features(kohonen.encoder.fields, rest.frame)[0])
    hits = np.bincount(winners, minlength=len(weights))
    kohonen = replace(kohonen, hit_counts=tuple(hits.tolist()))
    if answers is None:
        return kohonen
    return with_labels(kohonen, winners[answers.known], answers.labels, answers.classes)


def _fitting_grid(asked: Any, features: Features, board: Board | None) -> tuple[int, int]:
    """By default a square of about 5 sqrt(rows) units, or the largest smaller one that fits."""
    if asked is None:
        side = min(round((5 * len(features.values) ** 0.5) ** 0.5), LARGEST_DEFAULT_SIDE)
        grids = [(length, length) for length in range(side, 1, -1)]
    else:
        sides = tuple(asked) if np.iterable(asked) else ()
        whole = len(sides) == 2 and all(isinstance(n, Integral) and int(n) > 0 for n in sides)
        if not (whole and 2 <= int(sides[0]) * int(sides[1]) <= MOST_UNITS):
            raise InputError(
                f"grid is {asked!r}; give rows and columns that make 2 to {MOST_UNITS:,} units"
            )
        grids = [(int(sides[0]), int(sides[1]))]
    for rows, columns in grids:
        if not (reason := shortfall(features.shape((rows * columns,)), board)):
            return rows, columns
    remedy = "fewer columns" if asked is None else "a smaller --grid"
    raise InputError(
        f"a map of {rows} x {columns} units and {features.values.shape[1]:,} features {reason}. "
        f"Use {remedy}{', or a larger board' * bool(board)}"
    )
