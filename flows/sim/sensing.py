"""Simulating a chip together with its sensor."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.cocotb_tests.parts import PARTS, part_named
from gatewood.cocotb_tests.sensor_bench import PLAYED, SensorJob
from gatewood.flows.errors import MismatchError, ToolError
from gatewood.flows.sim.bench import Bench
from gatewood.flows.sim.simulators import default_simulator, ensure_simulator
from gatewood.flows.tools import work_folder
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.faults.checks import directed_checks
from gatewood.models.progress import log, progress_bar
from gatewood.rtl.chip import TOP_NAME
from gatewood.rtl.convert import write_verilog
from gatewood.rtl.sensors.display import line_of
from gatewood.rtl.sensors.recorder import Recorder
from gatewood.rtl.sensors.top import SensorTop

BENCH = "gatewood.cocotb_tests.sensor_bench"
QUICK_ROWS = 3


class _ServedError(Exception):
    """Ends an emulator, which would otherwise run for ever."""


def simulate_sensor(
    top: SensorTop,
    inputs: Words,
    *,
    level: str = "board",
    simulator: str | None = None,
    build: str | Path | None = None,
    rows: int | None = None,
    waves: str | Path | None = None,
) -> dict[str, Any]:
    """The part plays the first `rows` inputs end to end, or else a few whose answers differ.

    The class pins and the text must then give the golden model's answer for every window.
    """
    model = top.core.model
    checks = directed_checks(model, inputs)
    inputs = inputs if len(inputs) else checks.words
    readings = top.feed.readings(inputs[:rows] if rows else _varied(inputs, model.evaluate(inputs)))
    outputs = model.evaluate(windows := top.feed.inputs(readings))
    lines = model.lines(outputs)
    answers = [
        [*shown, line_of(line).decode()]
        for shown, line in zip(top.shown(outputs).tolist(), lines, strict=True)
    ]
    with work_folder() as folder:
        job = _job(top, readings, answers, folder, patience=_patience(top))
        tool = ensure_simulator(simulator) if simulator else default_simulator("verilator")
        if level == "board":
            sources = [write_verilog(top, TOP_NAME, folder)]
        else:
            # edalize is slow to import, and the level above does without it.
            from gatewood.flows.sim.gatelevel import write_gate_level

            sources = write_gate_level(top, level, folder, Path(build) if build else None)
        bench = Bench(tool, sources, TOP_NAME, folder, waves=bool(waves))
        try:
            with progress_bar("Simulating", len(answers), unit="window") as bar:
                bench.run(BENCH, job, bar.update)
        except MismatchError as error:
            raise MismatchError(f"the {level} fails under {tool.name}: {error}") from None
        finally:
            if waves:
                bench.save_waves(Path(waves))
    shown = ", ".join(map(repr, lines[:10])) + " and so on" * (len(lines) > 10)
    log.info("The %s shows the golden model's classes under %s: %s.", level, tool.name, shown)
    summary = {"level": level, "simulator": tool.name, "words": {"rows": len(lines)}}
    return summary | {"coverage": checks.coverage(windows)._asdict(), "shown": lines}


def emulate_recorder(
    chip: Recorder,
    readings: NDArray,
    on_ready: Callable[[str], object],
    simulator: str | None = None,
) -> None:
    """The part plays the readings. The board serves while `on_ready` has its port's name."""

    def serve(port: str) -> None:
        on_ready(port)
        raise _ServedError

    with work_folder() as folder:
        job = _job(chip, readings, [], folder, is_recorder=True)
        tool = ensure_simulator(simulator) if simulator else default_simulator("verilator")
        bench = Bench(tool, [write_verilog(chip, TOP_NAME, folder)], TOP_NAME, folder)
        try:
            bench.run(BENCH, job, serve)
        except _ServedError:
            return
    raise ToolError("the simulated board stopped")


def _varied(inputs: Words, outputs: Words) -> Words:
    firsts = np.sort(np.unique(outputs, axis=0, return_index=True)[1])
    return inputs[[*dict.fromkeys([*firsts, *range(len(inputs))])][:QUICK_ROWS]]


def _period(chip: SensorTop | Recorder) -> float:
    """A part that keeps its own time runs as fast as the chip can follow."""
    program = chip.program
    fast = 1.1 * max(chip.least_sample_clocks, program.busy_clocks)
    return float(fast if program.sensor.poll else program.sample_clocks) / chip.clock_hz


def _patience(top: SensorTop) -> float:
    """Enough for the first answer, and so for any."""
    source, program = top.feed.source, top.program
    samples = program.sensor.settle_samples + max(source.window, source.hop) + 4
    clocks = top.reset_clocks + program.opening_clocks + top.core.latency
    return samples * _period(top) + 2 * clocks / top.clock_hz


def _job(
    chip: SensorTop | Recorder, readings: NDArray, answers: list, folder: Path, **settings: Any
) -> SensorJob:
    sensor = chip.program.sensor
    if sensor.part not in PARTS:
        raise InputError(
            f"there is no simulated part for {sensor.name}; its file may name one of "
            f"{', '.join(PARTS)} as its part"
        )
    # A file may read only some of its part's inputs, or read them in another order.
    inputs = part_named(sensor.part).inputs
    rows = np.zeros((sensor.settle_samples + len(readings), len(inputs)), np.int64)
    for name, column in zip(sensor.channels, readings.T, strict=True):
        if name not in inputs:
            raise InputError(
                f"the simulated {sensor.part} has the inputs {', '.join(inputs)}; "
                f"give the channel {name} one of those names"
            )
        rows[sensor.settle_samples :, inputs.index(name)] = column
    (folder / PLAYED).write_text(json.dumps({"rows": rows.tolist(), "answers": answers}))
    return SensorJob(
        clock_hz=chip.clock_hz, baud=chip.baud, part=sensor.part, period=_period(chip), **settings
    )
