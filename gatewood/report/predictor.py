"""What the page shows of any model that gives a class or a quantity: its errors and its inputs."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.predictor import Predictor
from gatewood.report import phrases, pictures
from gatewood.report.trial import Trial, some_of

MOST_TABULATED_CLASSES = 30
WORST = 10
MOST_POINTS = 2000
MOST_LISTED_INPUTS = 1000


def describe_predictor(
    model: Predictor, trial: Trial | None, uses: NDArray, target: Target | None = None
) -> dict[str, Any]:
    """`uses` is how much the model makes of each field. `target` takes the place of its own."""
    target = target or model.target
    variables: dict[str, Any] = {
        "classes": target.names if isinstance(target, Classes) else None,
        "inputs": describe_inputs(model.encoder, uses, trial),
    }
    if trial:
        variables |= describe_errors(target, trial)
    return variables


def describe_errors(target: Target, trial: Trial) -> dict[str, Any]:
    answers, truth = trial.answers[trial.labelled], trial.truth[trial.labelled]
    if isinstance(target, Classes):
        return {"confusion": confusion(target, answers, truth)}
    return {"scatter": scatter(target, answers, truth)}


def confusion(target: Classes, answers: NDArray, truth: NDArray) -> dict[str, Any]:
    names, count = target.names, len(target.names)
    matrix = np.bincount(truth * count + answers, minlength=count**2).reshape(count, count)
    totals = matrix.sum(axis=1)
    shares = matrix / np.maximum(totals, 1)[:, None]
    errors = matrix - np.diag(matrix.diagonal())
    worst = np.argsort(-errors, axis=None, kind="stable")[:WORST]
    result: dict[str, Any] = {
        "errors": [
            (names[true], names[given], errors[true, given], shares[true, given])
            for true, given in zip(*np.unravel_index(worst, errors.shape), strict=True)
            if errors[true, given]
        ]
    }
    if count <= MOST_TABULATED_CLASSES:
        return result | {"matrix": matrix, "shares": shares, "totals": totals}
    # Each cell of the picture takes the largest share in its block, so that none is lost.
    starts = np.arange(0, count, -(-count // pictures.LONGEST_SIDE))
    blocks = np.maximum.reduceat(np.maximum.reduceat(shares, starts, 0), starts, 1)
    weakest = [index for index in np.argsort(shares.diagonal(), kind="stable") if totals[index]]
    return result | {
        "picture": pictures.png(blocks**0.5, pictures.HEAT),
        "weakest": [(names[i], totals[i], shares[i, i]) for i in weakest[:WORST]],
    }


def scatter(target: Quantity, answers: NDArray, truth: NDArray) -> dict[str, Any]:
    """Points and ticks, from 0 to 1 on two equal axes."""
    from matplotlib.ticker import MaxNLocator

    shown = some_of(np.arange(len(truth)), MOST_POINTS)
    points = np.column_stack([truth[shown], target.decode(answers[shown])])
    ticks = np.array(MaxNLocator(5).tick_values(points.min(), points.max()))
    low, length = ticks[0], ticks[-1] - ticks[0]
    digits = max(6, int(np.log10(np.abs(ticks).max() / length)) + 3)
    # Rounding error would turn the tick at zero into 1e-17.
    ticks[np.abs(ticks) < 1e-9 * length] = 0
    return {
        "points": ((points - low) / length).tolist(),
        "ticks": [((tick - low) / length, f"{tick:.{digits}g}") for tick in ticks],
    }


def describe_inputs(encoder: Encoder, uses: NDArray, trial: Trial | None) -> dict[str, Any]:
    columns = phrases.columns_of(encoder.fields)
    totals = pd.Series(uses).groupby([field.column for field in encoder.fields], sort=False).sum()
    most_used = totals.sort_values(ascending=False, kind="stable")[:MOST_LISTED_INPUTS]
    listed = [(name, columns[str(name)], total) for name, total in most_used.items()]
    unread = [column for column in encoder.columns if column not in columns]
    result: dict[str, Any] = {"listed": listed, "unread": unread}
    if shape := picture_shape(encoder, trial):
        shares = totals[[field.column for field in encoder.fields]].to_numpy() / (totals.max() or 1)
        [levels] = as_pictures(encoder, 0.2 + 0.8 * shares[None], shape)
        result |= {"shape": shape, "picture": pictures.png(levels, pictures.HEAT)}
    return result


def as_pictures(encoder: Encoder, rows: NDArray, shape: tuple[int, int]) -> NDArray:
    """Each row, of a value for each field, as a picture of all columns. Unread ones are 0.

    Of a column with several fields, the first is shown.
    """
    frame = pd.DataFrame(rows, columns=[field.column for field in encoder.fields])
    frame = frame.loc[:, ~frame.columns.duplicated()]
    return frame.reindex(columns=encoder.columns, fill_value=0).to_numpy().reshape(-1, *shape)


def picture_shape(encoder: Encoder, trial: Trial | None) -> tuple[int, int] | None:
    shape = trial.table.picture_shape if trial else None
    if shape and shape[0] * shape[1] == len(encoder.columns):
        return shape
    return pictures.likely_shape(len(encoder.columns))
