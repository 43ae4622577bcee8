"""Accuracy against size on the user's own data: one model for each of several sizes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from gatewood.holdout import Holdout, read_holdout
from gatewood.kinds import Kind, files_in, kind_named
from gatewood.kinds.size import counted_luts
from gatewood.models.errors import InputError
from gatewood.models.files import check_output_folder, staged_folder
from gatewood.models.model import Model
from gatewood.models.modelfile import save_model
from gatewood.models.progress import progress_bar
from gatewood.models.settings import settings_of
from gatewood.rtl.core import CoreOptions
from gatewood.scores import Score, measure
from gatewood.spreadsheets import as_text

TABLE, PLOT = "sweep.csv", "sweep.png"
RECALL = "recall_"
_LABELS = {"accuracy": "accuracy", "r2": "R²", "quantisation_error": "quantisation error"}


def sweep(
    data: str | Path,
    folder: str | Path,
    budgets: Sequence[int] | None = None,
    *,
    kind: str = "aln",
    sizes: Sequence[Any] | None = None,
    optimize: str | None = None,
    jobs: int = -1,
    **given: Any,
) -> pd.DataFrame:
    """Write a model for each size, `sweep.csv` and `sweep.png`, and return the table.

    `budgets` are in LUT4. Without them, `sizes` are values of the kind's own measure of size.
    `optimize` says which core of a forest is counted.
    `given` are the other options of `gatewood train KIND`. Scores are on held-out rows, as in
    `deploy`. The models run through joblib, so `joblib.parallel_config(backend="dask")` sends them
    to a cluster.
    """
    chosen = kind_named(kind)
    if optimize and not chosen.is_pipelined:
        raise InputError(f"a sweep of the kind {kind} counts its default core; omit --optimize")
    options = CoreOptions(optimize=optimize)
    varied = chosen.size if budgets is None else "luts"
    if given.get(varied) is not None:
        raise InputError(f"the sweep varies {varied}; give the values to try with --sizes")
    wanted = next(each for each in (budgets, sizes, chosen.sizes) if each is not None)
    values = sorted({_size(chosen, varied, size) for size in wanted}, key=np.prod)
    names = ["x".join(map(str, np.atleast_1d(value))) for value in values]
    files = [f"{varied}-{name}.model" for name in names]
    settings = chosen.configure(**given)
    check_output_folder(folder, [*files, TABLE, PLOT], [data, *files_in(settings)])
    holdout = read_holdout(data, chosen, settings)
    # The largest go first, so that no core is left with a long one at the end.
    points = Parallel(jobs, return_as="generator", max_nbytes=None)(
        delayed(_point)(chosen, holdout, replace(settings, **{varied: value}), options)
        for value in reversed(values)
    )
    results = list(progress_bar("Sweeping", len(values), iterable=points, unit="model"))[::-1]
    with staged_folder(folder) as stage:
        rows = []
        for name, file, (model, luts, score) in zip(names, files, results, strict=True):
            save_model(model, stage / file)
            holdout.warn_of_silent_classes(model, score, file)
            size = {"budget" if varied == "luts" else varied: int(name) if name.isdigit() else name}
            rows.append(size | {"luts": luts, measure(score): score[measure(score)], "model": file})
            rows[-1] |= _by_class(score)
        table = pd.DataFrame(rows)
        table.rename(columns=as_text).to_csv(stage / TABLE, index=False)
        _plot(table).savefig(stage / PLOT, dpi=130)
    return table


def _size(kind: Kind, name: str, size: Any) -> Any:
    """Checked, and from text as the command line would take it."""
    parsers = {setting.name: setting.option.parse for setting in settings_of(kind.settings)}
    if isinstance(size, str) and (parse := parsers.get(name)):
        size = parse(size)
    return getattr(kind.configure(**{name: size}), name)


def _point(
    kind: Kind, holdout: Holdout, settings: Any, options: CoreOptions
) -> tuple[Model, int, Score]:
    model = kind.training.fit(holdout.prepared, settings, options)
    return model, counted_luts(model, options), model.score(holdout.test)


def _by_class(score: Score) -> dict[str, float]:
    beside = {key: score[key] for key in ("constant_accuracy", "balanced_accuracy") if key in score}
    return beside | {f"{RECALL}{name}": share for name, share in score.get("recall", {}).items()}


def _plot(table: pd.DataFrame) -> Figure:
    size, _, score = table.columns[:3]
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel=size, ylabel=f"Held-out {_LABELS[score]}")
    if size == "budget":
        axes.set(xscale="log", xlabel="LUT4")
        axes.set_xticks(table["luts"], table["luts"].astype(str))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.plot(table["luts"] if size == "budget" else table[size].astype(str), table[score], "o-")
    if score == "accuracy":
        axes.yaxis.set_major_formatter("{x:.1%}")
    axes.grid(alpha=0.3)
    return figure
