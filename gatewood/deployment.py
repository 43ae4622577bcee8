"""The whole job: from a table to a verified bitstream."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gatewood.flows.bitstream import build_bitstream, check_chip
from gatewood.flows.build.folder import PAGE, build_files
from gatewood.flows.errors import FitError
from gatewood.flows.reuse import earlier_settings
from gatewood.flows.simulate import simulate
from gatewood.flows.tools import refuse_windows
from gatewood.holdout import Holdout, read_holdout
from gatewood.kinds import Kind, files_in, kind_named
from gatewood.kinds.settings import Budget, Question
from gatewood.models.errors import InputError
from gatewood.models.faults.checks import directed_checks
from gatewood.models.files import check_output_folder
from gatewood.models.progress import log
from gatewood.report.page import render
from gatewood.report.trial import Trial
from gatewood.rtl.core import CoreOptions
from gatewood.scores import Score, beats_constant, in_words

ATTEMPTS = 4
BUILD_SETTINGS = ("baud", "time_limit", "native", "verify", "top", "pins", "reuse")


def deploy(
    data: str | Path,
    options: CoreOptions,
    folder: str | Path,
    *,
    kind: str = "aln",
    simulator: str | None = None,
    **given: Any,
) -> dict[str, Any]:
    """Train a model for the board of `options`, check its core, and build it. Gives the report.

    `given` are the options of `gatewood train KIND`, and those of `build_bitstream`. The model is
    scored on rows that training does not see, and is not built if a constant answer does as well.
    One that cannot be built is trained again, smaller.
    """
    refuse_windows()
    if reuse := given.get("reuse"):
        options, given["baud"] = earlier_settings(
            reuse, options, given.get("baud"), given.get("top")
        )
    if options.board is None:
        raise InputError("a deployment needs a board; give CoreOptions(board=load_board(name))")
    building = {name: given.pop(name) for name in BUILD_SETTINGS if name in given}
    check_chip(options, *(building.get(name) for name in ("baud", "top", "pins")))
    chosen = kind_named(kind)
    settings = chosen.configure(**given)
    check_output_folder(folder, [*build_files(options.board), PAGE], [data, *files_in(settings)])
    holdout = read_holdout(data, chosen, settings)
    for attempts_left in reversed(range(ATTEMPTS)):
        if isinstance(settings, Budget) and given.get("luts") is None:
            # Only the user's own budget needs a synthesis: the build proves the board's.
            settings.confirm = False
        model = chosen.training.fit(holdout.prepared, settings, options)
        trial = chosen.report.Trial(
            model=model,
            table=holdout.test,
            source=Path(data).absolute().name,
            origin="held out",
            training=holdout.training,
            split=holdout.method,
        )
        holdout.warn_of_silent_classes(model, trial.score)
        _check_worth(trial.score, holdout, chosen)
        rows = trial.simulated_words()
        checks = directed_checks(model, rows)
        checked = simulate(model, rows, simulator=simulator, options=options, checks=checks)
        finish = partial(_add_page, trial, options, checked)
        try:
            report = build_bitstream(
                model, options, folder, rows=rows, checks=checks, finish=finish, **building
            )
            break
        except FitError as error:
            if not (
                attempts_left and (smaller := chosen.training.shrink(model, settings, options))
            ):
                raise
            changes = ", ".join(f"{name} = {value}" for name, value in smaller.items())
            log.info("%s\nTraining again, with %s.", error, changes)
            settings = replace(settings, **smaller)
    log.info("The report is %s.", Path(folder, PAGE))
    return report


def _check_worth(score: Score, holdout: Holdout, kind: Kind) -> None:
    if not beats_constant(score):
        advice = kind.advice
        if issubclass(kind.settings, Question):
            advice = f"another --target, more rows, columns that tell more, {advice}"
        raise InputError(
            "the model does no better than a constant answer, so it was not built.\n"
            f"{in_words(score, holdout.rows)}\nTry {advice}. "
            "To build it all the same, use `train` and then `bitstream`"
        )
    log.info("%s", in_words(score, holdout.rows))


def _add_page(
    trial: Trial, options: CoreOptions, checked: dict[str, Any], stage: Path, report: dict[str, Any]
) -> None:
    report.update(held_out=trial.score, split=trial.split, all_rows=trial.is_all_rows)
    report.update(baseline=trial.baseline, verified=checked, page=PAGE)
    (stage / PAGE).write_bytes(render(trial.model, trial, options, report))
