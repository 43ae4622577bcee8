"""The whole job: from a table to a verified bitstream."""

from functools import partial
from pathlib import Path
from typing import Any

from gatewood.flows.bitstream import build_bitstream
from gatewood.flows.build.folder import PAGE
from gatewood.flows.errors import FitError
from gatewood.flows.simulate import simulate
from gatewood.forest_fit import LEAST_LUTS, fit_forest, planned_luts
from gatewood.models.examples import read_examples, training_and_test
from gatewood.models.files import check_output_folder
from gatewood.models.progress import log
from gatewood.report.page import render
from gatewood.report.trial import Trial
from gatewood.rtl.core import CoreOptions

ATTEMPTS = 4
SHRINKAGE = 0.75


def deploy(
    data: str | Path,
    options: CoreOptions,
    folder: str | Path,
    *,
    target: str | None = None,
    task: str | None = None,
    image: tuple[int, int] | None = None,
    luts: int | None = None,
    rule: str = "forest",
    seed: int = 0,
    simulator: str | None = None,
    **build_settings: Any,
) -> dict[str, Any]:
    """Train a forest for the board of `options`, check its core and build it. Gives the report.

    It is scored on the data's own test part, or else on a fifth of its rows that training does not
    see. A forest that cannot be built is trained again, smaller.
    """
    folder, source = Path(folder), Path(data).absolute().name
    check_output_folder(folder)
    training, test, _ = training_and_test(data, target, seed, task)
    examples = read_examples(training, target, task, image)
    # Test rows that cannot be read should fail now, not after training.
    examples.encoder.truth(test, examples.classes)
    for attempts_left in reversed(range(ATTEMPTS)):
        # The board's own ceiling needs no synthesis: the build is the proof.
        forest = fit_forest(examples, luts, options, seed, confirm=luts is not None, rule=rule)
        trial = Trial(model=forest, table=test, source=source, origin="held out", training=training)
        score, rows = trial.score, f"{trial.score['rows']:,}"
        if "accuracy" in score:
            log.info("Accuracy on %s held-out rows: %.2f%%.", rows, 100 * score["accuracy"])
        else:
            log.info("R squared on %s held-out rows: %.3f.", rows, score["r2"])
        checked = simulate(forest, trial.simulated_words(), simulator=simulator, options=options)
        finish = partial(_add_page, trial, options, checked)
        try:
            report = build_bitstream(forest, options, folder, finish=finish, **build_settings)
            break
        except FitError as error:
            luts = int(SHRINKAGE * planned_luts(forest, options))
            if not attempts_left or luts < LEAST_LUTS:
                raise
            log.info("%s\nTraining again, within %s LUT4.", error, f"{luts:,}")
    log.info("The report is %s.", folder / PAGE)
    return report


def _add_page(
    trial: Trial, options: CoreOptions, checked: dict[str, Any], stage: Path, report: dict[str, Any]
) -> None:
    report.update(held_out=trial.score, baseline=trial.baseline, verified=checked, page=PAGE)
    (stage / PAGE).write_bytes(render(trial.model, trial, options, report))
