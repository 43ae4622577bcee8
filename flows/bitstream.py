"""From a model to a bitstream that fits its board and meets timing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from subprocess import TimeoutExpired
from time import monotonic
from typing import Any

from gatewood.boards.board import HEADER_GROUPS, Board
from gatewood.flows.build.folder import FAILURE_LOG, REPORT, Finish, build_files, write_build
from gatewood.flows.build.netlist_check import check_netlist
from gatewood.flows.build.own_top import OwnProject, check_own_top, plan_own_top
from gatewood.flows.build.project import Project
from gatewood.flows.build.readback import read_back
from gatewood.flows.build.routing import StalledError
from gatewood.flows.build.sensor_check import check_sensor_netlist
from gatewood.flows.errors import FitError, MismatchError, ToolError
from gatewood.flows.reuse import earlier_settings, refill
from gatewood.flows.tools import require, work_folder
from gatewood.models.encoding.words import Words
from gatewood.models.errors import InputError
from gatewood.models.faults.checks import Checks
from gatewood.models.files import check_output_folder, staged_folder
from gatewood.models.model import Fitted, Model, as_model
from gatewood.models.progress import log, warn
from gatewood.rtl.chip import Chip
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.sensors.top import SensorTop, plan_sensor_pins, plan_sensor_top
from gatewood.rtl.top import plan_top, plan_transport

TIME_LIMIT = 600
"""Seconds for place and route, over all seeds."""
SEEDS = range(1, 9)
WITHIN_REACH = 0.8
"""A clock below this share of the one asked for is more than another seed will make up."""

Files = Sequence[str | Path] | str | Path

_SMALLER = "train a smaller model (`train --board`, or a lower --luts) or choose a larger board"
_UNCHECKED = "The netlist is not simulated: only you know how to drive your top level."
_LABELS = {"luts": "LUTs", "flip_flops": "flip-flops", "block_rams": "block RAMs", "dsps": "DSPs"}


def build_bitstream(
    model: Model | Fitted,
    options: CoreOptions,
    folder: str | Path,
    *,
    baud: int | None = None,
    time_limit: float = TIME_LIMIT,
    native: bool = False,
    verify: bool = True,
    top: Files | None = None,
    pins: str | Path | None = None,
    reuse: str | Path | None = None,
    rows: Words | None = None,
    checks: Checks | None = None,
    finish: Finish | None = None,
) -> dict[str, Any]:
    """Write a bitstream, its sources and `report.json` to `folder`, and return the report.

    Raises `FitError` if the design is too large, too slow or out of time. With `verify`, raises
    `MismatchError` if the tools have built it wrongly; `rows` and `checks` are as for
    `check_netlist`. A failed build adds only its log to the folder. Whatever `finish` adds
    arrives with the build, or neither does. `top` and `pins` are the user's own files. `reuse` is
    an earlier, reloadable build, which gives the options and everything but the model.
    """
    if reuse:
        options, baud = earlier_settings(reuse, options, baud, top)
    folder, files = Path(folder), _listed(top)
    check_chip(options, baud, files, pins)
    core = plan_core(as_model(model), options)
    chip: Any
    if files:
        options, chip = replace(options, link="none"), plan_own_top(core, options, files, pins)
        check: Any = None
    elif options.sensor:
        chip, check = plan_sensor_top(core, options, baud), check_sensor_netlist
    else:
        chip, check = plan_top(core, options, baud), check_netlist
    require("make")
    if chip.pll and chip.clock_hz / 1e6 != options.mhz:
        log.info("The PLL's nearest clock to %g MHz is %g MHz.", options.mhz, chip.clock_hz / 1e6)
    with work_folder() as work:
        project = (OwnProject if files else Project)(chip, work, native)
        inputs = [*files, chip.pins] if files else []
        check_output_folder(folder, build_files(chip.board, project.sources), inputs)
        if reuse:
            results = refill(project, Path(reuse), verify, rows)
        else:
            checking = check and partial(check, project.netlist, chip, rows, checks)
            results = _build(project, folder, time_limit, verify, checking)
        results |= {"top": [file.name for file in chip.files]} if files else {}
        report = write_build(folder, project, options, results, finish)
    _advise(chip)
    log.info("%s", summary(report, folder))
    return report


def _build(
    project: Project,
    folder: Path,
    time_limit: float,
    verify: bool,
    checking: Callable[[], Any] | None,
) -> dict[str, Any]:
    tools = project.versions()
    try:
        needed = _synthesise(project)
        if verify:
            results = _implement_and_verify(project, needed, time_limit, checking)
        else:
            results = _implement(project, needed, time_limit)
    except (FitError, MismatchError, ToolError) as error:
        files = sorted(project.folder.glob("*.log"), reverse=True)
        with staged_folder(folder) as stage:
            (stage / FAILURE_LOG).write_bytes(b"".join(file.read_bytes() for file in files))
        message = f"{error}\nThe tools' log is {folder / FAILURE_LOG}. No bitstream was written"
        if (folder / REPORT).exists():
            message += f": the one in {folder} is from an earlier build"
        raise type(error)(f"{message}.") from None
    return results | {"tools": tools, "native": project.native}


def check_chip(
    options: CoreOptions,
    baud: int | None = None,
    top: Files | None = None,
    pins: str | Path | None = None,
) -> None:
    """Refuse what can be refused before there is a model."""
    if top:
        check_own_top(options, baud, _listed(top), pins)
    elif pins:
        raise InputError("--pins are those of a top level of your own; give that with --top")
    elif options.sensor:
        plan_sensor_pins(options, baud)
    else:
        plan_transport(options, baud)


def _listed(files: Files | None) -> Sequence[str | Path]:
    return [files] if isinstance(files, str | Path) else files or []


def _advise(chip: Any) -> None:
    if not isinstance(chip, Chip):
        return
    groups = [chip.board.request(group) for group in chip.pin_groups if group in HEADER_GROUPS]
    for line in (line for ports in groups for line in chip.board.wiring(ports)):
        log.info("Pins of %s.", line)
    if isinstance(chip, SensorTop):
        sensor, tolerance = chip.feed.sensor, chip.board.clock_tolerance
        if sensor.wiring:
            log.info("Wire %s: %s.", sensor.name, sensor.wiring)
        if not chip.feed.source.rate and chip.feed.source.window > 1:
            warn(f"The model has no sample rate; {sensor.name} gives {sensor.rate_hz:,g} Hz.")
        if tolerance and not sensor.poll:
            warn(f"On this clock, the rate of {sensor.name} may be {tolerance:.0%} off.")


def implement(project: Project) -> None:
    """Take a project to its bitstream, with no checks."""
    _implement(project, _synthesise(project), TIME_LIMIT)


def _synthesise(project: Project) -> Counter[str]:
    log.info("Synthesising.")
    needed = project.synthesise()
    _check_fit(needed, project.top.board)
    return needed


def _implement_and_verify(
    project: Project, needed: Counter[str], time_limit: float, checking: Callable[[], Any] | None
) -> dict[str, Any]:
    """The netlist is checked while nextpnr runs. A pool's thread does not hold up Ctrl-C."""
    work, family = project.folder, project.family
    with ThreadPool(1) as pool:
        check = pool.apply_async(checking or partial(log.info, _UNCHECKED))
        try:
            results = _implement(project, needed, time_limit)
        except (FitError, ToolError):
            check.wait()
            raise
        if checked := check.get():
            results["netlist_check"] = checked
    if project.top.board.family == "ecp5":
        files = work / family.bitstream_file, work / family.routed_file
        results["read_back"] = read_back(*files, project.native)
        log.info("The bitstream reads back as it was routed.")
    return results


def _implement(project: Project, needed: Counter[str], time_limit: float) -> dict[str, Any]:
    """Place, route and pack, and return the resources, clock and seed."""
    seed, used, asked, reached = _search_seeds(project, needed, time_limit)
    project.pack()
    available = _available(project.top.board)
    return {
        "resources": {name: {"used": used[name], "available": available[name]} for name in _LABELS},
        "clock": {"asked_mhz": asked, "reached_mhz": round(reached, 2)},
        "seed": seed,
    }


def _search_seeds(
    project: Project, used: Counter[str], time_limit: float
) -> tuple[int, Counter[str], float, float]:
    """Seeds are tried in order, so the result is the same wherever none runs out of time."""
    board, asked = project.top.board, project.top.clock_hz / 1e6
    # A loose clock may run fast.
    deadline, margin = monotonic() + time_limit, 1 + board.clock_tolerance
    best, stalls, failure = 0.0, 0, ""
    for seed in SEEDS:
        if (left := deadline - monotonic()) <= 0 or stalls == len(project.family.placers):
            break
        log.info("Placing and routing %s LUTs, seed %d.", f"{used['luts']:,}", seed)
        try:
            # A seed that is stuck must leave time for another.
            placement = project.place_and_route(seed, min(left, time_limit / 2))
        except TimeoutExpired:
            failure = f"was not placed and routed in {time_limit:g} s; raise --time-limit, or "
            log.info("Seed %d ran out of time.", seed)
            continue
        except StalledError as stall:
            stalls, failure = stalls + 1, "needs more wires than the chip has; "
            log.info("Seed %d is congested: %s.", seed, stall)
            continue
        used |= placement.used
        _check_fit(used, board)
        asked = placement.asked_mhz or asked
        if placement.mhz is None:
            log.info("Seed %d failed: %s", seed, placement.complaint)
            failure = f"was not placed and routed with any seed up to {seed}; "
        elif placement.mhz >= asked * margin:
            return seed, used, asked, placement.mhz
        else:
            log.info("Seed %d reached %.1f of %g MHz.", seed, placement.mhz, asked * margin)
            best = max(best, placement.mhz)
            if best < WITHIN_REACH * asked:
                break
    if best:
        raise FitError(
            f"the design misses timing on {board.name}: it reached {best:.1f} of "
            f"{asked * margin:g} MHz; ask for a lower --mhz, add --optimize clock, or train a "
            "smaller model"
        )
    raise FitError(
        f"the design, with {used['luts']:,} of the {board.luts:,} LUTs of {board.name}, "
        f"{failure}{_SMALLER}"
    )


def _available(board: Board) -> dict[str, int]:
    return dict(zip(_LABELS, [board.luts, board.luts, board.block_rams, board.dsps], strict=True))


def _check_fit(used: Counter[str], board: Board) -> None:
    if short := [
        f"{used[name]:,} {_LABELS[name]} of {available:,}"
        for name, available in _available(board).items()
        if used[name] > available
    ]:
        raise FitError(
            f"the design does not fit {board.name}: it needs {' and '.join(short)}; {_SMALLER}"
        )


def summary(report: dict[str, Any], folder: Path) -> str:
    resources = ", ".join(
        f"{counts['used']:,} of {counts['available']:,} {_LABELS[name]}"
        for name, counts in report["resources"].items()
        if counts["used"]
    )
    clock = report["clock"]
    return (
        f"Wrote {folder / report['bitstream']} for {report['board']}: {resources}; "
        f"it runs at {clock['asked_mhz']:g} MHz and would meet {clock['reached_mhz']:.1f}."
    )
