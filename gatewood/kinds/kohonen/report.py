"""A Kohonen map's grid, seen in several ways."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.quantising import matched_columns
from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.kohonen.golden import Kohonen
from gatewood.report import pictures
from gatewood.report import trial as trials
from gatewood.report.predictor import as_pictures, describe_predictor, picture_shape

MOST_PLANES = 24
MOST_TABULATED_UNITS = 1024


class Trial(trials.Trial):
    """Answers with the winning unit's label, where the circuit gives the unit."""

    model: Kohonen

    @property
    def target(self) -> Target:
        assert self.model.labels
        return self.model.labels

    @cached_property
    def answers(self) -> NDArray:
        return np.array(self.model.label_codes)[self.model.answer_codes(self.codes)]

    @cached_property
    def has_truth(self) -> bool:
        given = matched_columns(self.model.encoder, self.table)[1] if self.model.labels else None
        return given is not None and bool(given.notna().any())


def write_pictures(kohonen: Kohonen, folder: str | Path) -> list[Path]:
    # Matplotlib is slow to import.
    from gatewood.models.kohonen.pictures import write_map_pictures

    return write_map_pictures(kohonen, folder)


def describe(kohonen: Kohonen, trial: Trial | None) -> dict[str, Any]:
    encoder, labels = kohonen.encoder, kohonen.labels
    shape = picture_shape(encoder, trial)
    labelled = trial and trial.has_truth
    uses = np.ones(len(encoder.fields))
    centres = {
        column: values.reshape(kohonen.grid)
        for column, values in kohonen.centres().items()
        if values.dtype.kind == "f"
    }
    views = {"Distance to neighbours": kohonen.u_matrix}
    if kohonen.hit_counts:
        views["Training rows won"] = kohonen.hits
    if (unit_labels := kohonen.unit_labels) is not None and not isinstance(labels, Classes):
        views["Label"] = unit_labels
    mosaic = shape and len(centres) == len(encoder.fields) and _mosaic(kohonen, centres, shape)
    tabulated = isinstance(labels, Classes) and len(kohonen.weights) <= MOST_TABULATED_UNITS
    return describe_predictor(kohonen, trial if labelled else None, uses, labels) | {
        "trial": trial if labelled else None,
        "fit": trial and kohonen.errors(trial.codes) | {"trial": trial},
        "views": {title: _shaded(values) for title, values in views.items()},
        "label_grid": np.reshape(kohonen.label_codes, kohonen.grid).tolist() if tabulated else None,
        "mosaic": mosaic,
        "planes": {name: _shaded(centres[name]) for name in list(centres)[:MOST_PLANES]},
        "plane_count": len(centres),
    }


def _shaded(values: NDArray) -> tuple[str, float, float]:
    """A picture, and the values of its palest and its darkest shade."""
    least, most = values.min(), values.max()
    return pictures.png((values - least) / (most - least or 1), pictures.HEAT), least, most


def _mosaic(kohonen: Kohonen, centres: dict[str, NDArray], shape: tuple[int, int]) -> str:
    """Each unit as the picture that it stands for. A large map shows every nth row and column."""
    tiles = np.stack(list(centres.values()), axis=2)
    down, across = (
        -(-units // max(1, pictures.LONGEST_SIDE // (side + 1)))
        for units, side in zip(kohonen.grid, shape, strict=True)
    )
    tiles = (tiles[::down, ::across] - tiles.min()) / (np.ptp(tiles) or 1)
    rows, _, fields = tiles.shape
    drawn = as_pictures(kohonen.encoder, tiles.reshape(-1, fields), shape)
    framed = np.pad(drawn, ((0, 0), (0, 1), (0, 1)), constant_values=0.2)
    return pictures.png(np.block([list(row) for row in np.split(framed, rows)]))
