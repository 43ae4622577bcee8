"""Writing the page, from a model and whatever else is known of it."""

from collections.abc import Sequence
from importlib.metadata import version
from math import sqrt
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gatewood.flows.build.folder import MODEL, REPORT, Build, read_build
from gatewood.kinds import kind_named
from gatewood.models.data.read import read_table, read_test_part, read_training_part
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.faults.checks import Coverage, directed_checks
from gatewood.models.files import check_output_file, write_atomically
from gatewood.models.model import Fitted, Model, as_model
from gatewood.models.modelfile import fingerprint
from gatewood.report.phrases import number
from gatewood.report.trial import Trial
from gatewood.rtl.core import CoreOptions, plan_core

LONGEST_NAME = 80


def write_report(
    model: Model | Fitted,
    path: str | Path,
    data: str | Path | None = None,
    *,
    training_data: str | Path | None = None,
    build: str | Path | None = None,
    verify: Sequence[str] = (),
    simulator: str | None = None,
) -> None:
    """Write one HTML page about `model`, which needs no other file and no network.

    The model is scored on `data`, beside a baseline that learns from `training_data`. The board's
    figures come from the folder `build`. Each level in `verify` is simulated first.
    """
    model = as_model(model)
    check_output_file(path, [data, training_data])
    if training_data and not data:
        raise InputError("the training data is only for comparison; give rows to score with --data")
    built = read_build(build, model) if build else None
    if built:
        folder = built.bitstream.parent
        check_output_file(path, [built.bitstream, built.netlist, folder / MODEL, folder / REPORT])
    if set(verify) - {"core"} and not built:
        raise InputError("every level but `core` checks a whole chip; name its folder with --build")
    trial = read_trial(model, Path(data), training_data) if data else None
    checks = _simulated(model, trial, verify, built, simulator) if verify else []
    options, report = (built.options, built.report) if built else (CoreOptions(), None)
    write_atomically(path, render(model, trial, options, report, checks))


def read_trial(model: Model, data: Path, training_data: str | Path | None) -> Trial:
    test = read_test_part(data, model.kind)
    training = Path(training_data) if training_data else None if test is None else data
    return kind_named(model.kind).report.Trial(
        model=model,
        table=read_table(data, kind=model.kind) if test is None else test,
        source=data.absolute().name,
        origin="unknown" if test is None else "test part",
        training=read_training_part(training, model.kind) if training else None,
        training_source=training.absolute().name if training else "",
    )


def _simulated(
    model: Model,
    trial: Trial | None,
    levels: Sequence[str],
    build: Build | None,
    simulator: str | None,
) -> list[dict[str, Any]]:
    # The benches are slow to import, and most pages run none.
    from gatewood.flows.simulate import simulate

    no_rows = np.empty((0, words.byte_count(model.input_bits)), np.uint8)
    rows = trial.simulated_words() if trial else no_rows
    checks = directed_checks(model, rows)
    return [
        simulate(
            model,
            rows,
            simulator=simulator,
            level=level,
            options=build.options if build else None,
            baud=build.baud if build else None,
            build=build.bitstream.parent if build and level in ("netlist", "bitstream") else None,
            checks=checks,
        )
        for level in dict.fromkeys(levels)
    ]


def render(
    model: Model,
    trial: Trial | None,
    options: CoreOptions,
    build: dict[str, Any] | None = None,
    checks: Sequence[dict[str, Any]] = (),
) -> bytes:
    """`build` is the content of a `report.json`, and each of `checks` a result of `simulate`."""
    recorded = [build["verified"]] if build and "verified" in build else []
    variables = {
        "model": model,
        "fingerprint": fingerprint(model),
        "version": version("gatewood"),
        "trial": trial,
        "core": plan_core(model, options),
        "board": options.board,
        "build": build,
        "checks": {check["level"]: check for check in [*recorded, *checks]},
    }
    variables |= kind_named(model.kind).report.describe(model, trial)
    page = _environment().get_template(f"{model.kind}/report.j2").render(variables)
    # A file's name may hold bytes that are not text.
    return page.encode(errors="replace")


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).parent, Path(__file__).parents[1] / "kinds"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "thousands": "{:,.0f}".format,
        "figure": _figure,
        "percent": _percent,
        "interval": _interval,
        "coverage": lambda counts: Coverage(**counts),
        "name": _name,
        "number": number,
    }
    return environment


def _figure(value: float, digits: int = 4) -> str:
    """Significant digits, with no exponent for any everyday size. A count stays whole."""
    if isinstance(value, Integral):
        return f"{value:,}"
    return f"{float(f'{value:.{digits}g}'):,.15g}"


def _percent(share: float, places: int = 1) -> str:
    """Only all is 100%."""
    if share < 1:
        share = min(share, 1 - 10 ** -(places + 2))
    return f"{share:.{places}%}"


def _interval(score: dict[str, Any]) -> str:
    """Wilson's interval, in which the accuracy on endless such rows lies with 95% confidence."""
    share, pull = score["accuracy"], 1.96**2 / score["rows"]
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4)
    ends = (round((share + pull / 2 + side) / (1 + pull), 9) + 0.0 for side in (-reach, reach))
    return " to ".join(map(_percent, ends))


def _name(value: Any) -> str:
    """A name from the user's files, less the middle of one that is very long."""
    text, half = str(value), LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[:half]}…{text[-half:]}"
