"""From a model to a bitstream that fits its board and meets timing."""

from collections import Counter
from pathlib import Path
from subprocess import TimeoutExpired
from time import monotonic
from typing import Any

from gatewood.boards.board import Board
from gatewood.boards.protocol import DEFAULT_BAUD
from gatewood.flows.build.folder import FAILURE_LOG, REPORT, Finish, write_build
from gatewood.flows.build.project import Project
from gatewood.flows.errors import FitError, ToolError
from gatewood.flows.tools import work_folder
from gatewood.models.files import check_output_folder, write_atomically
from gatewood.models.model import Model
from gatewood.models.progress import log, progress_bar
from gatewood.rtl.core import CoreOptions, plan_core
from gatewood.rtl.top import plan_top

TIME_LIMIT = 600
"""Seconds for place and route, over all seeds."""
SEEDS = range(1, 9)
WITHIN_REACH = 0.8
"""A clock below this share of the one asked for is more than another seed will make up."""

_SMALLER = "train a smaller model (`train --board`, or a lower --luts) or choose a larger board"
_LABELS = {"luts": "LUTs", "flip_flops": "flip-flops", "block_rams": "block RAMs", "dsps": "DSPs"}


def build_bitstream(
    model: Model,
    options: CoreOptions,
    folder: str | Path,
    *,
    baud: int = DEFAULT_BAUD,
    time_limit: float = TIME_LIMIT,
    native: bool = False,
    finish: Finish | None = None,
) -> dict[str, Any]:
    """Write a bitstream, its sources and `report.json` to `folder`, and return the report.

    Raises `FitError` if the design is too large, too slow or out of time. A failed build adds
    only its log to the folder. Whatever `finish` adds arrives with the build, or neither does.
    """
    folder = Path(folder)
    check_output_folder(folder)
    top = plan_top(plan_core(model, options), options, baud)
    if top.pll and top.clock_hz / 1e6 != options.mhz:
        log.info("The PLL's nearest clock to %g MHz is %g MHz.", options.mhz, top.clock_hz / 1e6)
    with work_folder() as work:
        project = Project(top, work, native)
        tools = project.versions()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            results = implement(project, time_limit)
        except (FitError, ToolError) as error:
            logs = b"".join(file.read_bytes() for file in sorted(work.glob("*.log"), reverse=True))
            write_atomically(folder / FAILURE_LOG, logs)
            message = f"{error}\nThe tools' log is {folder / FAILURE_LOG}. No bitstream was written"
            if (folder / REPORT).exists():
                message += f": the one in {folder} is from an earlier build"
            raise type(error)(f"{message}.") from None
        results |= {"tools": tools, "native": native}
        report = write_build(folder, project, options, results, finish)
    log.info("%s", summary(report, folder))
    return report


def implement(project: Project, time_limit: float = TIME_LIMIT) -> dict[str, Any]:
    """Take a project to its bitstream, and return the resources, clock and seed."""
    board, asked = project.top.board, project.top.clock_hz / 1e6
    with progress_bar("Synthesising", total=3, bar_format="{desc} {bar} {n}/{total}") as bar:
        needed = project.synthesise()
        _check_fit(needed, board)
        bar.update()
        seed, used, reached = _search_seeds(project, needed, time_limit, bar)
        bar.update()
        project.pack()
    available = _available(board)
    return {
        "resources": {name: {"used": used[name], "available": available[name]} for name in _LABELS},
        "clock": {"asked_mhz": asked, "reached_mhz": round(reached, 2)},
        "seed": seed,
    }


def _search_seeds(
    project: Project, used: Counter[str], time_limit: float, bar: Any
) -> tuple[int, Counter[str], float]:
    """Seeds are tried in order, so the result is the same wherever none runs out of time."""
    board, asked = project.top.board, project.top.clock_hz / 1e6
    deadline = monotonic() + time_limit
    best, failure = 0.0, ""
    for seed in SEEDS:
        bar.set_description_str(f"Placing and routing, seed {seed}")
        if (left := deadline - monotonic()) <= 0:
            break
        try:
            # A seed that is stuck must leave time for another.
            placement = project.place_and_route(seed, min(left, time_limit / 2))
        except TimeoutExpired:
            failure = f"was not placed and routed in {time_limit:g} s; raise --time-limit, or "
            log.info("Seed %d ran out of time.", seed)
            continue
        used |= placement.used
        _check_fit(used, board)
        if placement.mhz is None:
            log.info("Seed %d failed: %s", seed, placement.complaint)
            failure = f"was not placed and routed with any seed up to {seed}; "
        elif placement.mhz >= asked:
            return seed, used, placement.mhz
        else:
            log.info("Seed %d reached %.1f of %g MHz.", seed, placement.mhz, asked)
            best = max(best, placement.mhz)
            if best < WITHIN_REACH * asked:
                break
    if best:
        raise FitError(
            f"the design misses timing on {board.name}: it reached {best:.1f} of {asked:g} MHz; "
            "ask for a lower --mhz, add --optimize clock, or train a smaller model"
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
