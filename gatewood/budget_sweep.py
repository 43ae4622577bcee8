"""Accuracy against size on the user's own data: one forest for each of several budgets."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from gatewood.forest_fit import check_budget, counted_luts, fit_forest
from gatewood.models.data.table import Table
from gatewood.models.examples import Examples, read_examples, training_and_test
from gatewood.models.files import staged_folder
from gatewood.models.forest.golden import Forest
from gatewood.models.modelfile import save_model
from gatewood.models.progress import progress_bar
from gatewood.rtl.core import CoreOptions

BUDGETS = (100, 200, 400, 800, 1600)


def sweep(
    data: str | Path,
    folder: str | Path,
    budgets: Sequence[int] = BUDGETS,
    *,
    target: str | None = None,
    task: str | None = None,
    image: tuple[int, int] | None = None,
    seed: int = 0,
    jobs: int = -1,
) -> pd.DataFrame:
    """Write a model for each budget, `sweep.csv` and `sweep.png`, and return the table.

    The budgets run through joblib, so `joblib.parallel_config(backend="dask")` sends them to a
    cluster. Accuracy is on held-out rows, as in `deploy`.
    """
    budgets = sorted(set(budgets))
    for luts in budgets:
        check_budget(luts)
    training, test, _ = training_and_test(data, target, seed, task)
    examples = read_examples(training, target, task, image)
    examples.encoder.truth(test, examples.classes)
    with staged_folder(Path(folder)) as stage:
        # The largest go first, so that no core is left with a long one at the end.
        points = Parallel(jobs, return_as="generator", max_nbytes=None)(
            delayed(_point)(examples, test, luts, seed) for luts in reversed(budgets)
        )
        rows = []
        for forest, row in progress_bar("Sweeping", len(budgets), iterable=points, unit="forest"):
            save_model(forest, stage / row["model"])
            rows.append(row)
        table = pd.DataFrame(rows[::-1])
        table.to_csv(stage / "sweep.csv", index=False)
        (stage / "sweep.png").write_bytes(_plot(table))
    return table


def _point(examples: Examples, test: Table, luts: int, seed: int) -> tuple[Forest, dict[str, Any]]:
    forest = fit_forest(examples, luts, seed=seed)
    measure = "accuracy" if examples.classes else "r2"
    return forest, {
        "budget": luts,
        "luts": counted_luts(forest, CoreOptions()),
        measure: forest.score(test)[measure],
        "model": f"luts-{luts}.model",
    }


def _plot(table: pd.DataFrame) -> bytes:
    if "r2" in table:
        label, scores = "Held-out R²", table["r2"]
    else:
        label, scores = "Held-out accuracy, %", 100 * table["accuracy"]
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="LUT4", ylabel=label)
    axes.plot(table["luts"], scores, "o-")
    axes.set_xticks(table["luts"].unique())
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()
